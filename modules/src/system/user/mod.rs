mod key;
mod password;

use std::collections::BTreeSet;

use self::key::Key;
use self::password::Password;
use super::accounts::{self, Entry};
use super::tools::{self, Line};
use crate::text::State;
use crate::{Context, Error, Module, Outcome, Result, parameters, paths};

parameters! {
    /// Creates, changes or removes a user.
    ///
    /// Returns `name`, `state`, `uid`, `group`, `groups`, `comment`, `home` and `shell`, and with `generate_ssh_key`,
    /// `ssh_key_file`, `ssh_public_key` and `ssh_fingerprint`.
    pub struct User {
        /// The user.
        name | user: String,
        /// Whether the user is to exist.
        state: State = "present",
        /// The user's number.
        uid: Option<i64>,
        /// Whether another user may have the same number.
        non_unique: bool = false,
        /// The primary group.
        group: Option<String>,
        /// The other groups.
        groups: Option<Vec<String>>,
        /// Whether the user stays in groups that `groups` leaves out.
        append: bool = false,
        /// The full name or description.
        comment: Option<String>,
        /// The login shell.
        shell: Option<String>,
        /// The home folder.
        home: Option<String>,
        /// Whether to create the home folder if it is missing.
        create_home | createhome: bool = true,
        /// Whether to move the home folder when `home` changes.
        move_home: bool = false,
        /// The folder that a new home is copied from.
        skeleton: Option<String>,
        /// The umask for a new home.
        umask: Option<String>,
        /// Whether a new user gets a number from the system's range.
        system: bool = false,
        /// The lowest number for a new user.
        uid_min: Option<u64>,
        /// The highest number for a new user.
        uid_max: Option<u64>,
        /// The SELinux user of a new user.
        seuser: Option<String>,
        /// Whether removing the user also removes the home folder.
        remove: bool = false,
        /// Whether to remove a user who is logged in, and to replace an existing SSH key.
        force: bool = false,
    }
    with { password: Password, key: Key }
}

impl Module for User {
    const NAMES: &'static [&'static str] = &["ansible.builtin.user"];
    const UNSUPPORTED: &'static [&'static str] =
        &["local", "ssh_key_passphrase", "authorization", "hidden", "login_class", "profile", "role"];

    fn run(mut self, context: &Context<'_>) -> Result<Outcome> {
        self.home = self.home.as_deref().map(|home| context.expand(home)).transpose()?;
        let name = accounts::checked_name(&self.name)?;
        let found = accounts::find("passwd", name, context)?;
        let mut outcome = Outcome::unchanged().with("name", name).with("state", self.state.as_str());
        if self.state == State::Absent {
            outcome.changed = found.is_some();
            if found.is_some() && accounts::lacks_shadow_tools(context)? {
                tools::change(&Line::new(&["deluser"]).flag("--remove-home", self.remove).words([name]).0, context)?;
            } else if found.is_some() {
                tools::change(
                    &Line::new(&["userdel"]).flag("-f", self.force).flag("-r", self.remove).words([name]).0,
                    context,
                )?;
            }
            return Ok(outcome.with("force", self.force).with("remove", self.remove));
        }
        self.password.validate()?;
        outcome.changed = match &found {
            None if context.check_mode => return Ok(Outcome { changed: true, ..outcome }),
            None => self.create(context).map(|()| true)?,
            Some(user) => self.modify(user, context)?,
        };
        outcome.changed |= self.join_groups(context)?;
        outcome.changed |= self.password.enforce(name, found.is_none(), context)?;
        let user = accounts::find("passwd", name, context)?
            .ok_or_else(|| Error::failed(format!("the user {name} was not created")))?;
        outcome.changed |= self.make_home(&user, context)?;
        self.key.enforce(&user, self.force, &mut outcome, context)?;
        if let Some(groups) = &self.groups {
            outcome.set("groups", groups.join(","));
        }
        let outcome = outcome.with("uid", user.number(2)).with("group", user.number(3)).with("comment", user.field(4));
        let outcome = outcome.with("home", user.field(5)).with("shell", user.field(6)).with("system", self.system);
        Ok(outcome.with("create_home", self.create_home).with("append", self.append).with("move_home", self.move_home))
    }

    fn is_risky_to_repeat(&self) -> bool {
        self.state == State::Absent
    }
}

fn group(key: &str, context: &Context<'_>) -> Result<Entry> {
    accounts::find("group", key, context)?.ok_or_else(|| Error::failed(format!("Group {key} does not exist")))
}

