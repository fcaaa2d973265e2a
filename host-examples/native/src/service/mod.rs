//! A whole host: the [`driver`](crate::driver), a store in SQLite, brpc nodes and an HTTP interface.

mod cluster;
mod heartbeat;
mod http;
mod problem;
mod routes;
mod store;
mod trace_file;
mod vacuum;

use crate::driver::Driver;
use crate::folder::Folder;
use crate::lake::{Lake, NotLeader};
use crate::{address, blocking, net};
use anyhow::Result;
use cluster::Cluster;
use lakepress_core::driver::Engine;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use store::Store;
use tokio::time::sleep;
use tracing::info;

const STANDBY_RETRY: Duration = Duration::from_millis(500);

/// How a host runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The shared folder. A lake is created there if it has none.
    pub lake: PathBuf,
    /// For operators, writers and Prometheus. Default: a free port on loopback.
    pub listen: SocketAddr,
    /// A file to append a trace to. Default: none.
    pub trace: Option<PathBuf>,
    /// If the lake has a leader, wait to take over instead of failing. Default: off.
    pub standby: bool,
}

impl Options {
    /// The defaults.
    pub fn new(lake: impl Into<PathBuf>) -> Self {
        Self { lake: lake.into(), listen: net::ANY_LOOPBACK_PORT, trace: None, standby: false }
    }
}

/// Leads the lake with a fresh `engine` until `shutdown` completes or another host takes over.
pub async fn run(
    options: Options,
    engine: impl Engine<Error: std::error::Error + Send + Sync + 'static>,
    shutdown: impl Future<Output = ()>,
) -> Result<()> {
    let mut shutdown = std::pin::pin!(shutdown);
    let lake = tokio::select! {
        lake = become_leader(&options) => Arc::new(lake?),
        () = &mut shutdown => return Ok(()),
    };
    let driver = Driver::default();
    let handle = driver.handle();
    let trace =
        options.trace.as_deref().map(|path| trace_file::start(path, &handle)).transpose()?;
    let token = http::token(&lake.folder)?;
    let listener = net::bind(options.listen).await?;
    let _announced = address::announce(&lake.folder.admin_address(), listener.local_addr()?)?;
    info!(address = %listener.local_addr()?, "leading");

    let cluster = Cluster::new(handle.clone());
    let store = Store::new(lake.clone(), cluster.clone(), handle);
    let leading = async {
        heartbeat::first_round(&lake.folder, &cluster).await;
        driver.run(engine, store.clone(), store.clone(), cluster.clone(), shutdown).await
    };
    let outcome = tokio::select! {
        outcome = leading => outcome,
        replaced = vacuum::until_replaced(&store) => Err(replaced),
        never = heartbeat::watch(&lake.folder, &cluster) => match never {},
        never = http::serve(&listener, token, store.clone()) => match never {},
    };
    if let Some(writer) = trace {
        writer.await?;
    }
    info!("stopped");
    outcome
}

async fn become_leader(options: &Options) -> Result<Lake> {
    let mut waiting = false;
    loop {
        let folder = Folder(options.lake.clone());
        match blocking(|| Lake::open(folder)).await {
            Err(error) if options.standby && error.is::<NotLeader>() => {
                if !std::mem::replace(&mut waiting, true) {
                    info!("standing by");
                }
                sleep(STANDBY_RETRY).await;
            }
            opened => return opened,
        }
    }
}
