//! The typed border against the core's schemas, so that a field which the core gains is noticed.

use crate::typed::*;
use crate::wit;
use lakepress_core::{Decisions, Event, SnapshotData, json};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// Documents in which every field is set, which between them use every case of every enum.
fn examples<T: JsonSchema + serde::de::DeserializeOwned>() -> Vec<T> {
    let settings = SchemaSettings::default().for_serialize().with(|it| it.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    (0..64).map(|turn| json::read(example(&schema, turn).to_string()).unwrap()).collect()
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

/// A released record cannot grow. When this fails for a new field, make the guest fill
/// `decisions.document`, or the host call `decide-json`, whenever that field is set.
#[test]
fn every_field_crosses_typed() {
    for snapshot in examples::<SnapshotData>() {
        assert_eq!(snapshot_from_wit(&snapshot_to_wit(&snapshot)).unwrap(), snapshot);
    }
    for decisions in examples::<Decisions>() {
        assert_eq!(decisions_from_wit(&decisions.to_wit()).unwrap(), decisions);
    }
    for event in examples::<Event>() {
        let twin = [event_to_wit(&event)];
        assert!(!matches!(twin, [wit::Event::Document(_)]), "{event:?}");
        assert_eq!(events_from_wit(&twin).unwrap(), [event]);
    }
}

#[test]
fn the_decisions_of_a_later_component_are_read_from_their_document() {
    let mut twin: wit::Decisions = Decisions::default().to_wit();
    let job = json!({"partition": 7, "txn": 1, "finished_ms": 5, "reason": "new", "colour": 1});
    twin.document = Some(json!({"now_ms": 5, "finished": [job], "omens": []}).to_string());
    let decisions = decisions_from_wit(&twin).unwrap();
    assert_eq!((decisions.now_ms, decisions.finished[0].reason.as_str()), (5, "new"));
}
