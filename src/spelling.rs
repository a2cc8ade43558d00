//! Guessing what a misspelt name meant.

/// The known name nearest to `given`, if any is near enough to suggest.
pub fn closest<S: AsRef<str>>(given: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let allowed = (given.len() / 3).clamp(1, 3);
    known
        .into_iter()
        .filter(|name| name.as_ref().len().abs_diff(given.len()) <= allowed)
        .map(|name| (strsim::osa_distance(given, name.as_ref()), name))
        .filter(|(distance, _)| (1..=allowed).contains(distance))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name.as_ref().to_owned())
}

/// Whether one letter was added, dropped, replaced or swapped with the next.
///
/// Digits and `-` for `_` do not count: `node1` and `node2` are both real names more often than not.
pub fn is_one_slip(given: &str, known: &str) -> bool {
    let (given, known): (Vec<char>, Vec<char>) = (given.chars().collect(), known.chars().collect());
    let same_start = given.iter().zip(&known).take_while(|(a, b)| a == b).count();
    let (given, known) = (&given[same_start..], &known[same_start..]);
    let same_end = given.iter().rev().zip(known.iter().rev()).take_while(|(a, b)| a == b).count();
    match (&given[..given.len() - same_end], &known[..known.len() - same_end]) {
        ([only], []) | ([], [only]) => !only.is_numeric(),
        (['-'], ['_']) | (['_'], ['-']) => false,
        ([a], [b]) => !a.is_numeric() && !b.is_numeric(),
        ([a, b], [c, d]) => a == d && b == c && !a.is_numeric() && !b.is_numeric(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_letters() {
        for given in ["mastres", "master", "masterss", "mosters"] {
            assert!(is_one_slip(given, "masters"), "{given}");
        }
        for (given, known) in [("node1", "node2"), ("etcd", "etcd2"), ("a-b", "a_b"), ("same", "same"), ("ab", "cd")] {
            assert!(!is_one_slip(given, known), "{given}");
        }
    }
}
