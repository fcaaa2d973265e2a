//! What is wrong with a text, before its place is added.

use crate::limits::cut;
use crate::{Error, ErrorCode};
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use core::fmt;
use serde::de::{Expected, Unexpected};

/// Longer messages and paths are cut short.
pub const QUOTED_BYTES: usize = 600;

/// Boxed, since every step of reading may return one.
#[derive(Debug)]
pub struct Fault(pub Box<Error>);

impl Fault {
    pub fn new(code: ErrorCode, message: fmt::Arguments) -> Self {
        Self(Box::new(Error::new(code, "", cut(&format!("{message}"), QUOTED_BYTES))))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl core::error::Error for Fault {}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorCode::Shape, format_args!("{message}"))
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found: String = match found {
            Unexpected::Bool(flag) => format!("{flag}"),
            Unexpected::Unsigned(number) => format!("{number}"),
            Unexpected::Signed(number) => format!("{number}"),
            Unexpected::Float(number) => zmij::Buffer::new().format(number).into(),
            Unexpected::Str(text) => crate::json::to_string(cut(text, QUOTED_BYTES)),
            Unexpected::Unit => "null".into(),
            Unexpected::Seq => "a list".into(),
            Unexpected::Map => "an object".into(),
            _ => "something else".into(),
        };
        Self::new(ErrorCode::Shape, format_args!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }
}
