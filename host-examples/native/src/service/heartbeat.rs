//! Finding nodes by the addresses that they leave in the shared folder, and watching over them.

use super::cluster::Cluster;
use crate::brpc::{CallError, Client};
use crate::folder::{self, Folder};
use crate::{address, blocking};
use anyhow::Result;
use lakepress_core::{NodeId, TxnId};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tracing::warn;

const INTERVAL: Duration = Duration::from_millis(250);
const FIRST_ROUND: Duration = Duration::from_secs(2);
/// A node that is silent for this long is dead, and its calls fail.
const SILENCE: Duration = Duration::from_secs(15);

struct Watcher {
    address: String,
    client: Arc<Client>,
    task: JoinHandle<()>,
}

pub async fn watch(folder: &Folder, cluster: &Cluster) -> Infallible {
    // A node that does not run in this lake has no watcher.
    let mut watchers = BTreeMap::<NodeId, Option<Watcher>>::new();
    loop {
        match announced(folder.clone()).await {
            Ok(nodes) => {
                let gone: Vec<_> =
                    watchers.keys().filter(|it| !nodes.contains_key(it)).copied().collect();
                for node in gone {
                    watchers.remove(&node);
                    cluster.drop_node(node);
                }
                for (node, address) in nodes {
                    let Some((address, threads)) = address else {
                        watchers.insert(node, None);
                        cluster.set_node(node, None);
                        continue;
                    };
                    // A watcher ends when its node dies. The next one connects afresh.
                    let current = |it: &Watcher| it.address == address && !it.task.is_finished();
                    if !watchers.get(&node).and_then(Option::as_ref).is_some_and(current) {
                        let client = Arc::new(Client::new(&address));
                        let task =
                            tokio::spawn(ping(node, client.clone(), threads, cluster.clone()));
                        watchers.insert(node, Some(Watcher { address, client, task }));
                    }
                }
            }
            Err(error) => warn!(%error, "cannot list the nodes"),
        }
        sleep(INTERVAL).await;
    }
}

/// Gives [`watch`] a moment to try every node, so that the first poll sees the whole cluster.
pub async fn first_round(folder: &Folder, cluster: &Cluster) {
    let expected = announced(folder.clone()).await.map_or(0, |nodes| nodes.len());
    let all_tried = async {
        while cluster.node_facts().len() < expected {
            sleep(Duration::from_millis(5)).await;
        }
    };
    let _ = timeout(FIRST_ROUND, all_tried).await;
}

/// Each node's address and threads. A node need not say how many threads it has.
async fn announced(
    folder: Folder,
) -> Result<BTreeMap<NodeId, Option<(String, Option<NonZeroU16>)>>> {
    blocking(move || {
        let files = folder::numbered(&folder.nodes())?.into_iter();
        // A file that cannot be read makes its own node dead, and affects no other.
        let read = |node| {
            let address = address::read(&folder.node(node)).ok()??;
            let threads = std::fs::read_to_string(folder.node_threads(node)).unwrap_or_default();
            Some((address, threads.trim().parse().ok()))
        };
        Ok(files.map(|(id, _)| (NodeId(id), read(NodeId(id)))).collect())
    })
    .await
}

/// `LakeService` has no ping, but it answers at once to the abort of transaction 0, which never exists.
async fn ping(
    node: NodeId,
    client: Arc<Client>,
    mut threads: Option<NonZeroU16>,
    cluster: Cluster,
) {
    while let Ok(_) | Err(CallError::Refused(..)) = client.abort_compaction(TxnId(0), SILENCE).await
    {
        cluster.set_node(node, Some(client.clone()));
        if let Some(threads) = threads.take() {
            cluster.set_threads(node, threads);
        }
        sleep(INTERVAL * 2).await;
    }
    cluster.set_node(node, None);
    client.close();
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.task.abort();
        self.client.close();
    }
}
