//! The snapshot as a document: plain fields, not yet validated.

#[cfg(feature = "serde")]
use super::is_default;
use super::{
    Budget, ClusterLearned, DbId, Event, FailureStreak, Format, History, HostAbilities, Job,
    NodeId, PartitionId, PartitionLearned, Retry, Scores, SettingsData, Speed, TableId,
    TableOptions, TabletId, TabletStats, TxnId, Version,
};
use alloc::string::String;
use alloc::vec::Vec;

/// All that a decision depends on. Every field has a default, and the order of a list means
/// nothing, except for tablets and history records.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Snapshot"))]
#[non_exhaustive]
pub struct SnapshotData {
    /// The version of this format.
    pub format: Format,
    /// The time of the cycle.
    pub now_ms: u64,
    /// Whether this scheduler is the leader.
    pub leader: bool,
    /// Whether it has replayed its log.
    pub ready: bool,
    /// The preset and its overrides.
    pub settings: SettingsData,
    /// The registered nodes. Default: every node that a tablet or a task names, alive.
    pub nodes: Option<Vec<Node>>,
    /// The tables. One that is not listed is in database 0 and in its normal state.
    pub tables: Vec<Table>,
    /// The partitions.
    pub partitions: Vec<Partition>,
    /// The running jobs, at most one per partition.
    pub jobs: Vec<Job>,
    /// Compactions of an earlier leader that hold the restart gate.
    pub leftovers: Vec<Leftover>,
    /// The most recent finished jobs.
    pub history: History,
    /// When dropped partitions were last swept. Default: `now_ms`.
    pub last_sweep_ms: Option<u64>,
    /// When tables last had a turn to start a job out of order. Default: `now_ms`.
    pub last_turn_ms: Option<u64>,
    /// The table that the next turn comes after.
    pub last_turn_table: TableId,
    /// What the scheduler remembers of its last poll.
    pub last_poll: Option<LastPoll>,
    /// The revision of lakepress's rules that wrote this. No decision depends on it; it tells a
    /// replay why old decisions may differ. Default: 1.
    pub rules: u32,
    /// The name of the user's own policy, if one was deciding.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub policy: Option<String>,
    /// What the host can do.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub host: HostAbilities,
    /// What was learned of the cluster.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub learned: ClusterLearned,
    /// The state of `bytes_per_hour`.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub budget: Budget,
    /// Starts whose begin hung, oldest first.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub abandoned: Vec<AbandonedStart>,
    /// Publishes and aborts that failed and have not been asked for again yet.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub retries: Vec<Retry>,
    /// Events that came before what they are about.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub early: Vec<EarlyEvent>,
    /// The latest transactions of others that ended, oldest first. None can become a leftover.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub ended_txns: Vec<TxnId>,
}

impl SnapshotData {
    /// The revision of the rules in this release.
    pub const RULES: u32 = 2;
}

documents! {
    /// A start that was given up. If its transaction begins after all, that is aborted.
    #[derive(Eq)]
    pub struct AbandonedStart {
        /// Its partition.
        pub partition: PartitionId,
        /// When it was started.
        pub started_ms: u64,
        /// The nodes that the host may send its tasks to.
        pub nodes: Vec<NodeId>,
        /// Its transaction, from a late `began` until the next poll aborts it.
        pub txn: Option<TxnId>,
    }
}

/// An event that waits for its partition, node or transaction to be reported.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EarlyEvent {
    /// The event.
    pub event: Event,
    /// The time of the last poll before it. An answer waits only for jobs that had started by then.
    #[cfg_attr(feature = "serde", serde(default))]
    pub after_ms: u64,
    /// The sweeps that it has waited through. The tenth drops it, unless it is an answer.
    #[cfg_attr(feature = "serde", serde(default))]
    pub sweeps: u8,
}

impl Default for SnapshotData {
    fn default() -> Self {
        Self {
            format: Format::default(),
            now_ms: 0,
            leader: true,
            ready: true,
            settings: SettingsData::default(),
            nodes: None,
            tables: Vec::new(),
            partitions: Vec::new(),
            jobs: Vec::new(),
            leftovers: Vec::new(),
            history: History::default(),
            last_sweep_ms: None,
            last_turn_ms: None,
            last_turn_table: TableId(0),
            last_poll: None,
            rules: 1,
            policy: None,
            host: HostAbilities::default(),
            learned: ClusterLearned::default(),
            budget: Budget::default(),
            abandoned: Vec::new(),
            retries: Vec::new(),
            early: Vec::new(),
            ended_txns: Vec::new(),
        }
    }
}

/// A compute node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Node {
    /// The node.
    pub id: NodeId,
    /// Whether it answers heartbeats. A dead node adds no slots but still gets tasks.
    #[cfg_attr(feature = "serde", serde(default = "defaults::yes"))]
    pub alive: bool,
    /// How many tablets it compacts at once.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub threads: Option<u16>,
}

/// A table.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Table {
    /// The table.
    pub id: TableId,
    /// Its database.
    #[cfg_attr(feature = "serde", serde(default))]
    pub db: DbId,
    /// What the catalog says of it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub state: TableState,
    /// What its owner wants for it.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub options: TableOptions,
    /// The speed of its partitions' jobs.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub speed: Option<Speed>,
}

/// What the catalog says of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum TableState {
    /// It can be compacted.
    #[default]
    Normal,
    /// Its data is being rewritten, so compaction would be wasted.
    SchemaChange,
    /// It is gone.
    Dropped,
    /// Its database is gone.
    DbDropped,
}

