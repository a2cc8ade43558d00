//! Settings from `ansible.cfg` and `ANSIBLE_*` variables.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use strictplay_modules::parameter::parse_bool;

use crate::files::{expand_home, folder_of};
use crate::problem::{Problem, Result};
use crate::source::{self, Position, Source};

/// Each supported setting: its section, its key, and its variable without `ANSIBLE_`.
const SUPPORTED: &[(&str, &str, &str)] = &[
    ("defaults", "home", "HOME"),
    ("defaults", "inventory", "INVENTORY"),
    ("defaults", "roles_path", "ROLES_PATH"),
    ("defaults", "library", "LIBRARY"),
    ("defaults", "module_utils", "MODULE_UTILS"),
    ("defaults", "filter_plugins", "FILTER_PLUGINS"),
    ("defaults", "test_plugins", "TEST_PLUGINS"),
    ("defaults", "lookup_plugins", "LOOKUP_PLUGINS"),
    ("defaults", "action_plugins", "ACTION_PLUGINS"),
    ("defaults", "callback_plugins", "CALLBACK_PLUGINS"),
    ("defaults", "collections_path", "COLLECTIONS_PATH"),
    ("defaults", "collections_paths", "COLLECTIONS_PATHS"),
    ("defaults", "forks", "FORKS"),
    ("defaults", "gathering", "GATHERING"),
    ("defaults", "strategy", "STRATEGY"),
    ("defaults", "remote_user", "REMOTE_USER"),
    ("defaults", "remote_port", "REMOTE_PORT"),
    ("defaults", "private_key_file", "PRIVATE_KEY_FILE"),
    ("defaults", "timeout", "TIMEOUT"),
    ("defaults", "task_timeout", "TASK_TIMEOUT"),
    ("defaults", "transport", "TRANSPORT"),
    ("defaults", "host_key_checking", "HOST_KEY_CHECKING"),
    ("defaults", "log_path", "LOG_PATH"),
    ("defaults", "display_skipped_hosts", "DISPLAY_SKIPPED_HOSTS"),
    ("defaults", "display_ok_hosts", "DISPLAY_OK_HOSTS"),
    ("defaults", "force_handlers", "FORCE_HANDLERS"),
    ("defaults", "any_errors_fatal", "ANY_ERRORS_FATAL"),
    ("defaults", "private_role_vars", "PRIVATE_ROLE_VARS"),
    ("defaults", "hash_behaviour", "HASH_BEHAVIOUR"),
    ("defaults", "no_log", "NO_LOG"),
    ("defaults", "vault_password_file", "VAULT_PASSWORD_FILE"),
    ("defaults", "vault_identity_list", "VAULT_IDENTITY_LIST"),
    ("defaults", "become_password_file", "BECOME_PASSWORD_FILE"),
    ("defaults", "connection_password_file", "CONNECTION_PASSWORD_FILE"),
    ("defaults", "ansible_managed", "MANAGED"),
    ("defaults", "interpreter_python", "PYTHON_INTERPRETER"),
    ("defaults", "inventory_ignore_extensions", "INVENTORY_IGNORE"),
    ("defaults", "verbosity", "VERBOSITY"),
    ("inventory", "ignore_patterns", "INVENTORY_IGNORE_REGEX"),
    ("diff", "always", "DIFF_ALWAYS"),
    ("tags", "run", "RUN_TAGS"),
    ("tags", "skip", "SKIP_TAGS"),
    ("privilege_escalation", "become", "BECOME"),
    ("privilege_escalation", "become_user", "BECOME_USER"),
    ("privilege_escalation", "become_method", "BECOME_METHOD"),
    ("privilege_escalation", "become_flags", "BECOME_FLAGS"),
    ("privilege_escalation", "become_exe", "BECOME_EXE"),
    ("privilege_escalation", "become_ask_pass", "BECOME_ASK_PASS"),
    ("ssh_connection", "ssh_args", "SSH_ARGS"),
    ("ssh_connection", "ssh_common_args", "SSH_COMMON_ARGS"),
    ("ssh_connection", "ssh_extra_args", "SSH_EXTRA_ARGS"),
    ("ssh_connection", "ssh_executable", "SSH_EXECUTABLE"),
    ("ssh_connection", "host_key_checking", "SSH_HOST_KEY_CHECKING"),
    ("ssh_connection", "timeout", "SSH_TIMEOUT"),
];

