//! How long a partition's tablets take to compact: a built-in estimate, times what was measured.

use super::candidate::{Candidate, MERGED_FROM_SCORE, Piece};
use crate::model::{Scores, Speed};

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
    skew: Option<Skew>,
}

/// A few tablets have far more to merge than the rest, and the host has not said which.
#[derive(Clone, Copy, Debug)]
struct Skew {
    /// The share of tablets at the highest score that explains the mean.
    hot_share: f64,
    hot_score: f64,
    cold_score: f64,
}

impl Skew {
    fn of(candidate: &Candidate) -> Option<Self> {
        let Scores { avg, p50, max } = candidate.scores()?;
        (avg < max / 2.0 && !candidate.has_tablet_scores()).then(|| {
            let (cold_score, one) = (p50.min(avg), 1.0 / candidate.tablets().len().max(1) as f64);
            let hot_share = ((avg - cold_score) / (max - cold_score)).max(one);
            Self { hot_share, hot_score: max, cold_score }
        })
    }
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
            skew: Skew::of(candidate),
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

    /// Takes the built-in estimate as it is wherever nothing was measured.
    pub fn without_guess(self) -> Self {
        Self { speed: self.speed.or(Some(Speed { ratio: 1.0, best: 1.0 })), ..self }
    }

    pub fn is_measured(&self) -> bool {
        self.speed.is_some()
    }

    /// Whether it is known which tablets have the work.
    pub fn work_is_located(&self) -> bool {
        self.skew.is_none()
    }

    /// The tablet as it would be if it had the most to merge that it may have.
    pub fn at_worst(&self, piece: &Piece) -> Piece {
        Piece { score: self.skew.map_or(piece.score, |skew| skew.hot_score), ..*piece }
    }

    /// The time to expect, which for a tablet that may be hot or cold lies between the two.
    pub fn tablet_s(&self, piece: &Piece) -> f64 {
        let hot_s = self.exact_s(&self.at_worst(piece));
        let Some(Skew { hot_share, cold_score: score, .. }) = self.skew else { return hot_s };
        let cold_s = self.exact_s(&Piece { score, has_work: score >= MERGED_FROM_SCORE, ..*piece });
        hot_share * hot_s + (1.0 - hot_share) * cold_s
    }

    /// The time of a tablet that is just as described.
    pub fn exact_s(&self, piece: &Piece) -> f64 {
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
