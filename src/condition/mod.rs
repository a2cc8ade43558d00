//! Conditions as trees of `any`, `all` and `not`, whether written as maps or with `or`, `and` and `not`.

mod leaf;
mod parse;
mod tree;
mod words;

use std::sync::Arc;

pub use leaf::{Leaf, Reading};
pub use tree::Tree;
pub use words::words;

use crate::problem::{Problem, Result};
use crate::source::Position;
use crate::template::SharedScope;

#[derive(Debug, Clone)]
pub struct Condition {
    pub tree: Tree<Arc<Leaf>>,
    pub at: Position,
}

/// A leaf with its value. `None` is a leaf behind a short circuit that could not be evaluated.
pub type Valued = (Arc<Leaf>, Option<bool>);

impl Condition {
    /// The value, if the condition is just `true` or `false`.
    pub fn literal(&self) -> Option<bool> {
        match &self.tree {
            Tree::Leaf(leaf) => leaf.literal(),
            _ => None,
        }
    }

    /// Stops at the first leaf that decides, as `and` and `or` do.
    pub fn test(&self, scope: &SharedScope) -> Result<bool> {
        self.tree.evaluate(&mut |leaf| leaf.test(scope))
    }

    /// Tests it, and values the leaves that the test did not need as well. Each leaf is evaluated once.
    pub fn explain(&self, scope: &SharedScope) -> Result<(bool, Tree<Valued>)> {
        let mut needed = std::collections::HashMap::new();
        let truth = self
            .tree
            .evaluate(&mut |leaf| leaf.test(scope).inspect(|value| _ = needed.insert(Arc::as_ptr(leaf), *value)))?;
        let value = |leaf: &Arc<Leaf>| {
            needed.get(&Arc::as_ptr(leaf)).copied().or_else(|| leaf.is_pure().then(|| leaf.test(scope).ok()).flatten())
        };
        Ok((truth, self.tree.map(&mut |leaf| (Arc::clone(leaf), value(leaf)))))
    }

    /// The whole condition as one expression.
    pub fn text(&self) -> String {
        fn spell(tree: &Tree<Arc<Leaf>>, is_inner: bool) -> String {
            let (branches, operator) = match tree {
                Tree::Leaf(leaf) => return leaf.text.clone(),
                Tree::Not(branch) => return format!("not {}", spell(branch, true)),
                Tree::Any(branches) => (branches, " or "),
                Tree::All(branches) => (branches, " and "),
            };
            let joined = branches.iter().map(|branch| spell(branch, true)).collect::<Vec<_>>().join(operator);
            if is_inner { format!("({joined})") } else { joined }
        }
        spell(&self.tree, false)
    }

    pub fn variables(&self) -> std::collections::BTreeSet<String> {
        self.tree
            .leaves()
            .into_iter()
            .filter_map(|(leaf, _)| leaf.expression())
            .flat_map(|expression| expression.variables())
            .collect()
    }

    /// Every syntax error, and every filter or test that does not exist.
    pub fn check(&self) -> Vec<Problem> {
        self.tree.leaves().into_iter().flat_map(|(leaf, _)| leaf.check()).map(Problem::recurring).collect()
    }
}
