//! Samples of each stored format. They are never edited: every later release must open them whole.

use crate::*;
use lakepress_core::{Settings, json};
use std::collections::BTreeSet;

const FROZEN: &str = "host-examples/cli/tests/frozen";

/// Later releases may add fields, but lose and change none.
fn assert_kept(stored: &Value, reopened: &Value) {
    match stored {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| assert_kept(value, &reopened[key]))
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
    let text = read(&format!("{FROZEN}/snapshot-1.json"));
    let reopened = serde_json::to_value(json::snapshot(&text).unwrap()).unwrap();
    assert_kept(&serde_json::from_str(&text).unwrap(), &reopened);
}

#[test]
fn settings_format_1_opens_whole() {
    let text = read(&format!("{FROZEN}/settings-1.json"));
    let reopened = Settings::new(&json::read(&text).unwrap()).unwrap().to_data();
    assert_kept(&serde_json::from_str(&text).unwrap(), &serde_json::to_value(reopened).unwrap());
}

#[test]
fn trace_format_1_replays() {
    let trace = read(&format!("{FROZEN}/trace-1.jsonl"));
    assert_eq!(json_of("replay -", trace.clone())["polls"], trace.matches(r#"{"poll":"#).count());
}

/// A stored document names its preset and not the preset's values.
#[test]
fn presets_keep_their_values() {
    let stored: Value = serde_json::from_str(&read(&format!("{FROZEN}/presets-1.json"))).unwrap();
    for (preset, values) in stored.as_object().unwrap() {
        let config = json_of(&format!("config --policy {preset}"), "");
        let settings = config["settings"].as_array().unwrap().iter();
        let today = settings.map(|it| (it["key"].as_str().unwrap(), it["value"].clone()));
        assert_kept(values, &today.collect());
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
