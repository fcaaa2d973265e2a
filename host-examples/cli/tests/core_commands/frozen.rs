//! Samples of each stored format. They are never edited: every later release must open them whole.

use crate::*;
use lakepress_core::{Settings, json};
use std::collections::BTreeSet;

const FROZEN: &str = "host-examples/cli/tests/frozen";

/// Later releases may add fields, but lose and change none.
fn assert_kept(stored: &Value, reopened: &Value) {
    match stored {
        Value::Object(fields) => {
            for (key, value) in fields {
                // A setting is written under its present name.
                let renamed = Settings::proper_name(key).and_then(|name| reopened.get(name));
                assert_kept(value, renamed.unwrap_or(&reopened[key]));
            }
        }
        Value::Array(items) => {
            assert_eq!(Some(items.len()), reopened.as_array().map(Vec::len));
            items.iter().enumerate().for_each(|(at, value)| assert_kept(value, &reopened[at]));
        }
        _ => assert_eq!(stored, reopened),
    }
}

#[test]
fn snapshot_format_1_opens_whole() {
    for sample in ["snapshot-1.json", "snapshot-1-facts.json"] {
        let text = read(&format!("{FROZEN}/{sample}"));
        let reopened = serde_json::from_str(&json::to_string(&json::snapshot(&text).unwrap()));
        assert_kept(&serde_json::from_str(&text).unwrap(), &reopened.unwrap());
    }
}

#[test]
fn settings_format_1_opens_whole() {
    for sample in ["settings-1.json", "settings-1-facts.json"] {
        let text = read(&format!("{FROZEN}/{sample}"));
        let reopened = Settings::new(&json::read(&text).unwrap()).unwrap().to_data();
        assert_kept(
            &serde_json::from_str(&text).unwrap(),
            &serde_json::to_value(reopened).unwrap(),
        );
    }
}

#[test]
fn trace_format_1_replays() {
    for (sample, earlier_adaptive) in
        [("trace-1.jsonl", 1), ("trace-1-facts.jsonl", 0), ("trace-1-retries.jsonl", 0)]
    {
        let trace = read(&format!("{FROZEN}/{sample}"));
        let report = json_of("replay -", trace.clone());
        assert_eq!(report["polls"], trace.matches(r#"{"poll":"#).count());
        let followed = report["followed_polls"].as_object().unwrap();
        assert!(
            followed.len() == earlier_adaptive
                && followed.keys().all(|why| why.contains("`adaptive` of an earlier"))
        );
    }
}

/// A stored document names its preset and not the preset's values. Only `adaptive` may improve.
#[test]
fn exact_presets_keep_their_values() {
    let stored: Value = serde_json::from_str(&read(&format!("{FROZEN}/presets-1.json"))).unwrap();
    for (preset, values) in stored.as_object().unwrap().iter().filter(|it| it.0 != "adaptive") {
        // The retired settings were off in every exact preset.
        let mut values = values.as_object().unwrap().clone();
        let retired = ["node_busy_tablets", "oversized_beside_limit"].map(|key| values.remove(key));
        assert_eq!(retired, [Some(0.into()), Some(false.into())]);
        let config = json_of(&format!("config --policy {preset}"), "");
        let settings = config["settings"].as_array().unwrap().iter();
        let today = settings.map(|it| (it["key"].as_str().unwrap(), it["value"].clone()));
        assert_kept(&values.into(), &today.collect());
    }
}

#[test]
fn every_stored_field_is_in_a_sample() {
    let files = std::fs::read_dir(format!("{ROOT}/{FROZEN}")).unwrap();
    let samples: String =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let mut fields = BTreeSet::new();
    for document in ["snapshot", "settings", "trace"] {
        collect_fields(&json_of(&format!("schema {document}"), ""), &mut fields);
    }
    assert!(fields.contains("not_before_ms"));
    fields.retain(|field| !samples.contains(&format!("\"{field}\":")));
    assert!(fields.is_empty(), "add a sample that has {fields:?}");
}

fn collect_fields(schema: &Value, fields: &mut BTreeSet<String>) {
    if let Some(properties) = schema["properties"].as_object() {
        fields.extend(properties.keys().cloned());
    }
    let values = schema.as_object().into_iter().flat_map(|it| it.values());
    values.chain(schema.as_array().into_iter().flatten()).for_each(|it| collect_fields(it, fields));
}
