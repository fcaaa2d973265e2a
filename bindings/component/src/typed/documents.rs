//! Snapshots, decisions and errors, whose records hold a document or an open code.

use super::Twin;
use crate::wit;
use lakepress_core::{Decisions, Error, ErrorCode, SnapshotData, json};

pub fn decisions_from_wit(twin: &wit::Decisions) -> Result<Decisions, Error> {
    twin.document.as_ref().map_or_else(|| Ok(Decisions::from_wit(twin)), json::read)
}

pub fn snapshot_to_wit(data: &SnapshotData) -> wit::Snapshot {
    let mut twin: wit::Snapshot = data.to_wit();
    (twin.settings, twin.history) = (json::to_string(&data.settings), Some(data.history.to_wit()));
    twin
}

pub fn snapshot_from_wit(twin: &wit::Snapshot) -> Result<SnapshotData, Error> {
    let mut data = SnapshotData::from_wit(twin);
    data.history = twin.history.as_ref().map(Twin::from_wit).unwrap_or_default();
    data.settings = json::read(&twin.settings).map_err(|error| error.within("settings"))?;
    Ok(data)
}

pub fn error_to_wit(error: Error) -> wit::Error {
    let code = json::to_string(&error.code).trim_matches('"').into();
    wit::Error { code, path: error.path, message: error.message, position: error.position }
}

pub fn error_from_wit(twin: wit::Error) -> Error {
    // A later component may have a code that this release lacks.
    let code = json::read(json::to_string(&twin.code)).unwrap_or(ErrorCode::InvalidValue);
    let mut error = Error::new(code, twin.path, twin.message);
    error.position = twin.position;
    error
}
