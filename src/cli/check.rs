//! The `check` command.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};

use super::arguments::VaultArguments;
use super::{Result, Session, extra_vars, process};
use crate::check::{self, Checker, Tree};
use crate::config::Config;
use crate::exit::Exit;
use crate::files::Files;
use crate::inventory::Inventory;
use crate::source;

#[derive(Debug, Args)]
pub struct CheckArguments {
    /// Playbooks, roles, task files or whole repositories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// An inventory to check too, whose variables count as defined
    #[arg(short, long)]
    inventory: Vec<String>,
    /// Variables that the runs are given
    #[arg(short, long, value_name = "VARS")]
    extra_vars: Vec<String>,
    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,
    /// Exit 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten, next_help_heading = "Vault")]
    vault: VaultArguments,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

pub fn check(arguments: &CheckArguments, session: &Session) -> Result<Exit> {
    // A repository is checked with its own settings, wherever the command is given.
    let first = arguments.paths.first().map(|path| source::absolute(path)).unwrap_or_default();
    let mut outside = first.ancestors().take_while(|folder| !source::absolute(".".as_ref()).starts_with(folder));
    let own = outside.find_map(|folder| Some(folder.join("ansible.cfg")).filter(|file| file.is_file()));
    let mut variables = process::settings();
    variables.extend(own.map(|file| ("ANSIBLE_CONFIG".to_owned(), file.to_string_lossy().into_owned())));
    let config = Arc::new(Config::load(&variables)?);
    let files = Arc::new(Files::new(Arc::clone(&session.secrets), session.vault_passwords(&arguments.vault, &config)?));
    let extra_vars = Arc::new(extra_vars::parse(&arguments.extra_vars, &files)?);
    let folders = Inventory::load(&arguments.inventory, &files, &config)?.folders;
    let context: Vec<PathBuf> = folders
        .iter()
        .flat_map(|folder| walkdir::WalkDir::new(folder).max_depth(3))
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .collect();
    let findings = Checker::check(&Tree::under(&arguments.paths, &files)?, &context, files, config, extra_vars);
    let structured = |mut report: serde_json::Value| {
        session.secrets.mask_json(&mut report);
        format!("{report:#}\n")
    };
    session.print(&match arguments.format {
        Format::Text => check::text(&findings),
        Format::Json => structured(check::json(&findings)),
        Format::Sarif => structured(check::sarif(&findings)),
    });
    Ok(if findings.iter().any(|finding| finding.is_error || arguments.deny_warnings) {
        Exit::Refused
    } else {
        Exit::Done
    })
}
