//! The rules, each written once. They read the store and change nothing.

pub mod admit;
mod alerts;
pub mod finish;
pub mod gate;
pub mod patience;
pub mod select;
pub mod start;
pub mod statistics;
mod sweep;
mod turn;

use crate::collections::sort_by_number;
use crate::index::Index;
use crate::limits::later;
use crate::policy::Candidate;
use crate::settings::Values;
use crate::store::{Row, Stats, Store, Waits};
use crate::{Decisions, Delay, Job, PartitionId, Policy, Reason, Settings, Slots, TableId};
use alloc::vec::Vec;

/// One cycle: sweep, gate, finish jobs, start jobs.
pub fn cycle<P: Policy>(context: &Context<P>, index: Index) -> Cycle {
    let mut cycle = Cycle::default();
    cycle.decisions.now_ms = context.now_ms;
    cycle.decisions.gate = gate::closed(context);
    cycle.decisions.slots =
        Slots { used: context.store.jobs.slots(), limit: admit::limit(context, &cycle) };
    sweep::run(context, &mut cycle);
    if cycle.decisions.gate.is_none() {
        finish::run(context, index, &mut cycle);
        cycle.decisions.slots.limit = admit::limit(context, &cycle);
        start::run(context, index, &mut cycle);
    }
    alerts::run(context, &mut cycle);
    // The queue is walked by rank; stable sorts keep a partition's later delay last.
    sort_by_number(&mut cycle.decisions.delays, |delay| delay.partition.0);
    sort_by_number(&mut cycle.decisions.skips, |skip| skip.partition.0);
    sort_by_number(&mut cycle.decisions.pins, |pin| pin.partition.0);
    sort_by_number(&mut cycle.decisions.forgets, |partition| partition.0);
    cycle
}

/// What a cycle reads.
pub struct Context<'a, P> {
    pub store: &'a Store,
    /// These two are the store's own, except when asking what other settings would decide.
    pub settings: &'a Settings,
    pub waits: &'a Waits,
    pub policy: &'a P,
    pub now_ms: u64,
}

impl<'a, P> Context<'a, P> {
    pub fn new(store: &'a Store, policy: &'a P, now_ms: u64) -> Self {
        Self { store, settings: &store.settings, waits: &store.jobs.waits, policy, now_ms }
    }

    pub fn jobs_of(
        &self,
        partitions: impl Iterator<Item = PartitionId>,
    ) -> impl Iterator<Item = &'a Job> {
        let jobs = &self.store.jobs;
        partitions.filter_map(|partition| jobs.get(partition))
    }

    pub fn values(&self) -> &'a Values {
        &self.settings.values
    }

    pub fn candidate<'b>(&'b self, row: &'b Row, stats: &'b Stats) -> Candidate<'b> {
        Candidate { row, stats, settings: self.settings }
    }

    pub fn after(&self, delay_ms: u64) -> u64 {
        later(self.now_ms, delay_ms)
    }

    /// Whether any partition was tried by an earlier poll at this same time.
    pub fn any_tried(&self) -> bool {
        self.store.last_poll_ms == Some(self.now_ms) && !self.store.tried.is_empty()
    }

    pub fn was_tried(&self, partition: PartitionId) -> bool {
        self.any_tried() && self.store.tried.contains(&partition)
    }
}

/// A cycle's decisions, and what the scheduler and explanations need beside them.
#[derive(Debug, Default)]
pub struct Cycle {
    pub decisions: Decisions,
    pub swept: bool,
    /// The partitions whose job ended, in order of id, with their statistics afterwards.
    pub ended: Vec<(PartitionId, Stats)>,
    /// The partitions that the walk reached and did not pass over.
    pub tried: Vec<PartitionId>,
    /// The partition that went first because it was its table's turn.
    pub out_of_order: Option<PartitionId>,
    /// If a turn was used up, the table that the next one comes after.
    pub turn_table: Option<TableId>,
    /// The nodes' loads after the walk.
    pub room: admit::Room,
}

impl Cycle {
    /// The partition's statistics now, if its job ended in this cycle.
    pub fn freed(&self, partition: PartitionId) -> Option<&Stats> {
        let found = self.ended.binary_search_by_key(&partition, |(id, _)| *id);
        found.ok().map(|at| &self.ended[at].1)
    }

    fn delay(&mut self, partition: PartitionId, until_ms: u64, reason: Reason) {
        self.decisions.delays.push(Delay { partition, until_ms, reason });
    }

    fn wake_by(&mut self, time_ms: u64) {
        let next_ms = &mut self.decisions.next_poll_ms;
        *next_ms = Some(next_ms.map_or(time_ms, |earlier| earlier.min(time_ms)));
    }
}
