//! Snapshots, decisions and errors, with the documents that carry what their records cannot.

use super::Twin;
use crate::wit;
use lakepress_core::{Decisions, Error, ErrorCode, SnapshotData, json};
use serde_json::Value;

pub fn decisions_to_wit(decisions: &Decisions) -> wit::Decisions {
    let mut twin: wit::Decisions = decisions.to_wit();
    if Decisions::from_wit(&twin) != *decisions {
        twin.document = Some(json::to_string(decisions));
    }
    twin
}

pub fn decisions_from_wit(twin: &wit::Decisions) -> Result<Decisions, Error> {
    twin.document.as_ref().map_or_else(|| Ok(Decisions::from_wit(twin)), json::object)
}

pub fn snapshot_to_wit(data: &SnapshotData) -> wit::Snapshot {
    let mut twin: wit::Snapshot = data.to_wit();
    (twin.settings, twin.history) = (json::to_string(&data.settings), Some(data.history.to_wit()));
    // Compared as text, in which a NaN equals itself and so reaches the validator typed.
    let whole = json::to_string(data);
    if snapshot_from_wit(&twin).is_ok_and(|back| json::to_string(&back) != whole) {
        twin.extension = Some(whole);
    }
    twin
}

pub fn snapshot_from_wit(twin: &wit::Snapshot) -> Result<SnapshotData, Error> {
    let mut data = SnapshotData::from_wit(twin);
    data.history = twin.history.as_ref().map(Twin::from_wit).unwrap_or_default();
    data.settings = json::object(&twin.settings).map_err(|error| error.within("settings"))?;
    let Some(extension) = &twin.extension else { return Ok(data) };
    let mut merged = json::object(json::to_string(&data))?;
    lay_over(&mut merged, json::object(extension).map_err(|error| error.within("extension"))?);
    // A position would be in a text that the host never saw.
    json::object(json::to_string(&merged))
        .map_err(|error| Error::new(error.code, error.path, error.message))
}

fn lay_over(base: &mut Value, extension: Value) {
    match (base, extension) {
        (Value::Object(base), Value::Object(fields)) => {
            for (key, value) in fields {
                lay_over(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(base), Value::Array(items)) => {
            base.resize(base.len().max(items.len()), Value::Null);
            base.iter_mut().zip(items).for_each(|(base, item)| lay_over(base, item));
        }
        (base, value) => *base = value,
    }
}

pub fn error_to_wit(error: Error) -> wit::Error {
    let code = json::to_string(&error.code).trim_matches('"').into();
    wit::Error { code, path: error.path, message: error.message, position: error.position }
}

pub fn error_from_wit(twin: wit::Error) -> Error {
    // A later component may have a code that this release lacks.
    let code = json::value(json::to_string(&twin.code)).unwrap_or(ErrorCode::InvalidValue);
    let mut error = Error::new(code, twin.path, twin.message);
    error.position = twin.position;
    error
}
