//! The scheduler's index, which makes a poll cost what changed.
//!
//! The index stores no copy of a partition: it finds an entry by computing its key again. So a
//! partition is removed *before* it changes, and marked dirty. The next poll inserts it anew.

use super::Queue;
use super::by_table::ByTable;
use crate::model::{Leftover, PartitionId, Reason, TableId};
use crate::select::{self, Context, Policy, QueueKey};
use crate::state::{Change, PartitionState, State, Watcher};
use alloc::collections::BTreeSet;
use alloc::vec::Vec;

/// This many dirty partitions are always inserted one by one, however small the cluster.
const DIRTY_ALLOWANCE: usize = 1024;
/// Beyond that, once more than one partition in this many is dirty, building anew is cheaper.
const REBUILD_RATIO: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct IncrementalIndex {
    /// False until the first refresh, and after a change that may affect any partition.
    built: bool,
    /// The partitions that are due by `clock_ms`.
    due: BTreeSet<QueueKey>,
    /// The same partitions, if tables take turns.
    by_table: ByTable,
    /// The partitions that fall due later, by that time.
    due_later: BTreeSet<(u64, PartitionId)>,
    /// The partitions that only a leftover holds back.
    held_by_leftover: BTreeSet<(TableId, PartitionId)>,
    dirty: Vec<PartitionId>,
    /// The jobs that changed since a cycle last checked them.
    changed_jobs: Vec<PartitionId>,
    all_jobs_changed: bool,
    clock_ms: u64,
    rank_ms: u64,
    /// No partition in `due` fell due after this.
    latest_due_ms: u64,
    /// The times between which every window is as it was when the index was built.
    same_windows: (u64, Option<u64>),
}

/// Where in the index a partition belongs.
enum Entry {
    Due(QueueKey),
    DueLater(u64),
    HeldByLeftover,
}

