//! The values that settings take, and how loose spellings become exact ones.

use crate::collections::sort_by_number;
use crate::id::exact_integer;
use crate::number;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

/// The value of a setting. Text such as `"8"` or `"TRUE"` serves for any kind.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(untagged))]
#[non_exhaustive]
pub enum Value {
    /// On or off.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// Any number.
    Number(f64),
    /// A choice, a list of ids, or another kind spelt out.
    Text(String),
}

/// What a setting accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// `true` or `false`.
    Flag,
    /// A whole number from the first bound to the second.
    Integer(i64, i64),
    /// A finite number, 0 or more.
    Number,
    /// One of these words, in any letter case.
    Choice(&'static [&'static str]),
    /// Ids joined by `;`.
    Ids,
}

impl Kind {
    /// The one exact spelling of `value`, if it is of this kind.
    pub(super) fn accept(self, value: &Value) -> Option<Value> {
        let spelt = value.to_string();
        let text = spelt.trim();
        match self {
            Self::Flag => text.to_ascii_lowercase().parse().ok().map(Value::Flag),
            Self::Integer(min, max) => {
                let integer = text.parse().ok().or_else(|| exact_integer(number::parse(text)?))?;
                (min..=max).contains(&integer).then_some(Value::Integer(integer))
            }
            Self::Number => {
                let number = number::parse(text)?;
                crate::scores::is_valid(number).then_some(Value::Number(number))
            }
            Self::Choice(words) => {
                let word = words.iter().find(|word| word.eq_ignore_ascii_case(text))?;
                Some(Value::from(*word))
            }
            Self::Ids => match value {
                Value::Number(id) => self.accept(&Value::Integer(exact_integer(*id)?)),
                _ => parse_ids(text).map(|ids| ids.to_value()),
            },
        }
    }
}

/// In rising order, each once.
fn parse_ids(text: &str) -> Option<Vec<u64>> {
    let mut ids: Vec<u64> = match text.trim_end_matches(';') {
        "" => Vec::new(),
        list => list.split(';').map(|id| id.trim().parse().ok()).collect::<Option<_>>()?,
    };
    sort_by_number(&mut ids, |id| *id);
    ids.dedup();
    Some(ids)
}

/// A typed field of the settings. It is only ever given values that its `Kind` accepted.
pub(super) trait Field: Sized {
    fn from_value(value: &Value) -> Option<Self>;
    fn to_value(&self) -> Value;
}

macro_rules! scalar_fields {
    ($($type:ty => $variant:ident,)*) => {$(
        impl Field for $type {
            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::$variant(inner) => Some(*inner as _),
                    _ => None,
                }
            }

            fn to_value(&self) -> Value {
                Value::$variant(*self as _)
            }
        }
    )*};
}

scalar_fields! {
    bool => Flag,
    f64 => Number,
    i64 => Integer,
    u16 => Integer,
    u32 => Integer,
    u64 => Integer,
}

impl Field for Vec<u64> {
    fn from_value(value: &Value) -> Option<Self> {
        parse_ids(&value.to_string())
    }

    fn to_value(&self) -> Value {
        Value::Text(self.iter().map(u64::to_string).collect::<Vec<_>>().join(";"))
    }
}

macro_rules! conversions {
    ($($type:ty => $variant:ident,)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    bool => Flag,
    i32 => Integer,
    i64 => Integer,
    f64 => Number,
    &str => Text,
    String => Text,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(f),
            Self::Integer(integer) => integer.fmt(f),
            Self::Number(number) => number::Number(*number).fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("true or false"),
            Self::Integer(min, max) => write!(f, "a whole number from {min} to {max}"),
            Self::Number => f.write_str("a number, 0 or more"),
            Self::Choice(words) => write!(f, "one of {}", words.join(", ")),
            Self::Ids => f.write_str("table or partition ids joined by `;`"),
        }
    }
}
