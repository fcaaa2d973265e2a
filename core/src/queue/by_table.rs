//! The queue seen by table, each table's longest wait first.

use crate::model::{PartitionId, TableId};
use crate::state::PartitionState;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;

type Key = (TableId, u64, PartitionId);

#[derive(Clone, Debug, Default)]
pub struct ByTable(BTreeSet<Key>);

fn key(partition: &PartitionState) -> Key {
    (partition.table, partition.stats.waiting_since_ms, partition.id)
}

impl ByTable {
    pub fn insert(&mut self, partition: &PartitionState) {
        self.0.insert(key(partition));
    }

    pub fn remove(&mut self, partition: &PartitionState) {
        self.0.remove(&key(partition));
    }

    pub fn longest_waiting(&self, after: TableId, tables: usize) -> Vec<PartitionId> {
        // No time reaches `u64::MAX`, so this skips the whole table.
        let first_after =
            |table| self.0.range((table, u64::MAX, PartitionId(0))..).next().or(self.0.first());
        let first = first_after(after);
        let next = |(table, ..): &&Key| first_after(*table).filter(|next| Some(*next) != first);
        core::iter::successors(first, next).take(tables).map(|(.., id)| *id).collect()
    }
}
