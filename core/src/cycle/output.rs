//! What a cycle has decided so far.

use crate::model::{Decisions, Delay, FailureStreak, PartitionId, Reason, Slots};
use crate::select::Context;
use crate::state::{Booking, PartitionState, State, Stats};

#[derive(Debug, Default)]
pub struct Cycle {
    /// For the host to carry out.
    pub decisions: Decisions,
    /// For the state to book, beside the decisions.
    pub booking: Booking,
}

impl Cycle {
    pub(super) fn new<P>(context: &Context<P>) -> Self {
        let (state, mut cycle) = (context.state, Self::default());
        let limit = context.values().slot_limit(state.nodes.alive_count());
        cycle.decisions.now_ms = context.now_ms;
        cycle.decisions.slots = Slots { used: state.jobs.slots(), limit };
        cycle.booking.budget = state.budget;
        cycle
    }

    /// Nothing checks that a job fits, so the last one to start may overshoot the limit or the budget.
    pub fn has_room<P>(&self, context: &Context<P>) -> bool {
        self.decisions.slots.used < self.decisions.slots.limit
            && self.over_budget_until_ms(context).is_none()
    }

    pub fn over_budget_until_ms<P>(&self, context: &Context<P>) -> Option<u64> {
        self.booking.budget.exhausted_until_ms(context.values().bytes_per_hour, context.now_ms)
    }

    /// The partition's statistics, with the effect of a job that ended in this cycle.
    pub fn stats<'a>(&'a self, partition: &'a PartitionState) -> &'a Stats {
        self.booking.ended(partition.id).map_or(&partition.stats, |ended| &ended.stats)
    }

    /// Its failures, in the same way.
    pub fn failure<'a>(&'a self, partition: &'a PartitionState) -> Option<&'a FailureStreak> {
        self.booking.ended(partition.id).map_or(partition.failure(), |it| it.failure.as_ref())
    }

    /// Whether this cycle's sweep has forgotten the partition.
    pub fn has_swept(&self, state: &State, partition: &PartitionState) -> bool {
        self.booking.swept && state.is_dropped(partition) && state.jobs.get(partition.id).is_none()
    }

    pub(super) fn delay(&mut self, partition: PartitionId, until_ms: u64, reason: Reason) {
        self.decisions.delays.push(Delay { partition, until_ms, reason });
    }

    /// Asks for the next poll no later than this.
    pub(super) fn wake_by(&mut self, time_ms: impl Into<Option<u64>>) {
        let next_ms = &mut self.decisions.next_poll_ms;
        *next_ms = next_ms.iter().copied().chain(time_ms.into()).min();
    }

    /// The sorts are stable, so that of a partition's two delays the one in force stays last.
    pub(super) fn complete(&mut self) {
        self.decisions.housekeeping = self.booking.swept || self.booking.turn_table.is_some();
        self.decisions.aborts.sort_by_cached_key(|abort| abort.partition);
        self.decisions.delays.sort_by_cached_key(|delay| delay.partition);
        self.decisions.skips.sort_by_cached_key(|skip| skip.partition);
        self.decisions.pins.sort_by_cached_key(|pin| pin.partition);
        self.decisions.forgets.sort_unstable();
    }
}
