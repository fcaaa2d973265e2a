//! What a host may tell beyond what StarRocks' scheduler knows. All of it is optional.

#[cfg(feature = "serde")]
use super::is_default;
use super::{Reason, TabletId, Windows};
use alloc::string::String;

/// What one tablet has to merge.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TabletStats {
    /// The tablet.
    pub id: TabletId,
    /// Its score.
    pub score: f64,
    /// The bytes that a compaction would read.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub bytes: Option<u64>,
}

documents! {
    /// What a host says that it can do. A host that says nothing gets StarRocks' kind of job.
    #[derive(Copy, Eq)]
    pub struct HostAbilities {
        /// It can run a job that lists only some of a partition's tablets.
        pub some_tablets: bool,
        /// Any live node can compact a tablet that has no node, so the scheduler chooses one.
        pub any_node: bool,
    }

    /// What a table's owner wants for it.
    pub struct TableOptions {
        /// Partitions of a table with a higher priority go first, whatever their scores.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub priority: i32,
        /// Its own threshold, in place of `lake_compaction_score_selector_min_score`.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub min_score: Option<f64>,
        /// It gets no new jobs. Running ones finish.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub paused: bool,
        /// The least time from the success of a partition's job to the start of its next.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub min_interval_ms: u64,
        /// Its jobs start only in these windows, and only in the cluster's too.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub windows: Windows,
        /// It uses StarRocks' file bundling. This counts only where `file_bundling` is on.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub bundled: bool,
    }

    /// How far a node has come with a task.
    #[derive(Copy)]
    pub struct Progress {
        /// The share that is done, from 0 to 1.
        pub done: f64,
        /// When that share was first reported.
        pub at_ms: u64,
    }

    /// A partition's failed attempts since its last success.
    #[derive(Eq)]
    pub struct FailureStreak {
        /// How many there were in a row, counting refused begins.
        pub count: u32,
        /// When the first one failed.
        pub since_ms: u64,
        /// The kind of the latest.
        pub reason: Reason,
        /// The error of the latest.
        pub error: String,
    }
}

impl HostAbilities {
    /// A host with these abilities.
    pub fn new(some_tablets: bool, any_node: bool) -> Self {
        Self { some_tablets, any_node }
    }
}

impl TabletStats {
    /// A tablet's score, and its unmerged bytes if they are known.
    pub fn new(id: TabletId, score: f64, bytes: impl Into<Option<u64>>) -> Self {
        Self { id, score, bytes: bytes.into() }
    }
}

impl FailureStreak {
    /// The record after one more failure.
    pub(crate) fn after(earlier: Option<&Self>, reason: Reason, error: String, at_ms: u64) -> Self {
        let (count, since_ms) = earlier.map_or((0, at_ms), |it| (it.count, it.since_ms));
        Self { count: count.saturating_add(1), since_ms, reason, error }
    }

    /// Whether the latest attempt never got a transaction.
    pub fn is_of_begin(&self) -> bool {
        self.reason == Reason::BEGIN_REFUSED || self.reason == Reason::BEGIN_TIMED_OUT
    }
}
