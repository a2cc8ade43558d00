use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tree<L> {
    Leaf(L),
    Any(Vec<Tree<L>>),
    All(Vec<Tree<L>>),
    Not(Box<Tree<L>>),
}

impl<L> Tree<L> {
    /// Tests leaves from the left, until the value is decided.
    pub fn evaluate<E>(&self, test: &mut impl FnMut(&L) -> Result<bool, E>) -> Result<bool, E> {
        let (branches, deciding) = match self {
            Self::Leaf(leaf) => return test(leaf),
            Self::Not(branch) => return Ok(!branch.evaluate(test)?),
            Self::Any(branches) => (branches, true),
            Self::All(branches) => (branches, false),
        };
        for branch in branches {
            if branch.evaluate(test)? == deciding {
                return Ok(deciding);
            }
        }
        Ok(!deciding)
    }

    /// The value when some leaves are unknown, or `None` if it depends on them.
    pub fn value(&self, of: &impl Fn(&L) -> Option<bool>) -> Option<bool> {
        let (branches, deciding) = match self {
            Self::Leaf(leaf) => return of(leaf),
            Self::Not(branch) => return branch.value(of).map(|value| !value),
            Self::Any(branches) => (branches, true),
            Self::All(branches) => (branches, false),
        };
        let values: Vec<_> = branches.iter().map(|branch| branch.value(of)).collect();
        if values.contains(&Some(deciding)) { Some(deciding) } else { (!values.contains(&None)).then_some(!deciding) }
    }

    pub fn map<M>(&self, change: &mut impl FnMut(&L) -> M) -> Tree<M> {
        match self {
            Self::Leaf(leaf) => Tree::Leaf(change(leaf)),
            Self::Not(branch) => Tree::Not(Box::new(branch.map(change))),
            Self::Any(branches) => Tree::Any(branches.iter().map(|branch| branch.map(change)).collect()),
            Self::All(branches) => Tree::All(branches.iter().map(|branch| branch.map(change)).collect()),
        }
    }

    /// Each leaf, and whether it is under an odd number of `not`s.
    pub fn leaves(&self) -> Vec<(&L, bool)> {
        match self {
            Self::Leaf(leaf) => vec![(leaf, false)],
            Self::Not(branch) => branch.leaves().into_iter().map(|(leaf, negated)| (leaf, !negated)).collect(),
            Self::Any(branches) | Self::All(branches) => branches.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// The tree without the leaves that `remove` picks; its second argument is as in [`leaves`](Self::leaves).
    pub fn without(&self, remove: &impl Fn(&L, bool) -> bool) -> Option<Tree<&L>> {
        self.prune(remove, false)
    }

    fn prune<'a>(&'a self, remove: &impl Fn(&L, bool) -> bool, negated: bool) -> Option<Tree<&'a L>> {
        let rest = |branches: &'a [Self]| {
            let rest: Vec<_> = branches.iter().filter_map(|branch| branch.prune(remove, negated)).collect();
            (!rest.is_empty()).then_some(rest)
        };
        match self {
            Self::Leaf(leaf) => (!remove(leaf, negated)).then_some(Tree::Leaf(leaf)),
            Self::Not(branch) => Some(Tree::Not(Box::new(branch.prune(remove, !negated)?))),
            Self::Any(branches) => rest(branches).map(Tree::Any),
            Self::All(branches) => rest(branches).map(Tree::All),
        }
    }
}
