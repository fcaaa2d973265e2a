use crate::*;
use serde_json::json;

#[test]
fn the_example_commits_aborts_starts_and_delays() {
    let decisions = json_of(&format!("decide {EXAMPLE}"), "");
    assert_eq!(decisions["commits"][0]["txn"], 9001);
    assert_eq!(decisions["aborts"][0]["cancel_nodes"], json!([2, 3]));
    assert_eq!(
        decisions["starts"][0]["tasks"],
        json!([{"node": 1, "tablets": [1031, 1034]}, {"node": 2, "tablets": [1032]}, {"node": 3, "tablets": [1033]}])
    );
    assert_eq!(
        decisions["delays"],
        json!([{"partition": 102, "until_ms": 62000, "reason": "task_failed"}])
    );
}

#[test]
fn flags_change_the_policy_and_keep_the_files_overrides() {
    let started = |flags| {
        let decisions = json_of(&format!("decide - {flags}"), read(EXAMPLE));
        decisions["starts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|start| start["partition"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(started("--policy max-first"), [201]);
    assert_eq!(
        started("--set lake_compaction_max_tasks=1 --set lake_compaction_max_tasks=7"),
        [103, 201]
    );
}

#[test]
fn explain_finds_a_partition_by_id_or_name() {
    for wanted in ["201", "logs.clicks.today", "Clicks.Today"] {
        assert_eq!(
            json_of(&format!("explain {EXAMPLE} {wanted}"), "")["status"],
            "waiting_for_slots"
        );
    }
    assert_eq!(
        json_of(&format!("explain {EXAMPLE}"), "")["partitions"].as_array().unwrap().len(),
        7
    );
    let ambiguous = lakepress(&format!("explain {EXAMPLE} today"), "").unwrap_err();
    assert!(ambiguous.contains("103 shop.orders.today, 201 logs.clicks.today"), "{ambiguous}");
    assert!(lakepress(&format!("explain {EXAMPLE} 999"), "").unwrap_err().contains("no partition"));
}

#[test]
fn config_names_the_source_of_each_value() {
    let arguments = format!(
        "config {EXAMPLE} --policy starrocks-3.5 --settings - --set lake_compaction_disable_tables=4"
    );
    let report = json_of(&arguments, r#"{"fail_fast": true}"#);
    let setting = |key: &str| {
        let setting =
            report["settings"].as_array().unwrap().iter().find(|it| it["key"] == key).unwrap();
        json!([setting["value"], setting["source"]])
    };
    assert_eq!(setting("lake_compaction_max_tasks"), json!([6, EXAMPLE]));
    assert_eq!(setting("lake_compaction_history_size"), json!([20, "starrocks-3.5"]));
    assert_eq!(setting("fail_fast"), json!([true, "standard input"]));
    assert_eq!(setting("lake_compaction_disable_ids"), json!(["4", "--set"]));
}

#[test]
fn a_misspelt_setting_is_an_error_everywhere() {
    for command in ["decide -", "explain -", "replay -", "config"] {
        let error =
            lakepress(&format!("{command} --set lake_compaction_max_task=1"), "").unwrap_err();
        assert!(error.contains("did you mean `lake_compaction_max_tasks`?"), "{error}");
    }
}

#[test]
fn the_schema_names_every_field_that_a_snapshot_has() {
    let schema = json_of("schema snapshot", "");
    let full: Value =
        serde_json::from_str(&read("host-examples/cli/tests/frozen/snapshot-1.json")).unwrap();
    for (object, schema) in [
        (&full, &schema),
        (&full["partitions"][0], &schema["$defs"]["Partition"]),
        (&full["jobs"][0], &schema["$defs"]["Job"]),
        (&full["settings"], &json_of("schema settings", "")),
    ] {
        for key in object.as_object().unwrap().keys() {
            assert!(schema["properties"].get(key).is_some(), "{key}");
        }
    }
    assert_eq!(json_of("schema trace", "")["oneOf"].as_array().unwrap().len(), 3);
}

#[test]
fn names_cannot_steer_the_terminal() {
    let cluster = json!({"partitions": [{"id": 1, "name": "a\u{1b}[2J\nb\u{202e}", "scores": 50}], "nodes": [{"id": 1}]});
    for command in ["decide -", "explain -", "explain - 1"] {
        let output = lakepress(command, cluster.to_string()).unwrap();
        assert!(output.contains(r"a\u{1b}[2J\nb\u{202e}"), "{output}");
    }
    assert!(!lakepress("decide -", r#"{"\u001b[2J": 1}"#).unwrap_err().contains('\u{1b}'));
}

#[test]
fn a_score_just_below_the_threshold_is_not_shown_as_reaching_it() {
    let shown = lakepress("explain -", r#"{"partitions": [{"id": 1, "scores": 9.999}]}"#).unwrap();
    assert!(shown.contains("below_threshold  9.99  9.99"), "{shown}");
}
