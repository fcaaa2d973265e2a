//! Finding the setting that a misspelt name meant.

use alloc::vec::Vec;

/// Prefixes that people leave off.
const PREFIXES: &[&str] = &["", "lake_", "lake_compaction_", "lake_compaction_score_selector_"];

/// The nearest of `keys`, if any is near. `typed` is short and in lower case.
pub fn nearest(
    typed: &str,
    keys: impl Iterator<Item = &'static str> + Clone,
) -> Option<&'static str> {
    let edits = |key: &'static str| {
        let forms = PREFIXES.iter().filter_map(move |prefix| key.strip_prefix(prefix));
        forms.map(|form| edit_distance(typed, form)).min()
    };
    let misspelt = keys.clone().filter_map(|key| Some((edits(key)?, key))).min();
    let misspelt = misspelt.filter(|(edits, _)| *edits <= (typed.len() / 3).min(5));
    let has_every_word = |key: &&str| typed.split(['_', '-']).all(|word| key.contains(word));
    misspelt.map(|(_, key)| key).or_else(|| keys.filter(has_every_word).min_by_key(|key| key.len()))
}

// The usual crates for this need `std`.
fn edit_distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (done, a) in from.bytes().enumerate() {
        let mut diagonal = core::mem::replace(&mut row[0], done + 1);
        for (at, b) in to.bytes().enumerate() {
            let best = (diagonal + usize::from(a != b)).min(row[at].min(row[at + 1]) + 1);
            diagonal = core::mem::replace(&mut row[at + 1], best);
        }
    }
    row[to.len()]
}
