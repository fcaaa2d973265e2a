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

/// A node is sent work this long before it should have a thread free, so that it never idles. With
/// slower cycles, it is two of them.
const LEAD_MS: u64 = 800;
/// A tablet is long if it takes this many times as long as a typical one.
const LONG_RATIO: f64 = 10.0;
/// A node whose tasks are all overdue is offered a job this long after its last.
const PROBE_MS: u64 = 900_000;

#[derive(Clone, Debug)]
pub struct NodeLoads {
    pub(super) now_ms: u64,
    pub(super) lead_ms: u64,
    /// What recent jobs gained for each thread-second.
    pub(super) going_rate: f64,
    /// A tablet that takes longer than this is long.
    pub(super) long_ms: u64,
    /// Every registered node, in order of id.
    pub(super) nodes: Vec<Load>,
}

#[derive(Clone, Debug)]
pub(super) struct Load {
    pub node: NodeId,
    pub alive: bool,
    /// A partition that was passed over waits for it.
    pub claimed: bool,
    /// The least patience of those of them whose scores are dire.
    pub dire_patience_ms: u64,
    pub threads: usize,
    /// Its unanswered tablets that are long.
    pub long_tablets: usize,
    /// When each of its busy threads is free, the earliest on top.
    free_ms: BinaryHeap<Reverse<u64>>,
    unanswered_tablets: u64,
    unanswered_hot_tablets: usize,
}

impl NodeLoads {
    pub fn new<P>(context: &Context<P>, cycle: &Cycle) -> Self {
        let (state, now_ms) = (context.state, context.now_ms);
        let estimate = libm::round(state.learned.threads()) as u16;
        let long_ms = match state.learned.typical_tablet_s {
            0.0 => u64::MAX,
            typical_s => (1_000.0 * LONG_RATIO * typical_s) as u64,
        };
        let load = |node: &Node| {
            let mut load = Load::idle(node, node.threads.unwrap_or(estimate).into());
            let pending = state.jobs.index().pending_on(node.id).map(|task| task.partition);
            let jobs = state.jobs.of_partitions(pending.filter(|id| !cycle.booking.has_ended(*id)));
            load.count(jobs.filter_map(|job| Some((job, job.task(node.id)?))), now_ms, long_ms);
            load
        };
        let lead_ms = context.values().cycle_interval_ms.saturating_mul(2).max(LEAD_MS);
        let nodes = state.nodes.iter().map(load).collect();
        let mut loads = Self { now_ms, lead_ms, going_rate: 0.0, long_ms, nodes };
        loads.going_rate = state.learned.going_rate(loads.live_threads(), now_ms);
        loads
    }

    pub fn live_threads(&self) -> usize {
        self.nodes.iter().filter(|load| load.alive).map(|load| load.threads).sum()
    }

    /// Whether some node is about to have a thread free.
    pub fn any_open(&self) -> bool {
        self.nodes.iter().any(|load| load.alive && load.wait_ms(self.now_ms) <= self.lead_ms)
    }

    pub fn any_idle(&self) -> bool {
        self.nodes.iter().any(|load| load.alive && load.unanswered_tablets == 0)
    }

