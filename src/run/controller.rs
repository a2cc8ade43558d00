//! What a module may ask of the machine that runs the playbook.

use std::io::{Read as _, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use strictplay_modules::{Context, Controller, Document, Error, Fields, Outcome, RenderOptions, Rendered, Watch};

use super::scope::Variables;
use crate::condition::Condition;
use crate::digest::Digest;
use crate::journal::Read;
use crate::problem::{Problem, Result};
use crate::resume::{History, fingerprint};
use crate::source::Source;
use crate::template::{self, Scope};
use crate::vars::Vars;
use crate::{vault, yaml};

pub struct StepController<'a> {
    scope: &'a Arc<Variables>,
    reads: &'a Mutex<Vec<Read>>,
    /// A module's error cannot hold a source position, so the whole problem waits here.
    problem: Mutex<Option<Problem>>,
}

impl<'a> StepController<'a> {
    pub fn new(scope: &'a Arc<Variables>, reads: &'a Mutex<Vec<Read>>) -> Self {
        reads.lock().clear();
        Self { scope, reads, problem: Mutex::default() }
    }

    pub fn take_problem(&self) -> Option<Problem> {
        self.problem.lock().take()
    }

    fn wrong(&self, problem: Problem) -> Error {
        Error::usage(self.problem.lock().insert(problem).to_string())
    }

    fn text_of(&self, variable: &str) -> String {
        let value = self.scope.variable(variable).and_then(|data| data.render(&self.scope.shared()).ok()?);
        value.map(|value| value.to_string()).unwrap_or_default()
    }

    fn decrypted_copy(&self, path: &Path) -> Result<PathBuf> {
        let (run, unwritable) = (&self.scope.run, |cause| {
            Problem::new(format!("cannot make a decrypted copy of {}: {cause}", path.display()))
        });
        let (content, _) = run.project.files.read(path)?;
        let mut scratch = run.scratch.lock();
        let private =
            || tempfile::Builder::new().permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700)).tempdir();
        let root = scratch.take().map_or_else(private, Ok).map_err(unwritable)?;
        let folder = tempfile::tempdir_in(scratch.insert(root).path()).map_err(unwritable)?.keep();
        let copy = folder.join(crate::files::file_name(path));
        let write = || {
            std::fs::File::create(&copy)?.write_all(&content)?;
            std::fs::set_permissions(&copy, path.metadata()?.permissions())
        };
        write().map_err(unwritable).map(|()| copy)
    }
}

fn is_vault(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && std::fs::File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok()
        && vault::is_vault(&start)
}

