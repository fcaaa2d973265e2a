//! One thing wrong, anywhere in a document.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Damage {
    pub place: Index,
    replacement: Value,
    kind: u8,
}

pub fn damages() -> impl Strategy<Value = Vec<Damage>> {
    let replacements = vec![
        json!(null),
        json!(true),
        json!(-1),
        json!(1.5),
        json!(77),
        json!("18446744073709551615"),
        json!("18446744073709551616"),
        json!("ünknown"),
        json!("x".repeat(2_000)),
        json!([]),
        json!({}),
    ];
    let one = (any::<Index>(), select(replacements), 0..4u8);
    vec(one.prop_map(|(place, replacement, kind)| Damage { place, replacement, kind }), 40)
}

impl Damage {
    pub fn to(&self, mut document: Value) -> Value {
        // A bare string would be taken for JSON text in JavaScript, so the root stays.
        let pointers = pointers(&document, "").split_off(1);
        let place = document.pointer_mut(self.place.get::<String>(&pointers)).unwrap();
        match (self.kind, place) {
            (0 | 1, Value::Array(items)) if !items.is_empty() => items.push(items[0].clone()),
            (0, Value::Object(fields)) => drop(fields.insert("colour".into(), json!(1))),
            (1, Value::Object(fields)) => fields.retain(|key, _| key.len() % 2 == 0),
            (_, place) => *place = self.replacement.clone(),
        }
        document
    }
}

fn pointers(value: &Value, here: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), it)).collect(),
        Value::Array(items) => (0..2).map(|at| at.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let below = children.iter().flat_map(|(key, it)| pointers(it, &format!("{here}/{key}")));
    [here.to_owned()].into_iter().chain(below).collect()
}