/// A partition: what the catalog says of it, and what the scheduler remembers.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Partition {
    /// The partition.
    pub id: PartitionId,
    /// Its table.
    #[cfg_attr(feature = "serde", serde(default))]
    pub table: TableId,
    /// A name for people, such as `shop.orders.p2025`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub name: Option<String>,
    /// Its visible version.
    #[cfg_attr(feature = "serde", serde(default = "defaults::first_version"))]
    pub version: Version,
    /// Its scores as of that version.
    #[cfg_attr(feature = "serde", serde(default))]
    pub scores: Option<Scores>,
    /// Its tablets, in catalog order.
    #[cfg_attr(feature = "serde", serde(default))]
    pub tablets: Vec<Tablet>,
    /// Its deadline: no job starts before this time.
    #[cfg_attr(feature = "serde", serde(default))]
    pub not_before_ms: u64,
    /// The version that its last compaction made.
    #[cfg_attr(feature = "serde", serde(default))]
    pub compacted_version: Version,
    /// When that version became visible.
    #[cfg_attr(feature = "serde", serde(default))]
    pub compacted_ms: u64,
    /// No compaction was seen yet, so `compacted_ms` is only when it was first reported.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub never_compacted: bool,
    /// The success delay is multiplied by this. It doubles when a compaction achieves nothing.
    #[cfg_attr(feature = "serde", serde(default = "defaults::one"))]
    pub punish_factor: u16,
    /// When it reached the threshold, or was last compacted. Default: the snapshot's `now_ms`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub waiting_since_ms: Option<u64>,
    /// Its jobs that failed since the last success, up to 255.
    #[cfg_attr(feature = "serde", serde(default))]
    pub failures: u8,
    /// How many times `job_timeout_ms` is doubled for it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub timeout_doublings: u8,
    /// An operator asked for a compaction.
    #[cfg_attr(feature = "serde", serde(default))]
    pub manual: bool,
    /// False until a load, a compaction or a manual request is reported. It is not selected before.
    #[cfg_attr(feature = "serde", serde(default = "defaults::yes"))]
    pub tracked: bool,
    /// It left the catalog, and will be forgotten.
    #[cfg_attr(feature = "serde", serde(default))]
    pub dropped: bool,
    /// Its starts in a row that the host was slow to fail, up to 255.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub failed_starts: u8,
    /// What has gone wrong since its last success.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub failure: Option<FailureStreak>,
    /// What its tablets have to merge.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub tablet_stats: Vec<TabletStats>,
    /// The version that `tablet_stats` describe. Default: `version`.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub tablet_stats_version: Option<Version>,
    /// Recent reads a second.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub reads_per_s: Option<f64>,
    /// What was learned of it.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub learned: Option<PartitionLearned>,
}

/// A tablet and the node that serves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Tablet {
    /// The tablet. Unique in its partition.
    pub id: TabletId,
    /// Its node, or none if no node can be chosen.
    pub node: Option<NodeId>,
}

/// A compaction transaction that an earlier leader left active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Leftover {
    /// The transaction.
    pub txn: TxnId,
    /// The table that it compacts.
    #[cfg_attr(feature = "serde", serde(default))]
    pub table: TableId,
    /// The partition that it compacts.
    pub partition: PartitionId,
    /// It was committed with some tablets failed.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub partial: bool,
}

/// What the scheduler remembers of its last poll.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LastPoll {
    /// Its time.
    pub at_ms: u64,
    /// Partitions tried at that time. None is tried twice at one time.
    pub tried: Vec<PartitionId>,
    /// A poll has run as a ready leader in this term, so any further leftover is late.
    pub leading: bool,
}

impl Node {
    /// A registered node.
    pub fn new(id: NodeId, alive: bool) -> Self {
        Self { id, alive, threads: None }
    }
}

impl Table {
    /// A table in its normal state.
    pub fn new(id: TableId, db: DbId) -> Self {
        Self { id, db, ..Self::default() }
    }
}

impl TableState {
    pub(crate) fn is_dropped(self) -> bool {
        matches!(self, Self::Dropped | Self::DbDropped)
    }
}

impl Partition {
    /// A partition with the defaults of the document: no scores, tablets or deadline.
    pub fn new(id: PartitionId, table: TableId) -> Self {
        Self {
            id,
            table,
            name: None,
            version: defaults::first_version(),
            scores: None,
            tablets: Vec::new(),
            not_before_ms: 0,
            compacted_version: Version(0),
            compacted_ms: 0,
            punish_factor: defaults::one(),
            waiting_since_ms: None,
            failures: 0,
            timeout_doublings: 0,
            manual: false,
            tracked: defaults::yes(),
            dropped: false,
            never_compacted: false,
            failed_starts: 0,
            failure: None,
            tablet_stats: Vec::new(),
            tablet_stats_version: None,
            reads_per_s: None,
            learned: None,
        }
    }
}

impl Tablet {
    /// A tablet on a node, or with `None` on none.
    pub fn new(id: TabletId, node: impl Into<Option<NodeId>>) -> Self {
        let node = node.into();
        Self { id, node }
    }
}

impl Leftover {
    /// The transaction that compacts this partition of this table.
    pub fn new(txn: TxnId, table: TableId, partition: PartitionId) -> Self {
        Self { txn, table, partition, partial: false }
    }
}

mod defaults {
    pub fn yes() -> bool {
        true
    }

    pub fn one() -> u16 {
        1
    }

    pub fn first_version() -> crate::model::Version {
        crate::model::Version(1)
    }
}