/// Parts of the names of settings that tune Ansible's own output, caches and plumbing.
const WITHOUT_EFFECT: &[&str] = &[
    "color",
    "cow",
    "warning",
    "pipelining",
    "control_path",
    "retry_files",
    "_tmp",
    "_temp",
    "scp_",
    "sftp_",
    "transfer_method",
    "poll_interval",
    "jinja2_native",
    "galaxy",
    "config",
    "usetty",
    "show_custom_stats",
    "result_format",
    "unparsed_is_failed",
    "world_readable",
    "deprecation",
];

/// Settings that replace a part of Ansible, which change nothing if they name what is built in here.
const HARMLESS_VALUES: &[(&str, &str)] = &[
    ("stdout_callback", "default"),
    ("fact_caching", "memory"),
    ("cache_plugin", "memory"),
    ("force_valid_group_names", "never"),
    ("force_valid_group_names", "ignore"),
    ("transform_invalid_group_chars", "never"),
    ("transform_invalid_group_chars", "ignore"),
    ("jinja2_extensions", "jinja2.ext.do"),
    ("inject_facts_as_vars", "true"),
    ("display_args_to_stdout", "false"),
    ("error_on_undefined_vars", "true"),
];

#[derive(Debug, Default)]
pub struct Config {
    pub file: Option<PathBuf>,
    values: IndexMap<&'static str, Setting>,
    /// Settings that would change what Ansible does, and are not supported.
    pub unsupported: Vec<String>,
}

#[derive(Debug)]
struct Setting {
    text: String,
    /// `None` for an environment variable.
    at: Option<Position>,
}

impl Config {
    pub fn load(variables: &[(String, String)]) -> Result<Self> {
        let named = variables.iter().find(|(name, _)| name == "ANSIBLE_CONFIG").map(|(_, path)| expand_home(path));
        let mut config = Self { file: find_file(named)?, ..Self::default() };
        if let Some(file) = config.file.clone() {
            config.read(&file)?;
        }
        for (name, text) in variables {
            let Some(short) = name.strip_prefix("ANSIBLE_") else { continue };
            let key = SUPPORTED.iter().find(|(_, _, variable)| *variable == short).map(|(_, key, _)| *key);
            config.add(key, &short.to_lowercase(), name, Setting { text: text.clone(), at: None });
        }
        let is_merge = |text: &str| matches!(text, "merge" | "replace").then_some(text == "merge");
        if config.parsed("hash_behaviour", "`replace` or `merge`", is_merge)? == Some(true) {
            crate::vars::merge_maps();
        }
        Ok(config)
    }

    fn read(&mut self, file: &Path) -> Result<()> {
        let source = Source::read(file)?;
        let options = ini::ParseOption {
            enabled_quote: false,
            enabled_escape: false,
            enabled_indented_mutiline_value: true,
            ..ini::ParseOption::default()
        };
        let parsed = ini::Ini::load_from_str_opt(&source.text, options)
            .map_err(|cause| Problem::new(format!("{}: {cause}", source::display(file))))?;
        for (section, entries) in &parsed {
            let section = section.unwrap_or_default();
            for (name, text) in entries.iter().filter(|_| !matches!(section, "colors" | "galaxy")) {
                let name = &*name.to_lowercase();
                let key = SUPPORTED.iter().find(|known| (known.0, known.1) == (section, name)).map(|known| known.1);
                let text = text.split(" ;").next().unwrap_or(text).trim().to_owned();
                let at = source.at(source.text.find(&format!("\n{name}")).map_or(0, |offset| offset + 1));
                let label = format!("`{name}` in [{section}] of {}", source::display(file));
                self.add(key, name, &label, Setting { text, at: Some(at) });
            }
        }
        Ok(())
    }

