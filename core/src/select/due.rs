//! When a partition is due.

use super::candidate::Candidate;
use super::context::Context;
use super::policy::{Policy, Selection};
use crate::model::limits::{MAX_TIME_MS, later};
use crate::model::{Reason, TxnId, scramble};
use crate::settings::{GateScope, Selector};
use crate::state::PartitionState;

/// The time from which a partition without a job may start one, or why no time will do. The answer
/// depends on the clock only through the windows, so the scheduler can keep it in an index.
#[inline]
pub fn due_ms<P: Policy>(context: &Context<P>, candidate: &Candidate) -> Result<u64, Reason> {
    let (partition, stats, settings) = (candidate.partition, candidate.stats, context.values());
    let is_listed = |id, own_list: &[u64]| {
        settings.disable_ids.binary_search(&id).is_ok() || own_list.binary_search(&id).is_ok()
    };
    if is_listed(partition.id.0, &settings.disabled_partitions)
        || is_listed(partition.table.0, &settings.disabled_tables)
    {
        return Err(Reason::DISABLED);
    }
    if candidate.options.paused {
        return Err(Reason::PAUSED);
    }
    if !stats.tracked {
        return Err(Reason::NO_SCORE);
    }
    let due_ms = if candidate.is_requested() && settings.selector == Selector::Score {
        // A request skips the threshold, and in StarRocks the deadline, but still needs a score.
        if stats.scores().is_none() {
            return Err(Reason::NO_SCORE);
        }
        let waits = settings.manual_obeys_deadline || stats.failed_starts > 0;
        if waits { stats.not_before_ms } else { 0 }
    } else {
        let selected_ms = match context.policy.select(candidate) {
            Selection::Due => 0,
            Selection::DueAt(from_ms) => from_ms.min(MAX_TIME_MS),
            Selection::NotDue(reason) => return Err(reason),
        };
        let most = u16::from(stats.failures.max(stats.failed_starts));
        if (1..=most).contains(&settings.give_up_after_failures) {
            return Err(Reason::GAVE_UP);
        }
        if settings.give_up_without_gain && stats.punish_factor > 1 {
            return Err(Reason::NO_GAIN);
        }
        stats
            .not_before_ms
            .max(selected_ms)
            .max(interval_end_ms(candidate))
            .max(spread_ms(context, candidate))
    };
    if !candidate.options.windows.is_open(context.now_ms) {
        return Err(Reason::OUTSIDE_WINDOW);
    }
    match holding_leftover(context, partition) {
        Some(_) => Err(Reason::RESTART_GATE),
        None => Ok(due_ms),
    }
}

/// When its table's least time between jobs has passed.
#[inline]
pub fn interval_end_ms(candidate: &Candidate) -> u64 {
    let (stats, interval_ms) = (candidate.stats, candidate.options.min_interval_ms);
    let applies = interval_ms > 0 && stats.compacted_ms > 0 && !stats.never_compacted;
    if applies { later(stats.compacted_ms, interval_ms) } else { 0 }
}

/// When the partition's share of `start_spread_ms` has passed. The share differs each time that it
/// falls due, so that no partition is always last.
#[inline]
pub fn spread_ms<P>(context: &Context<P>, candidate: &Candidate) -> u64 {
    let spread_ms = context.values().start_spread_ms;
    if spread_ms == 0 {
        return 0;
    }
    let since_ms = startable_since_ms(context, candidate);
    later(since_ms, scramble(scramble(since_ms) ^ candidate.partition().0) % spread_ms)
}

/// When it reached its threshold or its window opened, whichever came last.
pub fn startable_since_ms<P>(context: &Context<P>, candidate: &Candidate) -> u64 {
    let windows = [&context.values().windows, &candidate.options.windows];
    let changes_ms = windows.into_iter().filter_map(|it| it.last_change_ms(context.now_ms));
    changes_ms.fold(candidate.waiting_since_ms(), u64::max)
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
