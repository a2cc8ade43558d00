//! The checks that need a whole play, made before the first task.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::walk::Path;
use super::{Loader, Play, Visit, walk_play};
use crate::digest::Digest;
use crate::problem::Problem;
use crate::template::{Data, is_template};
use crate::yaml::Node;

/// What the plays hold, as far as it can be known without running them.
#[derive(Debug, Default)]
pub struct Survey {
    pub problems: Vec<Problem>,
    /// Those behind an include, where a listing does not look.
    pub included_problems: Vec<Problem>,
    pub tags: BTreeSet<String>,
    /// Each task's name, and `role : name`.
    pub task_names: BTreeSet<String>,
    /// Each task's shape, with the last play that has it.
    pub shapes: HashMap<Digest, usize>,
    /// Whether includes that depend on variables may hold more.
    pub is_partial: bool,
    /// The first play in which a task can add hosts or groups.
    pub first_to_change_inventory: Option<usize>,
}

pub fn preflight(plays: &[Arc<Play>], loader: &mut Loader) -> Survey {
    let mut survey = Survey::default();
    plays.iter().enumerate().for_each(|(index, play)| survey.add(index, play, loader));
    survey
}

impl Survey {
    fn problems_on(&mut self, path: &Path) -> &mut Vec<Problem> {
        if path.in_include { &mut self.included_problems } else { &mut self.problems }
    }

    fn add(&mut self, index: usize, play: &Play, loader: &mut Loader) {
        let (mut handlers, mut notified, mut may_have_more) = (BTreeSet::new(), Vec::<Node>::new(), false);
        let mut changes_inventory = false;
        walk_play(play, Some(loader), &mut |visit, path| match visit {
            Visit::Keywords(keywords) => {
                self.tags.extend(keywords.tags.iter().cloned());
                notified.extend(keywords.notify.iter().flat_map(Node::one_or_many).cloned());
            }
            Visit::Task(task) => {
                self.shapes.insert(task.shape, index);
                let name = task.spelt_name();
                let qualified =
                    path.role.iter().flat_map(|role| [role.name.as_str(), crate::files::file_name(&role.path)]);
                let names: Vec<String> =
                    qualified.map(|role| format!("{role} : {name}")).chain([name.clone()]).collect();
                if path.in_handlers {
                    handlers.extend(names.into_iter().chain(task.listen.iter().map(spelt)));
                } else {
                    self.task_names.extend(names);
                }
                changes_inventory |= ["add_host", "group_by", "meta"].iter().any(|name| task.module.ends_with(name));
                self.problems_on(path).extend(path.unknown_module(task));
            }
            Visit::Problem(problem) if path.in_conditional_include && problem.code == Some("missing-role") => {
                may_have_more = true
            }
            Visit::Problem(problem) if path.in_conditional_include && problem.missing_plugin.is_some() => {}
            Visit::Problem(problem) => self.problems_on(path).push(problem),
            Visit::UnknownInclude => may_have_more = true,
            Visit::Block(_) | Visit::Role(_) => {}
        });
        self.is_partial |= may_have_more;
        if changes_inventory || may_have_more {
            self.first_to_change_inventory.get_or_insert(index);
        }
        if may_have_more || !play.place.strict {
            return;
        }
        for node in notified {
            let name = node.to_value().to_string();
            if !is_template(&name)
                && !handlers.contains(&name)
                && !handlers.iter().any(|handler| could_be(handler, &name))
            {
                let problem =
                    Problem::new(format!("no handler is named `{name}`, or listens to it")).code("unknown-handler");
                self.problems
                    .push(problem.at(&node.at).related(&play.hosts.at, "in this play").suggest(&name, &handlers));
            }
        }
    }
}

fn spelt(topic: &Data) -> String {
    topic.as_plain().map_or_else(|| "{{".to_owned(), ToString::to_string)
}

/// Whether a name, which may be a template, can come out as `wanted`.
fn could_be(name: &str, wanted: &str) -> bool {
    if is_template(name) { wanted.starts_with(name.split('{').next().unwrap_or_default()) } else { name == wanted }
}
