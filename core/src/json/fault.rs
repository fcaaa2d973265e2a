//! What is wrong with a text, before its place is added.

use crate::limits::cut;
use crate::{Error, ErrorCode};
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use core::fmt::{self, Write as _};
use serde::de::{Expected, Unexpected};

/// Longer messages and paths are cut short.
pub const QUOTED_BYTES: usize = 600;
const QUOTED_NAME_BYTES: usize = 80;

/// Boxed, since every step of reading may return one.
#[derive(Debug)]
pub struct Fault(pub Box<Error>);

impl Fault {
    pub fn new(code: ErrorCode, message: fmt::Arguments) -> Self {
        Self(Box::new(Error::new(code, "", cut(&format!("{message}"), QUOTED_BYTES))))
    }

    fn unknown(kind: &str, name: &str, known: &[&str]) -> Self {
        let mut message = format!("unknown {kind} `{}`", cut(name, QUOTED_NAME_BYTES));
        for (at, name) in known.iter().enumerate() {
            let _ =
                write!(message, "{}`{name}`", if at == 0 { ", expected one of " } else { ", " });
        }
        Self::new(ErrorCode::Shape, format_args!("{message}"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl core::error::Error for Fault {}

// Derived readers call these for every field, so they must not be inlined.
impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorCode::Shape, format_args!("{message}"))
    }

    #[inline(never)]
    fn missing_field(field: &'static str) -> Self {
        Self::custom(format_args!("missing field `{field}`"))
    }

    #[inline(never)]
    fn duplicate_field(field: &'static str) -> Self {
        Self::custom(format_args!("duplicate field `{field}`"))
    }

    #[inline(never)]
    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("field", field, known)
    }

    #[inline(never)]
    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("name", name, known)
    }

    #[inline(never)]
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
        // serde names numbers by their Rust types.
        let expected = format!("{expected}");
        let expected = match expected.as_str() {
            "f64" => "a number",
            "u8" => "a whole number from 0 to 255",
            "u16" => "a whole number from 0 to 65535",
            "u32" => "a whole number from 0 to 2^32 - 1",
            words => words,
        };
        Self::new(ErrorCode::Shape, format_args!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }
}
