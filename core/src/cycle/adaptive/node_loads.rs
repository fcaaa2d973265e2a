//! Each node's load, as the predicted time at which each of its threads is free.

use crate::cycle::output::Cycle;
use crate::cycle::placement::Capacity;
use crate::model::limits::later;
use crate::model::{Forecast, Job, JobTask, Node, NodeId};
use crate::select::cost::{self, Predictor};
use crate::select::{Candidate, Context, Piece, urgency};
use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;

/// A node is sent work this many cycles before it should have a thread free, so that it never idles.
const LEAD_CYCLES: u64 = 2;
/// The same for a node whose threads are only estimated.
const BLIND_LEAD_CYCLES: u64 = 6;
/// A task is long if typical partitions gain this much score while it runs.
const LONG_POINTS: f64 = 2.0;

#[derive(Clone, Debug)]
pub struct NodeLoads {
    pub(super) now_ms: u64,
    /// A tablet that takes longer than this is long.
    pub(super) long_ms: u64,
    /// Every registered node, in order of id.
    pub(super) nodes: Vec<Load>,
}

#[derive(Clone, Debug)]
pub(super) struct Load {
    pub node: NodeId,
    pub alive: bool,
    pub threads: usize,
    /// The threads that it certainly has.
    pub sure_threads: usize,
    pub lead_ms: u64,
    /// Its threads that run long tablets.
    pub long_threads: usize,
    /// A partition that was passed over waits for it.
    pub claimed: bool,
    /// When each of its busy threads is free, the earliest on top.
    free_ms: BinaryHeap<Reverse<u64>>,
    unanswered_tablets: u64,
}

impl NodeLoads {
    pub fn new<P>(context: &Context<P>, cycle: &Cycle) -> Self {
        let (state, now_ms) = (context.state, context.now_ms);
        let long_ms = (1_000.0 * LONG_POINTS * state.learned.seconds_per_point(now_ms)) as u64;
        let load = |node: &Node| {
            let mut load = Load::idle(context, node);
            let pending = state.jobs.index().pending_on(node.id).map(|task| task.partition);
            for job in state.jobs.of_partitions(pending.filter(|id| !cycle.booking.has_ended(*id)))
            {
                job.task(node.id).into_iter().for_each(|it| load.count(job, it, now_ms, long_ms));
            }
            load
        };
        Self { now_ms, long_ms, nodes: state.nodes.iter().map(load).collect() }
    }

    pub fn any_open(&self) -> bool {
        self.nodes.iter().any(|load| load.is_open(self.now_ms))
    }

    pub fn any_idle(&self) -> bool {
        self.nodes.iter().any(|load| load.alive && load.unanswered_tablets == 0)
    }

    /// For placing tablets. A node that is not open counts as full, however few its tablets.
    pub fn capacities(&self) -> Vec<Capacity> {
        let capacity = |load: &Load| {
            let threads = load.threads as u64;
            let soon_ms = later(self.now_ms, load.lead_ms);
            let busy =
                load.free_ms.iter().filter(|Reverse(free_ms)| *free_ms > soon_ms).count() as u64;
            let tablets = if busy < threads { busy } else { load.unanswered_tablets.max(busy) };
            Capacity { node: load.node, tablets, threads }
        };
        self.nodes.iter().filter(|load| load.alive).map(capacity).collect()
    }

