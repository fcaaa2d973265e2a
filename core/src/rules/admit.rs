//! Whether there is room for a job: under the limit, and on its nodes.

use super::{Context, Cycle};
use crate::store::Row;
use crate::{Job, Node, NodeId, Reason, Task};
use alloc::vec::Vec;

/// A partition leaves a busy node to one that waits for it with this many times its score.
const YIELD_RATIO: f64 = 2.0;

/// Why a partition is passed over although slots are free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    NodeDead(NodeId),
    NodeFull(NodeId),
    /// With the busiest of them.
    NodesBusy(NodeId),
    NodeAwaited(NodeId),
    Oversized,
}

impl Hold {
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

/// The limit that the settings give.
pub fn base_limit<P>(context: &Context<P>) -> u64 {
    let settings = context.values();
    u64::try_from(settings.max_tasks)
        .unwrap_or(context.store.nodes.alive() * u64::from(settings.slots_per_node))
}

pub fn is_oversized<P>(context: &Context<P>, row: &Row) -> bool {
    context.values().oversized_beside_limit && row.tablets.len() as u64 > base_limit(context)
}

/// The running job whose slots are on top of the limit, so that it does not shut out the rest.
pub fn beside_limit<'a, P>(context: &Context<'a, P>, cycle: &Cycle) -> Option<&'a Job> {
    let limit = base_limit(context);
    if !context.values().oversized_beside_limit || limit == 0 {
        return None;
    }
    let oversized = context.jobs_of(context.waits.wider_than(limit));
    oversized.filter(|job| cycle.freed(job.partition).is_none()).max_by_key(|job| job.slots())
}

pub fn limit<P>(context: &Context<P>, cycle: &Cycle) -> u64 {
    base_limit(context) + beside_limit(context, cycle).map_or(0, Job::slots)
}

/// A partition's standing in the walk, which says how busy its nodes may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// It has its table's turn: only a full node stops it.
    Turn,
    /// None ahead of it was passed over.
    First,
    /// It leaves a margin, so that those ahead find room before it does.
    Backfill,
}

/// The load of each registered node, as a cycle goes on. It is empty without `node_busy_tablets`.
#[derive(Clone, Debug, Default)]
pub struct Room {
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

impl Room {
    pub fn after_endings<P>(context: &Context<P>, cycle: &Cycle) -> Self {
        let mut room = Self { slots: context.values().node_busy_tablets.into(), nodes: Vec::new() };
        if room.slots == 0 {
            return room;
        }
        let beside = beside_limit(context, cycle).map(|job| job.partition);
        let counts = |job| Some(job) != beside && cycle.freed(job).is_none();
        let load = |node: Node| {
            let tasks = context.waits.backlog(node.id).filter(|(job, _)| counts(*job));
            let taken = tasks.map(|(_, tablets)| room.weight(tablets)).sum();
            Load { node: node.id, alive: node.alive, taken, awaited_by: 0.0 }
        };
        room.nodes = context.store.nodes.in_order().into_iter().map(load).collect();
        room
    }

    pub fn hold<P>(
        &self,
        context: &Context<P>,
        used: u64,
        row: &Row,
        claim: Claim,
    ) -> Option<Hold> {
        if is_oversized(context, row) && used >= base_limit(context) {
            return Some(Hold::Oversized);
        }
        if self.nodes.is_empty() {
            return None;
        }
        let (mut sum, mut busiest) = (0, None::<&Load>);
        for at in row.tablets.iter().filter_map(|tablet| self.find(tablet.node?)) {
            let load = &self.nodes[at];
            if !load.alive {
                return Some(Hold::NodeDead(load.node));
            }
            if load.taken >= 2 * self.slots {
                return Some(Hold::NodeFull(load.node));
            }
            if load.taken >= self.slots && load.awaited_by > YIELD_RATIO * max_score(row) {
                return Some(Hold::NodeAwaited(load.node));
            }
            sum += load.taken;
            busiest = busiest.filter(|busiest| busiest.taken >= load.taken).or(Some(load));
        }
        let busy = sum >= self.mean_allowed(claim) * row.tablets.len() as u64;
        busiest.filter(|_| busy).map(|busiest| Hold::NodesBusy(busiest.node))
    }

    /// Keeps a passed-over partition's busy nodes from those with far lower scores. Otherwise jobs
    /// that are mostly on idle nodes would keep a few hot ones too busy for it for ever.
    pub fn reserve(&mut self, row: &Row) {
        for node in row.tablets.iter().filter_map(|tablet| tablet.node) {
            if let Some(at) = self.find(node) {
                self.nodes[at].awaited_by = self.nodes[at].awaited_by.max(max_score(row));
            }
        }
    }

    pub fn take(&mut self, task: &Task) {
        if let Some(at) = self.find(task.node) {
            self.nodes[at].taken += self.weight(task.tablets.len() as u64);
        }
    }

    /// Whether a partition further down the queue could still find room.
    pub fn can_backfill(&self) -> bool {
        self.any_below(self.mean_allowed(Claim::Backfill))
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

    fn mean_allowed(&self, claim: Claim) -> u64 {
        match claim {
            Claim::Turn => 2 * self.slots,
            Claim::First => self.slots,
            Claim::Backfill => self.slots - self.slots / 6,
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

fn max_score(row: &Row) -> f64 {
    row.stats.scores_or_zero.max
}
