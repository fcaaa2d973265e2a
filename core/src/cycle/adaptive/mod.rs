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
use crate::model::{PartitionId, Reason};
use crate::queue::Queue;
use crate::select::cost::Predictor;
use crate::select::{Context, Policy, urgency};
use crate::settings::{ScoreOrder, Sorter, Values};
use crate::state::PartitionState;
use alloc::vec::Vec;

/// The most partitions that a cycle passes over, which bounds the cost of a poll.
const MAX_PASSED: usize = 256;
/// The most that it leaves out as not worth a job. Those beyond get one, so that no number of low
/// scores can hide a high one.
const MAX_LEFT_OUT: usize = 2_048;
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
    let wake_ms = start_in_order(context, others, cycle, &mut nodes);
    cycle.wake_by(wake_ms.filter(|wake_ms| *wake_ms > context.now_ms));
    nodes.loads
}

/// Gives when to look again at the partitions that it left behind.
fn start_in_order<'a, P: Policy>(
    context: &Context<P>,
    due: impl Iterator<Item = &'a PartitionState>,
    cycle: &mut Cycle,
    nodes: &mut Nodes,
) -> Option<u64> {
    let reason =
        if orders_by_urgency(context.values()) { Reason::MOST_URGENT } else { Reason::SELECTED };
    // Predictions change with time and with each poll, so those left behind are looked at in every cycle.
    let next_cycle_ms = Some(context.after(context.values().cycle_interval_ms));
    let (mut passed, mut left_out, mut left_out_priority) = (Vec::new(), 0, None);
    for partition in due {
        if !cycle.has_room(context) {
            break;
        }
        if let Some(loads) = &mut nodes.loads
            && !context.state.is_dropped(partition)
        {
            if !loads.any_open() {
                return next_cycle_ms;
            }
            let candidate = context.candidate(partition, cycle.stats(partition));
            let priority = Some(candidate.table_options().priority);
            // Within one priority the queue is in order of worth, so the low scores behind it wait too.
            let blocker =
                match left_out_priority == priority && admission::must_pay(context, &candidate) {
                    true => Some(Blocker::NotWorthIt),
                    false => loads.blocker(context, &candidate),
                };
            match blocker {
                None => {}
                Some(Blocker::NotWorthIt) => {
                    (left_out, left_out_priority) = (left_out + 1, priority);
                    if left_out == MAX_LEFT_OUT {
                        loads.waive_worth();
                        left_out_priority = None;
                    }
                    continue;
                }
                Some(blocker) => {
                    if !matches!(blocker, Blocker::NodeDead(_)) {
                        loads.claim(&candidate);
                    }
                    passed.push((partition.id, blocker));
                    if passed.len() < MAX_PASSED {
                        continue;
                    }
                    if loads.any_idle() {
                        step_aside(context, cycle, &passed[MAX_PASSED / 2..]);
                    }
                    break;
                }
            }
        }
        start(context, cycle, nodes, partition, reason.clone());
    }
    next_cycle_ms.filter(|_| left_out > 0 || !passed.is_empty())
}

fn step_aside<P>(context: &Context<P>, cycle: &mut Cycle, passed: &[(PartitionId, Blocker)]) {
    for (id, blocker) in passed {
        cycle.booking.tried.push(*id);
        cycle.delay(*id, context.after(STEP_ASIDE_MS), blocker.reason());
    }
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
        let predictor = Predictor::latest(&candidate);
        let (gain, work_s) = &mut cycle.booking.gain_and_work_s;
        *gain += urgency::plain_gain(&candidate, &predictor);
        *work_s += predictor.work_s(&candidate);
        for task in pieces.chunk_by(|a, b| a.node == b.node) {
            cycle.booking.forecasts.push(loads.add_task(&candidate, &predictor, task));
        }
    }
}
