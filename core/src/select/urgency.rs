//! The numbers behind `score_order = urgency` and `ageing_ms`. Neither depends on the present time,
//! so a rank holds until its partition changes. `libm` gives the same bits on every platform.

use super::candidate::Candidate;
use super::cost::Predictor;

/// From this score on, a partition is compacted whatever that costs. It is StarRocks' threshold.
pub const HIGH_SCORE: f64 = 10.0;
/// Failures in a row halve the rank at most this many times.
const MAX_HALVINGS: u8 = 12;

/// What a job gains for each second of its work. The cube keeps the highest scores down. Each
/// failure after the first halves it, which costs nothing on an idle cluster and lets healthy
/// partitions go first on a busy one.
pub fn of(candidate: &Candidate, predictor: &Predictor) -> f64 {
    let score = max_score(candidate);
    let height = score / HIGH_SCORE;
    let gain = score * score * (1.0 + height * height * height) * value(candidate, predictor);
    let halvings = candidate.failures().saturating_sub(1).min(MAX_HALVINGS);
    gain / predictor.work_s(candidate) / f64::from(1 << halvings)
}

/// What a job gains, for the going rate. A high score counts for no more than the least such, so
/// that a backlog on one node does not price out the low scores on all others.
pub fn plain_gain(candidate: &Candidate, predictor: &Predictor) -> f64 {
    let score = max_score(candidate).min(HIGH_SCORE);
    score * score * value(candidate, predictor)
}

/// A point of score is worth more where it takes longer to come back, and where more reads meet it.
fn value(candidate: &Candidate, predictor: &Predictor) -> f64 {
    libm::sqrt(predictor.seconds_per_point) * (1.0 + candidate.reads_per_s().unwrap_or(0.0))
}

pub fn max_score(candidate: &Candidate) -> f64 {
    candidate.scores().unwrap_or_default().max
}

/// `number` doubled for each `ageing_ms` waited, as a logarithm. All partitions age at one rate,
/// so the present time drops out of every comparison.
pub fn aged(number: f64, candidate: &Candidate) -> f64 {
    match candidate.settings.values().ageing_ms {
        0 => number,
        ageing_ms => libm::log2(number) - candidate.waiting_since_ms() as f64 / ageing_ms as f64,
    }
}
