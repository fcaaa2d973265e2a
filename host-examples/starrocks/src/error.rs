//! The one error type of every reader.

use std::fmt;

/// Input that was refused. It never repeats a line of `fe.conf`.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Error {
    /// The name of the input, if the fault lies in a named one.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<usize>,
    /// The cause.
    pub message: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { file: None, line: None, message: message.into() }
    }

    pub(crate) fn in_file(self, file: &str) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    pub(crate) fn at(line: usize, message: impl Into<String>) -> Self {
        Self { file: None, line: Some(line), message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}: ")?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<lakepress_core::Error> for Error {
    fn from(error: lakepress_core::Error) -> Self {
        Self::new(error.to_string())
    }
}
