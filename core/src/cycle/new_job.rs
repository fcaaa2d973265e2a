//! Starting one partition's job, unless the catalog stands in its way.

use super::output::Cycle;
use crate::model::{Pin, Reason, Skip, Start, TableState, Task, sorted_by_key};
use crate::select::{Candidate, Context};
use crate::state::PartitionState;
use alloc::format;
use alloc::vec::Vec;

/// Why a partition that is due cannot start, named by what follows from it.
pub enum Obstacle {
    /// It was dropped.
    Forget,
    /// It gets the failure delay.
    Delay(Reason),
    /// It is tried again in the next cycle.
    Skip(Reason),
}

/// Gives whether a job started. A failed start takes no slots.
pub fn try_start<P>(
    context: &Context<P>,
    cycle: &mut Cycle,
    partition: &PartitionState,
    reason: Reason,
) -> bool {
    if cycle.has_swept(context.state, partition) {
        return false;
    }
    let id = partition.id;
    cycle.booking.tried.push(id);
    match obstacle(context, partition) {
        Some(Obstacle::Forget) => cycle.decisions.forgets.push(id),
        Some(Obstacle::Delay(reason)) => {
            cycle.delay(id, context.after(context.values().failure_delay_ms), reason);
        }
        Some(Obstacle::Skip(reason)) => cycle.decisions.skips.push(Skip { partition: id, reason }),
        None => {
            let start =
                start(context, &context.candidate(partition, cycle.stats(partition)), reason);
            cycle.decisions.slots.used += partition.tablets.len() as u64;
            cycle.decisions.pins.push(Pin { partition: id, version: start.version });
            cycle.decisions.starts.push(start);
            return true;
        }
    }
    false
}

/// The checks are in StarRocks' order: a dropped partition of a table in schema change is delayed.
pub fn obstacle<P>(context: &Context<P>, partition: &PartitionState) -> Option<Obstacle> {
    let (state, settings) = (context.state, context.values());
    if state.tables.get(partition.table).state == TableState::SchemaChange {
        return Some(Obstacle::Delay(Reason::SCHEMA_CHANGE));
    }
    if state.is_dropped(partition) {
        return Some(Obstacle::Forget);
    }
    if partition.tablets.is_empty() {
        return Some(Obstacle::Delay(Reason::NO_TABLETS));
    }
    partition.tablets.iter().find_map(|tablet| match tablet.node {
        None if settings.delay_unplaced_tablets => {
            Some(Obstacle::Delay(Reason::TABLET_WITHOUT_NODE))
        }
        None => Some(Obstacle::Skip(Reason::TABLET_WITHOUT_NODE)),
        Some(node) if settings.check_nodes_before_begin && !state.nodes.contains(node) => {
            Some(Obstacle::Delay(Reason::UNKNOWN_NODE))
        }
        Some(_) => None,
    })
}

fn start<P>(context: &Context<P>, candidate: &Candidate, reason: Reason) -> Start {
    let (partition, table) = (candidate.partition(), candidate.table());
    let (settings, now_ms) = (context.values(), context.now_ms);
    let db = context.state.tables.get(table).db;
    Start {
        partition,
        table,
        db,
        started_ms: now_ms,
        reason: if candidate.is_requested() { Reason::MANUAL } else { reason },
        label: format!("COMPACTION_{db}-{table}-{partition}-{now_ms}"),
        txn_timeout_s: settings.txn_timeout_s,
        version: candidate.version(),
        task_timeout_ms: settings.task_timeout_ms,
        allow_partial: settings.allow_partial_success,
        force_base: candidate.is_requested(),
        tasks: tasks_by_node(candidate.partition),
    }
}

fn tasks_by_node(partition: &PartitionState) -> Vec<Task> {
    let placed = partition.tablets.iter().filter_map(|tablet| Some((tablet.node?, tablet.id)));
    let placed = sorted_by_key(placed, |(node, _)| *node);
    let on_one_node = placed.chunk_by(|a, b| a.0 == b.0);
    on_one_node.map(|same| Task::new(same[0].0, same.iter().map(|(_, id)| *id).collect())).collect()
}
