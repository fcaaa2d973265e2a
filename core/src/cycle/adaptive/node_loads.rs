//! Whether a partition's nodes can take another job.

use super::oversized::{self, base_limit, is_oversized};
use crate::cycle::output::Cycle;
use crate::model::{Node, NodeId, Reason, Task};
use crate::select::Context;
use crate::state::PartitionState;
use alloc::vec::Vec;

/// A partition leaves a busy node to one that waits for it with this many times its score.
const YIELD_RATIO: f64 = 2.0;

/// Why a partition is passed over although slots are free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocker {
    NodeDead(NodeId),
    NodeFull(NodeId),
    /// Its nodes are too busy on average. This names the busiest.
    NodesBusy(NodeId),
    NodeAwaited(NodeId),
    Oversized,
}

impl Blocker {
    pub fn reason(self) -> Reason {
        match self {
            Self::NodeDead(_) => Reason::NODE_DEAD,
            Self::NodeFull(_) => Reason::NODE_FULL,
            Self::NodesBusy(_) | Self::NodeAwaited(_) => Reason::NODES_BUSY,
            Self::Oversized => Reason::OVERSIZED_WAITS,
        }
    }

    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::NodeDead(node) | Self::NodeFull(node) => Some(node),
            Self::NodesBusy(node) | Self::NodeAwaited(node) => Some(node),
            Self::Oversized => None,
        }
    }
}

/// How busy a partition's nodes may be, which depends on why it is offered a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Headroom {
    /// It has its table's turn: only a full node stops it.
    Turn,
    /// None ahead of it was passed over.
    First,
    /// It leaves a margin, so that those ahead find room before it does.
    Backfill,
}

/// The load of each registered node, as a cycle goes on. It is empty without `node_busy_tablets`.
#[derive(Clone, Debug, Default)]
pub struct NodeLoads {
    slots: u64,
    /// In order of id.
    nodes: Vec<Load>,
}

#[derive(Clone, Copy, Debug)]
struct Load {
    node: NodeId,
    alive: bool,
    taken: u64,
    /// The highest score among the partitions that were passed over because it is busy.
    awaited_by: f64,
}

impl NodeLoads {
    pub fn new<P>(context: &Context<P>, cycle: &Cycle) -> Self {
        let mut loads =
            Self { slots: context.values().node_busy_tablets.into(), nodes: Vec::new() };
        if loads.slots == 0 {
            return loads;
        }
        let beside = oversized::running_job(context, cycle).map(|job| job.partition);
        let counts = |job| Some(job) != beside && !cycle.booking.has_ended(job);
        let load = |node: Node| {
            let tasks = context
                .state
                .jobs
                .index()
                .pending_on(node.id)
                .filter(|task| counts(task.partition));
            let taken = tasks.map(|task| loads.weight(task.tablets)).sum();
            Load { node: node.id, alive: node.alive, taken, awaited_by: 0.0 }
        };
        loads.nodes = context.state.nodes.in_order().into_iter().map(load).collect();
        loads
    }

    pub fn blocker<P>(
        &self,
        context: &Context<P>,
        used: u64,
        partition: &PartitionState,
        headroom: Headroom,
    ) -> Option<Blocker> {
        if is_oversized(context, partition) && used >= base_limit(context) {
            return Some(Blocker::Oversized);
        }
        if self.nodes.is_empty() {
            return None;
        }
        let (mut sum, mut busiest) = (0, None::<&Load>);
        for at in partition.tablets.iter().filter_map(|tablet| self.find(tablet.node?)) {
            let load = &self.nodes[at];
            if !load.alive {
                return Some(Blocker::NodeDead(load.node));
            }
            if load.taken >= 2 * self.slots {
                return Some(Blocker::NodeFull(load.node));
            }
            if load.taken >= self.slots && load.awaited_by > YIELD_RATIO * max_score(partition) {
                return Some(Blocker::NodeAwaited(load.node));
            }
            sum += load.taken;
            busiest = busiest.filter(|busiest| busiest.taken >= load.taken).or(Some(load));
        }
        let busy = sum >= self.mean_allowed(headroom) * partition.tablets.len() as u64;
        busiest.filter(|_| busy).map(|busiest| Blocker::NodesBusy(busiest.node))
    }

    /// Keeps a passed-over partition's busy nodes from those with far lower scores. Otherwise jobs
    /// that are mostly on idle nodes would keep a few hot ones too busy for it for ever.
    pub fn reserve(&mut self, partition: &PartitionState) {
        for node in partition.tablets.iter().filter_map(|tablet| tablet.node) {
            if let Some(at) = self.find(node) {
                self.nodes[at].awaited_by = self.nodes[at].awaited_by.max(max_score(partition));
            }
        }
    }

    pub fn add(&mut self, task: &Task) {
        if let Some(at) = self.find(task.node) {
            self.nodes[at].taken += self.weight(task.tablets.len() as u64);
        }
    }

    /// Whether a partition further down the queue could still find loads.
    pub fn can_backfill(&self) -> bool {
        self.any_below(self.mean_allowed(Headroom::Backfill))
    }

    /// Whether some node probably has a thread with nothing to do.
    pub fn has_idle_thread(&self) -> bool {
        self.any_below((2 * self.slots).div_ceil(3))
    }

    pub fn has_idle_node(&self) -> bool {
        self.any_below(1)
    }

    fn any_below(&self, taken: u64) -> bool {
        self.nodes.is_empty() || self.nodes.iter().any(|load| load.alive && load.taken < taken)
    }

    fn mean_allowed(&self, headroom: Headroom) -> u64 {
        match headroom {
            Headroom::Turn => 2 * self.slots,
            Headroom::First => self.slots,
            Headroom::Backfill => self.slots - self.slots / 6,
        }
    }

    /// A node answers only when a task's last tablet is done, so counting all of a wide task would
    /// leave its threads idle towards the end.
    fn weight(&self, tablets: u64) -> u64 {
        tablets.min(self.slots.div_ceil(2))
    }

    fn find(&self, node: NodeId) -> Option<usize> {
        self.nodes.binary_search_by_key(&node, |load| load.node).ok()
    }
}

fn max_score(partition: &PartitionState) -> f64 {
    partition.stats.scores().unwrap_or_default().max
}
