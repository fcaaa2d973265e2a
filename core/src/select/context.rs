//! All that the rules read.

use super::candidate::Candidate;
use crate::model::PartitionId;
use crate::model::limits::later;
use crate::settings::{Settings, Values};
use crate::state::{PartitionState, State, Stats};

/// The state, the policy and the time of one cycle. Nothing can be changed through it.
pub struct Context<'a, P> {
    pub state: &'a State,
    /// The state's own, except when asking what other settings would decide.
    pub settings: &'a Settings,
    pub policy: &'a P,
    pub now_ms: u64,
}

impl<'a, P> Context<'a, P> {
    pub fn new(state: &'a State, policy: &'a P, now_ms: u64) -> Self {
        Self { state, settings: &state.settings, policy, now_ms }
    }

    pub fn values(&self) -> &'a Values {
        self.settings.values()
    }

    #[inline]
    pub fn candidate<'b>(
        &'b self,
        partition: &'b PartitionState,
        stats: &'b Stats,
    ) -> Candidate<'b> {
        let options = self.state.tables.options(partition.table);
        Candidate { partition, stats, settings: self.settings, options, state: self.state }
    }

    /// The time that is `delay_ms` from now.
    pub fn after(&self, delay_ms: u64) -> u64 {
        later(self.now_ms, delay_ms)
    }

    /// When a window next opens or closes: the cluster's, or that of any table.
    pub fn next_window_change_ms(&self) -> Option<u64> {
        let of_tables = self.state.tables.next_window_change_ms(self.now_ms);
        of_tables.into_iter().chain(self.values().windows.next_change_ms(self.now_ms)).min()
    }

    /// Whether an earlier poll at this same time tried to start any partition.
    pub fn any_tried(&self) -> bool {
        self.state.last_poll_ms == Some(self.now_ms) && !self.state.tried.is_empty()
    }

    /// No partition is tried twice at one time, so that a failed start passes its slots on.
    pub fn was_tried(&self, partition: PartitionId) -> bool {
        self.any_tried() && self.state.tried.contains(&partition)
    }
}
