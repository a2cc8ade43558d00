use super::tools::{self, Line};
use crate::access::unless_failed;
use crate::files::Replacement;
use crate::text::{Document, State};
use crate::{Context, Error, Module, Outcome, Result, choices, parameters, paths, split_words};

choices! {
    pub enum Persistence { Disabled = "disabled", Present = "present", Absent = "absent" }
}

parameters! {
    /// Loads or unloads a kernel module.
    ///
    /// Returns `name`, `params` and `state`.
    pub struct Modprobe {
        /// The module.
        name: String,
        /// Whether it is to be loaded.
        state: State = "present",
        /// Its parameters, such as `numdummies=2`.
        params: String = "",
        /// Whether it is to be loaded at boot. `disabled` leaves that as it is.
        persistent: Persistence = "disabled",
    }
}

impl Module for Modprobe {
    const NAMES: &'static [&'static str] = &["community.general.modprobe"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let name = tools::plain("name", &self.name)?;
        if name.contains(['/', ' ']) || self.params.contains('\n') {
            return Err(Error::usage("a module's `name` cannot hold `/` or a space, nor its `params` a line break"));
        }
        let mut outcome = Outcome::changed(is_loaded(name, context)? != (self.state == State::Present));
        if outcome.changed && self.state == State::Present {
            tools::change(&Line::new(&["modprobe", name]).words(split_words(&self.params)?).0, context)?;
        } else if outcome.changed {
            tools::change(&["modprobe", "-r", name], context)?;
        }
        if self.persistent != Persistence::Disabled {
            let options = format!("options {name} {}", self.params);
            let is_wanted = self.persistent == Persistence::Present;
            self.persist("/etc/modules-load.d", &[name], is_wanted.then_some(name), &mut outcome, context)?;
            let options = Some(&*options).filter(|_| is_wanted && !self.params.is_empty());
            if options.is_some() || !is_wanted {
                self.persist("/etc/modprobe.d", &["options", name], options, &mut outcome, context)?;
            }
        }
        Ok(outcome.with("name", name).with("params", &*self.params).with("state", self.state.as_str()))
    }
}

impl Modprobe {
    /// Makes `wanted` the only line in the files of `folder` that starts with the words `start`.
    fn persist(
        &self,
        folder: &str,
        start: &[&str],
        mut wanted: Option<&str>,
        outcome: &mut Outcome,
        context: &Context<'_>,
    ) -> Result<()> {
        let own = format!("{}.conf", self.name);
        let files = unless_failed(context.list(folder))?.into_iter().map(|(file, _)| file);
        for file in files.filter(|file| file.ends_with(".conf") && *file != own).chain([own.clone()]) {
            let document = Document::open(&paths::join(folder, &file), context)?;
            let mut text = String::new();
            for line in document.text.split_inclusive('\n') {
                let is_about_it = line.split_whitespace().take(start.len()).eq(start.iter().copied());
                if is_about_it
                    && wanted.take_if(|wanted| wanted.split_whitespace().eq(line.split_whitespace())).is_none()
                {
                    text.push('#');
                }
                text += line;
            }
            if let Some(line) = wanted.filter(|_| file == own) {
                text.insert_str(0, &format!("{line}\n"));
            }
            if text != document.text {
                outcome.diffs.extend(document.save(&text, "", &Replacement::default(), context)?.diffs);
                outcome.changed = true;
            }
        }
        Ok(())
    }
}

/// A module that is built into the kernel counts as loaded.
fn is_loaded(name: &str, context: &Context<'_>) -> Result<bool> {
    let name = name.replace('-', "_");
    let text =
        |path: &str| Ok::<_, Error>(String::from_utf8_lossy(&unless_failed(context.read(path))?).replace('-', "_"));
    if text("/proc/modules")?.lines().any(|line| line.split(' ').next() == Some(&name)) {
        return Ok(true);
    }
    let release = tools::output(&["uname", "-r"], context)?;
    let built_in = text(&format!("/lib/modules/{}/modules.builtin", release.trim()))?;
    Ok(built_in.lines().any(|path| paths::file_name(path).strip_suffix(".ko") == Some(&name)))
}
