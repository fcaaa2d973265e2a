//! When a partition is due.

use super::candidate::Candidate;
use super::context::Context;
use super::policy::{Policy, Selection};
use crate::model::limits::MAX_TIME_MS;
use crate::model::{Reason, TxnId};
use crate::settings::{GateScope, Selector};
use crate::state::PartitionState;

/// The time from which a partition without a job may start one, or why no time will do. The answer
/// does not depend on the clock, which is what lets the scheduler keep it in an index.
#[inline]
pub fn due_ms<P: Policy>(context: &Context<P>, candidate: &Candidate) -> Result<u64, Reason> {
    let (partition, stats, settings) = (candidate.partition, candidate.stats, context.values());
    let is_listed = |id| settings.disable_ids.binary_search(&id).is_ok();
    if is_listed(partition.id.0) || is_listed(partition.table.0) {
        return Err(Reason::DISABLED);
    }
    if !stats.tracked {
        return Err(Reason::NO_SCORE);
    }
    let due_ms = if candidate.is_requested() && settings.selector == Selector::Score {
        // A request skips the threshold, and in StarRocks the deadline, but still needs a score.
        if stats.scores().is_none() {
            return Err(Reason::NO_SCORE);
        }
        if settings.manual_obeys_deadline { stats.not_before_ms } else { 0 }
    } else {
        match context.policy.select(candidate) {
            Selection::Due => stats.not_before_ms,
            Selection::DueAt(from_ms) => stats.not_before_ms.max(from_ms.min(MAX_TIME_MS)),
            Selection::NotDue(reason) => return Err(reason),
        }
    };
    match holding_leftover(context, partition) {
        Some(_) => Err(Reason::RESTART_GATE),
        None => Ok(due_ms),
    }
}

/// The transaction from before a restart that holds back this partition's table, or the partition
/// alone. One that holds back the whole cluster closes the cycle's gate instead.
#[inline]
pub fn holding_leftover<P>(context: &Context<P>, partition: &PartitionState) -> Option<TxnId> {
    let leftovers = &context.state.leftovers;
    match context.values().restart_gate {
        _ if leftovers.is_empty() => None,
        GateScope::Cluster => None,
        // A leftover whose table was left out still holds its own partition.
        GateScope::Table => {
            leftovers.of_table(partition.table).or(leftovers.of_partition(partition.id))
        }
        GateScope::Partition => leftovers.of_partition(partition.id),
    }
}
