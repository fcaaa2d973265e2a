//! What the core asks its host to do.

#[cfg(feature = "serde")]
use super::is_default;
use super::{
    DbId, Event, FinishedJob, NodeId, PartitionId, Reason, Retry, TableId, Task, TxnId, Version,
};
use alloc::string::String;
use alloc::vec::Vec;

macro_rules! outputs {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        $item
    )*};
}

outputs! {
    /// The result of one cycle. Carry out `cancels` to `starts` in the order of the fields; the
    /// rest is for your information. Starts are best first, other lists in order of partition id.
    pub struct Decisions {
        /// The time of the cycle.
        pub now_ms: u64,
        /// Why nothing was decided for jobs, if the gate is closed. The restart gate lets `retries` by.
        pub gate: Option<Reason>,
        /// Tasks to stop, of jobs that go on until their nodes answer.
        pub cancels: Vec<Cancel>,
        /// Partitions whose pinned version may be vacuumed again.
        pub releases: Vec<PartitionId>,
        /// Transactions to commit. Report `committed`, `commit_failed` or `commit_unknown` for each.
        pub commits: Vec<Commit>,
        /// Transactions to abort.
        pub aborts: Vec<Abort>,
        /// Publishes and aborts to make again, in order of transaction.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub retries: Vec<Retry>,
        /// Versions that vacuum must keep.
        pub pins: Vec<Pin>,
        /// New jobs. Report `began` or `begin_refused` for each.
        pub starts: Vec<Start>,
        /// Jobs that ended and entered the history.
        pub finished: Vec<FinishedJob>,
        /// New deadlines.
        pub delays: Vec<Delay>,
        /// Starts that failed before they had a transaction.
        pub skips: Vec<Skip>,
        /// Dropped partitions that the scheduler no longer knows.
        pub forgets: Vec<PartitionId>,
        /// What has gone wrong for long enough to need a person. Every poll repeats those that last.
        pub alerts: Vec<Alert>,
        /// The slots after this cycle.
        pub slots: Slots,
        /// When to poll again if no event comes first. Absent when only an event can change anything.
        pub next_poll_ms: Option<u64>,
        /// The poll swept or used up a table's turn, so a trace needs it even if nothing was decided.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub housekeeping: bool,
    }

    /// Tell nodes to stop work on a transaction. No answer is expected.
    pub struct Cancel {
        /// The job's transaction.
        pub txn: TxnId,
        /// The job's partition.
        pub partition: PartitionId,
        /// The nodes to tell.
        pub nodes: Vec<NodeId>,
        /// Why.
        pub reason: Reason,
    }

    /// Commit a job's transaction.
    pub struct Commit {
        /// The job's transaction.
        pub txn: TxnId,
        /// The job's partition.
        pub partition: PartitionId,
        /// Some tablets failed: publish them unchanged.
        pub partial: bool,
        /// Every tablet of the job, under its node.
        pub tasks: Vec<Task>,
    }

    /// Stop a job's tasks, then abort its transaction. Only a failure is reported, as `ending_failed`.
    pub struct Abort {
        /// The job's transaction.
        pub txn: TxnId,
        /// The job's partition.
        pub partition: PartitionId,
        /// The kind of failure.
        pub reason: Reason,
        /// What went wrong.
        pub error: String,
        /// The nodes to tell to stop.
        pub cancel_nodes: Vec<NodeId>,
        /// Tablets whose output may be deleted, where `abort_lists_tablets` is on.
        pub discard: Vec<Task>,
    }

    /// Keep a version until its partition is released. A partition has at most one pin.
    pub struct Pin {
        /// The partition.
        pub partition: PartitionId,
        /// The version that its job reads.
        pub version: Version,
    }

    /// Begin a transaction, then send each task to its node.
    pub struct Start {
        /// The partition to compact.
        pub partition: PartitionId,
        /// Its table.
        pub table: TableId,
        /// Its database.
        pub db: DbId,
        /// With `partition`, this names the job until it has a transaction.
        pub started_ms: u64,
        /// Why it starts.
        pub reason: Reason,
        /// The transaction's label.
        pub label: String,
        /// The transaction's timeout.
        pub txn_timeout_s: u64,
        /// The version to compact.
        pub version: Version,
        /// How long a node may take.
        pub task_timeout_ms: u64,
        /// One tablet's failure need not stop the others.
        pub allow_partial: bool,
        /// Ask for a base compaction.
        pub force_base: bool,
        /// One task per node, in order of node id.
        pub tasks: Vec<Task>,
        /// The bytes that it will read, as far as they were reported.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub bytes: Option<u64>,
        /// For a file-bundled table: send all tasks in one call to this node, and report one answer.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub aggregator: Option<NodeId>,
    }

    /// A partition gets no job before a deadline.
    pub struct Delay {
        /// The partition.
        pub partition: PartitionId,
        /// The deadline.
        pub until_ms: u64,
        /// What caused it.
        pub reason: Reason,
    }

    /// A partition could not start. Unless it is also delayed, it is tried again in the next cycle.
    pub struct Skip {
        /// The partition.
        pub partition: PartitionId,
        /// Why it could not start.
        pub reason: Reason,
    }

    /// A job that has waited too long, or a partition whose transactions do not begin.
    pub struct Alert {
        /// `slow_node`, `node_dead`, `unknown_node`, `publish_overdue`, `begin_refused` or `begin_timed_out`.
        pub reason: Reason,
        /// The job's partition.
        pub partition: PartitionId,
        /// Its transaction, unless it is only starting.
        pub txn: Option<TxnId>,
        /// The slow node.
        pub node: Option<NodeId>,
        /// When the wait began.
        pub since_ms: u64,
    }

    /// The limit, counted in tablets.
    #[derive(Copy)]
    pub struct Slots {
        /// Tablets on nodes that have not answered. The last job started may take it past `limit`.
        pub used: u64,
        /// Jobs start only while `used` is below this. It is 2^53 - 1 where there is no limit.
        pub limit: u64,
    }
}

impl Decisions {
    /// Whether the cycle decided nothing at all.
    pub fn is_empty(&self) -> bool {
        let idle = Self {
            now_ms: self.now_ms,
            gate: self.gate.clone(),
            alerts: self.alerts.clone(),
            slots: self.slots,
            next_poll_ms: self.next_poll_ms,
            housekeeping: self.housekeeping,
            ..Self::default()
        };
        *self == idle
    }
}

impl core::fmt::Display for Slots {
    /// `3 of 16 slots`, or `3 slots` where there is no limit.
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self.limit {
            super::limits::NO_LIMIT => write!(f, "{} slots", self.used),
            limit => write!(f, "{} of {limit} slots", self.used),
        }
    }
}

impl Start {
    /// The event that reports this job's transaction.
    pub fn began(&self, txn: TxnId) -> Event {
        Event::Began { partition: self.partition, started_ms: self.started_ms, txn }
    }

    /// The event that reports that this job got no transaction.
    pub fn refused(&self, error: impl Into<String>) -> Event {
        Event::BeginRefused {
            partition: self.partition,
            started_ms: self.started_ms,
            error: Some(error.into()),
        }
    }
}
