//! The commands and their flags.

use std::path::PathBuf;

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};

/// Runs Ansible playbooks with strict failure semantics, and resumes from the failed task.
///
/// `strictplay PLAYBOOK...` is short for `strictplay run PLAYBOOK...`, and takes ansible-playbook's flags.
///
/// Exit codes: 0 done; 1 refused, or nothing ran; 2 a task failed; 4 a host was unreachable; 130 interrupted.
#[derive(Debug, Parser)]
#[command(name = "strictplay", version, max_term_width = 110, infer_long_args = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run playbooks
    Run(Box<RunArguments>),
    /// Go on with an unfinished run, from its failed task
    Resume(ResumeArguments),
    /// List the runs that were started from this folder
    Runs {
        /// List the runs of every folder
        #[arg(short, long)]
        all: bool,
    },
    /// Print a past run's recap, or one task's whole output, or write its reports
    Show(ShowArguments),
    /// Print a host's variables, and where each value came from
    Vars {
        /// The host
        host: String,
        #[command(flatten)]
        run: Box<RunArguments>,
    },
    /// Report what a run would refuse, and warn of hidden failures. Runs nothing
    Check(super::check::CheckArguments),
    /// Rewrite bare `failed_when` lists as `any` or `all`
    Fix(super::fix::FixArguments),
    /// Describe a module, or list them all
    Doc {
        /// The module's short or full name
        module: Option<String>,
        /// Print a whole reference page
        #[arg(long, value_name = "PAGE", conflicts_with = "module")]
        markdown: Option<Page>,
    },
    /// Print a JSON Schema
    Schema {
        /// What it describes
        #[arg(default_value = "playbook")]
        of: Schema,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Page {
    Modules,
    Commands,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Schema {
    Playbook,
    Events,
}

#[derive(Debug, Clone, Default, Args)]
#[command(args_override_self = true, mut_arg("playbooks", |playbooks| playbooks.required(true)))]
pub struct RunArguments {
    /// The playbooks, run in order
    #[arg(value_name = "PLAYBOOK")]
    pub playbooks: Vec<String>,
    /// An inventory file, folder or script, or host names with commas between them
    #[arg(short, long, alias = "inventory-file")]
    pub inventory: Vec<String>,
    /// Variables that win over all others: `name=value`, JSON, or `@FILE`
    #[arg(short, long, value_name = "VARS")]
    pub extra_vars: Vec<String>,
    /// Run only on the hosts that match this pattern, or are listed in `@FILE`
    #[arg(short, long, value_name = "PATTERN")]
    pub limit: Option<String>,
    /// Run only the tasks that have one of these tags
    #[arg(short, long, value_delimiter = ',')]
    pub tags: Vec<String>,
    /// Leave out the tasks that have one of these tags
    #[arg(long, value_delimiter = ',', value_name = "TAGS")]
    pub skip_tags: Vec<String>,
    /// Leave out the tasks before this one, which may be inside an include
    #[arg(long, value_name = "TASK")]
    pub start_at_task: Option<String>,
    /// How many hosts work at once [default: 50]
    #[arg(short, long, value_parser = clap::value_parser!(u64).range(1..))]
    pub forks: Option<u64>,
    /// Change nothing, and report what would change
    #[arg(short = 'C', long)]
    pub check: bool,
    /// Show how files and objects change
    #[arg(short = 'D', long)]
    pub diff: bool,
    /// Run notified handlers even after a failure
    #[arg(long)]
    pub force_handlers: bool,
    /// Do not wait at the end for the applied objects to become ready
    #[arg(long)]
    pub no_verify: bool,
    /// Resume the unfinished run of these playbooks if there is one, and otherwise start afresh
    #[arg(long, conflicts_with = "check")]
    pub resume: bool,
    #[command(flatten)]
    pub repeats: RepeatArguments,
    /// Folders that hold modules
    #[arg(short = 'M', long, value_name = "FOLDER")]
    pub module_path: Vec<String>,
    /// Accepted for ansible-playbook's sake: there is no fact cache
    #[arg(long, hide = true)]
    pub flush_cache: bool,

    /// Only check the playbooks
    #[arg(long, help_heading = "Running nothing")]
    pub syntax_check: bool,
    /// List the tasks that would run
    #[arg(long, help_heading = "Running nothing")]
    pub list_tasks: bool,
    /// List each play's hosts
    #[arg(long, help_heading = "Running nothing")]
    pub list_hosts: bool,
    /// List each play's tags
    #[arg(long, help_heading = "Running nothing")]
    pub list_tags: bool,

    #[command(flatten, next_help_heading = "Connection")]
    pub connection: ConnectionArguments,
    #[command(flatten, next_help_heading = "Vault")]
    pub vault: VaultArguments,
    #[command(flatten, next_help_heading = "Output")]
    pub output: OutputArguments,
}

#[derive(Debug, Clone, Default, Args)]
pub struct ConnectionArguments {
    /// `ssh` or `local`
    #[arg(short, long)]
    pub connection: Option<String>,
    /// The user to log in as
    #[arg(short, long)]
    pub user: Option<String>,
    /// The key to log in with
    #[arg(long, alias = "key-file", value_name = "FILE")]
    pub private_key: Option<String>,
    /// How many seconds to wait for a connection
    #[arg(short = 'T', long, value_name = "SECONDS")]
    pub timeout: Option<u64>,
    /// Further arguments for ssh
    #[arg(long, allow_hyphen_values = true, value_name = "ARGUMENTS")]
    pub ssh_common_args: Option<String>,
    /// Further arguments for ssh
    #[arg(long, allow_hyphen_values = true, value_name = "ARGUMENTS")]
    pub ssh_extra_args: Option<String>,
    /// Ask for the login password
    #[arg(short = 'k', long)]
    pub ask_pass: bool,
    /// A file or script that gives the login password
    #[arg(long, alias = "conn-pass-file", value_name = "FILE")]
    pub connection_password_file: Option<String>,
    /// Run tasks as another user
    #[arg(short = 'b', long = "become")]
    pub escalates: bool,
    /// The user to become [default: root]
    #[arg(long, value_name = "USER")]
    pub become_user: Option<String>,
    /// `sudo` or `su` [default: sudo]
    #[arg(long, value_name = "METHOD")]
    pub become_method: Option<String>,
    /// Ask for the password for `become`
    #[arg(short = 'K', long)]
    pub ask_become_pass: bool,
    /// A file or script that gives the password for `become`
    #[arg(long, alias = "become-pass-file", value_name = "FILE")]
    pub become_password_file: Option<String>,
}

#[derive(Debug, Clone, Default, Args)]
pub struct VaultArguments {
    /// A file or script that gives a vault password
    #[arg(long, alias = "vault-pass-file", value_name = "FILE")]
    pub vault_password_file: Vec<String>,
    /// `LABEL@SOURCE`, where the source is a file, a script or `prompt`
    #[arg(long, value_name = "ID")]
    pub vault_id: Vec<String>,
    /// Ask for the vault password
    #[arg(short = 'J', long, alias = "ask-vault-password")]
    pub ask_vault_pass: bool,
}

#[derive(Debug, Clone, Default, Args)]
pub struct OutputArguments {
    /// Print each result; twice, also each task's place
    #[arg(short, long, action = ArgAction::Count)]
    pub verbose: u8,
    /// Print commands' output as it comes
    #[arg(long)]
    pub stream: bool,
    /// Write the events as JSON lines; `-` is stdout, and moves the usual output to stderr
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write a report that is one HTML page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, Args)]
pub struct RepeatArguments {
    /// When resuming, repeat finished, unchanged commands that come after the start
    #[arg(long, conflicts_with = "only_changed")]
    pub yes: bool,
    /// When resuming, keep the results of those commands
    #[arg(long)]
    pub only_changed: bool,
}

#[derive(Debug, Clone, Default, Args)]
pub struct ResumeArguments {
    /// The run, or the start or end of its name [default: the latest unfinished run started from this folder]
    pub run: Option<String>,
    /// Variables to add to the run's own: `name=value`, JSON, or `@FILE`
    #[arg(short, long, value_name = "VARS")]
    pub extra_vars: Vec<String>,
    /// Print the plan, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Start at this earlier task, given by name or as FILE:LINE
    #[arg(long, value_name = "TASK")]
    pub from: Option<String>,
    #[command(flatten)]
    pub repeats: RepeatArguments,
    /// Do not wait at the end for the applied objects to become ready
    #[arg(long)]
    pub no_verify: bool,
    #[command(flatten, next_help_heading = "Vault")]
    pub vault: VaultArguments,
    #[command(flatten, next_help_heading = "Output")]
    pub output: OutputArguments,
}

#[derive(Debug, Args)]
pub struct ShowArguments {
    /// The run, or the start or end of its name [default: the latest run started from this folder]
    pub run: Option<String>,
    /// Print the whole output of the tasks that have this name or FILE:LINE
    #[arg(long)]
    pub task: Option<String>,
    /// With --task, only this host's
    #[arg(long, requires = "task")]
    pub host: Option<String>,
    #[command(flatten, next_help_heading = "Output")]
    pub output: OutputArguments,
}

impl OutputArguments {
    /// With absolute paths.
    pub fn located(&self) -> Self {
        let locate = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| if path.as_os_str() == "-" { path.clone() } else { crate::source::absolute(path) })
        };
        Self { json: locate(&self.json), junit: locate(&self.junit), html: locate(&self.html), ..self.clone() }
    }

    /// These flags, with `earlier`'s where none is given.
    pub fn over(&self, earlier: &Self) -> Self {
        Self {
            verbose: self.verbose.max(earlier.verbose),
            stream: self.stream || earlier.stream,
            json: self.json.clone().or(earlier.json.clone()),
            junit: self.junit.clone().or(earlier.junit.clone()),
            html: self.html.clone().or(earlier.html.clone()),
        }
    }
}
