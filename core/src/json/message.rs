//! The parser's errors, in words that do not assume a reader of Rust.

use crate::model::limits::cut;
use crate::model::{Error, ErrorCode};
use alloc::format;
use alloc::string::{String, ToString};
use serde_json::error::Category;
use serde_path_to_error::{Path, Segment};

/// Longer messages and paths are cut short, since they repeat the input.
const QUOTED_BYTES: usize = 600;

/// What serde calls a type, and what the manual calls it.
const TYPE_NAMES: &[(&str, &str)] = &[
    ("sequence", "a list"),
    ("a sequence", "a list"),
    ("map", "an object"),
    ("f64", "a number"),
    ("u8", "a whole number from 0 to 255"),
    ("u16", "a whole number from 0 to 65535"),
    ("u32", "a whole number from 0 to 2^32 - 1"),
    ("i32", "a whole number from -2^31 to 2^31 - 1"),
];

pub fn describe(error: &serde_json::Error, path: Option<&Path>) -> Error {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    let (code, message) = match error.classify() {
        Category::Data => (ErrorCode::Shape, reword(cause).unwrap_or_else(|| cause.into())),
        Category::Eof => (ErrorCode::Syntax, format!("the document is empty or cut off ({cause})")),
        _ if cause == "recursion limit exceeded" => {
            (ErrorCode::TooLarge, "this is nested 128 levels deep or more".into())
        }
        _ if cause == "trailing characters" => {
            (ErrorCode::Syntax, "more text follows the end of the document".into())
        }
        _ => (ErrorCode::Syntax, format!("not valid JSON ({cause})")),
    };
    let mut described = Error::new(code, "", cut(&message, QUOTED_BYTES));
    for segment in path.into_iter().flatten().rev().filter(|it| !matches!(it, Segment::Unknown)) {
        described = described.within(cut(&segment.to_string(), QUOTED_BYTES));
    }
    described.path = cut(&described.path, QUOTED_BYTES).into();
    let column = error.column() + usize::from(stopped_before_bracket(&message));
    described.position = Some((error.line().max(1) as u32, column.max(1) as u32));
    described
}

/// Where the parser knows which type to read, it refuses a bracket without stepping onto it.
fn stopped_before_bracket(message: &str) -> bool {
    let types = message.strip_prefix("expected ").and_then(|rest| rest.split_once(", found "));
    matches!(
        types,
        Some((
            "an object" | "a list" | "a boolean" | "a number" | "a string",
            "an object" | "a list"
        ))
    )
}

/// Turns "invalid type: integer `7`, expected a sequence" into "expected a list, found 7".
fn reword(cause: &str) -> Option<String> {
    let rest = cause.strip_prefix("invalid type: ").or(cause.strip_prefix("invalid value: "))?;
    let (found, expected) = rest.rsplit_once(", expected ")?;
    let kinds = ["integer ", "floating point ", "boolean ", "string "];
    let value = kinds.iter().find_map(|kind| found.strip_prefix(kind));
    let found = value.map_or(plain_name(found), |value| value.trim_matches('`'));
    Some(format!("expected {}, found {found}", plain_name(expected)))
}

fn plain_name(name: &str) -> &str {
    TYPE_NAMES.iter().find(|(serde, _)| *serde == name).map_or(name, |(_, plain)| plain)
}
