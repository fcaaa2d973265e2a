//! Samples of each stored format. They are never edited: every later release must open them whole.

use crate::*;
use lakepress_core::{Settings, json};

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
