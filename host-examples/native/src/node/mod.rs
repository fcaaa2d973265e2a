//! A compute node: it serves `LakeService` and merges segment files in the shared folder.

pub(crate) mod merge;
mod work;

use crate::brpc::server;
use crate::folder::{self, Folder, Readers};
use crate::{address, net};
use anyhow::{Context, Result};
use lakepress_core::NodeId;
use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;
use tracing::{info, warn};
use work::Worker;

/// How a node runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The shared folder.
    pub lake: PathBuf,
    /// The id under which it announces its address there.
    pub id: NodeId,
    /// Default: a free port on loopback.
    pub listen: SocketAddr,
    /// Tablets merged at once. Default: 4, as in StarRocks.
    pub threads: NonZeroU16,
    /// Added to each tablet, to see what a slow node does. Default: none.
    pub delay: Duration,
}

impl Options {
    /// The defaults.
    pub fn new(lake: impl Into<PathBuf>, id: NodeId) -> Self {
        let threads = const { NonZeroU16::new(4).unwrap() };
        Self {
            lake: lake.into(),
            id,
            listen: net::ANY_LOOPBACK_PORT,
            threads,
            delay: Duration::ZERO,
        }
    }
}

/// Serves until `shutdown` completes, then drops the work in hand and removes its drafts.
pub async fn run(options: Options, shutdown: impl Future<Output = ()>) -> Result<()> {
    let Options { lake, id, listen, threads, delay } = options;
    let folder = Folder(lake);
    let created = std::fs::create_dir_all(folder.nodes());
    created.with_context(|| format!("cannot create {}", folder.nodes().display()))?;
    let claimed = address::claim(&folder.node(id)).await;
    let _claimed = claimed
        .with_context(|| format!("cannot run as node {id}; give each node an id of its own"))?;
    let listener = net::bind(listen).await?;
    folder::replace(&folder.node_threads(id), &threads.to_string(), Readers::Anyone)?;
    let _announced = address::announce(&folder.node(id), listener.local_addr()?)?;
    info!(node = id.0, address = %listener.local_addr()?, "node listening");

    let worker = Worker::new(folder, threads, delay);
    // Kept until the work has stopped, so that its last answers can still be sent.
    let mut serving = std::pin::pin!(net::serve(&listener, |stream, activity| {
        let peer = stream.peer_addr().map(|peer| peer.to_string()).unwrap_or_default();
        let conversation = server::converse(stream, activity, worker.clone());
        async move {
            if let Err(error) = conversation.await {
                warn!(peer, %error, "connection closed");
            }
        }
    }));
    tokio::select! {
        () = shutdown => {}
        never = &mut serving => match never {},
    }
    worker.stop().await;
    info!(node = id.0, "node stopped");
    Ok(())
}