impl IncrementalIndex {
    /// What the state must tell of its changes.
    pub fn watcher<'a>(&'a mut self, policy: &'a impl Policy) -> impl Watcher<State> {
        IndexWatcher { index: self, policy }
    }

    /// Brings the index up to date with the state and its clock.
    pub fn refresh<P: Policy>(&mut self, context: &Context<P>) {
        self.clock_ms = context.now_ms;
        while let Some(&(due_ms, partition)) = self.due_later.first()
            && due_ms <= context.now_ms
            && !self.is_mostly_dirty(context.state)
        {
            self.due_later.pop_first();
            self.dirty.push(partition);
        }
        let rank_ms = select::rank_ms(context);
        if rank_ms != self.rank_ms {
            self.rank_ms = rank_ms;
            self.by_table = ByTable::default();
            self.dirty.extend(core::mem::take(&mut self.due).iter().map(QueueKey::partition));
        }
        // A clock that steps back far enough makes due partitions wait again.
        let stepped_back = context.now_ms < self.latest_due_ms;
        if !self.built
            || self.is_mostly_dirty(context.state)
            || stepped_back
            || self.windows_changed(context.now_ms)
        {
            self.rebuild(context);
        }
        while let Some(id) = self.dirty.pop() {
            if let Some(partition) = context.state.partitions.get(id)
                && let Some(key) = self.insert_unless_due(context, partition)
            {
                self.due.insert(key);
            }
        }
    }

    /// Call after a cycle has checked every job of [`Queue::jobs_to_check`].
    pub fn jobs_checked(&mut self) {
        self.changed_jobs.clear();
        self.all_jobs_changed = false;
    }

    fn rebuild<P: Policy>(&mut self, context: &Context<P>) {
        let change_ms = context.next_window_change_ms();
        *self = Self {
            built: true,
            same_windows: (change_ms.map_or(0, |_| context.now_ms), change_ms),
            all_jobs_changed: true,
            clock_ms: context.now_ms,
            rank_ms: select::rank_ms(context),
            ..Self::default()
        };
        let partitions = context.state.partitions.iter();
        self.due = partitions.filter_map(|it| self.insert_unless_due(context, it)).collect();
    }

    /// Gives a due partition's key instead of inserting it, so that a rebuild can collect that
    /// tree in one pass, which is faster and leaves its nodes full.
    fn insert_unless_due<P: Policy>(
        &mut self,
        context: &Context<P>,
        partition: &PartitionState,
    ) -> Option<QueueKey> {
        match self.entry(context, partition)? {
            Entry::Due(key) => {
                if context.values().table_turn_ms > 0 {
                    self.by_table.insert(partition);
                }
                return Some(key);
            }
            Entry::DueLater(due_ms) => self.due_later.insert((due_ms, partition.id)),
            Entry::HeldByLeftover => self.held_by_leftover.insert((partition.table, partition.id)),
        };
        None
    }

    fn mark_dirty<P: Policy>(&mut self, context: &Context<P>, id: PartitionId) {
        self.dirty.push(id);
        let Some(partition) = context.state.partitions.get(id) else { return };
        match self.entry(context, partition) {
            Some(Entry::Due(key)) => {
                self.by_table.remove(partition);
                self.due.remove(&key)
            }
            Some(Entry::DueLater(due_ms)) => self.due_later.remove(&(due_ms, id)),
            Some(Entry::HeldByLeftover) => self.held_by_leftover.remove(&(partition.table, id)),
            None => return,
        };
    }

    /// A leftover's end may free its partition and, if it is the last of its table, the others.
    fn mark_freed_dirty<P: Policy>(&mut self, context: &Context<P>, leftover: Leftover) {
        self.mark_dirty(context, leftover.partition);
        if !context.state.leftovers.table_has_several(leftover.table) {
            let table = (leftover.table, PartitionId(0))..=(leftover.table, PartitionId(u64::MAX));
            let freed = self.held_by_leftover.extract_if(table, |_| true);
            self.dirty.extend(freed.map(|(_, partition)| partition));
        }
    }

    fn windows_changed(&self, now_ms: u64) -> bool {
        let (from_ms, until_ms) = self.same_windows;
        now_ms < from_ms || until_ms.is_some_and(|until_ms| now_ms >= until_ms)
    }

    /// Dropping the index at this point also bounds the memory of a scheduler that is never polled.
    fn is_mostly_dirty(&self, state: &State) -> bool {
        let changes = self.dirty.len().max(self.changed_jobs.len());
        changes > DIRTY_ALLOWANCE + state.partitions.len() / REBUILD_RATIO
    }

    fn entry<P: Policy>(
        &mut self,
        context: &Context<P>,
        partition: &PartitionState,
    ) -> Option<Entry> {
        let candidate = context.candidate(partition, &partition.stats);
        let due_ms = select::due_ms(context, &candidate);
        if due_ms.as_ref().is_err_and(|reason| *reason != Reason::RESTART_GATE)
            || context.state.jobs.get(partition.id).is_some()
            || context.was_tried(partition.id)
        {
            return None;
        }
        Some(match due_ms {
            Err(_) => Entry::HeldByLeftover,
            Ok(due_ms) if due_ms > self.clock_ms => Entry::DueLater(due_ms),
            Ok(due_ms) => {
                self.latest_due_ms = self.latest_due_ms.max(due_ms);
                Entry::Due(QueueKey::new(context.policy, &candidate, self.rank_ms))
            }
        })
    }
}

impl Queue for IncrementalIndex {
    fn due(&self) -> impl Iterator<Item = QueueKey> {
        self.due.iter().rev().copied()
    }

    fn next_due_ms(&self) -> Option<u64> {
        self.due_later.first().map(|(due_ms, _)| *due_ms)
    }

    fn jobs_to_check(&self, state: &State) -> Vec<PartitionId> {
        if self.all_jobs_changed {
            return state.jobs.iter().map(|job| job.partition).collect();
        }
        let mut changed = self.changed_jobs.clone();
        changed.sort_unstable();
        changed.dedup();
        changed
    }

    fn longest_waiting(&self, _: &State, after: TableId, tables: usize) -> Vec<PartitionId> {
        self.by_table.longest_waiting(after, tables)
    }
}

struct IndexWatcher<'a, P> {
    index: &'a mut IncrementalIndex,
    policy: &'a P,
}

impl<P: Policy> Watcher<State> for IndexWatcher<'_, P> {
    fn before(&mut self, state: &State, change: Change) {
        let (index, context) = (&mut *self.index, Context::new(state, self.policy, state.now_ms));
        if index.is_mostly_dirty(state) || index.windows_changed(state.now_ms) {
            *index = IncrementalIndex::default();
        }
        if !index.built {
            return;
        }
        match change {
            Change::Partition(partition) => index.mark_dirty(&context, partition),
            Change::AllPartitions => *index = IncrementalIndex::default(),
            Change::Job(partition) => index.changed_jobs.push(partition),
            Change::AllJobs => index.all_jobs_changed = true,
            Change::LeftoverEnds(leftover) => index.mark_freed_dirty(&context, leftover),
        }
    }
}
