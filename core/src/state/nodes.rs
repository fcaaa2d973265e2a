//! The registered nodes.

use crate::model::{IdMap, Node, NodeId, sorted_by_key};
use alloc::vec::Vec;

#[derive(Clone, Debug, Default)]
pub struct Nodes {
    alive_by_id: IdMap<NodeId, bool>,
    alive: u64,
}

impl Nodes {
    pub fn in_order(&self) -> Vec<Node> {
        let nodes = self.alive_by_id.iter().map(|(id, alive)| Node::new(*id, *alive));
        sorted_by_key(nodes, |node| node.id)
    }

    pub fn contains(&self, id: NodeId) -> bool {
        self.alive_by_id.contains_key(&id)
    }

    pub fn alive_count(&self) -> u64 {
        self.alive
    }

    pub(super) fn put(&mut self, id: NodeId, alive: bool) {
        self.alive -= u64::from(self.alive_by_id.insert(id, alive) == Some(true));
        self.alive += u64::from(alive);
    }

    pub(super) fn remove(&mut self, id: NodeId) {
        self.alive -= u64::from(self.alive_by_id.remove(&id) == Some(true));
    }
}