impl User {
    fn create(&self, context: &Context<'_>) -> Result<()> {
        self.wanted_groups(context)?;
        let primary = match &self.group {
            Some(key) => Some(group(key, context)?),
            None => accounts::find("group", &self.name, context)?,
        };
        let primary = primary.as_ref().map(|group| group.field(0));
        let (comment, home) = (self.comment.as_ref(), self.home.as_ref());
        let line = if accounts::lacks_shadow_tools(context)? {
            let line = Line::new(&["adduser", "-D"]).option("-G", primary).option("-g", comment).option("-h", home);
            line.flag("-S", self.system).flag("-H", !self.create_home)
        } else {
            Line::new(&["useradd", if self.create_home { "-m" } else { "-M" }])
                .option("-g", primary)
                .option("-c", comment)
                .option("-d", home)
                .option("-Z", self.seuser.as_ref())
                .flag("-r", self.system)
                .flag("-o", self.non_unique && self.uid.is_some())
                .login_setting("UMASK", self.umask.as_ref())
                .login_setting("UID_MIN", self.uid_min)
                .login_setting("UID_MAX", self.uid_max)
        };
        let line = line.option("-u", self.uid).option("-s", self.shell.as_ref());
        tools::change(
            &line.option("-k", self.skeleton.as_ref().filter(|_| self.create_home)).words([&self.name]).0,
            context,
        )
    }

    fn modify(&self, user: &Entry, context: &Context<'_>) -> Result<bool> {
        let differing = |wanted: Option<String>, field| wanted.filter(|wanted| wanted != user.field(field));
        let gid =
            self.group.as_ref().map(|key| group(key, context)).transpose()?.map(|group| group.field(2).to_owned());
        let (uid, home) = (differing(self.uid.map(|uid| uid.to_string()), 2), differing(self.home.clone(), 5));
        let line = Line::new(&["usermod"])
            .flag("-o", self.non_unique && uid.is_some())
            .flag("-m", self.move_home && home.is_some())
            .option("-u", uid)
            .option("-g", differing(gid, 3))
            .option("-c", differing(self.comment.clone(), 4))
            .option("-d", home)
            .option("-s", differing(self.shell.clone(), 6));
        if line.0.len() == 1 {
            return Ok(false);
        }
        tools::change(&line.words([&self.name]).0, context).map(|()| true)
    }

    fn wanted_groups(&self, context: &Context<'_>) -> Result<BTreeSet<String>> {
        let keys =
            self.groups.iter().flatten().flat_map(|keys| keys.split(',')).map(str::trim).filter(|key| !key.is_empty());
        keys.map(|key| Ok(group(key, context)?.field(0).to_owned())).collect()
    }

    fn join_groups(&self, context: &Context<'_>) -> Result<bool> {
        if self.groups.is_none() {
            return Ok(false);
        }
        let groups = accounts::entries("group", context)?;
        let joined = groups.iter().filter(|group| group.field(3).split(',').any(|member| member == self.name));
        let current: BTreeSet<_> = joined.map(|group| group.field(0).to_owned()).collect();
        let mut wanted = self.wanted_groups(context)?;
        if self.append {
            wanted.extend(current.iter().cloned());
        }
        if wanted == current {
            return Ok(false);
        } else if accounts::lacks_shadow_tools(context)? {
            for group in wanted.symmetric_difference(&current) {
                tools::change(
                    &[if wanted.contains(group) { "addgroup" } else { "delgroup" }, &self.name, group],
                    context,
                )?;
            }
        } else {
            tools::change(&["usermod", "-G", &Vec::from_iter(wanted).join(","), &self.name], context)?;
        }
        Ok(true)
    }

    fn make_home(&self, user: &Entry, context: &Context<'_>) -> Result<bool> {
        let home = user.field(5);
        if !self.create_home || !home.starts_with('/') || home == "/nonexistent" || context.stat(home, false)?.is_some()
        {
            return Ok(false);
        }
        let script =
            r#"mkdir -p "$1" && mkdir -m 700 "$2" && { [ ! -d "$3" ] || cp -RP "$3/." "$2"; } && chown -Rh "$4" "$2""#;
        let (skeleton, owner) =
            (self.skeleton.as_deref().unwrap_or("/etc/skel"), format!("{}:{}", user.field(2), user.field(3)));
        tools::change(&["/bin/sh", "-c", script, "sh", paths::parent(home), home, skeleton, &owner], context)
            .map(|()| true)
    }
}
