//! The one error type of every way in.

use alloc::format;
use alloc::string::String;
use core::fmt;

/// Input that was refused. Whatever refused it is unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Error {
    /// The kind of fault.
    pub code: ErrorCode,
    /// The field, such as `partitions[3].scores.max`. Empty for the whole document.
    pub path: String,
    /// What is wrong, with the offending value.
    pub message: String,
    /// The line and column, from 1, if the fault was met while reading text.
    #[cfg_attr(feature = "serde", serde(default))]
    pub position: Option<(u32, u32)>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum ErrorCode {
    /// The text is not one whole JSON document.
    Syntax,
    /// A field is missing or unknown, or has the wrong type; or the format is a newer one.
    Shape,
    /// A value is out of range.
    InvalidValue,
    /// An id or a setting is given twice.
    Duplicate,
    /// No setting has this name.
    UnknownSetting,
    /// The input names something that it does not list.
    UnknownId,
    /// The input exceeds one of the stated limits.
    TooLarge,
}

impl Error {
    /// An error at `path`. Bindings use it for faults met while converting their own values.
    #[cold]
    pub fn new(code: ErrorCode, path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code, path: path.into(), message: message.into(), position: None }
    }

    /// The same error, seen from the document that holds its subject at `parent`.
    #[must_use]
    pub fn within(mut self, parent: impl fmt::Display) -> Self {
        let joined = self.path.is_empty() || self.path.starts_with('[');
        self.path = format!("{parent}{}{}", if joined { "" } else { "." }, self.path);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((line, column)) = self.position {
            write!(f, "line {line}, column {column}: ")?;
        }
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

impl core::error::Error for Error {}
