//! The scheduler's index, which makes a poll cost what changed.
//!
//! A partition's key is computed from its row, so it is *lifted* out of the index before the row
//! changes, and the next poll puts it back.

use super::{ByTable, Queue};
use crate::collections::sort_by_number;
use crate::rules::select::{self, Place};
use crate::rules::{Context, Cycle, gate};
use crate::settings::GateScope;
use crate::store::{Row, Store};
use crate::{Event, Leftover, PartitionId, Policy, Reason};
use alloc::collections::BTreeSet;
use alloc::vec::Vec;

/// Changes that are always queued, however few partitions there are.
const LIFTED_ALLOWANCE: usize = 1024;
/// Beyond that, once more than one partition in this many has changed, building anew is cheaper.
const REBUILD_RATIO: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Warm {
    /// False until the first poll that passes the gate, and after a change that may move any partition.
    built: bool,
    /// Partitions due by `clock_ms`.
    ready: BTreeSet<Place>,
    /// The same partitions, if tables take turns.
    by_table: ByTable,
    /// Partitions due later, by that time.
    waiting: BTreeSet<(u64, PartitionId)>,
    /// Partitions that only a leftover holds back, by the id of their table.
    held: BTreeSet<(u64, PartitionId)>,
    lifted: Vec<PartitionId>,
    /// Jobs with news since the last cycle that passed the gate.
    changed_jobs: Vec<PartitionId>,
    /// Whether any job may have news.
    all_jobs_changed: bool,
    clock_ms: u64,
    rank_ms: u64,
    /// No partition in `ready` fell due after this.
    latest_due_ms: u64,
}

impl Warm {
    pub fn changed_jobs(&self) -> impl Iterator<Item = PartitionId> {
        self.changed_jobs.iter().copied()
    }

    pub fn queue(&self) -> Queue<impl Iterator<Item = Place>> {
        Queue {
            ready: self.ready.iter().rev().copied(),
            next_due_ms: self.waiting.first().map(|(due_ms, _)| *due_ms),
        }
    }

    pub fn by_table(&self) -> &ByTable {
        &self.by_table
    }

    /// Call before the store takes the event.
    pub fn before_event<P: Policy>(&mut self, context: &Context<P>, event: &Event) {
        let moves_any = match event {
            Event::Configure(changes) => {
                context.settings.changed(changes).is_ok_and(|changed| changed != *context.settings)
            }
            Event::Leftover(leftover) => {
                context.values().restart_gate != GateScope::Cluster
                    && context.store.takes_leftover(leftover.txn)
            }
            _ => false,
        };
        if moves_any {
            *self = Self::default();
        } else if let Some(partition) = event.changed_partition() {
            self.lift(context, partition);
        }
        if let Event::Published { txn, .. } | Event::TxnAborted { txn } = *event
            && let Some(leftover) = context.store.leftovers.get(txn)
        {
            self.lift_held_by(context, leftover);
        }
        if let Event::PartitionDropped { .. }
        | Event::TableDropped { .. }
        | Event::DbDropped { .. } = event
        {
            self.all_jobs_changed |= context.values().abort_dropped_jobs;
        }
    }

    pub fn job_changed(&mut self, partition: PartitionId) {
        self.changed_jobs.push(partition);
    }

    /// Call before the store's clock moves, and so before it forgets what was tried.
    pub fn before_poll(&mut self, store: &Store, now_ms: u64) {
        if store.last_poll_ms != Some(now_ms) {
            self.lifted.extend(&store.tried);
        }
    }

    /// Brings the index up to date with the store and its clock.
    pub fn settle<P: Policy>(&mut self, context: &Context<P>) {
        // Nothing reads it behind a closed gate, where each new leftover would undo the work.
        if !self.built && gate::closed(context).is_some() {
            return;
        }
        self.clock_ms = context.now_ms;
        while let Some(&(due_ms, partition)) = self.waiting.first()
            && due_ms <= context.now_ms
            && !self.is_swamped(context.store)
        {
            self.waiting.remove(&(due_ms, partition));
            self.lifted.push(partition);
        }
        let rank_ms = select::rank_ms(context);
        if rank_ms != self.rank_ms {
            self.rank_ms = rank_ms;
            self.by_table = ByTable::default();
            self.lifted.extend(core::mem::take(&mut self.ready).iter().map(Place::partition));
        }
        // A clock that steps back far enough makes ready partitions wait again.
        if !self.built || self.is_swamped(context.store) || context.now_ms < self.latest_due_ms {
            self.build(context);
        }
        while let Some(partition) = self.lifted.pop() {
            let Some(row) = context.store.rows.get(partition) else { continue };
            if let Some(place) = self.file(context, row) {
                self.ready.insert(place);
            }
        }
        if core::mem::take(&mut self.all_jobs_changed) {
            self.changed_jobs = context.store.jobs.iter().map(|job| job.partition).collect();
        }
        sort_by_number(&mut self.changed_jobs, |partition| partition.0);
        self.changed_jobs.dedup();
    }

