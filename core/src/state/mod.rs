//! The facts that the rules read, their validation, and every change to them.
//!
//! The state changes in two ways only: [`State::apply`] takes an event, and [`State::book`] takes
//! a cycle's decisions. A snapshot is a state; a scheduler is a state and an index.

mod booking;
mod budget;
mod builder;
mod catalog;
mod change;
mod chunks;
mod document;
mod early;
mod events;
mod history;
mod job_index;
mod jobs;
mod learning;
mod leftovers;
mod nodes;
mod outcomes;
mod partition;
mod partitions;
mod retries;
mod snapshot;
mod stats;
mod tables;
mod update;
mod validate;
mod validate_facts;
mod versions;

pub use booking::{Booking, Ended};
pub use builder::SnapshotBuilder;
pub use change::{Change, Watcher};
pub use partition::PartitionState;
pub use snapshot::Snapshot;
pub use stats::Stats;

use crate::model::{
    AbandonedStart, Budget, ClusterLearned, History, HostAbilities, IdMap, IdSet, PartitionId,
    TableId, sorted_by_key,
};
use crate::settings::Settings;
use alloc::collections::{BTreeSet, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;

/// The fields that `SnapshotData` has too mean the same as there.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub now_ms: u64,
    pub leader: bool,
    pub ready: bool,
    pub settings: Settings,
    pub nodes: nodes::Nodes,
    pub tables: tables::Tables,
    pub partitions: partitions::Partitions,
    pub jobs: jobs::Jobs,
    pub leftovers: leftovers::Leftovers,
    pub history: History,
    pub last_sweep_ms: u64,
    pub last_turn_ms: u64,
    pub last_turn_table: TableId,
    pub last_poll_ms: Option<u64>,
    /// The partitions that a poll at `last_poll_ms` tried to start.
    pub tried: IdSet<PartitionId>,
    pub policy: Option<String>,
    pub host: HostAbilities,
    pub learned: ClusterLearned,
    pub budget: Budget,
    pub abandoned: VecDeque<AbandonedStart>,
    pub retries: retries::Retries,
    /// The partitions whose transactions do not begin, by when their failures started.
    pub failing_begins: BTreeSet<(u64, PartitionId)>,
    early: early::EarlyEvents,
    /// The partitions that were dropped by themselves, and not with their table.
    dropped: IdSet<PartitionId>,
    names: IdMap<PartitionId, String>,
    /// Whether a poll has run as a ready leader since leadership was last lost.
    leading: bool,
}

impl State {
    pub fn name(&self, partition: PartitionId) -> Option<&str> {
        self.names.get(&partition).map(String::as_str)
    }

    /// The threshold of this table's partitions.
    pub fn min_score(&self, table: TableId) -> f64 {
        self.tables.options(table).min_score.unwrap_or(self.settings.min_score())
    }

    /// Whether the partition, its table or its database has left the catalog.
    pub fn is_dropped(&self, partition: &PartitionState) -> bool {
        self.dropped.contains(&partition.id) || self.tables.is_dropped(partition.table)
    }

    pub fn any_dropped(&self) -> bool {
        !self.dropped.is_empty() || self.tables.any_dropped()
    }

    /// The partitions that left the catalog, in order of id. Only a dropped table costs a scan.
    pub fn dropped_partitions(&self) -> Vec<&PartitionState> {
        let by_id = |partition: &&PartitionState| partition.id;
        if self.tables.any_dropped() {
            sorted_by_key(self.partitions.iter().filter(|it| self.is_dropped(it)), by_id)
        } else {
            sorted_by_key(self.dropped.iter().filter_map(|id| self.partitions.get(*id)), by_id)
        }
    }
}
