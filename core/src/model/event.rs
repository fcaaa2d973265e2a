//! What a host reports.

use super::{
    DbId, Ending, HostAbilities, Leftover, NodeId, PartitionId, Scores, SettingsData, TableId,
    TableOptions, Tablet, TabletId, TabletStats, TxnId, Version,
};
use alloc::string::String;
use alloc::vec::Vec;

/// A fact for the scheduler. An event decides nothing; the next poll does.
///
/// Late and repeated events are accepted and ignored, and `apply` says so in a `Notice`.
///
/// Hosts build these with literals, so a variant's fields are final: a new fact is a new variant.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case", deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Event {
    /// The scheduler's role changed.
    Role {
        /// Whether it is the leader.
        leader: bool,
        /// Whether it has replayed its log.
        ready: bool,
    },
    /// A compaction of an earlier leader is still active. Report these before the first poll as a
    /// ready leader. A later one still holds, and aborts a job that was started beside it.
    Leftover(Leftover),
    /// Changes the named settings, or the preset under the overrides.
    Configure(SettingsData),
    /// The host says what kinds of job it can run.
    Host(HostAbilities),

    /// A node joined, died or came back. A dead node adds no slots but still gets tasks.
    Node {
        /// The node.
        node: NodeId,
        /// Whether it answers heartbeats.
        alive: bool,
    },
    /// How many tablets a node compacts at once.
    NodeThreads {
        /// The node.
        node: NodeId,
        /// At least 1.
        threads: u16,
    },
    /// A node was removed. Its tablets stay on it until they are moved.
    NodeDropped {
        /// The node.
        node: NodeId,
    },

    /// A partition exists, or its name or tablets changed. It is scheduled once it is `loaded`.
    Partition {
        /// The partition.
        partition: PartitionId,
        /// Its table, which never changes.
        #[cfg_attr(feature = "serde", serde(default))]
        table: TableId,
        /// Its table's database, which never changes.
        #[cfg_attr(feature = "serde", serde(default))]
        db: DbId,
        /// A name for people, such as `shop.orders.p2025`. If absent, an earlier name stays.
        #[cfg_attr(feature = "serde", serde(default))]
        name: Option<String>,
        /// Its visible version. Default: 0, which any load replaces.
        #[cfg_attr(feature = "serde", serde(default))]
        version: Version,
        /// All its tablets, in catalog order.
        tablets: Vec<Tablet>,
    },
    /// A tablet has a new node. Running jobs keep the old one.
    TabletMoved {
        /// The tablet's partition.
        partition: PartitionId,
        /// The tablet.
        tablet: TabletId,
        /// Its node, or none if no node can be chosen.
        node: Option<NodeId>,
    },
    /// Replaces all of a table's options.
    TableOptions {
        /// The table.
        table: TableId,
        /// Those left out take their defaults.
        options: TableOptions,
    },
    /// A table entered or left a schema change.
    SchemaChange {
        /// The table.
        table: TableId,
        /// Whether one is under way.
        active: bool,
    },
    /// A partition left the catalog.
    PartitionDropped {
        /// The partition.
        partition: PartitionId,
    },
    /// A table left the catalog, with its partitions.
    TableDropped {
        /// The table.
        table: TableId,
    },
    /// A database left the catalog, with its tables.
    DbDropped {
        /// The database.
        db: DbId,
    },

    /// A load became visible.
    Loaded {
        /// The partition written.
        partition: PartitionId,
        /// Its new version. A version older than the known one is ignored.
        version: Version,
        /// Its new scores. If absent, it has none now.
        scores: Option<Scores>,
        /// When it became visible.
        at_ms: u64,
    },
    /// What tablets have to merge. Report it with each load and compaction: statistics of an older
    /// version than the partition's never make a job leave a tablet out.
    TabletStats {
        /// The partition.
        partition: PartitionId,
        /// The version that they describe.
        version: Version,
        /// The tablets that changed since the last report, or all.
        tablets: Vec<TabletStats>,
    },
    /// How much a partition is read. Much-read partitions go first under `score_order = urgency`.
    Reads {
        /// The partition.
        partition: PartitionId,
        /// Recent reads a second.
        per_s: f64,
    },
    /// Whether a compaction left its partition better off, for a host whose scores do not always
    /// show that. Report it after `published`, in the same batch.
    Gain {
        /// The partition.
        partition: PartitionId,
        /// The version that the compaction made.
        version: Version,
        /// It counts in place of whether the highest score fell.
        gained: bool,
    },
    /// An operator asked for a compaction. Ignored unless `manual_requests` is on.
    Manual {
        /// The partition.
        partition: PartitionId,
    },

    /// A started job got its transaction. If it is ignored, send none of its tasks.
    Began {
        /// From the start.
        partition: PartitionId,
        /// From the start.
        started_ms: u64,
        /// The new transaction, which no other running job has.
        txn: TxnId,
    },
    /// A started job got no transaction.
    BeginRefused {
        /// From the start.
        partition: PartitionId,
        /// From the start.
        started_ms: u64,
        /// Why.
        #[cfg_attr(feature = "serde", serde(default))]
        error: Option<String>,
    },
    /// A task could not be sent. Send no more of that job.
    SendFailed {
        /// The job's transaction.
        txn: TxnId,
        /// The node that was not reached.
        node: NodeId,
        /// Why.
        #[cfg_attr(feature = "serde", serde(default))]
        error: Option<String>,
    },
    /// A node is at work on a task. One whose share done stops rising can be timed out.
    TaskProgress {
        /// The job's transaction.
        txn: TxnId,
        /// The node.
        node: NodeId,
        /// The share that is done, from 0 to 1.
        done: f64,
        /// When it was.
        at_ms: u64,
    },
    /// A node answered a task.
    TaskReplied {
        /// The job's transaction.
        txn: TxnId,
        /// The node.
        node: NodeId,
        /// The tablets that failed.
        #[cfg_attr(feature = "serde", serde(default))]
        failed_tablets: Vec<TabletId>,
        /// Why they failed. An error with no failed tablets fails the whole task.
        #[cfg_attr(feature = "serde", serde(default))]
        error: Option<String>,
    },
    /// A task failed as a whole: the call broke, timed out or was refused.
    TaskFailed {
        /// The job's transaction.
        txn: TxnId,
        /// The node.
        node: NodeId,
        /// Why.
        #[cfg_attr(feature = "serde", serde(default))]
        error: Option<String>,
    },
    /// A commit succeeded.
    Committed {
        /// The transaction.
        txn: TxnId,
    },
    /// A commit certainly did not happen, so the transaction can be aborted.
    CommitFailed {
        /// The transaction.
        txn: TxnId,
        /// Why.
        #[cfg_attr(feature = "serde", serde(default))]
        error: Option<String>,
    },
    /// A commit may or may not have happened. The scheduler asks for it again after a pause, so the
    /// host must answer a repeated commit by looking the transaction up.
    CommitUnknown {
        /// The transaction.
        txn: TxnId,
        /// What went wrong.
        #[cfg_attr(feature = "serde", serde(default))]
        error: Option<String>,
    },
    /// A compaction became visible, whether this scheduler started it or not.
    Published {
        /// The transaction.
        txn: TxnId,
        /// The partition compacted.
        partition: PartitionId,
        /// Its new version.
        version: Version,
        /// Its new scores. If absent, it has none now.
        scores: Option<Scores>,
        /// When it became visible.
        at_ms: u64,
    },
    /// A publish or an abort did not get through. The scheduler asks for it again, in `retries`.
    EndingFailed {
        /// The call.
        ending: Ending,
        /// Its transaction, which may be a leftover.
        txn: TxnId,
        /// That transaction's partition.
        partition: PartitionId,
        /// From the retry, if the call was one. The pause grows with it.
        #[cfg_attr(feature = "serde", serde(default))]
        failures: u8,
        /// What went wrong.
        #[cfg_attr(feature = "serde", serde(default))]
        error: Option<String>,
    },
    /// Someone else aborted a transaction, or it timed out. This ends a leftover, unless
    /// `restart_gate_needs_publish` is on, and fails a commit that is under way.
    TxnAborted {
        /// The transaction.
        txn: TxnId,
    },
}

