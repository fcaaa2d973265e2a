//! How long a partition's tablets take to compact: a built-in estimate, times what was measured.

use super::candidate::{Candidate, Piece};
use crate::model::Speed;

const FIXED_S: f64 = 1.0;
const OPEN_SEGMENT_S: f64 = 0.05;
const BYTES_PER_S: f64 = 40e6;
/// Opening and rewriting a segment of unknown size.
const SEGMENT_S: f64 = 0.2;
/// Finding that a tablet has nothing to merge.
const NO_WORK_S: f64 = 0.1;
/// Keeps predicted times finite, whatever the scores.
const MAX_TABLET_S: f64 = 1e7;
/// Assumed of a partition that no load has been seen to write.
const UNKNOWN_SECONDS_PER_POINT: f64 = 120.0;
/// Rare loads tend to be large ones. With no bytes and nothing measured, the estimate is multiplied
/// by this much for each second that the partition's score takes to rise by one, up to the limit.
const GUESS_PER_S: f64 = 0.5;
const MAX_GUESS: f64 = 250.0;

/// The seconds that one tablet takes, before anything is measured.
pub fn estimate_s(piece: &Piece) -> f64 {
    let variable_s = match piece.bytes {
        Some(bytes) => OPEN_SEGMENT_S * piece.score + bytes as f64 / BYTES_PER_S,
        None => SEGMENT_S * piece.score,
    };
    (FIXED_S + variable_s).min(MAX_TABLET_S)
}

/// Predicts the times of one partition's tablets.
#[derive(Clone, Copy, Debug)]
pub struct Predictor {
    speed: Option<Speed>,
    /// The seconds in which loads raise the partition's score by one, as of its last load.
    pub seconds_per_point: f64,
}

impl Predictor {
    /// From the partition alone, as a rank must be.
    pub fn for_rank(candidate: &Candidate) -> Self {
        let learned = candidate.partition.learned();
        let loaded = learned.filter(|learned| learned.rises > 0.0);
        Self {
            speed: learned.and_then(|learned| learned.speed),
            seconds_per_point: loaded
                .map_or(UNKNOWN_SECONDS_PER_POINT, |it| it.seconds_per_point(it.loaded_ms)),
        }
    }

    /// With its table's present speed, if none of its own jobs was timed.
    pub fn latest(candidate: &Candidate) -> Self {
        let mut predictor = Self::for_rank(candidate);
        if !candidate.partition.learned().is_some_and(|learned| learned.measured) {
            predictor.speed = candidate.state.tables.get(candidate.table()).speed;
        }
        predictor
    }

    pub fn is_measured(&self) -> bool {
        self.speed.is_some()
    }

    pub fn tablet_s(&self, piece: &Piece) -> f64 {
        let ratio = match (self.speed, piece.bytes) {
            _ if !piece.has_work => return NO_WORK_S,
            (Some(speed), _) => speed.ratio.into(),
            (None, Some(_)) => 1.0,
            (None, None) => (GUESS_PER_S * self.seconds_per_point).clamp(1.0, MAX_GUESS),
        };
        (ratio * estimate_s(piece)).min(MAX_TABLET_S)
    }

    /// The thread-seconds of the partition's job.
    pub fn work_s(&self, candidate: &Candidate) -> f64 {
        candidate.pieces().map(|piece| self.tablet_s(&piece)).sum()
    }
}
