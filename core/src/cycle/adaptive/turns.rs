//! Tables take turns to start one job out of order, so that none is shut out by another's backlog.

use super::{Blocker, NodeLoads};
use crate::cycle::output::Cycle;
use crate::queue::Queue;
use crate::select::cost::Predictor;
use crate::select::{Candidate, Context, Policy};
use crate::state::PartitionState;

/// The tables that one turn is offered to before it lapses.
const TABLES_ASKED: usize = 64;
/// Jobs that start by a turn get about this share of the threads' time at most.
const TURNS_SHARE: f64 = 0.05;
/// The longest that a heavy job puts off the turns of other tables.
const MAX_REST_MS: u64 = 3_600_000;

/// Uses up the turn if one is due. It goes to the next table whose longest-waiting partition has
/// waited a whole period and whose nodes would not keep it waiting long.
///
/// A heavy job has a longer period, which it waits itself and which the next turn waits after it.
/// Otherwise a table whose jobs outlast the usual period would take every thread.
pub fn take<'a, P: Policy>(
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
        let candidate = context.candidate(partition, &partition.stats);
        let period_ms = loads.map_or(0, |loads| period_ms(&candidate, loads)).max(every_ms);
        cycle.booking.turn_table = Some(partition.table);
        if context.now_ms.saturating_sub(partition.stats.waiting_since_ms) >= period_ms
            && !state.is_dropped(partition)
            && loads.and_then(|it| it.blocker(context, &candidate)).is_none_or(Blocker::is_of_order)
        {
            cycle.booking.turn_rest_ms = (period_ms - every_ms).min(MAX_REST_MS);
            return Some(partition);
        }
    }
    None
}

/// The time in which the turns' share of the threads would do the partition's job.
fn period_ms(candidate: &Candidate, loads: &NodeLoads) -> u64 {
    // The guess that rare loads are large says nothing of a partition that no load was seen to write.
    let was_loaded = candidate.partition.learned().is_some_and(|learned| learned.rises > 0.0);
    let predictor = Predictor::latest(candidate);
    let work_s = if was_loaded { predictor } else { predictor.without_guess() }.work_s(candidate);
    (1_000.0 * work_s / (TURNS_SHARE * loads.live_threads().max(1) as f64)) as u64
}
