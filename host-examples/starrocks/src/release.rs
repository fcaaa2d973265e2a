//! StarRocks' versions, and how each differs from the preset that stands for it.

use crate::Error;
use lakepress_core::{Preset, Settings, SettingsData};
use std::fmt;
use std::str::FromStr;

const SUCCESS_DELAY: &str = "lake_min_compaction_interval_ms_on_success";
const FAILURE_DELAY: &str = "lake_min_compaction_interval_ms_on_failure";

/// A release of StarRocks, parsed from text such as `3.3.14` or `3.5.0-5f1c2ab`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(u32, u32, u32);

impl Release {
    pub(crate) const V3_1: Self = Self(3, 1, 7);
    pub(crate) const V3_3: Self = Self(3, 3, 14);
    pub(crate) const V3_5: Self = Self(3, 5, 0);

    pub(crate) fn preset(self) -> Preset {
        if self >= Self(4, 1, 5) {
            Preset::MaxFirst
        } else if self >= Self(3, 2, 9) && self != Self(3, 3, 0) {
            Preset::StarRocks35
        } else {
            Preset::StarRocks31
        }
    }

    pub(crate) fn is_modelled(self) -> bool {
        self == Self::V3_1 || matches!(self, Self(3, 5, _))
    }

    /// What is known to differ from the preset.
    pub(crate) fn differences(self) -> SettingsData {
        let mut data = SettingsData::default();
        if self < Self(3, 1, 3) {
            data = data
                .with("cycle_interval_ms", 500)
                .with(SUCCESS_DELAY, 3_000)
                .with(FAILURE_DELAY, 6_000);
        }
        if (Self(3, 2, 0)..Self(3, 3, 6)).contains(&self) {
            data = data
                .with("lake_enable_ingest_slowdown", false)
                .with("lake_compaction_score_upper_bound", 0);
        }
        data
    }

    /// Whether its frontend reads this key from `fe.conf`.
    pub(crate) fn has_setting(self, key: &str) -> bool {
        match key {
            SUCCESS_DELAY | FAILURE_DELAY => self >= Self(3, 4, 1),
            _ if key.contains("ingest_slowdown") => self >= Self(3, 2, 0),
            _ => Settings::from(self.preset()).get(key).is_ok_and(|entry| entry.in_starrocks),
        }
    }

    /// Warehouses, `partitions_meta`, `ALTER TABLE … COMPACT` and ids in the job list all came then.
    pub(crate) fn is_from_3_3(self) -> bool {
        self >= Self(3, 3, 0)
    }
}

impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let from_digit = text.trim_start_matches(|it: char| !it.is_ascii_digit());
        let dotted = from_digit.split(|it: char| !it.is_ascii_digit() && it != '.').next();
        let numbers: Vec<_> =
            dotted.unwrap_or_default().split('.').map_while(|it| it.parse().ok()).collect();
        match numbers[..] {
            [major, minor, patch, ..] => Ok(Self(major, minor, patch)),
            // A branch stands for its later releases, where the settings have settled.
            [3, 1] => Ok(Self::V3_1),
            [3, 2] => Ok(Self(3, 2, 9)),
            [3, 3] => Ok(Self::V3_3),
            [3, 4] => Ok(Self(3, 4, 1)),
            [major, minor] => Ok(Self(major, minor, 0)),
            _ => Err(Error::new("expected a version of StarRocks, such as 3.3.14")),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
