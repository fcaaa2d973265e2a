//! The facts that the rules read. A snapshot is a store; a scheduler is a store and an index.

mod chunks;
mod convert;
mod enact;
mod events;
mod jobs;
mod leftovers;
mod nodes;
mod outcomes;
mod rows;
mod tables;
mod waits;

pub use rows::{Row, Stats};
pub use waits::Waits;

use crate::collections::{IdMap, IdSet, sorted_by_number};
use crate::{History, PartitionId, Settings, TableId};
use alloc::string::String;
use alloc::vec::Vec;

#[derive(Clone, Debug)]
pub struct Store {
    pub now_ms: u64,
    pub leader: bool,
    pub ready: bool,
    /// Changed only by `configure`.
    pub settings: Settings,
    pub nodes: nodes::Nodes,
    pub tables: tables::Tables,
    pub rows: rows::Rows,
    pub jobs: jobs::Jobs,
    pub leftovers: leftovers::Leftovers,
    pub history: History,
    pub last_sweep_ms: u64,
    pub last_turn_ms: u64,
    pub last_turn_table: TableId,
    pub last_poll_ms: Option<u64>,
    /// Partitions tried at `last_poll_ms`.
    pub tried: IdSet<PartitionId>,
    /// Partitions dropped by themselves, not with their table.
    dropped: IdSet<PartitionId>,
    names: IdMap<PartitionId, String>,
    leading: bool,
}

impl Store {
    pub fn configure(&mut self, settings: Settings) {
        self.jobs.waits = self.jobs.waits_under(&settings.values);
        self.settings = settings;
    }

    pub fn name(&self, partition: PartitionId) -> Option<&str> {
        self.names.get(&partition).map(String::as_str)
    }

    pub fn is_gone(&self, row: &Row) -> bool {
        self.dropped.contains(&row.id) || self.tables.is_dropped(row.table)
    }

    pub fn any_gone(&self) -> bool {
        !self.dropped.is_empty() || self.tables.any_dropped()
    }

    /// The partitions that left the catalog, in order of id. Only a dropped table costs a scan.
    pub fn gone(&self) -> Vec<&Row> {
        let by_id = |row: &&Row| row.id.0;
        if self.tables.any_dropped() {
            sorted_by_number(self.rows.iter().filter(|row| self.is_gone(row)), by_id)
        } else {
            sorted_by_number(self.dropped.iter().filter_map(|id| self.rows.get(*id)), by_id)
        }
    }
}
