//! Tables take turns to start one job out of order, so that none is shut out by another's backlog.

use super::node_loads::{Headroom, NodeLoads};
use crate::cycle::output::Cycle;
use crate::model::limits::later;
use crate::queue::Queue;
use crate::select::Context;
use crate::state::PartitionState;

/// The tables that one turn is offered to before it lapses.
const TABLES_ASKED: usize = 64;

/// When the next turn after this cycle falls due.
pub fn next_ms<P>(context: &Context<P>, cycle: &Cycle) -> Option<u64> {
    let every_ms = context.values().table_turn_ms;
    let last_ms = cycle.booking.turn_table.map_or(context.state.last_turn_ms, |_| context.now_ms);
    Some(later(last_ms, every_ms)).filter(|next_ms| every_ms > 0 && *next_ms > context.now_ms)
}

/// Uses up the turn if one is due. It goes to the next table whose longest-waiting partition has
/// waited a whole period and has room on its nodes.
pub fn take<'a, P>(
    context: &Context<'a, P>,
    queue: &impl Queue,
    loads: &NodeLoads,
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
                .blocker(context, cycle.decisions.slots.used, partition, Headroom::Turn)
                .is_none()
        {
            return Some(partition);
        }
    }
    None
}
