//! When a partition is due, and its place in the queue.

use super::{Context, gate};
use crate::limits::{MAX_TIME_MS, later};
use crate::policy::{Candidate, Rank, Selection};
use crate::settings::Selector;
use crate::{PartitionId, Policy, Reason};
use core::cmp::Reverse;

/// A place in the queue. The greatest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    manual: bool,
    rank: Rank,
    // Ties fall to the lower id: hosts list partitions in any order, and all must agree.
    partition: Reverse<PartitionId>,
}

impl Place {
    pub fn partition(&self) -> PartitionId {
        self.partition.0
    }
}

/// The time from which a partition may start, or why no time will do. It does not depend on the
/// clock, which is what lets the scheduler index it.
#[inline]
pub fn due_ms<P: Policy>(context: &Context<P>, candidate: &Candidate) -> Result<u64, Reason> {
    let (row, stats, settings) = (candidate.row, candidate.stats, context.values());
    if [row.id.0, row.table.0].iter().any(|id| settings.disable_ids.binary_search(id).is_ok()) {
        return Err(Reason::DISABLED);
    }
    let due_ms = if !stats.tracked {
        return Err(Reason::NO_SCORE);
    } else if is_manual(candidate) && settings.selector == Selector::Score {
        // A request skips the threshold, and in StarRocks the deadline, but still needs a score.
        let due_ms = if settings.manual_obeys_deadline { stats.not_before_ms } else { 0 };
        stats.scores().map(|_| due_ms).ok_or(Reason::NO_SCORE)?
    } else {
        match context.policy.select(candidate) {
            Selection::Due => stats.not_before_ms,
            Selection::DueAt(from_ms) => stats.not_before_ms.max(from_ms.min(MAX_TIME_MS)),
            Selection::NotDue(reason) => return Err(reason),
        }
    };
    match gate::holder(context, row) {
        Some(_) => Err(Reason::RESTART_GATE),
        None => Ok(due_ms),
    }
}

/// The time that the policy ranks by in this cycle.
pub fn rank_ms<P: Policy>(context: &Context<P>) -> u64 {
    let period_ms = context.policy.rerank_every_ms(context.settings);
    let into_period = period_ms.and_then(|period_ms| context.now_ms.checked_rem(period_ms));
    into_period.map_or(0, |elapsed_ms| context.now_ms - elapsed_ms)
}

/// When ranks next change, but no sooner than a cycle from now: a shuffle changes every millisecond.
pub fn next_rank_ms<P: Policy>(context: &Context<P>) -> Option<u64> {
    let period_ms = context.policy.rerank_every_ms(context.settings).filter(|ms| *ms != 0)?;
    let next_cycle_ms = context.after(context.values().cycle_interval_ms);
    Some(later(rank_ms(context), period_ms).max(next_cycle_ms)).filter(|ms| *ms > context.now_ms)
}

#[inline]
pub fn place<P: Policy>(context: &Context<P>, candidate: &Candidate, rank_ms: u64) -> Place {
    Place {
        manual: is_manual(candidate),
        rank: context.policy.rank(candidate, rank_ms),
        partition: Reverse(candidate.row.id),
    }
}

pub fn is_manual(candidate: &Candidate) -> bool {
    candidate.stats.manual && candidate.settings.values.manual_requests
}
