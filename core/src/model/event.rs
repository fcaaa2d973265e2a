//! What a host reports.

use super::{
    DbId, Leftover, NodeId, PartitionId, Scores, SettingsData, TableId, Tablet, TabletId, TxnId,
    Version,
};
use alloc::string::String;
use alloc::vec::Vec;

/// A fact for the scheduler. An event decides nothing; the next poll does.
///
/// Late and repeated events, and those about something unknown, are accepted and ignored.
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
    /// ready leader; after that poll they are ignored until leadership is lost.
    Leftover(Leftover),
    /// Changes the named settings, or the preset under the overrides.
    Configure(SettingsData),

    /// A node joined, died or came back. A dead node adds no slots but still gets tasks.
    Node {
        /// The node.
        node: NodeId,
        /// Whether it answers heartbeats.
        alive: bool,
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
    /// An operator asked for a compaction. Ignored unless `manual_requests` is on.
    Manual {
        /// The partition.
        partition: PartitionId,
    },

    /// A started job got its transaction. Report this before any answer to its tasks.
    Began {
        /// From the start.
        partition: PartitionId,
        /// From the start.
        started_ms: u64,
        /// The new transaction, which no other running job has.
        txn: TxnId,
    },
    /// A started job got no transaction. Poll again at the same time to pass its slots on.
    BeginRefused {
        /// From the start.
        partition: PartitionId,
        /// From the start.
        started_ms: u64,
        /// Why.
        #[cfg_attr(feature = "serde", serde(default))]
        error: Option<String>,
    },
    /// A task could not be sent. Send no more of that job, and poll again at the same time.
    SendFailed {
        /// The job's transaction.
        txn: TxnId,
        /// The node that was not reached.
        node: NodeId,
        /// Why.
        #[cfg_attr(feature = "serde", serde(default))]
        error: Option<String>,
    },
    /// A node answered a task.
    TaskReplied {
        /// The job's transaction.
        txn: TxnId,
        /// The node.
        node: NodeId,
        /// The tablets that failed. None means success, whatever `error` says.
        #[cfg_attr(feature = "serde", serde(default))]
        failed_tablets: Vec<TabletId>,
        /// Why they failed.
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
    /// Someone else aborted a transaction, or it timed out. This ends a leftover, unless
    /// `restart_gate_needs_publish` is on; a running job learns of it when its commit fails.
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
            | Self::Published { partition, .. } => Some(partition),
            Self::Role { .. }
            | Self::Leftover(_)
            | Self::Configure(_)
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
