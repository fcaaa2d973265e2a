//! Tables take turns to start one job out of order, so that none is shut out by another's backlog.

use super::{Blocker, NodeLoads};
use crate::cycle::output::Cycle;
use crate::queue::Queue;
use crate::select::Context;
use crate::state::PartitionState;

/// The tables that one turn is offered to before it lapses.
const TABLES_ASKED: usize = 64;
/// Jobs that start by a turn get at most this share of the threads' time.
const TURNS_SHARE: f64 = 0.05;
/// The longest that this puts a turn off, since the work may have been only a guess.
const MAX_REST_MS: u64 = 3_600_000;

/// Uses up the turn if one is due. It goes to the next table whose longest-waiting partition has
/// waited a whole period and whose nodes would not keep it waiting long.
pub fn take<'a, P>(
    context: &Context<'a, P>,
    queue: &impl Queue,
    loads: Option<&NodeLoads>,
    cycle: &mut Cycle,
) -> Option<&'a PartitionState> {
    let (state, every_ms) = (context.state, context.values().table_turn_ms);
    if every_ms == 0 || context.now_ms.saturating_sub(state.last_turn_ms) < every_ms {
        return None;
    }
    cycle.booking.turn_table = Some(state.last_turn_table);
    for id in queue.longest_waiting(state, state.last_turn_table, TABLES_ASKED) {
        let partition = state.partitions.get(id)?;
        cycle.booking.turn_table = Some(partition.table);
        if context.now_ms.saturating_sub(partition.stats.waiting_since_ms) >= every_ms
            && !state.is_dropped(partition)
            && loads
                .and_then(|it| it.blocker(context, &context.candidate(partition, &partition.stats)))
                .is_none_or(Blocker::is_of_order)
        {
            return Some(partition);
        }
    }
    None
}

/// Puts the next turn off after one that started a heavy job. Otherwise a table whose jobs outlast
/// the period would take every thread. Call it before any other job starts.
pub fn rest<P>(context: &Context<P>, loads: Option<&NodeLoads>, cycle: &mut Cycle) {
    let Some(loads) = loads else { return };
    let (_, work_s) = cycle.booking.gain_and_work_s;
    let period_ms = 1_000.0 * work_s / (TURNS_SHARE * loads.live_threads().max(1) as f64);
    let rest_ms = (period_ms as u64).saturating_sub(context.values().table_turn_ms);
    cycle.booking.turn_rest_ms = rest_ms.min(MAX_REST_MS);
}
