//! Choosing nodes for tablets that any node can take.

use crate::model::NodeId;
use crate::select::{Context, Piece};
use alloc::vec::Vec;

/// How full one live node is.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub node: NodeId,
    pub tablets: u64,
    pub threads: u64,
}

/// Every live node with its unanswered tablets, in order of id, if the host lets the core place any.
pub fn by_slots<P>(context: &Context<P>) -> Vec<Capacity> {
    let state = context.state;
    let live = state.nodes.iter().take_while(|_| state.host.any_node).filter(|node| node.alive);
    let capacity = live.map(|node| Capacity {
        node: node.id,
        tablets: state.jobs.index().pending_on(node.id).map(|task| task.tablets).sum(),
        threads: node.threads.map_or(context.values().slots_per_node.max(1), |it| it).into(),
    });
    capacity.collect()
}

/// Gives each tablet without a node to the node that it leaves least full, and counts them all.
pub fn place(pieces: &mut [Piece], nodes: &mut [Capacity]) {
    for node in pieces.iter().filter_map(|piece| piece.node) {
        if let Ok(at) = nodes.binary_search_by_key(&node, |it| it.node) {
            nodes[at].tablets += 1;
        }
    }
    let fullness = |it: &Capacity| (it.tablets + 1) as f64 / it.threads as f64;
    for piece in pieces.iter_mut().filter(|piece| piece.node.is_none()) {
        if let Some(emptiest) = nodes.iter_mut().min_by(|a, b| fullness(a).total_cmp(&fullness(b)))
        {
            emptiest.tablets += 1;
            piece.node = Some(emptiest.node);
        }
    }
}
