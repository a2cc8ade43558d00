use crate::parameter::Secret;
use crate::system::accounts;
use crate::system::tools::{self, Line};
use crate::{Context, Error, Result, choices, parameters};

choices! {
    pub enum Update { Always = "always", OnCreate = "on_create" }
}

parameters! {
    /// A user's line in `/etc/shadow`.
    pub struct Password {
        /// The password's hash, as the `password_hash` filter makes it.
        password: Option<Secret>,
        /// Whether `password` also replaces that of an existing user.
        update_password: Update = "always",
        /// Whether the password is locked.
        password_lock: Option<bool>,
        /// When the account expires, in seconds since 1970. A negative number means never.
        expires: Option<f64>,
        /// The days that must pass between changes of the password.
        password_expire_min: Option<i64>,
        /// The days after which the password must be changed.
        password_expire_max: Option<i64>,
        /// The days of warning before that.
        password_expire_warn: Option<i64>,
        /// The days after that until the account is disabled.
        password_expire_account_disable: Option<i64>,
    }
}

impl Password {
    pub fn validate(&self) -> Result<()> {
        match &self.password {
            Some(hash) if hash.0.contains([':', '\n']) => {
                Err(Error::usage_with_hint("`password` is not a hash", "use the `password_hash` filter"))
            }
            _ => Ok(()),
        }
    }

    /// Returns whether anything had to change.
    pub fn enforce(&self, name: &str, is_new: bool, context: &Context<'_>) -> Result<bool> {
        let expiry = self.expires.map(|seconds| if seconds < 0.0 { -1 } else { (seconds / 86_400.0) as i64 });
        let ages = [
            ("-m", 3, self.password_expire_min),
            ("-M", 4, self.password_expire_max),
            ("-W", 5, self.password_expire_warn),
            ("-I", 6, self.password_expire_account_disable),
            ("-E", 7, expiry),
        ];
        let given = self.password.as_ref().filter(|_| is_new || self.update_password == Update::Always);
        if given.is_none() && self.password_lock.is_none() && ages.iter().all(|(.., days)| days.is_none()) {
            return Ok(false);
        }
        let shadow = accounts::find("shadow", name, context)?;
        let shadow = shadow.ok_or_else(|| Error::failed(format!("cannot read the line for {name} in /etc/shadow")))?;
        let current = shadow.field(1);
        let hash = given.map_or(current, |hash| &hash.0);
        let bare = hash.trim_start_matches('!');
        let wanted = match self.password_lock {
            Some(true) if !hash.starts_with('!') => format!("!{hash}"),
            // Unlocking an account that has no password would let anyone in.
            Some(false) if !bare.is_empty() => bare.to_owned(),
            None if current.trim_start_matches('!') == hash && !is_new && !hash.is_empty() => current.to_owned(),
            _ => hash.to_owned(),
        };
        if wanted != current && !context.check_mode {
            tools::feed(&["chpasswd", "-e"], Some(format!("{name}:{wanted}\n").as_bytes()), context)?;
        }
        let differing = |line: Line, (flag, field, days): (&str, usize, Option<i64>)| {
            line.option(flag, days.filter(|days| *days != shadow.number(field).unwrap_or(-1)))
        };
        let line = ages.into_iter().fold(Line::new(&["chage"]), differing);
        let ages_differ = line.0.len() > 1;
        if ages_differ {
            tools::change(&line.words([name]).0, context)?;
        }
        Ok(ages_differ || wanted != current)
    }
}
