//! The scheduler on tokio: it sleeps until the core's next deadline or an event, and carries out
//! decisions through [`Catalog`], [`Transactions`] and [`Nodes`].
//!
//! Each request runs as a task of its own, so nothing slow holds up the loop.
//!
//! ```
#![doc = include_str!("../../examples/own_services.rs")]
//! ```

mod clock;
mod effects;
mod handle;
mod metrics;
mod run;

pub use handle::{Handle, Stopped};
pub(crate) use metrics::Exporter;
pub use run::Driver;

use lakepress_core::{
    Commit, Event, Leftover, NodeId, PartitionId, Pin, Scores, Start, TabletId, Task, TxnId,
    Version,
};

/// What exists, and which versions vacuum must keep.
pub trait Catalog: Send + Sync + 'static {
    /// The nodes, partitions and scores at start-up. Pass later changes to [`Handle::report`].
    fn facts(&self) -> impl Future<Output = Result<Vec<Event>, Failure>> + Send;

    /// Keeps a version until [`release`](Self::release). It is called on the loop: do not block.
    fn pin(&self, _pin: &Pin) {}

    /// Lifts a partition's pin. It is called on the loop: do not block.
    fn release(&self, _partition: PartitionId) {}
}

/// The transactions of compactions. After [`Failure::Unknown`], a commit, publish or abort is
/// made again until it has an answer, so repeating one must be harmless.
pub trait Transactions: Send + Sync + 'static {
    /// The compactions that an earlier leader left neither visible nor aborted.
    fn unfinished(&self) -> impl Future<Output = Result<Vec<Unfinished>, Failure>> + Send;

    /// Begins a job's transaction. Any failure counts as a refusal. One that takes longer than
    /// `begin_timeout_ms` is given up, and its transaction is aborted if it still comes.
    fn begin(&self, start: &Start) -> impl Future<Output = Result<TxnId, Failure>> + Send;

    /// Commits it. Only [`Failure::Refused`] leads to an abort.
    fn commit(&self, commit: &Commit) -> impl Future<Output = Result<(), Failure>> + Send;

    /// Makes a committed transaction visible. Every failure is retried.
    fn publish(&self, txn: TxnId) -> impl Future<Output = Result<Published, Failure>> + Send;

    /// Aborts a transaction that is not committed.
    fn abort(&self, txn: TxnId) -> impl Future<Output = Result<(), Failure>> + Send;
}

/// The nodes that do the work.
pub trait Nodes: Send + Sync + 'static {
    /// Runs one task to its end. The driver drops the future after `start.task_timeout_ms`.
    fn compact(
        &self,
        txn: TxnId,
        start: &Start,
        task: &Task,
    ) -> impl Future<Output = Result<(), TaskError>> + Send;

    /// Tells a node to stop work on a transaction. The driver drops the future after `begin_timeout_ms`.
    fn cancel(&self, txn: TxnId, node: NodeId) -> impl Future<Output = ()> + Send;
}

/// Why a request to the catalog or the transactions did not succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// It certainly did not happen.
    Refused(String),
    /// It may or may not have happened.
    Unknown(String),
}

/// Why a task did not wholly succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskError {
    /// The tablets that failed. If none is listed, the whole task did.
    pub failed_tablets: Vec<TabletId>,
    /// What went wrong.
    pub message: String,
}

/// A compaction that became visible.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Published {
    /// The version that it made.
    pub version: Version,
    /// The partition's scores now.
    pub scores: Option<Scores>,
}

/// A compaction of an earlier leader.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unfinished {
    /// What the core is told.
    pub leftover: Leftover,
    /// If so it is published. Otherwise nobody can commit it any more, and it is aborted.
    pub committed: bool,
}

impl TaskError {
    /// These tablets failed, or with none the whole task did.
    pub fn new(failed_tablets: Vec<TabletId>, message: impl Into<String>) -> Self {
        Self { failed_tablets, message: message.into() }
    }
}

impl Published {
    /// The version that a compaction made, and its partition's scores now.
    pub fn new(version: Version, scores: Option<Scores>) -> Self {
        Self { version, scores }
    }
}

impl Unfinished {
    /// A compaction that is to be published if it is `committed`, and otherwise aborted.
    pub fn new(leftover: Leftover, committed: bool) -> Self {
        Self { leftover, committed }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Refused(cause) | Self::Unknown(cause)) = self;
        f.write_str(cause)
    }
}

impl std::error::Error for Failure {}
