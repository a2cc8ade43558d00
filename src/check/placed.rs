//! A task with the blocks round it, whose keywords it inherits.

use std::sync::Arc;

use crate::condition::Condition;
use crate::playbook::{Block, Keywords, Path, Setting, Task};
use crate::source::Position;
use crate::yaml::Node;

pub struct Placed {
    pub task: Arc<Task>,
    /// In a `rescue` or an `always`.
    pub in_cleanup: bool,
    blocks: Vec<Arc<Block>>,
}

impl Placed {
    pub fn new(task: &Arc<Task>, path: &Path) -> Self {
        Self { task: Arc::clone(task), in_cleanup: path.in_cleanup, blocks: path.blocks.clone() }
    }

    /// The task's own are first.
    fn levels(&self) -> impl Iterator<Item = (&Node, &Keywords)> {
        let blocks = self.blocks.iter().rev().map(|block| (&block.node, &block.keywords));
        std::iter::once((&self.task.node, &self.task.keywords)).chain(blocks)
    }

    /// Where the flag that applies to the task is written, if it is literally true.
    pub fn flag(&self, setting: Setting) -> Option<Position> {
        let (node, value) = self.levels().find_map(|(node, keywords)| Some((node, keywords.setting(setting)?)))?;
        strictplay_modules::parameter::parse_bool(&value.as_plain()?.to_string())?
            .then(|| place_of(node, setting.name()))
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.levels().filter_map(|(_, keywords)| keywords.when.as_ref())
    }
}

pub fn place_of(node: &Node, keyword: &str) -> Position {
    let entry = node.as_map().unwrap_or_default().iter().find(|entry| entry.name() == keyword);
    entry.map_or(&node.at, |entry| &entry.key.at).clone()
}