    fn add(&mut self, key: Option<&'static str>, name: &str, label: &str, setting: Setting) {
        let is_harmless = |(known, value): &(&str, &str)| {
            *known == name
                && (setting.text == *value
                    || parse_bool(value).is_some_and(|value| parse_bool(&setting.text) == Some(value)))
        };
        if let Some(key) = key {
            self.values.insert(key, setting);
        } else if !WITHOUT_EFFECT.iter().any(|part| name.contains(part)) && !HARMLESS_VALUES.iter().any(is_harmless) {
            self.unsupported.push(format!("{label} is not supported, and has no effect"));
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(|setting| setting.text.as_str()).filter(|text| !text.is_empty())
    }

    /// A setting by the name of its variable without `ANSIBLE_`, or by its key in capitals.
    pub fn by_name(&self, name: &str) -> Option<&str> {
        let (_, key, _) =
            SUPPORTED.iter().find(|(_, key, variable)| *variable == name || key.eq_ignore_ascii_case(name))?;
        self.text(key)
    }

    /// What Ansible would have used, and a run does not.
    pub fn warnings(&self) -> Vec<String> {
        [self.unsupported.clone(), crate::plugins::search::unsupported_callbacks()].concat()
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.parsed(key, "true or false", parse_bool)
    }

    pub fn number(&self, key: &str) -> Result<Option<u64>> {
        self.parsed(key, "a number", |text| text.parse().ok())
    }

    fn parsed<T>(&self, key: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(text) = self.text(key) else { return Ok(None) };
        parse(text).map(Some).ok_or_else(|| {
            let problem = Problem::new(format!("the setting `{key}` must be {expected}, but is `{text}`"));
            self.values.get(key).and_then(|setting| setting.at.as_ref()).into_iter().fold(problem, Problem::at)
        })
    }

    /// The items of a setting that has commas between them.
    pub fn list(&self, key: &str) -> Vec<&str> {
        self.text(key).unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
    }

    /// Where Ansible keeps roles, collections or a kind of plugin, for the user and for the machine.
    pub fn standard_folders(&self, part: &str) -> Vec<PathBuf> {
        let home = self.paths("home").pop().unwrap_or_else(|| expand_home("~/.ansible"));
        vec![home.join(part), Path::new("/usr/share/ansible").join(part)]
    }

    /// Paths with `:` or `,` between them. In the file, they are relative to its folder.
    pub fn paths(&self, key: &str) -> Vec<PathBuf> {
        let Some(setting) = self.values.get(key) else { return Vec::new() };
        let base = setting.at.as_ref().map(|at| folder_of(&at.source.path)).unwrap_or_default();
        let paths = setting.text.split([':', ',']).map(str::trim).filter(|path| !path.is_empty());
        paths.map(|path| source::absolute(&base.join(expand_home(&expand_variables(path))))).collect()
    }
}

/// Replaces each part of a path that is `$NAME` or `${NAME}`, if that variable is set.
fn expand_variables(path: &str) -> String {
    let value = |part: &str| std::env::var(part.strip_prefix('$')?.trim_matches(['{', '}'])).ok();
    path.split('/').map(|part| value(part).unwrap_or_else(|| part.to_owned())).collect::<Vec<_>>().join("/")
}

fn find_file(named: Option<PathBuf>) -> Result<Option<PathBuf>> {
    if let Some(named) = named {
        let file = if named.is_dir() { named.join("ansible.cfg") } else { named };
        if !file.exists() {
            return Err(Problem::new(format!("ANSIBLE_CONFIG names {}, which does not exist", file.display())));
        }
        return Ok(Some(source::absolute(&file)));
    }
    // Anyone could have put a file in a folder that all may write to.
    let is_trusted = std::fs::metadata(".").is_ok_and(|folder| folder.permissions().mode() & 0o002 == 0);
    let here = is_trusted.then(|| PathBuf::from("ansible.cfg"));
    let mut candidates = here.into_iter().chain([expand_home("~/.ansible.cfg"), "/etc/ansible/ansible.cfg".into()]);
    Ok(candidates.find(|path| path.is_file()).map(|path| source::absolute(&path)))
}
