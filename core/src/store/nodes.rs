//! The registered nodes.

use crate::{Node, NodeId};
use alloc::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Nodes {
    alive_by_id: BTreeMap<NodeId, bool>,
    alive: u64,
}

impl Nodes {
    pub fn iter(&self) -> impl Iterator<Item = Node> {
        self.alive_by_id.iter().map(|(id, alive)| Node::new(*id, *alive))
    }

    pub fn contains(&self, id: NodeId) -> bool {
        self.alive_by_id.contains_key(&id)
    }

    pub fn alive(&self) -> u64 {
        self.alive
    }

    pub fn put(&mut self, id: NodeId, alive: bool) {
        self.alive -= u64::from(self.alive_by_id.insert(id, alive) == Some(true));
        self.alive += u64::from(alive);
    }

    pub fn remove(&mut self, id: NodeId) {
        self.alive -= u64::from(self.alive_by_id.remove(&id) == Some(true));
    }
}