    /// Deals a new task's tablets to its node's threads in order, as the node will.
    pub fn add_task(
        &mut self,
        candidate: &Candidate,
        predictor: &Predictor,
        task: &[Piece],
    ) -> Forecast {
        let now_ms = self.now_ms;
        let Some(at) = task[0].node.and_then(|node| self.find(node)) else {
            return Forecast::default();
        };
        let load = &mut self.nodes[at];
        let milliseconds = |seconds: f64| libm::ceil(1_000.0 * seconds) as u64;
        let hot = task.iter().filter(|piece| is_hot(candidate, piece)).count();
        let busy_threads = (load.free_ms.len() + hot) as u32;
        let mut ends_ms: Vec<_> =
            task.iter().map(|it| load.deal(now_ms, milliseconds(predictor.tablet_s(it)))).collect();
        ends_ms.sort_unstable();
        ends_ms.drain(..ends_ms.len().saturating_sub(load.threads));
        let largest =
            task.iter().max_by(|a, b| predictor.tablet_s(a).total_cmp(&predictor.tablet_s(b)));
        let largest = largest.unwrap_or(&task[0]);
        let tablet_ms = milliseconds(predictor.tablet_s(largest));
        load.long_threads += if tablet_ms > self.long_ms { hot } else { 0 };
        load.unanswered_tablets += task.len() as u64;
        let scores = candidate.scores().unwrap_or_default();
        let from_bytes = largest.bytes.is_some();
        // Without bytes, a table's other partitions may have files of quite another size.
        let is_own = candidate.partition.learned().is_some_and(|learned| learned.measured);
        Forecast {
            ends_ms,
            tablet_ms,
            estimate_ms: milliseconds(cost::estimate_s(largest)),
            hot_tablets: hot as u32,
            rounds: hot.div_ceil(load.threads) as u32,
            busy_threads,
            work_is_located: candidate.has_tablet_scores() || scores.avg >= scores.max / 2.0,
            from_bytes,
            measured: is_own || from_bytes && predictor.is_measured(),
            running_ms: None,
            answered_ms: None,
        }
    }

    pub(super) fn find(&self, node: NodeId) -> Option<usize> {
        self.nodes.binary_search_by_key(&node, |load| load.node).ok()
    }
}

/// Whether the tablet may be one of those that give the partition its score.
pub(super) fn is_hot(candidate: &Candidate, piece: &Piece) -> bool {
    !candidate.has_tablet_scores()
        || piece.has_work && piece.score >= urgency::max_score(candidate) / 2.0
}

impl Load {
    fn idle<P>(context: &Context<P>, node: &Node) -> Self {
        let learned = &context.state.learned;
        let estimate = libm::round(learned.threads()) as u16;
        let cycles = if node.threads.is_some() { LEAD_CYCLES } else { BLIND_LEAD_CYCLES };
        Self {
            node: node.id,
            alive: node.alive,
            threads: node.threads.unwrap_or(estimate).into(),
            sure_threads: node.threads.unwrap_or(learned.threads_seen.max(1)).into(),
            lead_ms: context.values().cycle_interval_ms.saturating_mul(cycles),
            long_threads: 0,
            claimed: false,
            free_ms: BinaryHeap::new(),
            unanswered_tablets: 0,
        }
    }

    /// How long a new tablet would wait for a thread.
    pub fn wait_ms(&self, now_ms: u64) -> u64 {
        let earliest = self.free_ms.peek().filter(|_| self.free_ms.len() >= self.threads);
        earliest.map_or(0, |Reverse(free_ms)| free_ms.saturating_sub(now_ms))
    }

    pub fn is_open(&self, now_ms: u64) -> bool {
        self.alive && self.wait_ms(now_ms) <= self.lead_ms
    }

    /// A task that is overdue by some time is taken to hold its threads for as long again. That is
    /// all that keeps work from piling up on a slow or silent node.
    fn count(&mut self, job: &Job, task: &JobTask, now_ms: u64, long_ms: u64) {
        self.unanswered_tablets += task.tablets.len() as u64;
        let forecast = task.forecast.as_ref();
        let held = forecast.map_or(task.tablets.len(), |it| it.hot_tablets as usize);
        let end_ms = forecast.map_or(job.started_ms, Forecast::end_ms);
        if end_ms <= now_ms {
            let free_ms = later(now_ms, (now_ms - end_ms).max(1));
            (0..held.clamp(1, self.threads)).for_each(|_| self.occupy(free_ms));
        }
        let Some(forecast) = forecast else { return };
        forecast.ends_ms.iter().filter(|ms| **ms > now_ms).for_each(|ms| self.occupy(*ms));
        self.long_threads += if forecast.tablet_ms > long_ms { held } else { 0 };
    }

    /// Only the latest ends matter: an earlier one frees a thread for work that is counted already.
    fn occupy(&mut self, free_ms: u64) {
        self.free_ms.push(Reverse(free_ms));
        if self.free_ms.len() > self.threads {
            self.free_ms.pop();
        }
    }

    /// Gives when the tablet ends.
    fn deal(&mut self, now_ms: u64, tablet_ms: u64) -> u64 {
        let end_ms = later(later(now_ms, self.wait_ms(now_ms)), tablet_ms);
        self.occupy(end_ms);
        end_ms
    }
}
