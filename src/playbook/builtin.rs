//! The actions that work on the run itself, not on a host.

use serde_json::Value;
use strictplay_modules::{Fields, Signature, parameters};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    AddHost,
    Debug,
    Fail,
    GroupBy,
    IncludeVars,
    SetFact,
    SetStats,
    ValidateArgumentSpec,
}

impl Builtin {
    /// Whether it takes any name as a parameter.
    pub fn is_open(self) -> bool {
        matches!(self, Self::SetFact | Self::AddHost)
    }
}

pub static BUILTINS: [(Builtin, Signature); 8] = [
    (Builtin::AddHost, Signature::of::<AddHost>(&["ansible.builtin.add_host"], None)),
    (Builtin::Debug, Signature::of::<Debug>(&["ansible.builtin.debug"], None)),
    (Builtin::Fail, Signature::of::<Fail>(&["ansible.builtin.fail"], None)),
    (Builtin::GroupBy, Signature::of::<GroupBy>(&["ansible.builtin.group_by"], None)),
    (Builtin::IncludeVars, Signature::of::<IncludeVars>(&["ansible.builtin.include_vars"], Some("file"))),
    (Builtin::SetFact, Signature::of::<SetFact>(&["ansible.builtin.set_fact"], None)),
    (Builtin::SetStats, Signature::of::<SetStats>(&["ansible.builtin.set_stats"], None)),
    (
        Builtin::ValidateArgumentSpec,
        Signature::of::<ValidateArgumentSpec>(&["ansible.builtin.validate_argument_spec"], None),
    ),
];

pub static ASSERT: Signature = Signature::of::<Assert>(&["ansible.builtin.assert"], None);
pub static META: Signature = Signature::of::<Meta>(&["ansible.builtin.meta"], Some("free_form"));
pub static INCLUDE_TASKS: Signature = Signature::of::<IncludeTasks>(&["ansible.builtin.include_tasks"], Some("file"));
pub static IMPORT_TASKS: Signature = Signature::of::<IncludeTasks>(&["ansible.builtin.import_tasks"], Some("file"));
pub static INCLUDE_ROLE: Signature = Signature::of::<IncludeRole>(&["ansible.builtin.include_role"], None);
pub static IMPORT_ROLE: Signature = Signature::of::<IncludeRole>(&["ansible.builtin.import_role"], None);

/// Everything that a task can call without Ansible.
pub fn signatures() -> impl Iterator<Item = &'static Signature> {
    let own =
        [&ASSERT, &META, &INCLUDE_TASKS, &IMPORT_TASKS, &INCLUDE_ROLE, &IMPORT_ROLE, &crate::pause::PAUSE.signature];
    let modules = strictplay_modules::all().map(|definition| &definition.signature);
    BUILTINS.iter().map(|(_, signature)| signature).chain(own).chain(modules)
}

pub fn signature(name: &str) -> Option<&'static Signature> {
    signatures().find(|signature| signature.answers_to(name))
}

parameters! {
    /// Adds a host to the inventory for the rest of the run. Other parameters become its variables.
    /// It runs once, not once a host.
    pub struct AddHost {
        /// The host's name, with `:PORT` if needed.
        name | host | hostname: String,
        /// The groups to add it to.
        groups | group | groupname: Vec<String> = [],
    }
}

parameters! {
    /// Fails unless a condition holds.
    pub struct Assert {
        /// A condition: an expression, a list that must all hold, or an `any`, `all` or `not` tree.
        that: Option<Value>,
        /// The message if it does not hold.
        fail_msg | msg: Value = "Assertion failed",
        /// The message if it holds.
        success_msg: Value = "All assertions passed",
        /// Whether to print nothing if it holds.
        quiet: bool = false,
    }
}

parameters! {
    /// Prints a message or a variable.
    pub struct Debug {
        /// What to print.
        msg: Option<Value>,
        /// An expression whose value is printed.
        var: Option<String>,
        /// How many `-v` it takes to print it.
        verbosity: u64 = 0,
    }
}

parameters! {
    /// Fails with a message.
    pub struct Fail {
        /// The message.
        msg: Value = "Failed as requested from task",
    }
}

parameters! {
    /// Adds the host to a group for the rest of the run.
    pub struct GroupBy {
        /// The group's name. Spaces become `-`.
        key: String,
        /// The groups that hold this group.
        parents: Vec<String> = ["all"],
    }
}

parameters! {
    /// Runs a role. `import_role` reads it with the playbook; `include_role` when the task is reached.
    #[derive(Default, Clone)]
    pub struct IncludeRole {
        /// The role's name or path.
        name | role: String,
        /// The file in `tasks` to run, in place of `main`.
        tasks_from: Option<String>,
        /// The file in `vars` to load, in place of `main`.
        vars_from: Option<String>,
        /// The file in `defaults` to load, in place of `main`.
        defaults_from: Option<String>,
        /// The file in `handlers` to load, in place of `main`.
        handlers_from: Option<String>,
        /// Whether it runs again though it has run with the same parameters. The default is true.
        allow_duplicates: Option<bool>,
        /// Whether later tasks see its variables. The default is true for an import, and false for an include.
        public: Option<bool>,
        /// Whether to check its variables against its argument spec. The default is true.
        rolespec_validate: Option<bool>,
        /// Keywords for the included tasks.
        apply: Option<Value>,
    }
}

parameters! {
    /// Runs a file of tasks. `import_tasks` reads it with the playbook; `include_tasks` when the task is reached.
    pub struct IncludeTasks {
        /// The file.
        file: String,
        /// Keywords for the included tasks.
        apply: Option<Value>,
    }
}

parameters! {
    /// Loads variables from a file or a folder.
    pub struct IncludeVars {
        /// The file, sought in `vars` of the role and of the playbook.
        file: Option<String>,
        /// A folder, whose files are loaded in order of name.
        dir: Option<String>,
        /// A variable to put them all under.
        name: Option<String>,
        /// How many levels of `dir` to read; 0 is all.
        depth: u64 = 0,
        /// A regular expression that the files' names must match.
        files_matching: Option<String>,
        /// Regular expressions for the ends of names to leave out.
        ignore_files: Vec<String> = [],
        /// The extensions of the files to load.
        extensions: Vec<String> = ["yaml", "yml", "json"],
        /// Whether to pass over other files, in place of failing.
        ignore_unknown_extensions: bool = false,
        /// `merge` merges maps into the values that they had; `replace` does not.
        hash_behaviour: Option<String>,
    }
}

parameters! {
    /// Steers the run.
    pub struct Meta {
        /// `flush_handlers`, `end_host`, `end_role`, `end_batch`, `end_play`, `clear_facts`, `clear_host_errors`,
        /// `refresh_inventory`, `reset_connection` or `noop`.
        free_form: String,
    }
}

parameters! {
    /// Sets variables of the host for the rest of the run. Each other parameter is a variable.
    pub struct SetFact {
        /// Whether they also go into `ansible_facts`.
        cacheable: bool = false,
    }
}

parameters! {
    /// Adds figures to the recap.
    pub struct SetStats {
        /// The figures, by name.
        data: Fields,
        /// Whether they are the host's, not the run's.
        per_host: bool = false,
        /// Whether to add to earlier values, in place of replacing them.
        aggregate: bool = true,
    }
}

parameters! {
    /// Checks variables against an argument spec. A role with `meta/argument_specs.yml` starts with it.
    pub struct ValidateArgumentSpec {
        /// The options, as in a role's argument spec.
        argument_spec: Fields,
        /// Values to check in place of the variables of the same name.
        provided_arguments: Fields = {},
    }
}
