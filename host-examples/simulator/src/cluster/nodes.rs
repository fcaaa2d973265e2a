//! Nodes: one queue each, a few threads, and what compacting a tablet costs.

use super::Cluster;
use super::agenda::Happening;
use crate::{FaultKind, Model};
use lakepress_core::TxnId;
use std::collections::VecDeque;

/// StarRocks merges no fewer segments than the first, and no more than the second at once.
const MIN_SEGMENTS: u32 = 5;
pub const MAX_SEGMENTS: u32 = 500;
/// Each size tier is this many times larger than the last.
const TIER_RATIO: f64 = 5.0;
/// The time to find that a tablet has nothing to merge.
const NOTHING_TO_MERGE_MS: f64 = 100.0;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub queue: VecDeque<Work>,
    pub running: Vec<Work>,
    pub down: bool,
    pub known_dead: bool,
    /// A snapshot's tablets name it, but it is not one of the snapshot's nodes.
    pub unregistered: bool,
}

/// The compaction of one tablet.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub txn: TxnId,
    pub partition: usize,
    pub tablet: usize,
    /// Its input, fixed when the job starts.
    pub segments: u32,
    pub fails: bool,
    /// These two are set when a thread takes it.
    pub started_ms: u64,
    pub ends_ms: u64,
    rewrites_mb: f64,
    serial: u64,
}

impl Node {
    pub fn alive(&self) -> bool {
        !self.known_dead && !self.unregistered
    }
}

impl Work {
    pub fn new(txn: TxnId, partition: usize, tablet: usize, score: u32, fails: bool) -> Self {
        let segments = if score < MIN_SEGMENTS { 0 } else { score.min(MAX_SEGMENTS) };
        let (started_ms, ends_ms, rewrites_mb, serial) = (0, 0, 0.0, 0);
        Self { txn, partition, tablet, segments, fails, started_ms, ends_ms, rewrites_mb, serial }
    }

    /// The time that it has taken by `now_ms`, and the MB that it has rewritten.
    pub fn done_by(&self, now_ms: u64) -> (u64, f64) {
        let busy_ms = now_ms - self.started_ms;
        (busy_ms, self.rewrites_mb * (busy_ms as f64 / (self.ends_ms - self.started_ms) as f64))
    }
}

/// The MB rewritten and the milliseconds taken. The logarithm charges now for the tiers that the
/// output has still to climb, so small merges cost more for each segment.
pub fn cost(model: &Model, segments: u32, segment_mb: f64) -> (f64, f64) {
    if segments == 0 {
        return (0.0, NOTHING_TO_MERGE_MS);
    }
    let input_mb = f64::from(segments) * segment_mb;
    let tiers = libm::log(model.merge_target_mb / input_mb) / libm::log(TIER_RATIO);
    let mb = input_mb * (1.0 + tiers.max(0.0));
    let opening_ms = model.task_fixed_ms + model.segment_ms * f64::from(segments);
    (mb, opening_ms + 1_000.0 * mb / model.thread_mb_per_s)
}

impl Cluster {
    /// Gives every free thread the head of its node's queue.
    pub fn dispatch_all(&mut self) {
        (0..self.nodes.len()).for_each(|node| self.dispatch(node));
    }

    fn dispatch(&mut self, node: usize) {
        while self.nodes[node].running.len() < self.layout.node_models[node].threads as usize
            && let Some(mut work) = self.nodes[node].queue.pop_front()
        {
            let segment_mb = self.layout.partitions[work.partition].segment_mb;
            let (mb, ms) = cost(&self.layout.node_models[node], work.segments, segment_mb);
            let ms = (libm::ceil(ms * self.slowness(node)) as u64).max(1);
            (work.started_ms, work.ends_ms) = (self.now_ms, self.now_ms.saturating_add(ms));
            (work.rewrites_mb, work.serial) = (mb, self.agenda.serial());
            self.agenda.add(work.ends_ms, Happening::WorkEnds { serial: work.serial, node });
            self.nodes[node].running.push(work);
        }
    }

    /// How many times longer than usual the node takes.
    pub fn slowness(&self, node: usize) -> f64 {
        let factor = |kind: &FaultKind| match *kind {
            FaultKind::SlowNode { factor, .. } => factor,
            _ => 1.0,
        };
        self.faults_of_node(node).map(factor).product()
    }

    pub(super) fn end_work(&mut self, node: usize, serial: u64) {
        let running = &mut self.nodes[node].running;
        // Work that was stopped leaves its end on the agenda.
        let Some(index) = running.iter().position(|work| work.serial == serial) else { return };
        let work = running.remove(index);
        self.count_work(&work);
        self.tablet_done(node, &work);
        self.dispatch(node);
    }

    /// Drops a transaction's queued work on a node, and stops its running work.
    pub(super) fn stop_work(&mut self, node: usize, txn: TxnId) {
        let node = &mut self.nodes[node];
        for work in node.queue.iter().filter(|work| work.txn == txn) {
            self.tallies.of(work.partition, |tally| tally.tablets.fall());
        }
        node.queue.retain(|work| work.txn != txn);
        let stopped: Vec<_> = node.running.extract_if(.., |work| work.txn == txn).collect();
        stopped.iter().for_each(|work| self.count_work(work));
    }
}
