//! The changes that `tune` tries. They come from the table of settings, so a new one is not missed.

use crate::Scenario;
use lakepress_core::Settings;
use lakepress_core::settings::{Entry, Kind, Value};

pub const MAX_TASKS: &str = "lake_compaction_max_tasks";
pub const MIN_SCORE: &str = "lake_compaction_score_selector_min_score";

/// Parts of the names of settings that are left alone. They hold an operator's own wishes, decide
/// what is safe to commit or start, or have no bearing on a simulated run.
const LEFT_ALONE: &[&str] = &[
    "alert_",
    "bundling",
    "bytes_per_hour",
    "give_up",
    "history",
    "manual_",
    "partial",
    "random_seed",
    "simple_selector",
    "slowdown",
    "spread",
    "timeout_second",
    "upper_bound",
];

/// A setting and its new value.
pub type Change = (&'static str, Value);

pub fn changes(base: &Settings, scenario: &Scenario, only_starrocks: bool) -> Vec<Change> {
    let free = |entry: &Entry| {
        (entry.in_starrocks || !only_starrocks)
            && !LEFT_ALONE.iter().any(|part| entry.key.contains(part))
    };
    let of_entry = |entry: Entry| {
        let others = values(&entry, scenario).into_iter();
        others
            .filter(move |value| value.to_string() != entry.value.to_string())
            .map(move |value| (entry.key, value))
    };
    base.entries().filter(free).flat_map(of_entry).collect()
}

fn values(entry: &Entry, scenario: &Scenario) -> Vec<Value> {
    let integers = |mut all: Vec<i64>| {
        if let Kind::Integer(min, max) = entry.kind {
            all.retain(|value| (min..=max).contains(value));
        }
        all.sort_unstable();
        all.dedup();
        all.into_iter().map(Value::Integer).collect()
    };
    match (entry.key, entry.kind, &entry.value) {
        (MIN_SCORE, ..) => integers(vec![5, 6, 7, 8, 10, 15]),
        (MAX_TASKS, ..) => {
            let threads = scenario.threads();
            let limits = [2, 3, 4, 6, 8, 16, 32, 64].map(|halves| (halves * threads + 1) / 2);
            integers(limits.into_iter().chain([-1]).collect())
        }
        (_, Kind::Flag, _) => vec![true.into(), false.into()],
        (_, Kind::Choice(words), _) => words.iter().copied().map(Value::from).collect(),
        // A time of 0 is off, and has no scale to start from.
        (_, Kind::Integer(..), Value::Integer(0)) => integers(vec![10_000, 600_000]),
        (_, Kind::Integer(..), &Value::Integer(now)) => {
            // A cycle of next to no length would make a run last for hours.
            let least = if entry.key == "cycle_interval_ms" { now.min(100) } else { 0 };
            integers(vec![
                least,
                (now / 4).max(least),
                now.saturating_mul(4),
                now.saturating_mul(16),
            ])
        }
        _ => Vec::new(),
    }
}
