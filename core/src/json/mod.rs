//! Reading and writing documents as JSON.

mod lenient;
mod message;

use crate::model::Error;
use crate::state::Snapshot;
use alloc::string::String;
use lenient::Lenient;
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
    let text = text.as_ref();
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut parser = serde_json::Deserializer::from_slice(text);
    let document = serde_path_to_error::deserialize(Lenient(&mut parser))
        .map_err(|error| message::describe(error.inner(), Some(error.path())))?;
    parser.end().map_err(|error| message::describe(&error, None))?;
    Ok(document)
}

/// Writes one of the core's documents on one line.
pub fn to_string<T: Serialize + ?Sized>(document: &T) -> String {
    // Only a map with keys other than strings can fail, and the core has none.
    serde_json::to_string(document).unwrap_or_default()
}
