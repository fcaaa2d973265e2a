//! Selection and ordering: the part of the rules that you can replace.

use super::candidate::Candidate;
use crate::model::Reason;
use crate::settings::Settings;

/// Which partitions want a job, and which go first.
///
/// The core keeps the safety laws around your answers: deadlines, the limit, the gates, one job
/// per partition. The scheduler remembers an answer until the partition or the settings change,
/// so each method must depend on its arguments alone.
///
/// ```
/// use lakepress_core::policy::{BuiltIn, Candidate, Policy, Rank, Selection};
///
/// /// Partitions with few tablets go first.
/// struct NarrowFirst;
///
/// impl Policy for NarrowFirst {
///     fn select(&self, candidate: &Candidate) -> Selection {
///         BuiltIn.select(candidate)
///     }
///
///     fn rank(&self, candidate: &Candidate, _at_ms: u64) -> Rank {
///         Rank::new([-(candidate.tablets().len() as f64), 0.0, 0.0])
///     }
/// }
/// ```
pub trait Policy {
    /// Whether, and from when, a partition wants a job.
    fn select(&self, candidate: &Candidate) -> Selection;

    /// Its place among those that do. `at_ms` is the time rounded down to a multiple of
    /// [`rerank_every_ms`](Self::rerank_every_ms), or 0 without one.
    fn rank(&self, candidate: &Candidate, at_ms: u64) -> Rank;

    /// How often ranks change with time alone. Each such change costs a sort of the whole queue.
    fn rerank_every_ms(&self, _settings: &Settings) -> Option<u64> {
        None
    }

    /// The name in snapshots and traces, by which the tools know not to expect the built-in
    /// policy's decisions. Default: the name of the type.
    fn name(&self) -> Option<&str> {
        let path = core::any::type_name::<Self>();
        path.split('<').next()?.rsplit("::").next()
    }
}

/// A policy's answer for one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selection {
    /// It wants a job.
    Due,
    /// It wants a job from this time on.
    DueAt(u64),
    /// It wants none until it changes. Explanations show the reason.
    NotDue(Reason),
}

/// A place in the queue. The higher goes first, and a tie goes to the lower partition id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(pub(super) [u64; 3]);

impl Rank {
    /// Compares by the first number, then the second, then the third. NaN ranks lowest.
    pub fn new(numbers: [f64; 3]) -> Self {
        Self(numbers.map(|number| {
            // Adding 0 makes -0 equal to 0. The flips make the bits sort as the numbers do.
            let bits = (number + 0.0).to_bits();
            match number {
                _ if number.is_nan() => 0,
                ..0.0 => !bits,
                _ => bits + (1 << 63),
            }
        }))
    }
}
