//! Two ways to find what a cycle must look at: scan everything, or keep it sorted.

mod by_table;
mod scan;
mod warm;

pub use warm::Warm;

use crate::rules::Context;
use crate::rules::select::{self, Place};
use crate::store::{Row, Stats};
use crate::{Job, PartitionId, Policy, TableId};
use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use by_table::ByTable;
use either::Either;

#[derive(Clone, Copy)]
pub enum Index<'a> {
    Scan,
    Warm(&'a Warm),
}

impl<'a> Index<'a> {
    /// In order of partition id, at least the jobs whose verdict is not to wait.
    pub fn jobs<'b, P>(self, context: &Context<'b, P>) -> Vec<&'b Job> {
        match self {
            Self::Scan => context.store.jobs.iter().collect(),
            Self::Warm(warm) => context.jobs_of(warm.changed_jobs()).collect(),
        }
    }

    /// The queue of the partitions that have no job.
    pub fn queue<P: Policy>(
        self,
        context: &'a Context<'a, P>,
    ) -> Queue<impl Iterator<Item = Place> + use<'a, P>> {
        match self {
            Self::Scan => scan::queue(context).map(Either::Left),
            Self::Warm(warm) => warm.queue().map(Either::Right),
        }
    }

    /// For each of the next `tables` that are in the queue, going round from `after`, the
    /// partition that has waited the longest.
    pub fn longest_waiting<P: Policy>(
        self,
        context: &Context<P>,
        after: TableId,
        tables: usize,
    ) -> Vec<PartitionId> {
        match self {
            Self::Scan => scan::by_table(context).longest_waiting(after, tables),
            Self::Warm(warm) => warm.by_table().longest_waiting(after, tables),
        }
    }
}

pub struct Queue<Ready> {
    /// The partitions that are due and not yet tried at this time, best first.
    pub ready: Ready,
    /// When the next of the others falls due.
    pub next_due_ms: Option<u64>,
}

impl<Ready> Queue<Ready> {
    fn map<Other>(self, change: impl FnOnce(Ready) -> Other) -> Queue<Other> {
        Queue { ready: change(self.ready), next_due_ms: self.next_due_ms }
    }
}

impl Queue<BinaryHeap<Place>> {
    /// A heap and not a sort, since a cycle takes only the first few.
    pub fn of<'a, P: Policy>(
        context: &Context<P>,
        partitions: impl Iterator<Item = (&'a Row, &'a Stats)>,
    ) -> Self {
        let (mut sieve, mut ready) = (Sieve::new(context), Vec::new());
        ready.extend(partitions.filter_map(|(row, stats)| sieve.place(row, stats)));
        Self { ready: ready.into(), next_due_ms: sieve.next_due_ms }
    }
}

/// Parts the partitions that are ready from those that fall due later.
struct Sieve<'a, P> {
    context: &'a Context<'a, P>,
    rank_ms: u64,
    next_due_ms: Option<u64>,
}

impl<'a, P: Policy> Sieve<'a, P> {
    fn new(context: &'a Context<'a, P>) -> Self {
        Self { context, rank_ms: select::rank_ms(context), next_due_ms: None }
    }

    #[inline]
    fn place(&mut self, row: &Row, stats: &Stats) -> Option<Place> {
        let (context, candidate) = (self.context, self.context.candidate(row, stats));
        let due_ms = select::due_ms(context, &candidate).ok()?;
        if context.was_tried(row.id) {
            None
        } else if due_ms <= context.now_ms {
            Some(select::place(context, &candidate, self.rank_ms))
        } else {
            self.next_due_ms = Some(self.next_due_ms.map_or(due_ms, |next| next.min(due_ms)));
            None
        }
    }
}
