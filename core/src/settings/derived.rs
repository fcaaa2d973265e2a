//! The limits and delays that follow from the settings. The rules use these, and so can a host.

use super::table::{ScoreOrder, Values};
use crate::model::limits::NO_LIMIT;

/// The highest punish factor by which `no_progress_delay_ms` grows.
const NO_PROGRESS_FACTOR_MAX: u16 = 64;

impl Values {
    /// The slots of a cluster with this many live nodes.
    pub fn slot_limit(&self, live_nodes: u64) -> u64 {
        let by_nodes = match self.slots_per_node {
            0 if live_nodes > 0 => NO_LIMIT,
            slots => live_nodes.saturating_mul(slots.into()),
        };
        u64::try_from(self.max_tasks).unwrap_or(by_nodes)
    }

    /// The delay after a success that left the partition with this punish factor.
    pub fn delay_after_success_ms(&self, punish_factor: u16) -> u64 {
        let factor = punish_factor.min(self.punish_factor_max);
        let usual_ms = self.success_delay_ms.saturating_mul(factor.into());
        let repeats = punish_factor.min(NO_PROGRESS_FACTOR_MAX) / 2;
        usual_ms.max(self.no_progress_delay_ms.saturating_mul(repeats.into()))
    }

    /// The delay after this many failed jobs in a row, counted from 1.
    pub fn delay_after_failures_ms(&self, failures: u8) -> u64 {
        let growth = 4u64.saturating_pow(failures.saturating_sub(1).into());
        let grown_ms = self.failure_delay_ms.saturating_mul(growth);
        grown_ms.min(self.failure_delay_max_ms).max(self.failure_delay_ms)
    }

    /// The punish factor after a compaction that took the max score from `old_max` to `new_max`, in
    /// a table whose threshold is `min_score`.
    pub(crate) fn next_punish_factor(
        &self,
        factor: u16,
        [old_max, new_max, min_score]: [f64; 3],
        partial: bool,
    ) -> u16 {
        let doubled = factor.saturating_mul(2);
        if self.no_progress_delay_ms == 0 && !self.give_up_without_gain {
            // StarRocks punishes only a score that is exactly unchanged.
            let punished = new_max == old_max && (partial || !self.punish_only_partial);
            if punished { doubled.min(self.punish_factor_max) } else { 1 }
        } else if new_max >= old_max && new_max >= min_score {
            doubled.max(2).min(self.punish_factor_max.max(NO_PROGRESS_FACTOR_MAX))
        } else {
            1
        }
    }

    /// Whether any rule reads how fast partitions are loaded and compacted.
    pub(crate) fn learns(&self) -> bool {
        self.admit_by_load || self.score_order == ScoreOrder::Urgency
    }

    /// The time that a job may wait for its nodes after this many doublings. 0 means for ever.
    pub(crate) fn job_time_allowed_ms(&self, doublings: u8) -> u64 {
        self.job_timeout_ms.saturating_mul(2u64.saturating_pow(doublings.into()))
    }
}
