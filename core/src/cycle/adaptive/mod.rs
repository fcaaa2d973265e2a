//! What `adaptive` adds to starting jobs: it passes over partitions whose nodes are busy, lets
//! tables take turns, and runs one oversized job on top of the limit.

mod node_loads;
pub mod oversized;
mod turns;

pub use node_loads::{Blocker, Headroom, NodeLoads};

use super::new_job;
use super::output::Cycle;
use crate::model::{PartitionId, Reason};
use crate::queue::Queue;
use crate::select::{self, Context, Policy};
use crate::settings::{ScoreOrder, Sorter, Values};
use crate::state::PartitionState;
use alloc::vec::Vec;

/// The most partitions that a cycle passes over while every thread seems busy.
const USUALLY_PASSED: usize = 64;
/// The most that it ever passes over, which bounds the cost of a poll.
const MAX_PASSED: usize = 512;
/// How long passed-over partitions are put off when they hide others that could use an idle node.
const STEP_ASIDE_MS: u64 = 30_000;

pub fn is_on(settings: &Values) -> bool {
    settings.node_busy_tablets > 0
        || settings.table_turn_ms > 0
        || settings.oversized_beside_limit
        || orders_by_urgency(settings)
}

fn orders_by_urgency(settings: &Values) -> bool {
    (settings.sorter, settings.score_order) == (Sorter::Score, ScoreOrder::Urgency)
}

pub fn start_jobs<'a, P: Policy>(
    context: &Context<P>,
    queue: &impl Queue,
    due: impl Iterator<Item = &'a PartitionState>,
    cycle: &mut Cycle,
) -> NodeLoads {
    let mut due = due.peekable();
    if !cycle.has_free_slots() || due.peek().is_none() {
        return NodeLoads::default();
    }
    let mut loads = NodeLoads::new(context, cycle);
    let turn = turns::take(context, queue, &loads, cycle);
    if let Some(partition) = turn {
        try_start(context, cycle, &mut loads, partition, Some(Reason::TABLE_TURN));
    }
    let others = due.filter(|partition| turn.is_none_or(|first| first.id != partition.id));
    let mut passed = start_in_order(context, others, cycle, &mut loads);
    if passed.len() == MAX_PASSED && loads.has_idle_node() {
        for (partition, blocker) in passed.drain(MAX_PASSED / 2..) {
            cycle.booking.tried.push(partition);
            cycle.delay(partition, context.after(STEP_ASIDE_MS), blocker.reason());
        }
    }
    // A table's turn, or a new order, may let in one of those that were passed over.
    if !passed.is_empty() {
        cycle.wake_by(turns::next_ms(context, cycle));
        cycle.wake_by(select::next_rank_ms(context));
    }
    loads
}

/// Gives the partitions that it passed over.
fn start_in_order<'a, P>(
    context: &Context<P>,
    due: impl Iterator<Item = &'a PartitionState>,
    cycle: &mut Cycle,
    loads: &mut NodeLoads,
) -> Vec<(PartitionId, Blocker)> {
    let mut passed = Vec::new();
    for partition in due {
        if !cycle.has_free_slots() || passed.len() == MAX_PASSED {
            break;
        }
        if cycle.has_swept(context.state, partition) {
            continue;
        }
        let headroom = if passed.is_empty() { Headroom::First } else { Headroom::Backfill };
        let Some(blocker) = loads.blocker(context, cycle.decisions.slots.used, partition, headroom)
        else {
            try_start(context, cycle, loads, partition, None);
            continue;
        };
        passed.push((partition.id, blocker));
        if let Blocker::NodesBusy(_) = blocker {
            loads.reserve(partition);
        }
        let others_may_fit = match passed.len() {
            ..USUALLY_PASSED => loads.can_backfill(),
            _ => loads.has_idle_thread(),
        };
        if !others_may_fit {
            break;
        }
    }
    passed
}

fn try_start<P>(
    context: &Context<P>,
    cycle: &mut Cycle,
    loads: &mut NodeLoads,
    partition: &PartitionState,
    reason: Option<Reason>,
) {
    let is_oversized = oversized::is_oversized(context, partition);
    let reason = reason.unwrap_or(if is_oversized {
        Reason::OVERSIZED
    } else if orders_by_urgency(context.values()) {
        Reason::MOST_URGENT
    } else {
        Reason::SELECTED
    });
    if !new_job::try_start(context, cycle, partition, reason) {
        return;
    }
    if is_oversized {
        cycle.decisions.slots.limit =
            oversized::base_limit(context) + partition.tablets.len() as u64;
    } else if let Some(start) = cycle.decisions.starts.last() {
        start.tasks.iter().for_each(|task| loads.add(task));
    }
}
