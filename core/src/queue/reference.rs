//! The specification of the queue: a filter and a sort.

use super::Queue;
use super::by_table::ByTable;
use crate::model::{PartitionId, TableId};
use crate::select::{self, Context, Policy, QueueKey};
use crate::state::{PartitionState, State, Stats};
use alloc::vec::Vec;

pub struct Reference {
    due: Vec<QueueKey>,
    next_due_ms: Option<u64>,
}

impl Reference {
    /// The queue of all partitions that have no job.
    pub fn new<P: Policy>(context: &Context<P>) -> Self {
        let State { partitions, jobs, .. } = context.state;
        let all = partitions.iter().map(|partition| (partition, &partition.stats));
        Self::without(context, all, |id| jobs.get(id).is_some())
    }

    /// The queue of these partitions alone.
    pub fn of<'a, P: Policy>(
        context: &Context<P>,
        partitions: impl Iterator<Item = (&'a PartitionState, &'a Stats)>,
    ) -> Self {
        Self::without(context, partitions, |_| false)
    }

    fn without<'a, P: Policy>(
        context: &Context<P>,
        partitions: impl Iterator<Item = (&'a PartitionState, &'a Stats)>,
        has_job: impl Fn(PartitionId) -> bool,
    ) -> Self {
        let (mut due, mut next_due_ms) = (Vec::new(), None);
        let rank_ms = select::rank_ms(context);
        for (partition, stats) in partitions {
            let candidate = context.candidate(partition, stats);
            match select::due_ms(context, &candidate) {
                Err(_) => {}
                Ok(_) if has_job(partition.id) || context.was_tried(partition.id) => {}
                Ok(due_ms) if due_ms <= context.now_ms => {
                    due.push(QueueKey::new(context.policy, &candidate, rank_ms));
                }
                Ok(due_ms) => next_due_ms = next_due_ms.into_iter().chain([due_ms]).min(),
            }
        }
        due.sort_unstable();
        Self { due, next_due_ms }
    }
}

impl Queue for Reference {
    fn due(&self) -> impl Iterator<Item = QueueKey> {
        self.due.iter().rev().copied()
    }

    fn next_due_ms(&self) -> Option<u64> {
        self.next_due_ms
    }

    fn jobs_to_check(&self, state: &State) -> Vec<PartitionId> {
        state.jobs.iter().map(|job| job.partition).collect()
    }

    fn longest_waiting(&self, state: &State, after: TableId, tables: usize) -> Vec<PartitionId> {
        let mut by_table = ByTable::default();
        let due = self.due().filter_map(|key| state.partitions.get(key.partition()));
        due.for_each(|partition| by_table.insert(partition));
        by_table.longest_waiting(after, tables)
    }
}