    /// Call before the store enacts the cycle.
    pub fn after_cycle<P: Policy>(&mut self, context: &Context<P>, cycle: &Cycle) {
        let ended = cycle.ended.iter().map(|(partition, _)| partition);
        for partition in ended.chain(&cycle.tried).chain(&cycle.decisions.forgets) {
            self.lift(context, *partition);
        }
        if cycle.decisions.gate.is_none() {
            self.changed_jobs.clear();
        }
    }

    fn build<P: Policy>(&mut self, context: &Context<P>) {
        *self = Self {
            built: true,
            all_jobs_changed: true,
            clock_ms: context.now_ms,
            rank_ms: select::rank_ms(context),
            ..Self::default()
        };
        // Collecting builds the largest tree in one pass, with full nodes.
        self.ready = context.store.rows.iter().filter_map(|row| self.file(context, row)).collect();
    }

    /// Enters the row everywhere but in `ready`, for which it gives the place.
    fn file<P: Policy>(&mut self, context: &Context<P>, row: &Row) -> Option<Place> {
        match self.entry_of_idle(context, row)? {
            Entry::Ready(place) => {
                if context.values().table_turn_ms > 0 {
                    self.by_table.insert(row);
                }
                Some(place)
            }
            Entry::Waiting(due_ms) => {
                self.waiting.insert((due_ms, row.id));
                None
            }
            Entry::Held => {
                self.held.insert((row.table.0, row.id));
                None
            }
        }
    }

    /// This also keeps events from piling up in a scheduler that is never polled.
    fn is_swamped(&self, store: &Store) -> bool {
        self.lifted.len() > LIFTED_ALLOWANCE + store.rows.len() / REBUILD_RATIO
    }

    fn lift<P: Policy>(&mut self, context: &Context<P>, partition: PartitionId) {
        if self.is_swamped(context.store) {
            *self = Self::default();
        }
        if !self.built {
            return;
        }
        self.lifted.push(partition);
        let Some(row) = context.store.rows.get(partition) else { return };
        match self.entry_of_idle(context, row) {
            Some(Entry::Ready(place)) => {
                self.by_table.remove(row);
                self.ready.remove(&place)
            }
            Some(Entry::Waiting(due_ms)) => self.waiting.remove(&(due_ms, partition)),
            Some(Entry::Held) => self.held.remove(&(row.table.0, partition)),
            None => return,
        };
    }

    /// A leftover's end may free its partition and, if it is the last of its table, the others.
    fn lift_held_by<P: Policy>(&mut self, context: &Context<P>, leftover: &Leftover) {
        self.lift(context, leftover.partition);
        if context.store.leftovers.has_several_of(leftover.table) {
            return;
        }
        let table = leftover.table.0;
        while let Some(&held) = self.held.range((table, PartitionId(0))..).next()
            && held.0 == table
        {
            self.held.remove(&held);
            self.lifted.push(held.1);
        }
    }

    fn entry_of_idle<P: Policy>(&mut self, context: &Context<P>, row: &Row) -> Option<Entry> {
        if row.stats.has_job || context.was_tried(row.id) {
            return None;
        }
        let candidate = context.candidate(row, &row.stats);
        let due_ms = match select::due_ms(context, &candidate) {
            Ok(due_ms) => due_ms,
            Err(reason) => return (reason == Reason::RESTART_GATE).then_some(Entry::Held),
        };
        if due_ms > self.clock_ms {
            return Some(Entry::Waiting(due_ms));
        }
        self.latest_due_ms = self.latest_due_ms.max(due_ms);
        Some(Entry::Ready(select::place(context, &candidate, self.rank_ms)))
    }
}

enum Entry {
    Ready(Place),
    Waiting(u64),
    Held,
}
