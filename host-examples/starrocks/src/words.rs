//! Small pieces of sentences.

use lakepress_core::limits::MAX_TEXT_BYTES;
use std::fmt::Display;

/// Items of a list that are named before the rest are only counted.
const ITEMS_NAMED: usize = 4;

/// `1 job`, `2 jobs`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b, c, d and 9 more`
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let named: Vec<_> = items.by_ref().take(ITEMS_NAMED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// At most two decimals.
pub fn score(score: f64) -> f64 {
    (score * 100.0).round() / 100.0
}

/// Cut to what a snapshot holds.
pub fn bounded(mut text: String) -> String {
    let end = (0..=MAX_TEXT_BYTES).rfind(|end| text.is_char_boundary(*end));
    text.truncate(end.unwrap_or(0));
    text.shrink_to_fit();
    text
}
