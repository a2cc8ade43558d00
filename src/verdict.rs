//! Decides whether a task failed, from what its module reported and what its `failed_when` says. No I/O.

use crate::condition::{Reading, Tree};

/// One leaf of `failed_when`, as the verdict needs it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fact {
    pub value: Option<bool>,
    pub reading: Reading,
    /// Whether the leaf holds the number of the task's exit status or signal.
    pub names_rc: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FailedWhen {
    Absent,
    LiteralFalse,
    Evaluated { value: bool, facts: Tree<Fact> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// The module failed, and the condition lets it pass.
    Excused,
    Failed(Why),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Why {
    ModuleFailed,
    ConditionTrue,
    /// The condition is false only because it searched for words that were not there.
    NotNamed,
    /// The program never ran to its end, and the condition does not hold that number.
    RcNotNamed,
}

pub fn judge(module_failed: bool, rc: Option<i64>, failed_when: &FailedWhen, strict: bool) -> Verdict {
    match failed_when {
        FailedWhen::Evaluated { value: true, .. } => Verdict::Failed(Why::ConditionTrue),
        _ if !module_failed => Verdict::Passed,
        FailedWhen::Absent => Verdict::Failed(Why::ModuleFailed),
        FailedWhen::Evaluated { facts, .. } if strict => match rc.filter(|rc| is_abnormal(*rc)) {
            Some(_) if !facts.leaves().iter().any(|(fact, _)| fact.names_rc) => Verdict::Failed(Why::RcNotNamed),
            _ if !names_the_failure(facts) => Verdict::Failed(Why::NotNamed),
            _ => Verdict::Excused,
        },
        _ => Verdict::Excused,
    }
}

/// The signal behind an exit status: negative from the process itself, above 128 from a shell.
pub fn signal_of(rc: i64) -> Option<u64> {
    matches!(rc, ..0 | 129..=159).then(|| rc.unsigned_abs() % 128)
}

fn is_abnormal(rc: i64) -> bool {
    matches!(rc, 126 | 127) || signal_of(rc).is_some()
}

fn names_the_failure(facts: &Tree<Fact>) -> bool {
    // A search pushes towards failure (a bad word) or away from it (an exception).
    let search = |fact: &Fact, negated: bool| match fact.reading {
        Reading::Search { true_if_found } => Some((true_if_found != negated, fact.value == Some(true_if_found))),
        _ => None,
    };
    let is_missed_bad_word = |fact: &Fact, negated| search(fact, negated) == Some((true, false));
    let Some(rest) = facts.without(&is_missed_bad_word) else { return false };
    let is_evidence = |(fact, negated): &(&&Fact, bool)| {
        fact.reading == Reading::State || search(fact, *negated) == Some((false, true))
    };
    rest.value(&|fact| fact.value) == Some(false) && rest.leaves().iter().any(is_evidence)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn trees<L: std::fmt::Debug + Clone + 'static>(
        leaf: impl Strategy<Value = L> + 'static,
    ) -> impl Strategy<Value = Tree<L>> {
        leaf.prop_map(Tree::Leaf).prop_recursive(4, 24, 4, |inner| {
            let branches = prop::collection::vec(inner.clone(), 1..4);
            prop_oneof![
                branches.clone().prop_map(Tree::Any),
                branches.prop_map(Tree::All),
                inner.prop_map(|branch| Tree::Not(Box::new(branch))),
            ]
        })
    }

    fn fact() -> impl Strategy<Value = Fact> {
        let reading = prop_oneof![
            Just(Reading::State),
            Just(Reading::Other),
            any::<bool>().prop_map(|true_if_found| Reading::Search { true_if_found }),
        ];
        (any::<bool>(), reading).prop_map(|(value, reading)| Fact { value: Some(value), reading, names_rc: false })
    }

    fn evaluated(facts: Tree<Fact>) -> FailedWhen {
        FailedWhen::Evaluated { value: facts.value(&|fact| fact.value).unwrap(), facts }
    }

    fn de_morgan(tree: &Tree<Fact>) -> Tree<Fact> {
        let not = |tree| Tree::Not(Box::new(tree));
        let negated = |branches: &[Tree<Fact>]| branches.iter().map(|branch| not(de_morgan(branch))).collect();
        match tree {
            Tree::Leaf(fact) => Tree::Leaf(*fact),
            Tree::Not(branch) => not(de_morgan(branch)),
            Tree::Any(branches) => not(Tree::All(negated(branches))),
            Tree::All(branches) => not(Tree::Any(negated(branches))),
        }
    }

    const MISSED_BAD_WORD: Fact =
        Fact { value: Some(false), reading: Reading::Search { true_if_found: true }, names_rc: false };

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn short_circuits_do_not_change_the_value(tree in trees(any::<bool>())) {
            prop_assert_eq!(tree.evaluate(&mut |leaf| Ok::<_, ()>(*leaf)).ok(), tree.value(&|leaf| Some(*leaf)));
        }

        #[test]
        fn a_known_value_holds_whatever_the_unknown_leaves_are(tree in trees(any::<(bool, bool)>())) {
            let partial = tree.value(&|(value, known)| known.then_some(*value));
            prop_assert!(partial.is_none() || partial == tree.value(&|(value, _)| Some(*value)));
        }

        #[test]
        fn the_spelling_of_not_does_not_matter(facts in trees(fact()), failed: bool) {
            let verdict = |facts| judge(failed, Some(1), &evaluated(facts), true);
            prop_assert_eq!(verdict(de_morgan(&facts)), verdict(facts));
        }

        #[test]
        fn a_missed_bad_word_excuses_nothing(facts in trees(fact())) {
            let is_excused = |facts| judge(true, Some(1), &evaluated(facts), true) == Verdict::Excused;
            let with_search = Tree::All(vec![Tree::Leaf(MISSED_BAD_WORD), facts.clone()]);
            prop_assert!(!is_excused(with_search) || is_excused(facts.clone()) || facts.value(&|fact| fact.value) == Some(true));
            let failing_rc = Tree::Leaf(Fact { value: Some(true), reading: Reading::State, names_rc: false });
            prop_assert!(!is_excused(Tree::All(vec![Tree::Leaf(MISSED_BAD_WORD), failing_rc])));
        }

        #[test]
        fn strictness_only_adds_failures(facts in trees(fact()), failed: bool, rc in -9_i64..140) {
            let condition = evaluated(facts);
            let fails = |strict| matches!(judge(failed, Some(rc), &condition, strict), Verdict::Failed(_));
            prop_assert!(fails(true) || !fails(false));
            prop_assert!(failed || fails(true) == fails(false));
        }

        #[test]
        fn a_program_that_never_finished_needs_its_number(facts in trees(fact()), rc in prop::sample::select(vec![126, 127, -9, 137])) {
            prop_assert!(matches!(judge(true, Some(rc), &evaluated(facts), true), Verdict::Failed(_)));
            prop_assert_eq!(judge(true, Some(rc), &FailedWhen::LiteralFalse, true), Verdict::Excused);
        }
    }
}
