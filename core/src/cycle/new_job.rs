//! Starting one partition's job, unless the catalog stands in its way.

use super::output::Cycle;
use super::placement::{self, Capacity};
use crate::model::{NodeId, Pin, Reason, Skip, Start, TableState, Task, scramble};
use crate::select::{Candidate, Context, Piece};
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

/// Gives the job's tablets in order of node, if it started. A failed start takes no slots.
pub fn try_start<P>(
    context: &Context<P>,
    cycle: &mut Cycle,
    partition: &PartitionState,
    reason: Reason,
    nodes: &mut [Capacity],
) -> Option<Vec<Piece>> {
    if cycle.has_swept(context.state, partition) {
        return None;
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
            let candidate = context.candidate(partition, cycle.stats(partition));
            let mut pieces: Vec<_> = candidate.pieces().collect();
            placement::place(&mut pieces, nodes);
            pieces.sort_by_cached_key(|piece| piece.node);
            let start = start(context, &candidate, reason, &pieces);
            if let Some(bytes) = start.bytes {
                cycle.booking.budget.charge(context.values().bytes_per_hour, bytes, context.now_ms);
            }
            cycle.decisions.slots.used += pieces.len() as u64;
            cycle.decisions.pins.push(Pin { partition: id, version: start.version });
            cycle.decisions.starts.push(start);
            return Some(pieces);
        }
    }
    None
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
    if partition.tablets().is_empty() {
        return Some(Obstacle::Delay(Reason::NO_TABLETS));
    }
    let can_place = state.host.any_node && state.nodes.alive_count() > 0;
    let is_unknown = |node| state.nodes.get(node).is_none();
    partition.tablets().iter().find_map(|tablet| match tablet.node {
        None if can_place => None,
        None if settings.delay_unplaced_tablets => {
            Some(Obstacle::Delay(Reason::TABLET_WITHOUT_NODE))
        }
        None => Some(Obstacle::Skip(Reason::TABLET_WITHOUT_NODE)),
        Some(node) if settings.require_live_nodes && !state.nodes.is_alive(node) => {
            Some(Obstacle::Skip(if is_unknown(node) {
                Reason::UNKNOWN_NODE
            } else {
                Reason::NODE_DEAD
            }))
        }
        Some(node) if settings.check_nodes_before_begin && is_unknown(node) => {
            Some(Obstacle::Delay(Reason::UNKNOWN_NODE))
        }
        Some(_) => None,
    })
}

fn start<P>(
    context: &Context<P>,
    candidate: &Candidate,
    reason: Reason,
    pieces: &[Piece],
) -> Start {
    let (partition, table) = (candidate.partition(), candidate.table());
    let (settings, now_ms) = (context.values(), context.now_ms);
    let db = context.state.tables.get(table).db;
    let tasks: Vec<_> = pieces.chunk_by(|a, b| a.node == b.node).map(task).collect();
    let is_bundled = settings.file_bundling && candidate.options.bundled;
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
        allow_partial: settings.allow_partial_success && !is_bundled,
        force_base: candidate.is_requested(),
        bytes: candidate.bytes(),
        aggregator: is_bundled.then(|| aggregator(context, candidate).unwrap_or(tasks[0].node)),
        tasks,
    }
}

fn task(on_one_node: &[Piece]) -> Task {
    let tablets = on_one_node.iter().map(|piece| piece.tablet).collect();
    Task::new(on_one_node[0].node.unwrap_or_default(), tablets)
}

/// StarRocks picks any live node at random. Here the partition and the time stand in for chance.
fn aggregator<P>(context: &Context<P>, candidate: &Candidate) -> Option<NodeId> {
    let nodes = &context.state.nodes;
    let draw = scramble(scramble(context.now_ms) ^ candidate.partition().0);
    let mut live = nodes.iter().filter(|node| node.alive);
    live.nth(draw.checked_rem(nodes.alive_count())? as usize).map(|node| node.id)
}
