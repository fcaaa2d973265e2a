//! Selection and ordering: the part of the rules that you can replace.

use crate::id::scramble;
use crate::limits::later;
use crate::settings::{ScoreOrder, Selector, Sorter};
use crate::store::{Row, Stats};
use crate::urgency;
use crate::{PartitionId, Reason, Scores, Settings, TableId, Tablet, Version};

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

    /// A max score below which `select` never finds a partition due. It only makes a scan faster.
    fn score_floor(&self, _settings: &Settings) -> f64 {
        0.0
    }
}

/// What a policy sees of a partition.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub(crate) row: &'a Row,
    /// The row's own, or what they become when its job ends in this cycle.
    pub(crate) stats: &'a Stats,
    pub(crate) settings: &'a Settings,
}

impl<'a> Candidate<'a> {
    /// The partition.
    pub fn partition(&self) -> PartitionId {
        self.row.id
    }

    /// Its table.
    pub fn table(&self) -> TableId {
        self.row.table
    }

    /// Its tablets and their nodes.
    pub fn tablets(&self) -> &'a [Tablet] {
        &self.row.tablets
    }

    /// Its scores, if the last load or compaction reported any.
    pub fn scores(&self) -> Option<Scores> {
        self.stats.scores()
    }

    /// Its visible version.
    pub fn version(&self) -> Version {
        self.stats.version
    }

    /// The versions added since its last compaction.
    pub fn new_versions(&self) -> u64 {
        self.stats.version.0.saturating_sub(self.stats.compacted_version.0)
    }

    /// When its last compaction became visible, or else when it was first reported.
    pub fn compacted_ms(&self) -> u64 {
        self.stats.compacted_ms
    }

    /// When it reached the threshold, or was last compacted.
    pub fn waiting_since_ms(&self) -> u64 {
        self.stats.waiting_since_ms
    }

    /// Its jobs that failed since the last success, up to 255.
    pub fn failures(&self) -> u8 {
        self.stats.failures
    }

    /// The settings in force.
    pub fn settings(&self) -> &'a Settings {
        self.settings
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
pub struct Rank([u64; 3]);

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

/// The selector and sorter that the settings name.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuiltIn;

impl Policy for BuiltIn {
    #[inline]
    fn select(&self, candidate: &Candidate) -> Selection {
        let settings = &candidate.settings.values;
        match (settings.selector, candidate.scores()) {
            (Selector::Score, Some(scores)) if scores.max >= settings.min_score => Selection::Due,
            (Selector::Score, Some(_)) => Selection::NotDue(Reason::SCORE_TOO_LOW),
            (Selector::Simple, Some(_)) => select_by_versions(candidate),
            // The score sorter drops what has no score, so only a shuffle can let it through.
            (Selector::Simple, None)
                if settings.sorter == Sorter::Random && !settings.simple_needs_score =>
            {
                select_by_versions(candidate)
            }
            (_, None) => Selection::NotDue(Reason::NO_SCORE),
        }
    }

    #[inline]
    fn rank(&self, candidate: &Candidate, at_ms: u64) -> Rank {
        let settings = &candidate.settings.values;
        let Scores { avg, p50, max } = candidate.scores().unwrap_or_default();
        let ranked =
            |first, second, third| Rank::new([urgency::aged(first, candidate), second, third]);
        match (settings.sorter, settings.score_order) {
            (Sorter::Score, ScoreOrder::AvgFirst) => ranked(avg, p50, max),
            (Sorter::Score, ScoreOrder::MaxFirst) => ranked(max, avg, p50),
            (Sorter::Score, ScoreOrder::Urgency) => ranked(urgency::of(candidate), max, avg),
            (Sorter::Random, _) => {
                let inputs = [settings.random_seed, at_ms, candidate.partition().0];
                Rank([inputs.iter().fold(0, |draw, input| scramble(draw ^ input)), 0, 0])
            }
        }
    }

    fn rerank_every_ms(&self, settings: &Settings) -> Option<u64> {
        (settings.values.sorter == Sorter::Random).then_some(1)
    }

    fn score_floor(&self, settings: &Settings) -> f64 {
        match settings.values.selector {
            Selector::Score => settings.values.min_score,
            Selector::Simple => 0.0,
        }
    }
}

fn select_by_versions(candidate: &Candidate) -> Selection {
    let settings = &candidate.settings.values;
    if candidate.new_versions() < settings.simple_min_versions {
        Selection::NotDue(Reason::TOO_FEW_VERSIONS)
    } else if candidate.new_versions() >= settings.simple_threshold_versions {
        Selection::Due
    } else {
        let wait_ms = settings.simple_threshold_s.saturating_mul(1_000);
        Selection::DueAt(later(candidate.compacted_ms(), wait_ms))
    }
}
