//! The answer to "why is this partition not compacted?".

use crate::model::{
    FailureStreak, FinishedJob, JobState, NodeId, PartitionId, Reason, Scores, Slots, TableId,
    TxnId, Value,
};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

macro_rules! answers {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        $item
    )*};
}

answers! {
    /// Where a partition stands after a cycle, and why.
    pub struct Explanation {
        /// The partition.
        pub partition: PartitionId,
        /// Its name, if it has one.
        pub name: Option<String>,
        /// Where it stands.
        pub status: Status,
        /// The rule that put it there.
        pub reason: Reason,
        /// What lies behind that, such as `ranked_by_average` or `failing`; or else `reason` again.
        #[cfg_attr(feature = "serde", serde(default))]
        pub cause: Reason,
        /// Both in words, with the numbers.
        pub summary: String,
        /// What would address the cause, best first. Empty if nothing holds it.
        #[cfg_attr(feature = "serde", serde(default))]
        pub remedies: Vec<Remedy>,
        /// The text of the first remedy.
        pub unblock: Option<String>,
        /// How long it has been at its threshold without being compacted.
        #[cfg_attr(feature = "serde", serde(default))]
        pub waited_ms: Option<u64>,
        /// Its scores.
        pub scores: Option<Scores>,
        /// The score from which it is due.
        pub min_score: f64,
        /// Its tablets, which are the slots that a job would take.
        pub tablets: u64,
        /// The bytes that a job would read, if they were reported.
        #[cfg_attr(feature = "serde", serde(default))]
        pub bytes: Option<u64>,
        /// Its reads a second, if they were reported.
        #[cfg_attr(feature = "serde", serde(default))]
        pub reads_per_s: Option<f64>,
        /// The time that it waits for.
        pub until_ms: Option<u64>,
        /// The transaction from before a restart that it waits for.
        pub leftover: Option<TxnId>,
        /// The node that it waits for.
        #[cfg_attr(feature = "serde", serde(default))]
        pub node: Option<NodeId>,
        /// Its jobs that failed since the last success, up to 255.
        #[cfg_attr(feature = "serde", serde(default))]
        pub failures: u8,
        /// What has gone wrong since its last success, refused begins included.
        #[cfg_attr(feature = "serde", serde(default))]
        pub failure: Option<FailureStreak>,
        /// Its place, if it is in this cycle's queue.
        pub queue: Option<QueuePlace>,
        /// The slots after this cycle.
        pub slots: Slots,
        /// If it waits for slots, the five jobs that hold the most.
        pub holders: Vec<Holder>,
        /// Its job, if one runs on after this cycle.
        pub job: Option<JobProgress>,
        /// Its latest finished job that is remembered, perhaps ended by this cycle.
        pub last_job: Option<FinishedJob>,
    }

    /// One thing to do about a partition.
    #[derive(Default)]
    #[cfg_attr(feature = "serde", serde(default))]
    pub struct Remedy {
        /// What kind of thing, such as `set` or `repair_node`. The set is open, like that of reasons.
        pub act: String,
        /// What to do, as a sentence.
        pub text: String,
        /// Whom it helps and what it costs, as a sentence.
        pub helps: String,
        /// For `set`, the setting.
        pub setting: Option<String>,
        /// For `set`, its new value; for `raise_priority`, the priority.
        pub value: Option<Value>,
        /// The node to act on.
        pub node: Option<NodeId>,
        /// The transaction to act on.
        pub txn: Option<TxnId>,
        /// The table to act on.
        pub table: Option<TableId>,
    }

    /// A partition's place among those that are due.
    #[derive(Copy, Eq)]
    pub struct QueuePlace {
        /// From 1, counting those that start in this cycle.
        pub position: u64,
        /// The length of the queue.
        pub length: u64,
        /// The slots to be freed before the cycle reaches it, as the queue stands.
        pub slots_short: u64,
    }

    /// A job that holds slots after this cycle.
    #[derive(Eq)]
    pub struct Holder {
        /// Its partition.
        pub partition: PartitionId,
        /// The partition's name, if it has one.
        pub name: Option<String>,
        /// Its transaction, unless it is only starting.
        pub txn: Option<TxnId>,
        /// The slots that it holds.
        pub slots: u64,
        /// When it started.
        pub started_ms: u64,
    }

    /// How far a running job has come.
    pub struct JobProgress {
        /// Its transaction, unless it is only starting.
        pub txn: Option<TxnId>,
        /// Its state before this cycle.
        pub state: JobState,
        /// When it started.
        pub started_ms: u64,
        /// When its commit was decided.
        pub committed_ms: Option<u64>,
        /// The slots that it holds.
        pub slots: u64,
        /// The nodes that have not answered.
        pub pending_nodes: Vec<NodeId>,
        /// The least share done among those that report their progress.
        #[cfg_attr(feature = "serde", serde(default))]
        pub done: Option<f64>,
        /// When they should all have answered, if that was predicted.
        #[cfg_attr(feature = "serde", serde(default))]
        pub expected_ms: Option<u64>,
    }
}

/// Where a partition stands. The first that applies is given, except that `blocked` goes before
/// `cooling_down`, since waiting would not end it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Status {
    /// It has a job.
    Running,
    /// It left the catalog.
    Dropped,
    /// A setting excludes it, or its table is paused.
    Disabled,
    /// The policy does not select it.
    BelowThreshold,
    /// It waits for its deadline.
    CoolingDown,
    /// It is selected, but a gate, a window or the catalog stops it.
    Blocked,
    /// This cycle starts a job for it.
    WouldStart,
    /// It is due, and waits its turn.
    WaitingForSlots,
}

impl Status {
    /// The name in documents.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Dropped => "dropped",
            Self::Disabled => "disabled",
            Self::BelowThreshold => "below_threshold",
            Self::CoolingDown => "cooling_down",
            Self::Blocked => "blocked",
            Self::WouldStart => "would_start",
            Self::WaitingForSlots => "waiting_for_slots",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
