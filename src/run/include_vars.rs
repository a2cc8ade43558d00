//! The `include_vars` action.

use std::path::{Path, PathBuf};

use fancy_regex::Regex;
use strictplay_modules::Outcome;

use super::step::{Prepared, Step};
use crate::files;
use crate::playbook::builtin::IncludeVars;
use crate::problem::{Problem, Result};
use crate::template::{self, Data, Scope, Value};
use crate::vars::{Variable, Vars};
use crate::yaml::{Entry, Kind, Node};

impl Step<'_> {
    pub fn include_vars(&mut self, wanted: IncludeVars, prepared: &Prepared) -> Result<Outcome> {
        let found = match (&wanted.file, &wanted.dir) {
            (Some(file), None) => template::find_file(&*self.scope, "vars", file.trim()).map(|path| vec![path]),
            (None, Some(folder)) => {
                template::find_file(&*self.scope, "vars", folder).and_then(|folder| files_under(&folder, &wanted))
            }
            _ => return Err(Problem::new("`include_vars` takes either `file` or `dir`")),
        };
        let paths = match found {
            Ok(paths) => paths,
            Err(problem) => return Ok(Outcome::failed(&problem.message)),
        };
        let (mut entries, mut vars) = (indexmap::IndexMap::<Value, Entry>::new(), Vars::default());
        for path in &paths {
            let (content, is_vault) = self.scope.tape.read_file(&self.job.run, path)?;
            let file = self.job.run.project.files.variables_in(path, content, is_vault, self.scope.is_strict())?;
            entries.extend(
                file.node.as_map().unwrap_or_default().iter().map(|entry| (entry.key.to_value(), entry.clone())),
            );
            vars.extend(&file.vars);
        }
        let mut whole = Node { kind: Kind::Map(entries.into_values().collect()), at: self.job.task.at.clone() };
        if let Some(name) = &wanted.name {
            vars = Vars::default();
            vars.insert(name, Variable { data: Data::new(&whole), at: Some(whole.at.clone()) });
            whole = Node::map_of([(name.as_str(), whole)], &self.job.task.at);
        }
        if wanted.hash_behaviour.as_deref() == Some("merge") {
            vars = self.merged_with_known(&vars);
        }
        prepared.fact_hosts.iter().for_each(|host| host.vars.write().included.extend(&vars));
        if self.job.task.register.is_some() || self.result.no_log {
            self.extra.push(("ansible_facts", whole.to_value()));
        }
        Ok(Outcome::unchanged()
            .with("ansible_included_var_files", paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>()))
    }

    fn merged_with_known(&self, loaded: &Vars) -> Vars {
        let mut merged = loaded.clone();
        for (name, new) in loaded.iter() {
            self.scope.defined(name).inspect(|old| merged.insert(name, old.merged(new)));
        }
        merged
    }
}

fn files_under(folder: &Path, wanted: &IncludeVars) -> Result<Vec<PathBuf>> {
    let regex = |pattern: String| {
        Regex::new(&pattern).map_err(|cause| Problem::new(format!("`{pattern}` is not a regular expression: {cause}")))
    };
    let matching = wanted.files_matching.clone().map(regex).transpose()?;
    let ignored = wanted.ignore_files.iter().map(|pattern| regex(format!("{pattern}$"))).collect::<Result<Vec<_>>>()?;
    let depth = if wanted.depth == 0 { usize::MAX } else { wanted.depth as usize };
    let mut paths = Vec::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).max_depth(depth) {
        let path = entry.map_err(|cause| Problem::new(cause.to_string()))?.into_path();
        let matches = |regex: &Regex| regex.is_match(files::file_name(&path)).unwrap_or(false);
        if !path.is_file() || !matching.iter().all(matches) || ignored.iter().any(matches) {
            continue;
        }
        match wanted.extensions.iter().any(|extension| path.extension().unwrap_or_default() == extension.as_str()) {
            true => paths.push(path),
            false if wanted.ignore_unknown_extensions => {}
            false => {
                return Err(Problem::new(format!(
                    "{} does not end in {}",
                    path.display(),
                    wanted.extensions.join(", ")
                )));
            }
        }
    }
    paths.sort_by_cached_key(|path| (files::folder_of(path), path.clone()));
    Ok(paths)
}
