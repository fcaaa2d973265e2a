//! Settings as a document: names and values, not yet validated.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

/// A flat object of overrides, with an optional `preset` and `format`:
/// `{"preset": "starrocks-3.5", "lake_compaction_max_tasks": 8}`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SettingsData(Vec<(String, Value)>);

impl SettingsData {
    /// Adds a name and its value.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.push((key.into(), value.into()));
        self
    }

    /// The names and values, as given.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }
}

/// The value of a setting. Text such as `"8"` or `"TRUE"` serves for any kind.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(untagged))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "SettingValue"))]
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
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

#[cfg(feature = "serde")]
mod as_map {
    use super::{SettingsData, String, Value, Vec};
    use alloc::string::ToString;
    use core::fmt;
    use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

    impl serde::Serialize for SettingsData {
        fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            to.collect_map(self.iter())
        }
    }

    /// Keeps a repeated name for the validator to refuse; a map would let the last one win.
    struct Pairs;

    impl<'de> Visitor<'de> for Pairs {
        type Value = SettingsData;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object of settings, such as {\"preset\": \"starrocks-3.5\"}")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<SettingsData, A::Error> {
            let pairs = core::iter::from_fn(|| map.next_entry().transpose());
            pairs.collect::<Result<_, _>>().map(SettingsData)
        }
    }

    impl<'de> Deserialize<'de> for SettingsData {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            from.deserialize_map(Pairs)
        }
    }

    struct AnyValue;

    impl<'de> Visitor<'de> for AnyValue {
        type Value = Value;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("true, false, a number, a string or a list of ids")
        }

        fn visit_bool<E: Error>(self, flag: bool) -> Result<Value, E> {
            Ok(flag.into())
        }

        fn visit_i64<E: Error>(self, integer: i64) -> Result<Value, E> {
            Ok(integer.into())
        }

        fn visit_u64<E: Error>(self, integer: u64) -> Result<Value, E> {
            Ok(i64::try_from(integer).map_or_else(|_| integer.to_string().into(), Value::from))
        }

        fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
            Ok(number.into())
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
            Ok(text.into())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
            let mut ids: Vec<String> = Vec::new();
            while let Some(id) = list.next_element::<crate::model::PartitionId>()? {
                ids.push(id.to_string());
            }
            Ok(ids.join(";").into())
        }
    }

    impl<'de> Deserialize<'de> for Value {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            from.deserialize_any(AnyValue)
        }
    }
}
