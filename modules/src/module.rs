use crate::parameter::{Parameter, Parameters};
use crate::{Context, Fields, Outcome, Result};

/// A module, implemented on the struct that [`parameters!`](crate::parameters) declares.
pub trait Module: Parameters {
    /// Full names. The last part of each is also a short name; the first is the one that docs use.
    const NAMES: &'static [&'static str];
    /// The parameter that takes the text of `module: some text`.
    const FREE_FORM: Option<&'static str> = None;
    /// Parameters of Ansible's module that this one lacks. A task that gives one runs Ansible's own module.
    const UNSUPPORTED: &'static [&'static str] = &[];

    fn run(self, context: &Context<'_>) -> Result<Outcome>;

    /// Whether running this again, after it finished, could do harm: a command, a script or a deletion.
    fn is_risky_to_repeat(&self) -> bool {
        false
    }
}

/// How a task calls something: the source of its validation, its reference page and its schema.
#[derive(Debug)]
pub struct Signature {
    pub names: &'static [&'static str],
    pub free_form: Option<&'static str>,
    /// See [`Module::UNSUPPORTED`].
    pub unsupported: &'static [&'static str],
    pub doc: &'static str,
    pub parameters: fn() -> Vec<&'static Parameter>,
}

impl Signature {
    pub const fn of<P: Parameters>(names: &'static [&'static str], free_form: Option<&'static str>) -> Self {
        Self { names, free_form, unsupported: &[], doc: P::DOC, parameters: P::declared }
    }

    pub fn short_name(&self) -> &'static str {
        self.names.first().map_or("", |name| short(name))
    }

    pub fn answers_to(&self, called: &str) -> bool {
        let called = called.strip_prefix("ansible.legacy.").unwrap_or(called);
        self.names.iter().any(|name| *name == called || short(name) == called)
    }
}

fn short(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// A module with its type erased.
#[derive(Debug)]
pub struct Definition {
    pub signature: Signature,
    /// The caller has already refused unknown parameter names.
    pub run: fn(Fields, &Context<'_>) -> Result<Outcome>,
    pub is_risky_to_repeat: fn(Fields) -> bool,
}

impl Definition {
    pub const fn of<M: Module>() -> Self {
        Self {
            signature: Signature { unsupported: M::UNSUPPORTED, ..Signature::of::<M>(M::NAMES, M::FREE_FORM) },
            run: |mut arguments, context| M::take(&mut arguments)?.run(context),
            is_risky_to_repeat: |mut arguments| M::take(&mut arguments).is_ok_and(|module| module.is_risky_to_repeat()),
        }
    }
}
