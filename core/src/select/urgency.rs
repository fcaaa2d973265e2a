//! The numbers behind `score_order = urgency` and `ageing_ms`. Neither depends on the present time,
//! so a rank holds until its partition changes. `libm` gives the same bits on every platform.

use super::candidate::Candidate;
use super::cost::Predictor;

/// Failures in a row halve the rank at most this many times.
const MAX_HALVINGS: u8 = 12;

/// What a job gains for each second of its work. A job removes `score` points, which stay away for
/// longer where loads are rare. Each failure after the first halves it, which costs nothing on an
/// idle cluster and lets healthy partitions go first on a busy one.
pub fn of(candidate: &Candidate) -> f64 {
    let (score, predictor) = (max_score(candidate), Predictor::for_rank(candidate));
    let work_s: f64 = candidate.pieces().map(|piece| predictor.tablet_s(&piece)).sum();
    let gain = score * score * libm::sqrt(predictor.seconds_per_point());
    let halvings = candidate.failures().saturating_sub(1).min(MAX_HALVINGS);
    gain * weight(candidate) / work_s / f64::from(1 << halvings)
}

/// How much more than usual the partition's score matters. The cube keeps the highest scores down.
pub fn weight(candidate: &Candidate) -> f64 {
    let height = max_score(candidate) / high_score(candidate);
    (1.0 + height * height * height) * (1.0 + candidate.reads_per_s().unwrap_or(0.0))
}

/// From this score on, a partition is compacted whatever that costs.
pub fn high_score(candidate: &Candidate) -> f64 {
    2.0 * candidate.min_score().max(1.0)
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
