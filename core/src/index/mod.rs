//! Two ways to find what a cycle must look at: scan everything, or keep it sorted.

mod by_table;
mod warm;

pub use warm::Warm;

use crate::rules::Context;
use crate::rules::select::{self, Place};
use crate::store::{Row, Stats, Store};
use crate::{Job, PartitionId, Policy, TableId};
use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use by_table::ByTable;

pub trait Index {
    /// In order of partition id, at least the jobs whose verdict is not to wait.
    fn jobs<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = &'a Job>;

    /// The queue of the partitions that have no job.
    fn queue<'a, P: Policy>(
        &'a self,
        context: &Context<P>,
    ) -> Queue<impl Iterator<Item = Place> + use<'a, Self, P>>;

    /// For each of the next `tables` that are in the queue, going round from `after`, the
    /// partition that has waited the longest.
    fn longest_waiting<P: Policy>(
        &self,
        context: &Context<P>,
        after: TableId,
        tables: usize,
    ) -> Vec<PartitionId>;
}

pub struct Queue<Ready> {
    /// The partitions that are due and not yet tried at this time, best first.
    pub ready: Ready,
    /// When the next of the others falls due.
    pub next_due_ms: Option<u64>,
}

impl Queue<BinaryHeap<Place>> {
    /// A heap and not a sort, since a cycle takes only the first few.
    pub fn of<'a, P: Policy>(
        context: &Context<P>,
        partitions: impl Iterator<Item = (&'a Row, &'a Stats)>,
    ) -> Self {
        let rank_ms = select::rank_ms(context);
        let (mut ready, mut next_due_ms) = (Vec::new(), None::<u64>);
        for (row, stats) in partitions {
            let candidate = context.candidate(row, stats);
            match select::due_ms(context, &candidate) {
                Err(_) => {}
                Ok(_) if context.was_tried(row.id) => {}
                Ok(due_ms) if due_ms <= context.now_ms => {
                    ready.push(select::place(context, &candidate, rank_ms));
                }
                Ok(due_ms) => {
                    next_due_ms = Some(next_due_ms.map_or(due_ms, |next| next.min(due_ms)))
                }
            }
        }
        Self { ready: ready.into(), next_due_ms }
    }
}

/// No index at all: the specification that `Warm` must equal.
pub struct Scan;

impl Index for Scan {
    fn jobs<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = &'a Job> {
        store.jobs.iter()
    }

    fn queue<'a, P: Policy>(
        &'a self,
        context: &Context<P>,
    ) -> Queue<impl Iterator<Item = Place> + use<'a, P>> {
        let idle = context.store.rows.iter().filter(|row| !row.has_job);
        let Queue { mut ready, next_due_ms } =
            Queue::of(context, idle.map(|row| (row, &row.stats)));
        Queue { ready: core::iter::from_fn(move || ready.pop()), next_due_ms }
    }

    fn longest_waiting<P: Policy>(
        &self,
        context: &Context<P>,
        after: TableId,
        tables: usize,
    ) -> Vec<PartitionId> {
        let is_ready = |row: &&Row| {
            let due_ms = select::due_ms(context, &context.candidate(row, &row.stats));
            !row.has_job
                && !context.was_tried(row.id)
                && due_ms.is_ok_and(|it| it <= context.now_ms)
        };
        let ready: ByTable = context.store.rows.iter().filter(is_ready).collect();
        ready.longest_waiting(after, tables)
    }
}
