//! The numbers behind `score_order = urgency` and `ageing_ms`. Neither depends on the present time,
//! so a rank holds until its partition changes. `libm` gives the same bits on every platform.

use super::candidate::Candidate;
use crate::model::Scores;

/// A tablet's compaction has a fixed cost, equal to that of merging this many segments.
const FIXED_COST_SEGMENTS: f64 = 10.0;
/// Added to each refill time, so that the busiest partitions are not put off without bound.
const REFILL_FLOOR_S: f64 = 30.0;
const REFILL_MAX_S: f64 = 3_600.0;
/// Assumed of a partition that was already due when it was first seen.
const REFILL_UNKNOWN_S: f64 = 120.0;

/// What a job gains for its work. The cube keeps the highest scores down, and the root favours
/// partitions that will stay compact for longer.
pub fn of(candidate: &Candidate) -> f64 {
    let Scores { avg, max, .. } = candidate.scores().unwrap_or_default();
    let segments = (candidate.tablets().len() as f64 * avg).max(max);
    // As many tablets at the max score as make up the mean: one hot tablet is a cheap job.
    let work = segments / max * FIXED_COST_SEGMENTS + segments;
    max * max * max * libm::sqrt(refill_s(candidate) + REFILL_FLOOR_S) / work
}

/// How long it took to reach the threshold after its last compaction.
fn refill_s(candidate: &Candidate) -> f64 {
    match candidate.waiting_since_ms().saturating_sub(candidate.compacted_ms()) {
        0 if candidate.stats.compacted_version.0 == 0 => REFILL_UNKNOWN_S,
        refill_ms => (refill_ms as f64 / 1_000.0).min(REFILL_MAX_S),
    }
}

/// `number` doubled for each `ageing_ms` waited, as a logarithm. All partitions age at one rate,
/// so the present time drops out of every comparison.
pub fn aged(number: f64, candidate: &Candidate) -> f64 {
    match candidate.settings.values().ageing_ms {
        0 => number,
        ageing_ms => libm::log2(number) - candidate.waiting_since_ms() as f64 / ageing_ms as f64,
    }
}
