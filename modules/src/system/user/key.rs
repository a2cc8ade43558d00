use crate::files::{Attributes, Mode};
use crate::host::Change;
use crate::system::accounts::Entry;
use crate::system::tools::{self, Line};
use crate::{Context, Outcome, Result, parameters, paths};

parameters! {
    /// A user's own SSH key.
    pub struct Key {
        /// Whether to make an SSH key, unless there is one.
        generate_ssh_key: bool = false,
        /// The key's type.
        ssh_key_type: String = "rsa",
        /// The key's size.
        ssh_key_bits: Option<u64>,
        /// The key's file, from the home folder. The default is `.ssh/id_TYPE`.
        ssh_key_file: Option<String>,
        /// The key's comment.
        ssh_key_comment: String = "ansible-generated",
    }
}

impl Key {
    pub fn enforce(&self, user: &Entry, replaces: bool, outcome: &mut Outcome, context: &Context<'_>) -> Result<()> {
        if !self.generate_ssh_key {
            return Ok(());
        }
        let name = self.ssh_key_file.clone().unwrap_or_else(|| format!(".ssh/id_{}", self.ssh_key_type));
        let private = paths::join(user.field(5), &name);
        let public = format!("{private}.pub");
        if replaces || context.stat(&private, false)?.is_none() {
            outcome.changed = true;
            if context.check_mode {
                return Ok(());
            }
            let (owner, group) = (Some(user.field(2)), Some(user.field(3)));
            let folder = Attributes {
                mode: Some(Mode::Bits(0o700)),
                owner: owner.map(str::to_owned),
                group: group.map(str::to_owned),
                unsafe_writes: false,
            };
            folder.make_directories(paths::parent(&private), context)?;
            context.apply(&[&private, &public].map(|path| Change::Remove { path }))?;
            let line = Line::new(&[
                "ssh-keygen",
                "-q",
                "-N",
                "",
                "-t",
                &self.ssh_key_type,
                "-C",
                &self.ssh_key_comment,
                "-f",
                &private,
            ]);
            tools::change(&line.option("-b", self.ssh_key_bits.filter(|bits| *bits > 0)).0, context)?;
            context.apply(&[&private, &public].map(|path| Change::SetOwner { path, owner, group }))?;
        }
        outcome.set("ssh_fingerprint", tools::output(&["ssh-keygen", "-l", "-f", &private], context)?.trim());
        outcome.set("ssh_public_key", String::from_utf8_lossy(&context.read(&public)?).trim());
        outcome.set("ssh_key_file", private);
        Ok(())
    }
}
