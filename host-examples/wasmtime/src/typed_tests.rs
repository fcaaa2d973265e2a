//! The typed border against the core's schemas, so that a field which the core gains is noticed.

use crate::typed::*;
use crate::wit;
use lakepress_core::{Decisions, Event, SnapshotData, json};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// What the WIT's records lack. A released record cannot grow, so a new field is listed here and
/// in docs/component.md, and crosses in `extension` or `document`.
const ONLY_IN_DOCUMENTS: &[&str] = &[];

/// Documents in which every field is set, which between them use every case of every enum.
fn examples<T: JsonSchema + serde::de::DeserializeOwned>() -> Vec<T> {
    let settings = SchemaSettings::default().for_serialize().with(|it| it.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    (0..64).map(|turn| json::value(example(&schema, turn).to_string()).unwrap()).collect()
}

fn example(schema: &Value, turn: usize) -> Value {
    if let Some(constant) = schema.get("const") {
        return constant.clone();
    }
    let is_some = |case: &&Value| !case.is_null() && case["type"] != "null";
    let pick = |key| {
        let cases: Vec<_> = schema.get(key)?.as_array()?.iter().filter(is_some).collect();
        Some(cases[turn % cases.len()])
    };
    if let Some(case) = pick("oneOf").or(pick("anyOf")) {
        return example(case, turn);
    }
    let kind = schema["type"].as_str().or(schema["type"][0].as_str());
    match (pick("enum"), kind) {
        (Some(word), _) => word.clone(),
        (_, Some("object")) => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            fields.map(|(name, field)| (name.clone(), example(field, turn))).collect()
        }
        (_, Some("array")) => json!([example(&schema["items"], turn)]),
        (_, Some("boolean")) => json!(turn.is_multiple_of(2)),
        (_, Some("string")) => json!("text"),
        _ => json!(turn + 2),
    }
}

fn lost<T: Serialize>(sent: &T, received: &T) -> Vec<String> {
    fn differences(name: &str, sent: &Value, received: &Value) -> Vec<String> {
        match (sent, received) {
            (Value::Object(fields), Value::Object(_)) => fields
                .iter()
                .flat_map(|(key, it)| differences(&format!("{name}.{key}"), it, &received[key]))
                .collect(),
            (Value::Array(sent), Value::Array(received)) if sent.len() == received.len() => {
                sent.iter().zip(received).flat_map(|(a, b)| differences(name, a, b)).collect()
            }
            _ => Vec::from_iter((sent != received).then(|| name.trim_start_matches('.').into())),
        }
    }
    differences("", &json!(sent), &json!(received))
}

#[test]
fn every_field_crosses_and_only_the_listed_ones_need_a_document() {
    let mut untyped = BTreeSet::new();
    for snapshot in examples::<SnapshotData>() {
        let twin = snapshot_to_wit(&snapshot);
        assert_eq!(snapshot_from_wit(&twin).unwrap(), snapshot);
        let bare = snapshot_from_wit(&wit::Snapshot { extension: None, ..twin }).unwrap();
        untyped.extend(lost(&snapshot, &bare).iter().map(|it| format!("snapshot.{it}")));
    }
    for decisions in examples::<Decisions>() {
        let twin = decisions_to_wit(&decisions);
        assert_eq!(decisions_from_wit(&twin).unwrap(), decisions);
        let bare = Decisions::from_wit(&twin);
        untyped.extend(lost(&decisions, &bare).iter().map(|it| format!("decisions.{it}")));
    }
    for event in examples::<Event>() {
        let twin = [event_to_wit(&event)];
        assert_eq!(events_from_wit(&twin).unwrap(), [event]);
        if let [wit::Event::Document(text)] = &twin {
            untyped.insert(format!("event.{}", text.split('"').nth(1).unwrap()));
        }
    }
    assert_eq!(Vec::from_iter(untyped), ONLY_IN_DOCUMENTS);
}

#[test]
fn an_extension_is_laid_over_the_typed_fields() {
    let read = |text: &str| json::object::<SnapshotData>(text).unwrap();
    let mut twin = snapshot_to_wit(&read(r#"{"now_ms": 5, "partitions": [{"id": 1}, {"id": 2}]}"#));
    twin.extension = Some(r#"{"partitions": [{}, {"manual": true}]}"#.into());
    let whole = read(r#"{"now_ms": 5, "partitions": [{"id": 1}, {"id": 2, "manual": true}]}"#);
    assert_eq!(snapshot_from_wit(&twin).unwrap(), whole);

    twin.extension = Some(r#"{"partitions": [{"colour": 1}]}"#.into());
    assert_eq!(snapshot_from_wit(&twin).unwrap_err().path, "partitions[0].colour");
}
