//! What is to be run, and how.

use std::sync::Arc;

use parking_lot::Mutex;
use strictplay_modules::parameter::Secret;

use crate::config::Config;
use crate::files::Files;
use crate::inventory::Inventory;
use crate::playbook::{Keywords, Loader, Play, Survey, TagFilter};
use crate::vars::Vars;

/// Everything that was loaded and checked before the first task.
pub struct Project {
    pub options: Options,
    pub config: Arc<Config>,
    pub files: Arc<Files>,
    pub extra_vars: Arc<Vars>,
    pub inventory: Inventory,
    pub plays: Vec<Arc<Play>>,
    pub survey: Survey,
    pub loader: Mutex<Loader>,
}

/// The command line, with the configuration file's settings filled in.
#[derive(Debug, Default)]
pub struct Options {
    pub inventories: Vec<String>,
    pub limit: Option<String>,
    pub tags: TagFilter,
    pub start_at_task: Option<String>,
    pub forks: usize,
    pub verbosity: u8,
    pub check_mode: bool,
    pub diff: bool,
    pub force_handlers: bool,
    pub verifies: bool,
    /// What plays inherit: the connection, user, `become` and the like.
    pub keywords: Keywords,
    pub password: Option<Secret>,
    pub become_password: Option<Secret>,
    pub private_key_file: Option<String>,
    pub connection_timeout: Option<u64>,
    pub host_key_checking: Option<bool>,
    pub ssh_common_args: Option<String>,
    pub ssh_extra_args: Option<String>,
}
