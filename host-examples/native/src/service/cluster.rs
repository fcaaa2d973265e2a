//! The nodes, and which of them serves each tablet.

use crate::brpc::Client;
use crate::brpc::messages::{CompactRequest, Status};
use crate::driver::{Handle, Nodes, TaskError};
use crate::lake::PartitionInfo;
use crate::locked;
use lakepress_core::{Event, NodeId, PartitionId, Start, Tablet, TabletId, Task, TxnId};
use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tracing::{info, warn};

/// Changes are reported under the lock, so that the core hears of them in their order.
#[derive(Clone)]
pub struct Cluster {
    state: Arc<Mutex<State>>,
    handle: Handle,
}

#[derive(Default)]
struct State {
    /// A dead node has no client.
    nodes: BTreeMap<NodeId, Option<Arc<Client>>>,
    tablets: BTreeMap<PartitionId, Vec<Tablet>>,
}

impl Cluster {
    pub fn new(handle: Handle) -> Self {
        Self { state: Arc::default(), handle }
    }

    /// A node answers through this client, or with `None` does not answer.
    pub fn set_node(&self, node: NodeId, client: Option<Arc<Client>>) {
        let (mut state, alive) = (locked(&self.state), client.is_some());
        if state.nodes.insert(node, client).map(|before| before.is_some()) != Some(alive) {
            if alive {
                info!(node = node.0, "node alive");
            } else {
                warn!(node = node.0, "node dead");
            }
            self.handle.report(Event::Node { node, alive });
            state.move_tablets(&self.handle);
        }
    }

    pub fn set_threads(&self, node: NodeId, threads: NonZeroU16) {
        self.handle.report(Event::NodeThreads { node, threads: threads.get() });
    }

    pub fn drop_node(&self, node: NodeId) {
        let mut state = locked(&self.state);
        if let Some(client) = state.nodes.remove(&node) {
            client.inspect(|client| client.close());
            info!(node = node.0, "node dropped");
            self.handle.report(Event::NodeDropped { node });
            state.move_tablets(&self.handle);
        }
    }

    pub fn node_facts(&self) -> Vec<Event> {
        let state = locked(&self.state);
        state.nodes.iter().map(|(&node, it)| Event::Node { node, alive: it.is_some() }).collect()
    }

    /// Places a partition's tablets, and hands `report` the event that says so.
    pub fn add_partition(&self, info: &PartitionInfo, report: impl FnOnce(Event)) {
        let mut state = locked(&self.state);
        let nodes = state.liveness();
        let tablets: Vec<_> =
            info.tablets.iter().map(|&id| Tablet::new(id, place(id, &nodes))).collect();
        state.tablets.insert(info.id, tablets.clone());
        let PartitionInfo { id: partition, table, db, version, .. } = *info;
        let name = Some(info.name.clone());
        report(Event::Partition { partition, table, db, name, version, tablets });
    }

    fn client(&self, node: NodeId) -> Option<Arc<Client>> {
        locked(&self.state).nodes.get(&node)?.clone()
    }
}

impl State {
    fn liveness(&self) -> Vec<(NodeId, bool)> {
        self.nodes.iter().map(|(node, client)| (*node, client.is_some())).collect()
    }

    fn move_tablets(&mut self, handle: &Handle) {
        let nodes = self.liveness();
        for (&partition, tablets) in &mut self.tablets {
            for tablet in tablets {
                let node = place(tablet.id, &nodes);
                if std::mem::replace(&mut tablet.node, node) != node {
                    handle.report(Event::TabletMoved { partition, tablet: tablet.id, node });
                }
            }
        }
    }
}

/// Tablets are dealt to the nodes in turn. Any node can read any file, so the tablets of a dead node
/// are dealt to the live ones.
fn place(tablet: TabletId, nodes: &[(NodeId, bool)]) -> Option<NodeId> {
    let count = nodes.len() as u64;
    let (home, alive) = nodes[tablet.0.checked_rem(count)? as usize];
    if alive {
        return Some(home);
    }
    let mut living = nodes.iter().filter(|(_, alive)| *alive);
    let turn = (tablet.0 / count).checked_rem(living.clone().count() as u64)?;
    living.nth(turn as usize).map(|(node, _)| *node)
}

impl Nodes for Cluster {
    async fn compact(&self, txn: TxnId, start: &Start, task: &Task) -> Result<(), TaskError> {
        let failure = |failed_tablets, cause: &str| TaskError {
            failed_tablets,
            message: format!("node {}: {cause}", task.node),
        };
        let client =
            self.client(task.node).ok_or_else(|| failure(Vec::new(), "it is not alive"))?;
        let request = CompactRequest::of_task(txn, start, task);
        let response = client.compact(&request, Duration::from_millis(start.task_timeout_ms)).await;
        let response = response.map_err(|error| failure(Vec::new(), &error.to_string()))?;
        let failed: Vec<_> =
            response.failed_tablets.iter().map(|id| TabletId(id.cast_unsigned())).collect();
        match response.status.as_ref().and_then(Status::error) {
            None if failed.is_empty() => Ok(()),
            error => Err(failure(failed, error.as_deref().unwrap_or("some tablets failed"))),
        }
    }

    async fn cancel(&self, txn: TxnId, node: NodeId) {
        if let Some(client) = self.client(node) {
            let _ = client.abort_compaction(txn, Duration::MAX).await;
        }
    }
}
