//! Reading and writing documents as JSON.

mod cursor;
mod fault;
mod reader;

use crate::{Error, Snapshot};
use alloc::string::String;
use cursor::Cursor;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Reads and validates a snapshot.
pub fn snapshot(text: impl AsRef<[u8]>) -> Result<Snapshot, Error> {
    Snapshot::new(read(text)?)
}

/// Reads one document, such as settings, a list of events or a line of a trace.
///
/// A byte-order mark is skipped. A whole number may be written as `60000.0` or `"60000"`, and the
/// name of a state or an event in any letter case.
pub fn read<T: DeserializeOwned>(text: impl AsRef<[u8]>) -> Result<T, Error> {
    let mut cursor = Cursor::new(text.as_ref());
    let document = T::deserialize(&mut cursor).map_err(|fault| cursor.locate(fault))?;
    cursor.finish().map_err(|fault| cursor.locate(fault))?;
    Ok(document)
}

/// Writes one of the core's documents on one line.
pub fn to_string<T: Serialize + ?Sized>(document: &T) -> String {
    // Only a map with keys other than strings can fail, and the core has none.
    serde_json::to_string(document).unwrap_or_default()
}
