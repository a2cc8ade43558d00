use serde_json::Value;

use super::tools::{self, Line};
use crate::files::Replacement;
use crate::parameter::python_text;
use crate::text::{Document, State};
use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Keeps a kernel setting in a sysctl file, and in the running kernel.
    pub struct Sysctl {
        /// The setting, such as `net.ipv4.ip_forward`.
        name | key: String,
        /// Its value.
        value | val: Option<Value>,
        /// Whether the file is to have it.
        state: State = "present",
        /// The file.
        sysctl_file: String = "/etc/sysctl.conf",
        /// Whether to load the file when it has changed, or the kernel has another value.
        reload: bool = true,
        /// Whether to set this one value in the kernel.
        sysctl_set: bool = false,
        /// Whether to ignore settings that the kernel does not have.
        ignoreerrors: bool = false,
    }
}

impl Module for Sysctl {
    const NAMES: &'static [&'static str] = &["ansible.posix.sysctl"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let name = tools::plain("name", self.name.trim())?;
        let value = match (self.state, self.value.clone()) {
            (State::Absent, _) => None,
            (_, Some(Value::Bool(flag))) => Some(u8::from(flag).to_string()),
            (_, Some(value)) => Some(python_text(value).trim().to_owned()),
            (_, None) => return Err(Error::usage("`state: present` needs `value`")),
        };
        if name.contains('=') || value.as_ref().is_some_and(|value| value.contains('\n')) {
            return Err(Error::usage("a setting's `name` cannot hold `=`, nor its `value` a line break"));
        }
        let sysctl = || Line::new(&["sysctl"]).flag("-e", self.ignoreerrors);
        let mut is_stale = false;
        if let Some(value) = value.as_ref().filter(|_| self.reload || self.sysctl_set) {
            // An unknown name fails here, before it gets into the file.
            let live = tools::output(&sysctl().words(["-n", name]).0, context)?;
            is_stale = !live.is_empty() && !live.split_whitespace().eq(value.split_whitespace());
            if is_stale {
                set(sysctl().words(["-w", &format!("{name}={value}")]), self.ignoreerrors, context)?;
            }
        }
        let path = context.expand(&self.sysctl_file)?;
        let document = Document::open(&path, context)?;
        let text = edit(&document.text, name, value.as_deref());
        let mut outcome = if text == document.text {
            Outcome::unchanged()
        } else {
            document.save(&text, "", &Replacement::default(), context)?
        };
        outcome.changed |= is_stale;
        if outcome.changed && self.reload {
            set(sysctl().words(["-p", &path]), self.ignoreerrors, context)?;
        }
        Ok(outcome)
    }
}

/// Some versions of `sysctl` exit with 0 after the kernel has refused a value.
fn set(line: Line, ignores_errors: bool, context: &Context<'_>) -> Result<()> {
    if context.check_mode {
        return Ok(());
    }
    let outcome = tools::perform(&line.0, &Context { watch: context.watch.silent(), ..*context })?;
    match outcome.text("stderr").unwrap_or_default().trim() {
        stderr if outcome.failed || !ignores_errors && stderr.contains("setting key") => {
            Err(Error::failed(format!("Failed to set sysctl: {stderr}")))
        }
        _ => Ok(()),
    }
}

/// `text` with one line for `name`, or with none.
fn edit(text: &str, name: &str, mut value: Option<&str>) -> String {
    let mut edited = String::new();
    for line in text.split_inclusive('\n') {
        match line.split_once('=').filter(|(key, _)| key.trim() == name).map(|(_, old)| (old, value.take())) {
            None => edited += line,
            Some((old, Some(new))) if old.split_whitespace().eq(new.split_whitespace()) => edited += line,
            Some((_, Some(new))) => edited += &format!("{name}={new}\n"),
            Some((_, None)) => {}
        }
    }
    if let Some(value) = value {
        let separator = if edited.is_empty() || edited.ends_with('\n') { "" } else { "\n" };
        edited += &format!("{separator}{name}={value}\n");
    }
    edited
}