impl Controller for StepController<'_> {
    fn find_source(&self, folder: &str, name: &str) -> Result<PathBuf, Error> {
        let path =
            template::find_file(&**self.scope, folder, name).map_err(|problem| Error::failed(&problem.message))?;
        let (digest, made_by_run) = (fingerprint(&path), self.scope.run.has_made(&path));
        self.reads.lock().push(Read::Source { folder: folder.to_owned(), name: name.to_owned(), digest, made_by_run });
        if is_vault(&path) { self.decrypted_copy(&path).map_err(|problem| self.wrong(problem)) } else { Ok(path) }
    }

    fn render(&self, name: &str, options: &RenderOptions) -> Result<Rendered, Error> {
        let path =
            template::find_file(&**self.scope, "templates", name).map_err(|problem| Error::failed(&problem.message))?;
        let text =
            template::render_file(&path, options, &self.scope.shared()).map_err(|problem| self.wrong(problem))?;
        self.reads.lock().push(Read::Template {
            name: name.to_owned(),
            options: Box::new(options.clone()),
            digest: Digest::of_bytes(text.as_bytes()),
        });
        Ok(Rendered { path, text })
    }

    fn parse_yaml(&self, text: &str, origin: &str) -> Result<Vec<Document>, Error> {
        // Data that cannot be parsed cannot be masked, so its lines are not quoted.
        let may_hold_secrets = || ["Secret", "token", "password", "key-data"].iter().any(|word| text.contains(word));
        let wrong = |problem: Problem| if may_hold_secrets() { problem.into() } else { self.wrong(problem) };
        let parsed = yaml::parse(&Source::new(origin, text.to_owned())).map_err(wrong)?;
        if let Some(duplicate) = parsed.duplicates.into_iter().find(|_| self.scope.is_strict()) {
            return Err(wrong(duplicate));
        }
        let document =
            |node: &yaml::Node| Document { value: template::to_json(&node.to_value()), line: node.at.line() };
        Ok(parsed.documents.iter().filter(|node| !node.is_null()).map(document).collect())
    }

    fn playbook_folder(&self) -> String {
        self.text_of("playbook_dir")
    }

    fn host_name(&self) -> String {
        self.text_of("inventory_hostname")
    }

    fn to_yaml(&self, value: &serde_json::Value) -> Result<String, Error> {
        template::to_yaml(&template::from_json(value)).map_err(|problem| self.wrong(problem))
    }

    fn test(&self, parameter: &str, variables: &Fields) -> Result<(bool, String), Error> {
        let condition = self.scope.task.as_ref().and_then(|task| task.arguments.condition(parameter));
        let condition: &Condition =
            condition.ok_or_else(|| Error::usage(format!("`{parameter}` must be written in the task itself")))?;
        let mut locals = Vars::default();
        variables.iter().for_each(|(name, value)| locals.set(name, template::from_json(value)));
        let scope = self.scope.with_locals(locals).shared();
        // A field that the object does not have yet is a condition that does not hold yet.
        let is_absent =
            |problem: &Problem| problem.undefined.as_ref().is_some_and(|name| !condition.variables().contains(name));
        let value = |leaf: &Arc<crate::condition::Leaf>| {
            leaf.test(&scope).map(Some).or_else(|problem| if is_absent(&problem) { Ok(None) } else { Err(problem) })
        };
        let tree = condition.tree.map(&mut |leaf| (leaf.text.clone(), value(leaf)));
        if let Some(problem) = tree.leaves().into_iter().find_map(|((_, value), _)| value.as_ref().err()) {
            return Err(self.wrong(problem.clone()));
        }
        let tree = tree.map(&mut |(text, value)| (text.clone(), value.clone().ok().flatten()));
        Ok((tree.value(&|(_, value)| *value).unwrap_or(false), crate::report::draw_condition(&tree)))
    }
}

impl Variables {
    /// Whether a finished step would get the same from the controller now.
    pub fn still_reads(self: &Arc<Self>, read: &Read, history: &History) -> bool {
        match read {
            Read::Source { folder, name, digest, made_by_run } => template::find_file(&**self, folder, name)
                .map_or(true, |path| fingerprint(&path) == *digest || history.changed_it_itself(&path, *made_by_run)),
            Read::Template { name, options, digest } => {
                template::find_file(&**self, "templates", name).map_or(true, |path| {
                    template::render_file(&path, options, &self.shared())
                        .is_ok_and(|text| Digest::of_bytes(text.as_bytes()) == *digest)
                })
            }
        }
    }

    /// Runs a module on this machine for a lookup, as Ansible would.
    pub fn call_locally(self: &Arc<Self>, name: &str, arguments: Fields) -> Result<Outcome> {
        let definition =
            strictplay_modules::find(name).ok_or_else(|| Problem::new(format!("there is no module named `{name}`")))?;
        let (run, reads) = (&self.run, Mutex::default());
        let (host, controller) = (run.connection(&Default::default())?, StepController::new(self, &reads));
        let watch = Watch::quiet(&run.setup.interrupt);
        let context = Context { strict: false, ..Context::new(&host, &controller, watch, &run.shared) };
        let outcome = Arc::new((definition.run)(arguments, &context)?);
        outcome.secrets.iter().for_each(|secret| self.keep_secret(secret));
        if outcome.failed {
            return Err(Problem::new(crate::report::brief(&crate::event::TaskResult {
                outcome,
                ..Default::default()
            })));
        }
        Ok(Arc::unwrap_or_clone(outcome))
    }
}
