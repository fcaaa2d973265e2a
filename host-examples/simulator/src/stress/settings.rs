//! Random settings. They are drawn from the table of settings, so a new one is tried at once.

use crate::random::Dice;
use lakepress_core::settings::{Entry, Kind, Value};
use lakepress_core::{Preset, Settings, SettingsData, TableOptions};

/// A run starts at 22:13:20 on a Tuesday, so each of these opens or closes while faults last.
const WINDOWS: &[&str] = &["22:14-23:00", "tue 20:00-22:14", "sat,sun 00:00-24:00"];
/// Shorter cycles would only make runs slow.
const LEAST_CYCLE_MS: i64 = 400;

/// The settings by which an operator can stop work for good, or wait for ever on what hangs.
const STOPS_WORK: &[&str] = &[
    "begin_timeout_ms",
    "bytes_per_hour",
    "disabled_partitions",
    "disabled_tables",
    "give_up_after_failures",
    "give_up_without_gain",
    "lake_compaction_disable_ids",
    "lake_compaction_max_tasks",
    "lake_compaction_selector",
    "restart_gate_needs_publish",
    "windows",
];

pub fn change(dice: &mut Dice) -> SettingsData {
    let entries: Vec<_> = Settings::default().entries().collect();
    let entry = dice.pick(&entries);
    SettingsData::default().with(entry.key, dice.pick(&examples(&entry)))
}

fn examples(entry: &Entry) -> Vec<Value> {
    let mut all = entry.kind.examples();
    match (entry.key, entry.kind) {
        ("cycle_interval_ms", _) => all.retain(|it| matches!(it, Value::Integer(LEAST_CYCLE_MS..))),
        ("bytes_per_hour", _) => all.extend([1_000_000_000, 20_000_000_000].map(Value::Integer)),
        (_, Kind::Windows) => all.extend(WINDOWS.iter().copied().map(Value::from)),
        _ => {}
    }
    all
}

/// Puts back what could keep a calm cluster from draining. All else stays as it was drawn.
pub fn letting_work_run(preset: Preset) -> SettingsData {
    let stock = Settings::from(preset);
    let stopping = stock.entries().filter(|entry| STOPS_WORK.contains(&entry.key));
    stopping.fold(SettingsData::default(), |data, entry| data.with(entry.key, entry.value))
}

pub fn table_options(dice: &mut Dice) -> TableOptions {
    let mut options = TableOptions::default();
    options.priority = dice.pick(&[0, 0, -1, 3]);
    options.min_score = dice.one_in(3).then(|| dice.pick(&[5.0, 20.0]));
    options.paused = dice.one_in(6);
    options.min_interval_ms = dice.pick(&[0, 0, 15_000]);
    options.bundled = dice.one_in(2);
    if dice.one_in(4) {
        options.windows = dice.pick(WINDOWS).parse().unwrap_or_default();
    }
    options
}
