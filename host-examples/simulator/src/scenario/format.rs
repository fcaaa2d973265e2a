//! The version of scenario files.

use lakepress_core::Version;
use serde::{Deserialize, Serialize};

/// The version of a scenario's format, which does not follow the snapshot's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Version", into = "u64")]
pub struct Format;

impl Format {
    const CURRENT: u64 = 1;
}

impl TryFrom<Version> for Format {
    type Error = String;

    fn try_from(Version(found): Version) -> Result<Self, String> {
        let known = Self::CURRENT;
        (found == known).then_some(Self).ok_or_else(|| {
            format!(
                "format {found} is unknown to this release, which reads scenarios of format {known}"
            )
        })
    }
}

impl From<Format> for u64 {
    fn from(_: Format) -> Self {
        Format::CURRENT
    }
}
