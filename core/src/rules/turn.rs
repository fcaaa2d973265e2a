//! Tables take turns to start one job out of order, so that none is shut out by another's backlog.

use super::admit::Claim;
use super::{Context, Cycle};
use crate::Policy;
use crate::index::Index;
use crate::limits::later;
use crate::store::Row;

/// The tables that one turn is offered to before it lapses.
const TABLES_ASKED: usize = 64;

/// When the next turn after this cycle falls due.
pub fn next_ms<P>(context: &Context<P>, cycle: &Cycle) -> Option<u64> {
    let every_ms = context.values().table_turn_ms;
    let last_ms = cycle.turn_table.map_or(context.store.last_turn_ms, |_| context.now_ms);
    Some(later(last_ms, every_ms)).filter(|next_ms| every_ms > 0 && *next_ms > context.now_ms)
}

/// Uses up the turn if one is due. It goes to the next table whose longest-waiting partition has
/// waited a whole period and has room on its nodes.
pub fn take<'a, P: Policy>(
    context: &Context<'a, P>,
    index: Index,
    cycle: &mut Cycle,
) -> Option<&'a Row> {
    let (store, every_ms) = (context.store, context.values().table_turn_ms);
    if every_ms == 0 || context.now_ms.saturating_sub(store.last_turn_ms) < every_ms {
        return None;
    }
    cycle.turn_table = Some(store.last_turn_table);
    for partition in index.longest_waiting(context, store.last_turn_table, TABLES_ASKED) {
        let row = store.rows.get(partition)?;
        cycle.turn_table = Some(row.table);
        if context.now_ms.saturating_sub(row.stats.waiting_since_ms) >= every_ms
            && !store.is_gone(row)
            && cycle.room.hold(context, cycle.decisions.slots.used, row, Claim::Turn).is_none()
        {
            return Some(row);
        }
    }
    None
}
