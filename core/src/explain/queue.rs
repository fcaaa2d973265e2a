//! The queue of one cycle, as explanations see it.

use super::data::QueuePlace;
use crate::cycle::{Cycle, new_job, start};
use crate::model::{IdMap, IdSet, PartitionId};
use crate::queue::Reference;
use crate::select::{Context, Policy};
use crate::state::PartitionState;
use alloc::vec::Vec;

pub struct QueueView {
    places: IdMap<PartitionId, QueuePlace>,
    /// The max score of each partition in the queue, highest first.
    max_scores: Vec<f64>,
    /// The highest priority in the queue.
    pub top_priority: i32,
}

impl QueueView {
    pub fn new<P: Policy>(context: &Context<P>, queue: &Reference, cycle: &Cycle) -> Self {
        let freed = start::freed_queue(context, cycle);
        let due = start::due_partitions(context, queue, &freed);
        let mut partitions: Vec<_> =
            due.filter(|partition| !cycle.has_swept(context.state, partition)).collect();
        // A table's turn tries one partition ahead of the queue.
        if let Some(first) = cycle.booking.turn_table.and(cycle.booking.tried.first())
            && let Some(at) = partitions.iter().position(|partition| partition.id == *first)
        {
            partitions[..=at].rotate_right(1);
        }
        let tried: IdSet<_> = cycle.booking.tried.iter().copied().collect();
        let (slots, length) = (cycle.decisions.slots, partitions.len() as u64);
        let mut used = slots.used;
        let place = |(partition, position): (&&PartitionState, u64)| {
            let reached = tried.contains(&partition.id);
            let slots_short = if reached { 0 } else { (used + 1).saturating_sub(slots.limit) };
            if !reached && new_job::obstacle(context, partition).is_none() {
                used += partition.tablets().len() as u64;
            }
            (partition.id, QueuePlace { position, length, slots_short })
        };
        let mut max_scores: Vec<_> =
            partitions.iter().filter_map(|it| Some(it.stats.scores()?.max)).collect();
        max_scores.sort_unstable_by(|a, b| b.total_cmp(a));
        let priorities =
            partitions.iter().map(|it| context.state.tables.options(it.table).priority);
        Self {
            places: partitions.iter().zip(1..).map(place).collect(),
            max_scores,
            top_priority: priorities.max().unwrap_or(0),
        }
    }

    pub fn place(&self, partition: PartitionId) -> Option<QueuePlace> {
        self.places.get(&partition).copied()
    }

    /// The position that a partition with this max score would have, if the queue went by that.
    pub fn position_by_max(&self, max: f64) -> u64 {
        self.max_scores.partition_point(|other| *other > max) as u64 + 1
    }
}
