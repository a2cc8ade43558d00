//! Loads and checks everything that a run needs.

use std::sync::Arc;

use parking_lot::Mutex;
use strictplay_modules::parameter::Secret;

use super::arguments::RunArguments;
use super::{Result, Session, extra_vars};
use crate::config::Config;
use crate::files::{self, Files};
use crate::inventory::Inventory;
use crate::output::Output;
use crate::playbook::{Keywords, Loader, Setting, TagFilter, preflight};
use crate::problem::Problem;
use crate::run::{Options, Project, Run, Setup};
use crate::source::Source;
use crate::template::{Data, Value};

const DEFAULT_FORKS: u64 = 50;
const DEFAULT_INVENTORY: &str = "/etc/ansible/hosts";

impl Session {
    pub fn load(&self, arguments: &RunArguments) -> Result<Arc<Project>> {
        let mut variables = super::process::settings();
        variables.extend(
            (!arguments.module_path.is_empty())
                .then(|| ("ANSIBLE_LIBRARY".to_owned(), arguments.module_path.join(":"))),
        );
        let config = Arc::new(Config::load(&variables)?);
        let files = Arc::new(Files::new(Arc::clone(&self.secrets), self.vault_passwords(&arguments.vault, &config)?));
        let options = self.options(arguments, &config)?;
        let mut problems = Vec::new();
        let extra_vars = Arc::new(
            extra_vars::parse(&arguments.extra_vars, &files)
                .map_err(|problem| problems.push(problem))
                .unwrap_or_default(),
        );
        let inventory = Inventory::load(&options.inventories, &files, &config)
            .map_err(|found| problems.extend(found))
            .unwrap_or_default();
        let (mut loader, mut plays) =
            (Loader::new(Arc::clone(&files), Arc::clone(&config), Arc::clone(&extra_vars)), Vec::new());
        for playbook in &arguments.playbooks {
            let loaded = loader.playbook(playbook);
            plays.extend(loaded.value);
            problems.extend(loaded.problems);
        }
        let mut survey = preflight(&plays, &mut loader);
        problems.append(&mut survey.problems);
        let mut unlisted = std::mem::take(&mut survey.included_problems);
        unlisted.extend(problems.extract_if(.., |problem| problem.code == Some("unsupported-plugin")));
        for found in [&mut problems, &mut unlisted] {
            found.retain(|problem| !crate::template::is_found_since(problem));
        }
        if arguments.list_hosts || arguments.list_tags || arguments.list_tasks {
            crate::problem::in_order(unlisted).iter().for_each(|problem| self.tell(&format!("[WARNING]: {problem}")));
        } else {
            problems.append(&mut unlisted);
        }
        if !problems.is_empty() {
            return Err(problems.into());
        }
        Ok(Arc::new(Project {
            options,
            config,
            files,
            extra_vars,
            inventory,
            plays,
            survey,
            loader: Mutex::new(loader),
        }))
    }

    /// A run that reports to nobody, for looking at a project.
    pub fn quiet_setup(&self) -> Setup {
        let output = Arc::new(Output::new(Arc::clone(&self.secrets), None, Vec::new()));
        Setup {
            output,
            interrupt: self.interrupt.clone(),
            replay: None,
            is_planning: true,
            from: None,
            carried: Default::default(),
        }
    }

    /// Refuses a run that would do less than was asked.
    pub fn check_selection(&self, project: &Arc<Project>, asks_prompts: bool) -> Result<()> {
        let problems = Run::new(Arc::clone(project), self.quiet_setup()).refusals(asks_prompts);
        if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
    }

