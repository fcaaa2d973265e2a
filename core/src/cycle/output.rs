//! What a cycle has decided so far.

use crate::model::{Decisions, Delay, PartitionId, Reason};
use crate::state::{Booking, PartitionState, State, Stats};

#[derive(Debug, Default)]
pub struct Cycle {
    /// For the host to carry out.
    pub decisions: Decisions,
    /// For the state to book, beside the decisions.
    pub booking: Booking,
}

impl Cycle {
    /// Nothing checks that a job fits, so the last one to start may overshoot the limit.
    pub fn has_free_slots(&self) -> bool {
        self.decisions.slots.used < self.decisions.slots.limit
    }

    /// The partition's statistics, with the effect of a job that ended in this cycle.
    pub fn stats<'a>(&'a self, partition: &'a PartitionState) -> &'a Stats {
        self.booking.stats_after_job(partition.id).unwrap_or(&partition.stats)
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
    pub(super) fn sort_by_partition(&mut self) {
        self.decisions.delays.sort_by_key(|delay| delay.partition);
        self.decisions.skips.sort_by_key(|skip| skip.partition);
        self.decisions.pins.sort_by_key(|pin| pin.partition);
        self.decisions.forgets.sort_unstable();
    }
}