impl Event {
    /// The partition whose scores or tablets this reports, if any.
    pub(crate) fn reported_partition(&self) -> Option<PartitionId> {
        match *self {
            Self::Partition { partition, .. }
            | Self::TabletMoved { partition, .. }
            | Self::Loaded { partition, .. }
            | Self::Manual { partition }
            | Self::TabletStats { partition, .. }
            | Self::Reads { partition, .. }
            | Self::Gain { partition, .. }
            | Self::Published { partition, .. } => Some(partition),
            Self::Role { .. }
            | Self::Leftover(_)
            | Self::Configure(_)
            | Self::Host(_)
            | Self::NodeThreads { .. }
            | Self::TableOptions { .. }
            | Self::TaskProgress { .. }
            | Self::CommitUnknown { .. }
            | Self::EndingFailed { .. }
            | Self::Node { .. }
            | Self::NodeDropped { .. }
            | Self::SchemaChange { .. }
            | Self::PartitionDropped { .. }
            | Self::TableDropped { .. }
            | Self::DbDropped { .. }
            | Self::Began { .. }
            | Self::BeginRefused { .. }
            | Self::SendFailed { .. }
            | Self::TaskReplied { .. }
            | Self::TaskFailed { .. }
            | Self::Committed { .. }
            | Self::CommitFailed { .. }
            | Self::TxnAborted { .. } => None,
        }
    }
}
