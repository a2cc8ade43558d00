use super::accounts;
use super::tools::{self, Line};
use crate::text::State;
use crate::{Context, Module, Outcome, Result, parameters};

parameters! {
    /// Creates, changes or removes a group.
    ///
    /// Returns `name`, `state`, `gid` and `system`.
    pub struct Group {
        /// The group.
        name: String,
        /// Whether it is to exist.
        state: State = "present",
        /// Its number.
        gid: Option<i64>,
        /// Whether a new group gets a number from the system's range.
        system: bool = false,
        /// Whether another group may have the same number.
        non_unique: bool = false,
        /// Whether to remove it even if it is a user's primary group.
        force: bool = false,
        /// The lowest number for a new group.
        gid_min: Option<u64>,
        /// The highest number for a new group.
        gid_max: Option<u64>,
    }
}

impl Module for Group {
    const NAMES: &'static [&'static str] = &["ansible.builtin.group"];
    const UNSUPPORTED: &'static [&'static str] = &["local"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let name = accounts::checked_name(&self.name)?;
        let numbered = |line: Line| line.option("-g", self.gid).flag("-o", self.non_unique && self.gid.is_some());
        let line = match (accounts::find("group", name, context)?, self.state) {
            (None, State::Absent) => None,
            (Some(_), State::Absent) if accounts::lacks_shadow_tools(context)? => Some(Line::new(&["delgroup"])),
            (Some(_), State::Absent) => Some(Line::new(&["groupdel"]).flag("-f", self.force)),
            (None, State::Present) if accounts::lacks_shadow_tools(context)? => {
                Some(numbered(Line::new(&["addgroup"])).flag("-S", self.system))
            }
            (None, State::Present) => {
                let line = numbered(Line::new(&["groupadd"])).flag("-r", self.system);
                Some(line.login_setting("GID_MIN", self.gid_min).login_setting("GID_MAX", self.gid_max))
            }
            (Some(group), State::Present) => {
                self.gid.filter(|gid| group.number(2) != Some(*gid)).map(|_| numbered(Line::new(&["groupmod"])))
            }
        };
        let mut outcome = Outcome::changed(line.is_some()).with("name", name).with("state", self.state.as_str());
        if let Some(line) = line {
            tools::change(&line.words([name]).0, context)?;
        }
        if let Some(group) = accounts::find("group", name, context)? {
            outcome = outcome.with("gid", group.number(2)).with("system", self.system);
        }
        Ok(outcome)
    }

    fn is_risky_to_repeat(&self) -> bool {
        self.state == State::Absent
    }
}
