//! The order of the partitions that are due.

use super::candidate::Candidate;
use super::context::Context;
use super::policy::{Policy, Rank};
use crate::model::PartitionId;
use core::cmp::Reverse;

/// What the queue is sorted by, field by field. The greatest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueKey {
    requested: bool,
    priority: i32,
    rank: Rank,
    // Ties fall to the lower id: hosts list partitions in any order, and all must agree.
    partition: Reverse<PartitionId>,
}

impl QueueKey {
    /// `rank_ms` comes from [`rank_ms`].
    #[inline]
    pub fn new(policy: &impl Policy, candidate: &Candidate, rank_ms: u64) -> Self {
        Self {
            requested: candidate.is_requested(),
            priority: candidate.options.priority,
            rank: policy.rank(candidate, rank_ms),
            partition: Reverse(candidate.partition()),
        }
    }

    pub fn partition(&self) -> PartitionId {
        self.partition.0
    }
}

/// The time that the policy ranks by in this cycle: the start of its present period, if it has one.
pub fn rank_ms<P: Policy>(context: &Context<P>) -> u64 {
    let period_ms = context.policy.rerank_every_ms(context.settings);
    let into_period = period_ms.and_then(|period_ms| context.now_ms.checked_rem(period_ms));
    into_period.map_or(0, |elapsed_ms| context.now_ms - elapsed_ms)
}
