//! What `adaptive` adds to starting jobs: it passes over partitions whose nodes have no thread for
//! them, and lets tables take turns.

mod admission;
mod node_loads;
mod turns;

pub use admission::Blocker;
pub use node_loads::NodeLoads;

use super::new_job;
use super::output::Cycle;
use super::placement::{self, Capacity};
use crate::model::Reason;
use crate::queue::Queue;
use crate::select::cost::Predictor;
use crate::select::{Context, Policy};
use crate::settings::{ScoreOrder, Sorter, Values};
use crate::state::PartitionState;
use alloc::vec::Vec;

/// The most partitions that a cycle passes over, which bounds the cost of a poll.
const MAX_PASSED: usize = 256;
/// How long passed-over partitions are put off when they hide others that could use an idle node.
const STEP_ASIDE_MS: u64 = 30_000;

pub fn is_on(settings: &Values) -> bool {
    settings.admit_by_load || settings.table_turn_ms > 0 || orders_by_urgency(settings)
}

fn orders_by_urgency(settings: &Values) -> bool {
    (settings.sorter, settings.score_order) == (Sorter::Score, ScoreOrder::Urgency)
}

/// The nodes as one cycle's starts see them.
struct Nodes {
    /// Only under `admit_by_load`.
    loads: Option<NodeLoads>,
    /// Only without it.
    slots: Vec<Capacity>,
}

pub fn start_jobs<'a, P: Policy>(
    context: &Context<P>,
    queue: &impl Queue,
    due: impl Iterator<Item = &'a PartitionState>,
    cycle: &mut Cycle,
) -> Option<NodeLoads> {
    let mut due = due.peekable();
    if !cycle.has_room(context) || due.peek().is_none() {
        return None;
    }
    let mut nodes = match context.values().admit_by_load {
        true => Nodes { loads: Some(NodeLoads::new(context, cycle)), slots: Vec::new() },
        false => Nodes { loads: None, slots: placement::by_slots(context) },
    };
    let turn = turns::take(context, queue, nodes.loads.as_ref(), cycle);
    if let Some(partition) = turn {
        start(context, cycle, &mut nodes, partition, Reason::TABLE_TURN);
    }
    let others = due.filter(|partition| turn.is_none_or(|first| first.id != partition.id));
    // Predicted loads change with time alone, so those left behind are looked at in every cycle.
    let next_cycle_ms = context.after(context.values().cycle_interval_ms);
    if start_in_order(context, others, cycle, &mut nodes) && next_cycle_ms > context.now_ms {
        cycle.wake_by(next_cycle_ms);
    }
    nodes.loads
}

/// Gives whether any partition was left behind for its nodes' load.
fn start_in_order<'a, P>(
    context: &Context<P>,
    due: impl Iterator<Item = &'a PartitionState>,
    cycle: &mut Cycle,
    nodes: &mut Nodes,
) -> bool {
    let reason =
        if orders_by_urgency(context.values()) { Reason::MOST_URGENT } else { Reason::SELECTED };
    let mut passed = Vec::new();
    for partition in due {
        if !cycle.has_room(context) {
            break;
        }
        if let Some(loads) = &mut nodes.loads
            && !context.state.is_dropped(partition)
        {
            if !loads.any_open() {
                return true;
            }
            let candidate = context.candidate(partition, cycle.stats(partition));
            if let Some(blocker) = loads.blocker(context, &candidate) {
                loads.claim(&candidate, blocker);
                passed.push((partition.id, blocker));
                if passed.len() < MAX_PASSED {
                    continue;
                }
                for (id, blocker) in passed.drain(MAX_PASSED / 2..).take_while(|_| loads.any_idle())
                {
                    cycle.booking.tried.push(id);
                    cycle.delay(id, context.after(STEP_ASIDE_MS), blocker.reason());
                }
                break;
            }
        }
        start(context, cycle, nodes, partition, reason.clone());
    }
    !passed.is_empty()
}

fn start<P>(
    context: &Context<P>,
    cycle: &mut Cycle,
    nodes: &mut Nodes,
    partition: &PartitionState,
    reason: Reason,
) {
    let Some(loads) = &mut nodes.loads else {
        new_job::try_start(context, cycle, partition, reason, &mut nodes.slots);
        return;
    };
    let stats = *cycle.stats(partition);
    let candidate = context.candidate(partition, &stats);
    let mut capacities = if context.state.host.any_node { loads.capacities() } else { Vec::new() };
    if let Some(pieces) = new_job::try_start(context, cycle, partition, reason, &mut capacities) {
        let predictor = Predictor::at(&candidate, context.now_ms);
        for task in pieces.chunk_by(|a, b| a.node == b.node) {
            cycle.booking.forecasts.push(loads.add_task(&candidate, &predictor, task));
        }
    }
}
