use super::Mode;
use crate::access::unless_failed;
use crate::host::{Change, Metadata};
use crate::{Context, Diff, Error, Outcome, Result, parameters, paths};

/// The file parameters of Ansible that no module here has.
pub const UNSUPPORTED: &[&str] = &["attributes", "attr", "selevel", "serole", "setype", "seuser"];

parameters! {
    /// Who owns a file, and who may use it.
    #[derive(Clone, Default)]
    pub struct Attributes {
        /// Permissions, such as `"0644"` or `u=rw,g=r`. A copy also takes `preserve`.
        mode: Option<Mode>,
        /// The owner's name or number.
        owner: Option<String>,
        /// The group's name or number.
        group: Option<String>,
        /// Whether to write in place when a file cannot be replaced atomically, as when it is a mount point.
        unsafe_writes: bool = false,
    }
}

impl Attributes {
    /// The change of owner that `found` needs, if any.
    pub(super) fn new_owner<'a>(&'a self, path: &'a str, found: &Metadata) -> Option<Change<'a>> {
        let differing = |wanted: &'a Option<String>, name: &Option<String>, id: u32| {
            wanted
                .as_deref()
                .filter(|wanted| !wanted.is_empty() && Some(*wanted) != name.as_deref() && wanted.parse() != Ok(id))
        };
        let (owner, group) =
            (differing(&self.owner, &found.owner, found.uid), differing(&self.group, &found.group, found.gid));
        owner.or(group).map(|_| Change::SetOwner { path, owner, group })
    }

    pub(super) fn new_mode(&self, found: &Metadata, context: &Context<'_>) -> Result<u32> {
        let Some(mode) = self.mode.as_ref().filter(|_| !found.is_link()) else { return Ok(found.mode) };
        Ok(mode.resolve(found.mode, found.is_directory(), context.host.account(&context.watch)?.umask))
    }

    /// Gives `path`, which `found` describes, these attributes. A change is noted in `outcome`.
    pub fn enforce(&self, path: &str, found: &Metadata, outcome: &mut Outcome, context: &Context<'_>) -> Result<()> {
        let owner = self.new_owner(path, found);
        let mode = self.new_mode(found, context)?;
        // A change of owner clears the set-id bits, so the mode goes second.
        let sets_mode = mode != found.mode || owner.is_some() && self.mode.is_some() && !found.is_link();
        let changes: Vec<_> = owner.into_iter().chain(sets_mode.then_some(Change::SetMode { path, mode })).collect();
        context.apply(&changes)?;
        outcome.changed |= !changes.is_empty();
        if context.diff && !changes.is_empty() {
            let spell = |mode: u32, owner: Option<&String>, group: Option<&String>| {
                let (owner, group) = (owner.cloned(), group.cloned());
                let (owner, group) = (owner.unwrap_or(found.uid.to_string()), group.unwrap_or(found.gid.to_string()));
                format!("mode: {mode:04o}\nowner: {owner}\ngroup: {group}\n")
            };
            let (owner, group) = (found.owner.as_ref(), found.group.as_ref());
            let after = spell(mode, self.owner.as_ref().or(owner), self.group.as_ref().or(group));
            outcome.diffs.push(Diff { subject: path.to_owned(), before: spell(found.mode, owner, group), after });
        }
        Ok(())
    }

    /// Creates the folder `path` and its missing parents, each with these attributes. Returns whether any was missing.
    pub fn make_directories(&self, path: &str, context: &Context<'_>) -> Result<bool> {
        match context.stat(path, true)? {
            Some(found) if found.is_directory() => Ok(false),
            Some(_) => Err(Error::failed(format!("{path} exists and is not a folder"))),
            None => {
                self.make_missing_directory(path, context)?;
                if let Some(found) = context.stat(path, true)? {
                    self.enforce(path, &found, &mut Outcome::default(), context)?;
                }
                Ok(true)
            }
        }
    }

    /// Only the parents that it makes get these attributes.
    pub(super) fn make_missing_directory(&self, path: &str, context: &Context<'_>) -> Result<()> {
        // Closed from the start, if it is to be closed.
        let mode = if let Some(Mode::Bits(bits)) = self.mode { bits & 0o777 | 0o700 } else { 0o777 };
        let make = || context.apply(&[Change::MakeDirectory { path, mode }]);
        if unless_failed(make().map(|()| !context.check_mode))? {
            return Ok(());
        }
        if paths::parent(path) != path {
            self.make_directories(paths::parent(path), context)?;
        }
        // Another host's task may have made it in the meantime.
        make().or_else(|error| context.stat(path, true)?.filter(Metadata::is_directory).map(drop).ok_or(error))
    }
}
