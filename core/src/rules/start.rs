//! The walk down the queue that starts jobs.

use super::admit::{self, Claim, Hold, Room};
use super::select::{self, Place};
use super::{Context, Cycle, turn};
use crate::collections::sorted_by_number;
use crate::index::{Index, Queue};
use crate::policy::Candidate;
use crate::settings::{ScoreOrder, Sorter};
use crate::store::Row;
use crate::{Pin, Policy, Reason, Skip, Start, TableState, Task};
use alloc::collections::BinaryHeap;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

/// The most partitions that one walk passes over while every thread seems busy.
const USUALLY_PASSED: usize = 64;
/// The most that it ever passes over, which bounds the cost of a poll.
const MAX_PASSED: usize = 512;
/// How long the walk's tail is put off for when it hides those that could use an idle node.
const STEP_ASIDE_MS: u64 = 30_000;
const USUAL_LABEL_BYTES: usize = 56;

/// Why a partition cannot start, by what follows from it.
pub enum Obstacle {
    Forget,
    Delay(Reason),
    Skip(Reason),
}

pub fn run<P: Policy>(context: &Context<P>, index: Index, cycle: &mut Cycle) {
    let Queue { ready, next_due_ms } = queue(context, index, cycle);
    if let Some(due_ms) = next_due_ms {
        cycle.wake_by(due_ms);
    }
    if awaits_commits(context, cycle) {
        return cycle.wake_by(context.now_ms);
    }
    let mut ready = ready.peekable();
    if has_slots(cycle) && ready.peek().is_some() {
        cycle.room = Room::after_endings(context, cycle);
        if let Some(row) = turn::take(context, index, cycle) {
            cycle.out_of_order = Some(row.id);
            attempt(context, cycle, row);
        }
        walk(context, cycle, ready);
    }
    // Whatever was tried at this time and did not start is offered again at any other.
    let retry_ms = context.after(context.values().cycle_interval_ms);
    if (context.any_tried() || !cycle.tried.is_empty()) && retry_ms > context.now_ms {
        cycle.wake_by(retry_ms);
    }
}

/// Nothing checks that a job fits, so the last one may overshoot the limit.
fn has_slots(cycle: &Cycle) -> bool {
    cycle.decisions.slots.used < cycle.decisions.slots.limit
}

fn walk<P: Policy>(
    context: &Context<P>,
    cycle: &mut Cycle,
    mut ready: impl Iterator<Item = Place>,
) {
    let mut passed = Vec::new();
    while has_slots(cycle) && passed.len() < MAX_PASSED {
        let Some(place) = ready.next() else { break };
        let Some(row) = context.store.rows.get(place.partition()) else { continue };
        if was_swept(context, cycle, row) || cycle.out_of_order == Some(row.id) {
            continue;
        }
        let claim = if passed.is_empty() { Claim::First } else { Claim::Backfill };
        match cycle.room.hold(context, cycle.decisions.slots.used, row, claim) {
            None => attempt(context, cycle, row),
            Some(hold) => {
                passed.push((row.id, hold));
                if let Hold::NodesBusy(_) = hold {
                    cycle.room.reserve(row);
                }
                let looks_on = match passed.len() {
                    ..USUALLY_PASSED => cycle.room.can_backfill(),
                    _ => cycle.room.has_idle_thread(),
                };
                if !looks_on {
                    break;
                }
            }
        }
    }
    if passed.len() == MAX_PASSED && cycle.room.has_idle_node() {
        for (partition, hold) in passed.drain(MAX_PASSED / 2..) {
            cycle.tried.push(partition);
            cycle.delay(partition, context.after(STEP_ASIDE_MS), hold.reason());
        }
    }
    // A table's turn, or a new order, may let in one of those that were passed over.
    if !passed.is_empty() {
        let chances = [turn::next_ms(context, cycle), select::next_rank_ms(context)];
        chances.into_iter().flatten().for_each(|at_ms| cycle.wake_by(at_ms));
    }
}

/// The index's queue, joined by the partitions whose job ended in this cycle.
pub fn queue<'a, P: Policy>(
    context: &'a Context<'a, P>,
    index: Index<'a>,
    cycle: &Cycle,
) -> Queue<impl Iterator<Item = Place> + use<'a, P>> {
    let freed =
        cycle.ended.iter().filter_map(|(id, stats)| Some((context.store.rows.get(*id)?, stats)));
    let freed = Queue::of(context, freed);
    let known = index.queue(context);
    Queue {
        next_due_ms: known.next_due_ms.into_iter().chain(freed.next_due_ms).min(),
        ready: merge(known.ready, freed.ready),
    }
}

fn merge(
    known: impl Iterator<Item = Place>,
    mut freed: BinaryHeap<Place>,
) -> impl Iterator<Item = Place> {
    let mut known = known.peekable();
    core::iter::from_fn(move || {
        known.next_if(|place| Some(place).cmp(&freed.peek()).is_gt()).or_else(|| freed.pop())
    })
}

