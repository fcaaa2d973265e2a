//! How loads, compactions and manual requests change what is remembered of a partition.

use crate::settings::Values;
use crate::store::Stats;
use crate::{Scores, Version};

/// A load replaces the scores, even by none, and leaves the deadline alone.
pub fn loaded(
    stats: &mut Stats,
    settings: &Values,
    version: Version,
    scores: Option<Scores>,
    at_ms: u64,
) {
    if version < stats.version {
        return;
    }
    if !stats.tracked {
        let from_zero = settings.count_versions_from_zero;
        let before = if from_zero { 0 } else { version.0.saturating_sub(1) };
        (stats.tracked, stats.compacted_version, stats.compacted_ms) =
            (true, Version(before), at_ms);
    }
    (stats.version, stats.scores) = (version, scores);
}

pub fn compacted(
    stats: &mut Stats,
    settings: &Values,
    version: Version,
    scores: Option<Scores>,
    at_ms: u64,
) {
    // A repeat would look like a compaction that achieved nothing.
    if version <= stats.compacted_version {
        return;
    }
    if version >= stats.version {
        let no_progress = stats.scores.zip(scores).is_some_and(|(old, new)| old.max == new.max);
        let doubled = stats.punish_factor.saturating_mul(2);
        stats.punish_factor = if no_progress { doubled.min(settings.punish_factor_max) } else { 1 };
        (stats.version, stats.scores) = (version, scores);
    }
    (stats.tracked, stats.compacted_version, stats.compacted_ms) = (true, version, at_ms);
}

pub fn requested(stats: &mut Stats, settings: &Values, now_ms: u64) {
    if !settings.manual_requests {
        return;
    }
    if !stats.tracked {
        (stats.tracked, stats.compacted_ms) = (true, now_ms);
    }
    stats.manual = true;
}
