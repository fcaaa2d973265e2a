//! Listening, as the host and the nodes both do. Connections never use up the process's files.

use crate::locked;
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep};
use tracing::warn;

pub const ANY_LOOPBACK_PORT: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0));
/// How long a peer may take to send one whole request.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

const MAX_CONNECTIONS: usize = 1024;
/// A connection is not closed to make room until it has had this long to send its request.
const EVICTION_GRACE: Duration = Duration::from_millis(250);
const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// Whether a connection has requests in progress. One that has none may be closed to make room.
#[derive(Clone)]
pub struct Activity(Arc<Mutex<Requests>>);

struct Requests {
    in_progress: usize,
    last_ended: Instant,
}

/// Counts as a request in progress until it is dropped.
pub struct Busy(Activity);

impl Activity {
    pub fn busy(&self) -> Busy {
        locked(&self.0).in_progress += 1;
        Busy(self.clone())
    }

    fn idle_for(&self) -> Duration {
        let requests = locked(&self.0);
        if requests.in_progress == 0 { requests.last_ended.elapsed() } else { Duration::ZERO }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let mut requests = locked(&self.0.0);
        requests.in_progress -= 1;
        requests.last_ended = Instant::now();
    }
}

pub async fn bind(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

/// Runs `converse` for each connection. They get at most a quarter of the process's files; at that
/// limit a new connection replaces the one that has been idle longest.
pub async fn serve<F: Future<Output = ()> + Send + 'static>(
    listener: &TcpListener,
    mut converse: impl FnMut(TcpStream, Activity) -> F,
) -> Infallible {
    let limit = (crate::process::open_file_limit() / 4).clamp(1, MAX_CONNECTIONS);
    let mut tasks = JoinSet::new();
    let mut open = HashMap::<_, (AbortHandle, Activity)>::new();
    let id_of = |ended: Result<_, tokio::task::JoinError>| match ended {
        Ok((id, ())) => id,
        Err(error) => error.id(),
    };
    loop {
        let stream = tokio::select! {
            Some(ended) = tasks.join_next_with_id() => {
                open.remove(&id_of(ended));
                continue;
            }
            stream = accept(listener) => stream,
        };
        while open.len() >= limit {
            let idlest = open.values().max_by_key(|(_, activity)| activity.idle_for());
            if let Some((task, _)) = idlest.filter(|(_, it)| it.idle_for() >= EVICTION_GRACE) {
                task.abort();
            }
            if let Ok(Some(ended)) =
                tokio::time::timeout(RETRY_PAUSE, tasks.join_next_with_id()).await
            {
                open.remove(&id_of(ended));
            }
        }
        let requests = Requests { in_progress: 0, last_ended: Instant::now() };
        let activity = Activity(Arc::new(Mutex::new(requests)));
        let task = tasks.spawn(converse(stream, activity.clone()));
        open.insert(task.id(), (task, activity));
    }
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(error) => warn!(%error, "cannot accept a connection"),
        }
        sleep(RETRY_PAUSE * 4).await;
    }
}