    /// For placing tablets. A node that is not open counts as full, however few its tablets.
    pub fn capacities(&self) -> Vec<Capacity> {
        let capacity = |load: &Load| {
            let threads = load.threads as u64;
            let soon_ms = later(self.now_ms, self.lead_ms);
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
        // Where the work is not located, each tablet counts as its chance of being a hot one.
        let weight = |piece: &Piece| match predictor.work_is_located() {
            true => 1.0,
            false => {
                (predictor.tablet_s(piece) / predictor.exact_s(&predictor.at_worst(piece))).min(1.0)
            }
        };
        let hot = task.iter().filter(|piece| is_hot(candidate, piece)).map(weight);
        let hot = libm::ceil(hot.sum()) as usize;
        let wait_ms = load.wait_ms(now_ms);
        let others_end_ms = load.free_ms.iter().map(|Reverse(free_ms)| *free_ms).max().unwrap_or(0);
        let mut ends_ms: Vec<_> =
            task.iter().map(|it| load.deal(now_ms, milliseconds(predictor.tablet_s(it)))).collect();
        ends_ms.sort_unstable();
        ends_ms.drain(..ends_ms.len().saturating_sub(load.threads));
        let largest =
            task.iter().max_by(|a, b| predictor.tablet_s(a).total_cmp(&predictor.tablet_s(b)));
        let largest = &predictor.at_worst(largest.unwrap_or(&task[0]));
        let tablet_ms = milliseconds(predictor.exact_s(largest));
        load.unanswered_hot_tablets += hot;
        load.long_tablets += if tablet_ms > self.long_ms { hot } else { 0 };
        load.unanswered_tablets += task.len() as u64;
        let from_bytes = largest.bytes.is_some();
        // Without bytes, a table's other partitions may have files of quite another size.
        let is_own = candidate.partition.learned().is_some_and(|learned| learned.measured);
        Forecast {
            ends_ms,
            tablet_ms,
            estimate_ms: milliseconds(cost::estimate_s(largest)),
            hot_tablets: hot as u32,
            rounds: hot.div_ceil(load.threads) as u32,
            wait_ms,
            tablets_owed: load.unanswered_hot_tablets as u32,
            shares_node: others_end_ms > later(later(now_ms, wait_ms), tablet_ms / 10),
            fills_node: load.wait_ms(now_ms) > 0,
            overtaken: false,
            work_is_located: predictor.work_is_located(),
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
    fn idle(node: &Node, threads: usize) -> Self {
        Self {
            node: node.id,
            alive: node.alive,
            claimed: false,
            dire_patience_ms: u64::MAX,
            threads,
            long_tablets: 0,
            free_ms: BinaryHeap::new(),
            unanswered_tablets: 0,
            unanswered_hot_tablets: 0,
        }
    }

    /// How long a new tablet would wait for a thread.
    pub fn wait_ms(&self, now_ms: u64) -> u64 {
        let earliest = self.free_ms.peek().filter(|_| self.free_ms.len() >= self.threads);
        earliest.map_or(0, |Reverse(free_ms)| free_ms.saturating_sub(now_ms))
    }

    /// Counts its unanswered tasks, which come oldest first.
    ///
    /// A task that is overdue by some time is taken to hold its threads for as long again. That is
    /// all that keeps work from piling up on a slow or silent node. But its answer may have been
    /// lost, so overdue tasks close a node only until it answers a later one or is due a probe.
    fn count<'a>(
        &mut self,
        tasks: impl Iterator<Item = (&'a Job, &'a JobTask)>,
        now_ms: u64,
        long_ms: u64,
    ) {
        let (mut overdue, mut newest_ms) = (Vec::new(), 0);
        for (job, task) in tasks {
            let forecast = task.forecast.as_ref();
            let hot = forecast.map_or(task.tablets.len(), |it| it.hot_tablets as usize);
            self.unanswered_tablets += task.tablets.len() as u64;
            self.unanswered_hot_tablets += hot;
            self.long_tablets += forecast.filter(|it| it.tablet_ms > long_ms).map_or(0, |_| hot);
            newest_ms = job.started_ms;
            let end_ms = forecast.map_or(job.started_ms, Forecast::end_ms);
            if end_ms <= now_ms {
                let free_ms = later(now_ms, (now_ms - end_ms).max(1));
                overdue.push((free_ms, hot, forecast.is_some_and(|it| it.overtaken)));
            }
            let ends_ms = forecast.into_iter().flat_map(|it| &it.ends_ms);
            ends_ms.filter(|ms| **ms > now_ms).for_each(|ms| self.occupy(*ms));
        }
        let (probes, mut doubtful) = (later(newest_ms, PROBE_MS) <= now_ms, 0);
        for (free_ms, hot, overtaken) in overdue {
            let held = match probes || overtaken {
                true => {
                    doubtful += 1;
                    usize::from(doubtful < self.threads)
                }
                false => hot.clamp(1, self.threads),
            };
            (0..held).for_each(|_| self.occupy(free_ms));
        }
    }

    /// Only the latest ends matter: an earlier one frees a thread for work that is counted already.
    fn occupy(&mut self, free_ms: u64) {
        if self.free_ms.len() < self.threads {
            self.free_ms.push(Reverse(free_ms));
        } else if let Some(mut earliest) = self.free_ms.peek_mut() {
            earliest.0 = earliest.0.max(free_ms);
        }
    }

    /// Gives when the tablet ends.
    fn deal(&mut self, now_ms: u64, tablet_ms: u64) -> u64 {
        let end_ms = later(later(now_ms, self.wait_ms(now_ms)), tablet_ms);
        self.occupy(end_ms);
        end_ms
    }
}
