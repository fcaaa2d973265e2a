//! The version of stored documents.

use alloc::format;
use alloc::string::String;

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
}

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        Format::CURRENT
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Format {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let version = crate::Version::deserialize(from)?.0;
        Self::try_from(u32::try_from(version).unwrap_or(u32::MAX)).map_err(serde::de::Error::custom)
    }
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            Self::CURRENT => Ok(Self),
            _ => Err(format!(
                "format {version} is unknown to this release of lakepress, which reads format {}",
                Self::CURRENT
            )),
        }
    }
}
