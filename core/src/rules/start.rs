//! The walk down the queue that starts jobs.

use super::select::{self, Place};
use super::{Context, Cycle};
use crate::index::{Index, Queue};
use crate::policy::Candidate;
use crate::store::Row;
use crate::{NodeId, Pin, Policy, Reason, Skip, Start, TableState, TabletId, Task};
use alloc::collections::{BTreeMap, BinaryHeap};
use alloc::format;
use alloc::vec::Vec;

/// Why a partition cannot start, by what follows from it.
pub enum Obstacle {
    Forget,
    Delay(Reason),
    Skip(Reason),
}

pub fn limit<P>(context: &Context<P>) -> u64 {
    let settings = context.values();
    u64::try_from(settings.max_tasks)
        .unwrap_or(context.store.nodes.alive() * u64::from(settings.slots_per_node))
}

pub fn run<P: Policy>(context: &Context<P>, index: &impl Index, cycle: &mut Cycle) {
    let Queue { mut ready, next_due_ms } = queue(context, index, cycle);
    if let Some(due_ms) = next_due_ms {
        cycle.wake_by(due_ms);
    }
    if awaits_commits(context, cycle) {
        return cycle.wake_by(context.now_ms);
    }
    // Nothing checks that a job fits, so the last one may overshoot the limit.
    while cycle.decisions.slots.used < cycle.decisions.slots.limit {
        let Some(place) = ready.next() else { break };
        if let Some(row) = context.store.rows.get(place.partition())
            && !was_swept(context, cycle, row)
        {
            attempt(context, cycle, row);
        }
    }
    // Whatever was tried at this time and did not start is offered again at any other.
    let retry_ms = context.after(context.values().cycle_interval_ms);
    if (context.any_tried() || !cycle.tried.is_empty()) && retry_ms > context.now_ms {
        cycle.wake_by(retry_ms);
    }
}

/// The index's queue, joined by the partitions whose job ended in this cycle.
pub fn queue<'a, P: Policy, I: Index>(
    context: &'a Context<P>,
    index: &'a I,
    cycle: &Cycle,
) -> Queue<impl Iterator<Item = Place> + use<'a, P, I>> {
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
    cycle.swept && !row.has_job && context.store.is_gone(row)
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
            let start = start(context, &context.candidate(row, stats));
            cycle.decisions.slots.used += row.tablets.len() as u64;
            cycle.decisions.pins.push(Pin { partition, version: start.version });
            cycle.decisions.starts.push(start);
        }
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

fn start<P>(context: &Context<P>, candidate: &Candidate) -> Start {
    let (row, settings, now_ms) = (candidate.row, context.values(), context.now_ms);
    let db = context.store.tables.get(row.table).db;
    Start {
        partition: row.id,
        table: row.table,
        db,
        started_ms: now_ms,
        reason: reason(candidate),
        label: format!("COMPACTION_{db}-{}-{}-{now_ms}", row.table, row.id),
        txn_timeout_s: settings.txn_timeout_s,
        version: candidate.version(),
        task_timeout_ms: settings.task_timeout_ms,
        allow_partial: settings.allow_partial_success,
        force_base: select::is_manual(candidate),
        tasks: tasks_by_node(row),
    }
}

pub fn reason(candidate: &Candidate) -> Reason {
    if select::is_manual(candidate) { Reason::MANUAL } else { Reason::SELECTED }
}

fn tasks_by_node(row: &Row) -> Vec<Task> {
    let mut by_node = BTreeMap::<NodeId, Vec<TabletId>>::new();
    for tablet in &row.tablets {
        if let Some(node) = tablet.node {
            by_node.entry(node).or_default().push(tablet.id);
        }
    }
    by_node.into_iter().map(|(node, tablets)| Task::new(node, tablets)).collect()
}
