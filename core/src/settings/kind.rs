//! What each kind of setting accepts, and how loose spellings become exact ones.

use crate::model::limits::cut;
use crate::model::{Value, Windows, exact_integer, is_valid_score};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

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
    /// Times of the week, as [`Windows`] reads them.
    Windows,
}

impl Kind {
    /// A few values of this kind for generated tests: small counts, and times around the presets'.
    pub fn examples(self) -> Vec<Value> {
        match self {
            Self::Flag => [true, false].map(Value::Flag).into(),
            Self::Integer(min, max) => [-1, 0, 1, 2, 3, 5, 8, 400, 2_000, 20_000]
                .into_iter()
                .filter(|integer| (min..=max).contains(integer))
                .map(Value::Integer)
                .collect(),
            Self::Number => [5.0, 10.0, 25.0].map(Value::Number).into(),
            Self::Choice(words) => words.iter().copied().map(Value::from).collect(),
            Self::Ids => ["", "1;2", "100"].map(Value::from).into(),
            Self::Windows => ["", "00:00-22:15", "22:14-22:20"].map(Value::from).into(),
        }
    }

    /// The one exact spelling of `value`, if it is of this kind.
    pub(super) fn accept(self, value: &Value) -> Option<Value> {
        let spelt = value.to_string();
        let text = spelt.trim();
        match self {
            Self::Flag => text.to_ascii_lowercase().parse().ok().map(Value::Flag),
            Self::Integer(min, max) => {
                let integer = text.parse().ok().or_else(|| exact_integer(text.parse().ok()?))?;
                (min..=max).contains(&integer).then_some(Value::Integer(integer))
            }
            Self::Number => {
                let number = text.parse().ok()?;
                is_valid_score(number).then_some(Value::Number(number))
            }
            Self::Choice(words) => {
                let word = words.iter().find(|word| word.eq_ignore_ascii_case(text))?;
                Some(Value::from(*word))
            }
            Self::Windows => text.parse::<Windows>().ok().map(|windows| windows.to_value()),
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
    ids.sort_unstable();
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

impl Field for Windows {
    fn from_value(value: &Value) -> Option<Self> {
        value.to_string().parse().ok()
    }

    fn to_value(&self) -> Value {
        Value::Text(self.to_string())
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
            Self::Windows => {
                f.write_str("windows such as `mon-fri 22:00-06:00 +02:00`, joined by `;`")
            }
        }
    }
}

/// How much of a bad name or value a message repeats.
pub(super) const QUOTED_BYTES: usize = 80;

pub(super) fn mismatch(value: &str, expected: impl fmt::Display) -> String {
    format!("expected {expected}, found `{}`", cut(value, QUOTED_BYTES))
}
