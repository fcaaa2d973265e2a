//! The partitions that are due, in order.
//!
//! [`Reference`] filters and sorts every partition, and defines the right answer.
//! [`IncrementalIndex`] keeps that answer up to date between polls. Nothing else differs between
//! `decide` and `poll`.

mod by_table;
mod incremental;
mod reference;

pub use incremental::IncrementalIndex;
pub use reference::Reference;

use crate::model::{PartitionId, TableId};
use crate::select::QueueKey;
use crate::state::State;
use alloc::vec::Vec;

/// What a cycle needs to look at.
pub trait Queue {
    /// The partitions that are due, have no job and were not yet tried at this time, best first.
    fn due(&self) -> impl Iterator<Item = QueueKey>;

    /// When the next of the other partitions falls due.
    fn next_due_ms(&self) -> Option<u64>;

    /// In order of id, at least the partitions whose job has something to be decided.
    fn jobs_to_check(&self, state: &State) -> Vec<PartitionId>;

    /// For each of the next `tables` tables that have a partition due, going round from `after`,
    /// the partition that has waited the longest.
    fn longest_waiting(&self, state: &State, after: TableId, tables: usize) -> Vec<PartitionId>;
}
