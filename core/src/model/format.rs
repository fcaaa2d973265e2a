//! The version of stored documents.

use super::{Error, ErrorCode};
use alloc::format;

/// The format version of a snapshot, a trace or a settings document. It is written first, so a
/// newer document is refused for its version before any of its new fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(into = "u32"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "u32", extend("const" = 1)))]
#[non_exhaustive]
pub struct Format;

impl Format {
    /// The version that this release writes.
    pub const CURRENT: u32 = 1;

    pub(crate) fn check(version: u64) -> Result<Self, Error> {
        let current = Self::CURRENT;
        if version == u64::from(current) {
            return Ok(Self);
        }
        let message = format!(
            "format {version} is unknown to this release of lakepress, which reads format {current}"
        );
        Err(Error::new(ErrorCode::Shape, "format", message))
    }
}

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        Format::CURRENT
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Format {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let version = crate::model::Version::deserialize(from)?.0;
        Self::check(version).map_err(|error| serde::de::Error::custom(error.message))
    }
}
