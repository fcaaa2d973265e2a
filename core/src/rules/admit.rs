//! Whether there is room for a job: under the limit, and on its nodes.

use super::{Context, Cycle};
use crate::store::Row;
use crate::{Job, NodeId, Reason, TaskState};
use alloc::vec::Vec;

/// Why a partition is passed over although slots are free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    NodeDead(NodeId),
    NodeFull(NodeId),
    /// With the busiest of them.
    NodesBusy(NodeId),
    Oversized,
}

impl Hold {
    pub fn reason(self) -> Reason {
        match self {
            Self::NodeDead(_) => Reason::NODE_DEAD,
            Self::NodeFull(_) => Reason::NODE_FULL,
            Self::NodesBusy(_) => Reason::NODES_BUSY,
            Self::Oversized => Reason::OVERSIZED_WAITS,
        }
    }

    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::NodeDead(node) | Self::NodeFull(node) | Self::NodesBusy(node) => Some(node),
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
    let oversized = context.store.jobs.wider_than(limit);
    oversized.filter(|job| cycle.freed(job.partition).is_none()).max_by_key(|job| job.slots())
}

pub fn limit<P>(context: &Context<P>, cycle: &Cycle) -> u64 {
    base_limit(context) + beside_limit(context, cycle).map_or(0, Job::slots)
}

/// Each registered node's unanswered tablets, as a cycle goes on. Empty without `node_slots`.
#[derive(Clone, Debug, Default)]
pub struct Room {
    /// In order of id.
    nodes: Vec<Load>,
}

#[derive(Clone, Copy, Debug)]
struct Load {
    node: NodeId,
    alive: bool,
    tablets: u64,
}

impl Room {
    pub fn after_endings<P>(context: &Context<P>, cycle: &Cycle) -> Self {
        let store = context.store;
        if context.values().node_slots == 0 {
            return Self::default();
        }
        let load = |node: crate::Node| {
            let tablets = store.jobs.backlog(node.id).map_or(0, |backlog| backlog.tablets);
            Load { node: node.id, alive: node.alive, tablets }
        };
        let mut room = Self { nodes: store.nodes.iter().map(load).collect() };
        let ended = cycle.ended.iter().filter_map(|(partition, _)| store.jobs.get(*partition));
        let tasks = ended.chain(beside_limit(context, cycle)).flat_map(|job| &job.tasks);
        for task in tasks.filter(|task| task.state == TaskState::Pending) {
            if let Some(at) = room.find(task.node) {
                room.nodes[at].tablets -= task.tablets.len() as u64;
            }
        }
        room
    }

    /// `insists` lets a job join busy nodes, but not full ones.
    pub fn hold<P>(
        &self,
        context: &Context<P>,
        used: u64,
        row: &Row,
        insists: bool,
    ) -> Option<Hold> {
        if is_oversized(context, row) && used >= base_limit(context) {
            return Some(Hold::Oversized);
        }
        if self.nodes.is_empty() {
            return None;
        }
        let slots = u64::from(context.values().node_slots);
        let (mut sum, mut busiest) = (0, None::<&Load>);
        for at in row.tablets.iter().filter_map(|tablet| self.find(tablet.node?)) {
            let load = &self.nodes[at];
            if !load.alive {
                return Some(Hold::NodeDead(load.node));
            }
            if load.tablets >= 2 * slots {
                return Some(Hold::NodeFull(load.node));
            }
            sum += load.tablets;
            busiest = busiest.filter(|busiest| busiest.tablets >= load.tablets).or(Some(load));
        }
        let busy = !insists && sum >= slots * row.tablets.len() as u64;
        busiest.filter(|_| busy).map(|busiest| Hold::NodesBusy(busiest.node))
    }

    pub fn take(&mut self, node: NodeId, tablets: usize) {
        if let Some(at) = self.find(node) {
            self.nodes[at].tablets += tablets as u64;
        }
    }

    /// The fewest unanswered tablets that any live node has.
    pub fn least_load(&self) -> Option<u64> {
        self.nodes.iter().filter(|load| load.alive).map(|load| load.tablets).min()
    }

    fn find(&self, node: NodeId) -> Option<usize> {
        self.nodes.binary_search_by_key(&node, |load| load.node).ok()
    }
}
