//! The registered nodes.

use crate::model::{Node, NodeId};
use alloc::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Nodes {
    by_id: BTreeMap<NodeId, Node>,
    alive: u64,
}

impl Nodes {
    /// In order of id.
    pub fn iter(&self) -> impl Iterator<Item = &Node> {
        self.by_id.values()
    }

    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.by_id.get(&id)
    }

    pub fn is_alive(&self, id: NodeId) -> bool {
        self.get(id).is_some_and(|node| node.alive)
    }

    pub fn alive_count(&self) -> u64 {
        self.alive
    }

    pub(super) fn put(&mut self, node: Node) {
        self.remove(node.id);
        self.alive += u64::from(node.alive);
        self.by_id.insert(node.id, node);
    }

    pub(super) fn remove(&mut self, id: NodeId) {
        self.alive -= u64::from(self.by_id.remove(&id).is_some_and(|node| node.alive));
    }
}
