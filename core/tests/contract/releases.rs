//! Each release of StarRocks starts from its own defaults and rules.

use lakepress_core::settings::{GateScope, Release, ScoreOrder, Values};
use lakepress_core::{Preset, Settings};

fn of(version: &str) -> Settings {
    version.parse::<Release>().unwrap().into()
}

#[test]
fn the_recorded_releases_are_exactly_their_presets() {
    assert_eq!(of("3.1.7"), Preset::StarRocks31.into());
    assert_eq!(of("3.5.0-5f1c2ab"), Preset::StarRocks35.into());
    assert_eq!(of("4.1"), Preset::StarRocks41.into());
}

#[test]
fn each_change_begins_at_its_release_on_each_branch() {
    type Test = fn(&Values) -> bool;
    let changes: [(Test, &str, &str); 11] = [
        (|it| it.failure_delay_ms == 6_000, "3.1.3 3.2.0", "3.1.0 3.1.2"),
        (|it| it.failure_delay_ms == 60_000, "3.1.17 3.2.8 3.3.0", "3.2.9 3.3.1 3.4.0"),
        (|it| it.manual_requests, "3.1.17 3.2.4", "3.2.5 3.2.16 3.3.0"),
        (|it| it.ingest_slowdown && it.score_upper_bound == 2_000, "3.2.16 3.3.5", "3.3.6 4.2"),
        (|it| it.restart_gate == GateScope::Table, "3.2.15 3.3.9 3.4.0", "3.2.16 3.3.10 3.4.1"),
        (|it| it.restart_gate_needs_publish, "3.4.0 3.5.8 4.0.0", "3.2.16 3.4.9 3.5.7"),
        (|it| it.cancel_dropped_jobs, "3.2.16 3.3.11 3.4.1", "3.3.12 3.4.2 3.5.0"),
        (|it| it.punish_only_partial, "3.3.20 3.4.4 3.5.0", "3.4.5 3.5.1 4.0.0"),
        (|it| it.allow_partial_success, "3.4.9 3.5.1", "3.5.2 4.0.6"),
        (|it| it.file_bundling, "3.5.15", "4.0.0 4.2"),
        (|it| it.score_order == ScoreOrder::MaxFirst, "4.0.9 4.1.4", "4.1.5 4.2.0"),
    ];
    for (holds, without, with) in changes {
        assert!(without.split(' ').all(|it| !holds(of(it).values())), "{without}");
        assert!(with.split(' ').all(|it| holds(of(it).values())), "{with}");
    }
}

#[test]
fn a_release_has_only_its_own_settings_under_its_own_names() {
    let delay = "lake_compaction_interval_ms_on_failure";
    let has = |version| of(version).get(delay).unwrap().in_starrocks;
    assert_eq!(["3.3.14", "3.4.0", "3.4.1"].map(has), [false, false, true]);
    let is_renamed = |version| of(version).release().unwrap().own_name(delay) == delay;
    assert_eq!(["3.4.4", "3.4.5", "3.5.0", "3.5.1"].map(is_renamed), [false, true, false, true]);
}

#[test]
fn a_release_is_saved_and_another_preset_leaves_its_rules_behind() {
    let mut settings = of("4.1.5");
    settings.set("lake_compaction_max_tasks", 8).unwrap();
    assert_eq!(Settings::new(&settings.to_data()).unwrap(), settings);

    let mut expected = Settings::from(Preset::Adaptive);
    expected.set("lake_compaction_max_tasks", 8).unwrap();
    assert_eq!(settings.changed(&Preset::Adaptive.into()).unwrap(), expected);
}

#[test]
fn a_misspelt_release_is_refused() {
    for name in ["starrocks-3", "starrocks-2.5", "starrocks-3.5x", "starrocks-", "3.5.9"] {
        assert!(Settings::default().set("preset", name).is_err(), "{name}");
    }
}
