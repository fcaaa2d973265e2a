//! The queue seen by table, each table's longest wait first.

use crate::model::limits::MAX_TIME_MS;
use crate::model::{PartitionId, TableId};
use crate::select::urgency::HIGH_SCORE;
use crate::state::PartitionState;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;

type Key = (TableId, u64, PartitionId);

/// Added to the time of a low score, so that it sorts after every high one. A partition that is not
/// worth a job must not use up its table's turns.
const LOW_SCORE_MS: u64 = MAX_TIME_MS + 1;

#[derive(Clone, Debug, Default)]
pub struct ByTable(BTreeSet<Key>);

fn key(partition: &PartitionState) -> Key {
    let is_low = partition.stats.scores().is_some_and(|scores| scores.max < HIGH_SCORE);
    let since_ms = partition.stats.waiting_since_ms + if is_low { LOW_SCORE_MS } else { 0 };
    (partition.table, since_ms, partition.id)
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
