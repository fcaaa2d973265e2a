//! StarRocks' releases, each as the nearest preset and the changes that it has or lacks.

use super::Preset;
use super::table::{GateScope, ScoreOrder, Values};
use crate::model::{Error, ErrorCode};
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

const SUCCESS_DELAY: &str = "lake_compaction_interval_ms_on_success";
const FAILURE_DELAY: &str = "lake_compaction_interval_ms_on_failure";
const DISABLE_IDS: &str = "lake_compaction_disable_ids";

/// A release of StarRocks, parsed from text such as `3.3.14` or `3.5.0-5f1c2ab`.
///
/// ```
/// use lakepress_core::{Settings, settings::Release};
///
/// let settings = Settings::from("3.5.9".parse::<Release>()?);
/// assert!(settings.values().allow_partial_success);
/// # Ok::<(), lakepress_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32, pub u32, pub u32);

/// One change in StarRocks' history.
struct Change {
    /// The first release that has it, on each branch that got it.
    since: &'static [Release],
    /// The settings that it added.
    adds: &'static [&'static str],
    /// The settings that it renamed, each with its earlier name.
    renames: &'static [(&'static str, &'static str)],
    /// Corrects a preset's values for a release that has the change, or lacks it.
    apply: fn(&mut Values, has: bool),
}

const fn since(since: &'static [Release]) -> Change {
    Change { since, adds: &[], renames: &[], apply: |_, _| {} }
}

/// The slower cycle, the longer delays, and whatever else `starrocks-3.5` has that no row dates.
const LIKE_3_5: &[Release] = &[Release(3, 2, 9), Release(3, 3, 1)];

/// In the order that they apply.
const CHANGES: &[Change] = &[
    Change {
        apply: |it, has| {
            if !has {
                (it.cycle_interval_ms, it.success_delay_ms, it.failure_delay_ms) =
                    (500, 3_000, 6_000);
            }
        },
        ..since(&[Release(3, 1, 3)])
    },
    Change {
        adds: &[
            "lake_enable_ingest_slowdown",
            "lake_ingest_slowdown_threshold",
            "lake_ingest_slowdown_ratio",
            "lake_compaction_score_upper_bound",
        ],
        apply: |it, has| {
            if has {
                it.score_upper_bound = 0;
            }
        },
        ..since(&[Release(3, 2, 0)])
    },
    Change { apply: |it, has| it.manual_requests = has, ..since(&[Release(3, 2, 5)]) },
    Change { adds: &[DISABLE_IDS], ..since(&[Release(3, 2, 7)]) },
    Change { adds: &["lake_compaction_allow_partial_success"], ..since(LIKE_3_5) },
    Change {
        apply: |it, has| {
            it.ingest_slowdown = has;
            if has {
                it.score_upper_bound = 2_000;
            }
        },
        ..since(&[Release(3, 3, 6)])
    },
    Change {
        apply: |it, has| {
            it.restart_gate = if has { GateScope::Table } else { GateScope::Cluster };
            it.restart_gate_needs_publish = has;
        },
        ..since(&[Release(3, 2, 16), Release(3, 3, 10), Release(3, 4, 1)])
    },
    Change { adds: &[SUCCESS_DELAY, FAILURE_DELAY], ..since(&[Release(3, 4, 1)]) },
    Change {
        apply: |it, has| it.cancel_dropped_jobs = has,
        ..since(&[Release(3, 3, 12), Release(3, 4, 2)])
    },
    Change {
        renames: &[(DISABLE_IDS, "lake_compaction_disable_tables")],
        ..since(&[Release(3, 4, 5), Release(3, 5, 0)])
    },
    Change {
        renames: &[
            (SUCCESS_DELAY, "lake_min_compaction_interval_ms_on_success"),
            (FAILURE_DELAY, "lake_min_compaction_interval_ms_on_failure"),
        ],
        apply: |it, has| it.punish_only_partial = has,
        ..since(&[Release(3, 4, 5), Release(3, 5, 1)])
    },
    Change { apply: |it, has| it.allow_partial_success = has, ..since(&[Release(3, 5, 2)]) },
    Change { apply: |it, has| it.restart_gate_needs_publish &= !has, ..since(&[Release(3, 5, 8)]) },
    Change {
        apply: |it, has| {
            if has {
                it.score_order = ScoreOrder::MaxFirst;
            }
        },
        ..since(&[Release(4, 1, 5)])
    },
];

impl Release {
    /// Whether it has a change that these releases brought, the oldest first. A change is often
    /// carried back to older branches, so 3.2.9 has things that 3.3.0 lacks.
    pub fn has(self, since: &[Self]) -> bool {
        let on_own_branch = |first: &Self| (first.0, first.1) == (self.0, self.1) && self >= *first;
        since.iter().any(on_own_branch) || since.last().is_some_and(|newest| self >= *newest)
    }

    /// The preset that it is nearest to.
    pub fn preset(self) -> Preset {
        if self.0 >= 4 {
            Preset::StarRocks41
        } else if self.has(LIKE_3_5) {
            Preset::StarRocks35
        } else {
            Preset::StarRocks31
        }
    }

    /// What this release calls a setting, given the setting's proper name.
    pub fn own_name(self, key: &'static str) -> &'static str {
        let lacking = CHANGES.iter().filter(|change| !self.has(change.since));
        let mut renames = lacking.flat_map(|change| change.renames);
        renames.find(|(renamed, _)| *renamed == key).map_or(key, |(_, earlier)| earlier)
    }

    pub(super) fn values(self) -> Values {
        let mut values = self.preset().values();
        CHANGES.iter().for_each(|change| (change.apply)(&mut values, self.has(change.since)));
        values
    }

    /// Whether it has a setting, unless the table leaves that to its preset.
    pub(super) fn has_setting(self, key: &str) -> Option<bool> {
        let added = CHANGES.iter().find(|change| change.adds.contains(&key))?;
        Some(self.has(added.since))
    }
}

impl Preset {
    /// The release that it is exactly.
    pub(super) fn release(self) -> Option<Release> {
        match self {
            Self::StarRocks31 => Some(Release(3, 1, 7)),
            Self::StarRocks35 => Some(Release(3, 5, 0)),
            Self::StarRocks41 => Some(Release(4, 1, 0)),
            Self::MaxFirst | Self::Adaptive => None,
        }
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
            [major, minor, patch, ..] if major >= 3 => Ok(Self(major, minor, patch)),
            // An old branch stands for a release in which its settings had settled.
            [3, 1] => Ok(Self(3, 1, 7)),
            [3, 2] => Ok(Self(3, 2, 9)),
            [3, 3] => Ok(Self(3, 3, 14)),
            [3, 4] => Ok(Self(3, 4, 1)),
            [major, minor] if major >= 3 => Ok(Self(major, minor, 0)),
            _ => {
                let message = "expected a version of StarRocks from 3.0, such as 3.5.9";
                Err(Error::new(ErrorCode::InvalidValue, "", message))
            }
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