/// StarRocks learns of a failed commit before it starts jobs, and with no failure delay that
/// partition competes for the slots at once. To agree, starts wait for one more poll.
pub fn awaits_commits<P>(context: &Context<P>, cycle: &Cycle) -> bool {
    context.values().failure_delay_ms == 0 && !cycle.decisions.commits.is_empty()
}

/// Whether this cycle's sweep has already forgotten the partition.
pub fn was_swept<P>(context: &Context<P>, cycle: &Cycle, row: &Row) -> bool {
    cycle.swept && !row.stats.has_job && context.store.is_gone(row)
}

fn attempt<P>(context: &Context<P>, cycle: &mut Cycle, row: &Row) {
    let partition = row.id;
    cycle.tried.push(partition);
    match obstacle(context, row) {
        Some(Obstacle::Forget) => cycle.decisions.forgets.push(partition),
        Some(Obstacle::Delay(reason)) => {
            cycle.delay(partition, context.after(context.values().failure_delay_ms), reason);
        }
        Some(Obstacle::Skip(reason)) => cycle.decisions.skips.push(Skip { partition, reason }),
        None => {
            let stats = cycle.freed(partition).unwrap_or(&row.stats);
            let start = start(context, cycle, &context.candidate(row, stats));
            take_room(context, cycle, row, &start);
            cycle.decisions.pins.push(Pin { partition, version: start.version });
            cycle.decisions.starts.push(start);
        }
    }
}

fn take_room<P>(context: &Context<P>, cycle: &mut Cycle, row: &Row, start: &Start) {
    let tablets = row.tablets.len() as u64;
    cycle.decisions.slots.used += tablets;
    if admit::is_oversized(context, row) {
        cycle.decisions.slots.limit = admit::base_limit(context) + tablets;
    } else {
        start.tasks.iter().for_each(|task| cycle.room.take(task));
    }
}

/// The checks are in StarRocks' order: a dropped partition of a table in schema change is delayed.
pub fn obstacle<P>(context: &Context<P>, row: &Row) -> Option<Obstacle> {
    let (store, settings) = (context.store, context.values());
    if store.tables.get(row.table).state == TableState::SchemaChange {
        return Some(Obstacle::Delay(Reason::SCHEMA_CHANGE));
    }
    if store.is_gone(row) {
        return Some(Obstacle::Forget);
    }
    if row.tablets.is_empty() {
        return Some(Obstacle::Delay(Reason::NO_TABLETS));
    }
    row.tablets.iter().find_map(|tablet| match tablet.node {
        None if settings.delay_unplaced_tablets => {
            Some(Obstacle::Delay(Reason::TABLET_WITHOUT_NODE))
        }
        None => Some(Obstacle::Skip(Reason::TABLET_WITHOUT_NODE)),
        Some(node) if settings.check_nodes_before_begin && !store.nodes.contains(node) => {
            Some(Obstacle::Delay(Reason::UNKNOWN_NODE))
        }
        Some(_) => None,
    })
}

fn start<P>(context: &Context<P>, cycle: &Cycle, candidate: &Candidate) -> Start {
    let (row, settings, now_ms) = (candidate.row, context.values(), context.now_ms);
    let db = context.store.tables.get(row.table).db;
    let mut label = String::with_capacity(USUAL_LABEL_BYTES);
    let _ = write!(label, "COMPACTION_{db}-{}-{}-{now_ms}", row.table, row.id);
    Start {
        partition: row.id,
        table: row.table,
        db,
        started_ms: now_ms,
        reason: reason(context, cycle, candidate),
        label,
        txn_timeout_s: settings.txn_timeout_s,
        version: candidate.version(),
        task_timeout_ms: settings.task_timeout_ms,
        allow_partial: settings.allow_partial_success,
        force_base: select::is_manual(candidate),
        tasks: tasks_by_node(row),
    }
}

pub fn reason<P>(context: &Context<P>, cycle: &Cycle, candidate: &Candidate) -> Reason {
    let settings = context.values();
    if select::is_manual(candidate) {
        Reason::MANUAL
    } else if cycle.out_of_order == Some(candidate.row.id) {
        Reason::TABLE_TURN
    } else if admit::is_oversized(context, candidate.row) {
        Reason::OVERSIZED
    } else if (settings.sorter, settings.score_order) == (Sorter::Score, ScoreOrder::Urgency) {
        Reason::MOST_URGENT
    } else {
        Reason::SELECTED
    }
}

fn tasks_by_node(row: &Row) -> Vec<Task> {
    let placed = row.tablets.iter().filter_map(|tablet| Some((tablet.node?, tablet.id)));
    let placed = sorted_by_number(placed, |(node, _)| node.0);
    let on_one_node = placed.chunk_by(|a, b| a.0 == b.0);
    on_one_node.map(|same| Task::new(same[0].0, same.iter().map(|(_, id)| *id).collect())).collect()
}
