//! 64-bit identifiers that survive JSON and JavaScript.

use core::fmt;

macro_rules! wide_integers {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
        pub struct $name(#[cfg_attr(feature = "serde", serde(with = "wide"))] pub u64);

        impl From<u64> for $name {
            fn from(value: u64) -> Self {
                Self(value)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        #[cfg(feature = "schema")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> alloc::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({
                    "description": "A 64-bit unsigned integer, written as a string from 2^53 up.",
                    "type": ["integer", "string"],
                    "minimum": 0,
                    "pattern": "^[0-9]{1,20}$",
                })
            }
        }
    )*};
}

wide_integers! {
    /// A database.
    DbId
    /// A table. Unique across databases.
    TableId
    /// A partition, the unit of scheduling. Unique across tables, and never reused.
    PartitionId
    /// One bucket of a partition.
    TabletId
    /// A compute node.
    NodeId
    /// A transaction, numbered by the host.
    TxnId
    /// A version of a partition's data.
    Version
}

/// SplitMix64's output function: the same scrambling on every platform, with no entropy.
pub fn scramble(value: u64) -> u64 {
    let mut bits = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// The integer that `number` stands for, unless it has a fraction or may have been rounded.
pub fn exact_integer(number: f64) -> Option<i64> {
    let integer = number as i64;
    (integer as f64 == number && integer.unsigned_abs() <= crate::model::limits::MAX_TIME_MS)
        .then_some(integer)
}

#[cfg(feature = "serde")]
mod wide {
    use core::fmt;
    use serde::de::{Error, Unexpected, Visitor};

    pub fn serialize<S: serde::Serializer>(value: &u64, to: S) -> Result<S::Ok, S::Error> {
        if *value <= crate::model::limits::MAX_TIME_MS {
            to.serialize_u64(*value)
        } else {
            to.collect_str(value)
        }
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
        from.deserialize_any(Wide)
    }

    struct Wide;

    impl Visitor<'_> for Wide {
        type Value = u64;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a whole number below 2^64 (from 2^53 up, best as a string)")
        }

        fn visit_u64<E: Error>(self, value: u64) -> Result<u64, E> {
            Ok(value)
        }

        fn visit_i64<E: Error>(self, value: i64) -> Result<u64, E> {
            u64::try_from(value).map_err(|_| E::invalid_value(Unexpected::Signed(value), &self))
        }

        fn visit_f64<E: Error>(self, value: f64) -> Result<u64, E> {
            match super::exact_integer(value) {
                Some(integer) => self.visit_i64(integer),
                None => Err(E::invalid_value(Unexpected::Float(value), &self)),
            }
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<u64, E> {
            text.parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
        }
    }
}
