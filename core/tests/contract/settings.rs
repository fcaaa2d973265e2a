use crate::support::*;

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    for (typed, meant) in [
        ("lake_compaction_max_task", "lake_compaction_max_tasks"),
        ("lake_compation_max_tasks", "lake_compaction_max_tasks"),
        ("lake-compaction-max-tasks", "lake_compaction_max_tasks"),
        ("max_tasks", "lake_compaction_max_tasks"),
        ("max_taks", "lake_compaction_max_tasks"),
        ("min_score", "lake_compaction_score_selector_min_score"),
        ("lake_compaction_min_score", "lake_compaction_score_selector_min_score"),
        ("on_failure", "lake_compaction_interval_ms_on_failure"),
        ("policy", "preset"),
    ] {
        let error = Settings::default().set(typed, 1).unwrap_err();
        assert_eq!(error.to_string(), format!("{typed}: no such setting; did you mean `{meant}`?"));
    }
    assert_eq!(Settings::default().set("colour", 1).unwrap_err().message, "no such setting");
}

#[test]
fn values_may_be_spelt_as_people_type_them() {
    for (key, typed, exact) in [
        (" LAKE_COMPACTION_MAX_TASKS ", json!(" 8 "), json!(8)),
        ("lake_compaction_max_tasks", json!(8.0), json!(8)),
        ("lake_compaction_score_selector_min_score", json!(5), json!(5.0)),
        ("lake_compaction_allow_partial_success", json!("TRUE"), json!(true)),
        ("lake_compaction_sorter", json!("randomsorter"), json!("RandomSorter")),
        ("lake_compaction_disable_tables", json!("30; 4;"), json!("4;30")),
        (
            "lake_compaction_disable_ids",
            json!([30, "18446744073709551615"]),
            json!("30;18446744073709551615"),
        ),
        ("lake_compaction_disable_ids", json!(30), json!("30")),
    ] {
        let settings =
            Settings::new(&json::read(json!({key: typed}).to_string()).unwrap()).unwrap();
        assert_eq!(json!(settings.get(key).unwrap().value), exact);
    }
}

#[test]
fn a_bad_value_is_named_and_changes_nothing() {
    for (key, value) in [
        ("lake_compaction_max_tasks", "8.5"),
        ("lake_compaction_history_size", "0"),
        ("lake_compaction_score_selector_min_score", "NaN"),
        ("lake_compaction_score_selector_min_score", "7,5"),
        ("lake_compaction_disable_ids", "20;x"),
        ("lake_compaction_selector", "Best"),
        ("fail_fast", "maybe"),
        ("preset", "starrocks-9"),
    ] {
        let mut scheduler = Scheduler::new(Settings::default(), 0);
        let changes = SettingsData::default().with("slots_per_node", 4).with(key, value);
        let error = scheduler.apply(&Event::Configure(changes)).unwrap_err();
        assert_eq!((error.code, error.path), (ErrorCode::InvalidValue, format!("configure.{key}")));
        assert!(error.message.ends_with(&format!("found `{value}`")), "{}", error.message);
        assert_eq!(scheduler.settings(), &Settings::default());
    }
}

#[test]
fn overrides_outlast_a_change_of_preset_in_either_order() {
    let limit = SettingsData::default().with("lake_compaction_max_tasks", 8);
    let before = Settings::new(&limit.clone().with("preset", "starrocks-3.5")).unwrap();
    let after = Settings::from(Preset::StarRocks35).changed(&limit).unwrap();
    assert_eq!((&before, before.cycle_interval_ms()), (&after, 1_000));
    assert_eq!(Settings::new(&after.to_data()).unwrap(), after);
}

#[test]
fn every_setting_takes_its_own_value_back() {
    for preset in Preset::ALL {
        let mut settings = Settings::from(*preset);
        for entry in Settings::from(*preset).entries() {
            settings.set(entry.key, entry.value.to_string()).unwrap();
            assert_eq!(settings.get(entry.key).unwrap().value, entry.value);
        }
    }
}

#[test]
fn each_preset_knows_which_settings_its_starrocks_has() {
    let has = |preset: Preset, key| Settings::from(preset).get(key).unwrap().in_starrocks;
    for (key, in_31, in_35) in [
        ("lake_compaction_max_tasks", true, true),
        ("lake_compaction_fail_history_size", true, false),
        ("lake_compaction_disable_ids", false, true),
        ("fail_fast", false, false),
    ] {
        assert_eq!((has(Preset::StarRocks31, key), has(Preset::StarRocks35, key)), (in_31, in_35));
    }
}
