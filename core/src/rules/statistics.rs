//! How loads, compactions and manual requests change what is remembered of a partition.

use super::patience::NO_PROGRESS_FACTOR_MAX;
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
    if stats.scores().is_none_or(|old| old.max < settings.min_score) {
        stats.waiting_since_ms = at_ms;
    }
    stats.set_scores(version, scores);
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
        stats.punish_factor = punish_factor(stats, settings, scores);
        stats.set_scores(version, scores);
    }
    stats.waiting_since_ms = at_ms;
    (stats.tracked, stats.compacted_version, stats.compacted_ms) = (true, version, at_ms);
}

fn punish_factor(stats: &Stats, settings: &Values, scores: Option<Scores>) -> u16 {
    let Some((old, new)) = stats.scores().zip(scores) else { return 1 };
    let doubled = stats.punish_factor.saturating_mul(2);
    if settings.no_progress_delay_ms > 0 && new.max >= old.max && new.max >= settings.min_score {
        doubled.max(2).min(settings.punish_factor_max.max(NO_PROGRESS_FACTOR_MAX))
    } else if settings.no_progress_delay_ms == 0 && new.max == old.max {
        doubled.min(settings.punish_factor_max)
    } else {
        1
    }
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
