//! What a score costs writers: the delay and refusal of loads that StarRocks has from 3.2.

use crate::model::limits::{MAX_TIME_MS, later};
use crate::settings::Settings;

/// A load that tries to commit. A score is the highest max score among the partitions that it
/// wrote, with 0 for a partition that has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Load {
    /// When its transaction began.
    pub began_ms: u64,
    /// Its transaction's timeout.
    pub timeout_ms: u64,
    /// When it first tried to commit.
    pub first_attempt_ms: u64,
    /// The score then, which fixes the delay for good.
    pub first_attempt_score: f64,
    /// The score now.
    pub score: f64,
}

impl Load {
    /// A load at its first attempt to commit. For a later attempt, update `score`.
    pub fn new(began_ms: u64, timeout_ms: u64, first_attempt_ms: u64, score: f64) -> Self {
        Self { began_ms, timeout_ms, first_attempt_ms, first_attempt_score: score, score }
    }
}

/// The answer to one attempt to commit a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Admission {
    /// Commit.
    Commit,
    /// Try again at this time.
    RetryAt(u64),
    /// Fail: the delay would outlast the transaction.
    TimesOut,
    /// Fail: the score is above the upper bound.
    ScoreTooHigh,
}

/// The score above which loads are delayed, if they ever are.
pub fn threshold(settings: &Settings) -> Option<f64> {
    let values = settings.values();
    values.ingest_slowdown.then(|| values.slowdown_threshold.max(values.min_score))
}

/// The score above which loads are refused, if they ever are.
pub fn upper_bound(settings: &Settings) -> Option<u64> {
    let values = settings.values();
    (values.ingest_slowdown && values.score_upper_bound > 0)
        .then(|| values.score_upper_bound.max(values.min_score as u64))
}

/// How long a load that wrote for `write_ms` waits at this score. A NaN score costs nothing.
///
/// ```
/// use lakepress_core::{Preset, slowdown};
///
/// assert_eq!(slowdown::delay_ms(&Preset::StarRocks35.into(), 2_000, 150.0), 10_000);
/// ```
pub fn delay_ms(settings: &Settings, write_ms: u64, score: f64) -> u64 {
    threshold(settings).map_or(0, |threshold| {
        // The cast truncates, and takes a negative product to 0.
        let delay = write_ms as f64 * (score - threshold) * settings.values().slowdown_ratio;
        (delay as u64).min(MAX_TIME_MS)
    })
}

/// Answers a load's attempt to commit at `now_ms`. Compactions are exempt.
pub fn admit(settings: &Settings, load: &Load, now_ms: u64) -> Admission {
    if !settings.values().ingest_slowdown {
        return Admission::Commit;
    }
    let write_ms = load.first_attempt_ms.saturating_sub(load.began_ms);
    let delay_ms = delay_ms(settings, write_ms, load.first_attempt_score);
    let allowed_ms = later(load.first_attempt_ms, delay_ms);
    if allowed_ms >= later(load.began_ms, load.timeout_ms) {
        Admission::TimesOut
    } else if allowed_ms > now_ms {
        Admission::RetryAt(allowed_ms)
    } else if upper_bound(settings).is_some_and(|bound| load.score > bound as f64) {
        Admission::ScoreTooHigh
    } else {
        Admission::Commit
    }
}
