//! Reading and writing documents as JSON.

use crate::limits::cut;
use crate::{Error, ErrorCode, Snapshot};
use alloc::format;
use alloc::string::{String, ToString};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Longer values are cut short in a message.
const QUOTED_BYTES: usize = 600;

/// Reads and validates a snapshot.
pub fn snapshot(text: impl AsRef<[u8]>) -> Result<Snapshot, Error> {
    Snapshot::new(object(text)?)
}

/// Reads a document that is a JSON object, such as settings, an event or a line of a trace.
pub fn object<T: DeserializeOwned>(text: impl AsRef<[u8]>) -> Result<T, Error> {
    let text = without_mark(text.as_ref());
    // Serde would take a list for a struct's fields in order.
    if text.trim_ascii_start().starts_with(b"[") {
        let mut error = Error::new(ErrorCode::Shape, "", "expected an object, found a list");
        let indent = &text[..text.len() - text.trim_ascii_start().len()];
        let lines = indent.split(|byte| *byte == b'\n');
        error.position = lines.zip(1..).last().map(|(last, line)| (line, last.len() as u32 + 1));
        return Err(error);
    }
    value(text)
}

/// Reads any one JSON value, such as a list of events. A byte-order mark is skipped. Nothing in a
/// document is recursive, so deep nesting fails at the first bracket too many.
pub fn value<T: DeserializeOwned>(text: impl AsRef<[u8]>) -> Result<T, Error> {
    let mut reader = serde_json::Deserializer::from_slice(without_mark(text.as_ref()));
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let path = error.path().to_string();
        let path = path.trim_end_matches(['?', '.']);
        describe(cut(path, QUOTED_BYTES), error.inner())
    })?;
    reader.end().map_err(|error| Error {
        message: "more text follows the end of the document".into(),
        ..describe("", &error)
    })?;
    Ok(value)
}

/// Writes one of the core's documents on one line.
pub fn to_string<T: Serialize>(document: &T) -> String {
    // Only a map with keys other than strings can fail, and the core has none.
    serde_json::to_string(document).unwrap_or_default()
}

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

fn describe(path: &str, error: &serde_json::Error) -> Error {
    let (line, column) = (error.line(), error.column());
    let full = error.to_string();
    let cause = full.strip_suffix(&format!(" at line {line} column {column}")).unwrap_or(&full);
    let cause = cut(cause, QUOTED_BYTES);
    let (code, message) = match error.classify() {
        serde_json::error::Category::Data => (ErrorCode::Shape, cause.into()),
        serde_json::error::Category::Eof => {
            (ErrorCode::Syntax, format!("the document is empty or cut off ({cause})"))
        }
        _ => (ErrorCode::Syntax, format!("not valid JSON ({cause})")),
    };
    Error {
        position: Some((line.max(1) as u32, column.max(1) as u32)),
        ..Error::new(code, path, message)
    }
}