    fn options(&self, arguments: &RunArguments, config: &Config) -> Result<Options, Problem> {
        let connection = &arguments.connection;
        let text = |given: &Option<String>, key| given.clone().or(config.text(key).map(str::to_owned));
        let file = |given: &Option<String>, key| given.as_deref().map(files::expand_home).or(config.paths(key).pop());
        let flag = |given: bool, key| Ok::<_, Problem>(given || config.flag(key)?.unwrap_or(false));
        let tags = |given: &[String], key| {
            let all = given.iter().map(|tag| tag.trim()).chain(config.list(key));
            all.filter(|tag| !tag.is_empty()).map(str::to_owned).collect::<Vec<_>>()
        };
        if arguments.tags.iter().all(|tag| tag.trim().is_empty()) && !arguments.tags.is_empty() {
            return Err(Problem::new("--tags is empty, so it selects no task"));
        }
        let settings = [
            (Setting::Connection, text(&connection.connection, "transport").map(Value::from)),
            (Setting::RemoteUser, text(&connection.user, "remote_user").map(Value::from)),
            (Setting::Port, config.number("remote_port")?.map(Value::from)),
            (Setting::Become, flag(connection.escalates, "become")?.then(|| true.into())),
            (Setting::BecomeUser, text(&connection.become_user, "become_user").map(Value::from)),
            (Setting::BecomeMethod, text(&connection.become_method, "become_method").map(Value::from)),
            (Setting::BecomeFlags, config.text("become_flags").map(Value::from)),
            (Setting::BecomeExe, config.text("become_exe").map(Value::from)),
            (Setting::Timeout, config.number("task_timeout")?.map(Value::from)),
            (Setting::AnyErrorsFatal, config.flag("any_errors_fatal")?.map(Value::from)),
            (Setting::NoLog, config.flag("no_log")?.map(Value::from)),
        ];
        let settings =
            settings.into_iter().filter_map(|(setting, value)| Some((setting, Data::plain(value?)))).collect();
        let asks_become = flag(connection.ask_become_pass, "become_ask_pass")?;
        Ok(Options {
            inventories: inventories(arguments, config),
            limit: arguments.limit.as_deref().map(limit).transpose()?,
            tags: TagFilter { only: tags(&arguments.tags, "run"), skip: tags(&arguments.skip_tags, "skip") },
            start_at_task: arguments.start_at_task.clone(),
            forks: arguments.forks.or(config.number("forks")?).unwrap_or(DEFAULT_FORKS).max(1) as usize,
            verbosity: arguments.output.verbose.max(config.number("verbosity")?.unwrap_or(0).min(6) as u8),
            check_mode: arguments.check,
            diff: flag(arguments.diff, "always")?,
            force_handlers: flag(arguments.force_handlers, "force_handlers")?,
            verifies: !arguments.no_verify,
            keywords: Keywords { settings, ..Keywords::default() },
            password: self
                .password(
                    "SSH password",
                    connection.ask_pass,
                    file(&connection.connection_password_file, "connection_password_file"),
                )?
                .map(Secret),
            become_password: self
                .password(
                    "BECOME password",
                    asks_become,
                    file(&connection.become_password_file, "become_password_file"),
                )?
                .map(Secret),
            private_key_file: file(&connection.private_key, "private_key_file")
                .map(|path| path.to_string_lossy().into_owned()),
            connection_timeout: connection.timeout.or(config.number("timeout")?),
            host_key_checking: config.flag("host_key_checking")?,
            ssh_common_args: text(&connection.ssh_common_args, "ssh_common_args"),
            ssh_extra_args: text(&connection.ssh_extra_args, "ssh_extra_args"),
        })
    }
}

pub fn inventories(arguments: &RunArguments, config: &Config) -> Vec<String> {
    let configured = config.paths("inventory").iter().map(|path| path.to_string_lossy().into_owned()).collect();
    let default =
        || Vec::from_iter(std::path::Path::new(DEFAULT_INVENTORY).exists().then(|| DEFAULT_INVENTORY.to_owned()));
    [arguments.inventory.clone(), configured].into_iter().find(|sources| !sources.is_empty()).unwrap_or_else(default)
}

/// The pattern, with each `@FILE` replaced by its lines.
fn limit(pattern: &str) -> Result<String, Problem> {
    let mut terms = Vec::new();
    for term in pattern.split(',') {
        match term.trim().strip_prefix('@') {
            Some(path) => {
                terms.extend(Source::read(&files::expand_home(path))?.text.lines().map(|line| line.trim().to_owned()))
            }
            None => terms.push(term.trim().to_owned()),
        }
    }
    terms.retain(|term| !term.is_empty() && !term.starts_with('#'));
    if terms.is_empty() { Err(Problem::new("--limit is empty, so it selects no host")) } else { Ok(terms.join(",")) }
}
