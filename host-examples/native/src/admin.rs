//! A client for the HTTP interface of a running [`service`](crate::service), and its documents.

use crate::address;
use crate::driver::Failure;
use crate::folder::Folder;
use crate::lake::LoadState;
pub use crate::lake::PartitionInfo;
use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::header::{AUTHORIZATION, HOST};
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use lakepress_core::{
    Explanation, FinishedJob, Job, NodeId, PartitionId, SettingsData, Snapshot, TabletId, TxnId,
    json,
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::time::timeout;

/// How long the host may take, beyond any wait that was asked for.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// Ingest slowdown can hold a commit for as long as its transaction lasts.
const LOAD_WAIT: Duration = Duration::from_secs(600);

/// Talks to whichever host leads a lake, by the address and token in its folder. What the host
/// refuses comes back as a [`Failure::Refused`].
#[derive(Clone, Debug)]
pub struct Client(pub(crate) Folder);

/// The running jobs and the histories.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Jobs {
    /// The host's time.
    pub now_ms: u64,
    /// Finished jobs: successes, then failures where they are kept apart; oldest first.
    pub history: Vec<FinishedJob>,
    /// In order of partition id.
    pub running: Vec<RunningJob>,
}

/// A job that has not ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunningJob {
    /// Its partition's name.
    pub name: Option<String>,
    /// The job.
    pub job: Job,
}

/// The catalog.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Partitions {
    /// In order of id.
    pub partitions: Vec<PartitionInfo>,
}

/// The answer to a change of settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Configured {
    /// The preset and the overrides now in force.
    pub settings: SettingsData,
    /// For the operator: how long the change lasts.
    pub note: String,
}

/// The answer to a cancel.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cancelled {
    /// The nodes that were told to stop.
    pub nodes: Vec<NodeId>,
}

macro_rules! requests {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct $name { $(pub $field: $type),* }
    )*};
}

requests! {
    NewPartition { name: String, tablets: u32 }
    NewLoad { label: String }
    Written { tablets: BTreeSet<TabletId> }
    Recording { seconds: u64 }
}

impl Jobs {
    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        let data = snapshot.to_data();
        let named =
            |job: Job| RunningJob { name: snapshot.name(job.partition).map(Into::into), job };
        Self {
            now_ms: data.now_ms,
            history: data.history.iter().cloned().collect(),
            running: data.jobs.into_iter().map(named).collect(),
        }
    }
}

impl Client {
    /// A client for the lake in this folder.
    pub fn new(lake: impl Into<PathBuf>) -> Self {
        Self(Folder(lake.into()))
    }

    /// All that the scheduler knows.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        self.get("/snapshot").await
    }

    /// What `SHOW PROC '/compactions'` lists.
    pub async fn jobs(&self) -> Result<Jobs> {
        self.get("/jobs").await
    }

    /// The catalog.
    pub async fn partitions(&self) -> Result<Partitions> {
        self.get("/partitions").await
    }

    /// Why a partition is or is not being compacted.
    pub async fn explain(&self, partition: PartitionId) -> Result<Explanation> {
        self.get(&format!("/partitions/{partition}/explain")).await
    }

    /// Asks for a compaction, and returns at once.
    pub async fn compact(&self, partition: PartitionId) -> Result<()> {
        self.post::<IgnoredAny>(&format!("/partitions/{partition}/compact"), "").await.map(drop)
    }

    /// Tells a job's nodes to stop.
    pub async fn cancel(&self, txn: TxnId) -> Result<Cancelled> {
        self.post(&format!("/jobs/{txn}/cancel"), "").await
    }

    /// Changes settings until the host's next restart.
    pub async fn configure(&self, changes: &SettingsData) -> Result<Configured> {
        self.post("/settings", &json::to_string(changes)).await
    }

    /// Runs `ADMIN SET FRONTEND CONFIG`.
    pub async fn sql(&self, statement: &str) -> Result<Configured> {
        self.post("/sql", statement).await
    }

    /// Records for some seconds, and gives the trace as JSON Lines.
    pub async fn trace(&self, seconds: u64) -> Result<String> {
        let body = json::to_string(&Recording { seconds });
        self.send(Method::POST, "/trace", &body, Duration::from_secs(seconds)).await
    }

    /// The metrics, in Prometheus' text format.
    pub async fn metrics(&self) -> Result<String> {
        self.send(Method::GET, "/metrics", "", Duration::ZERO).await
    }

    pub(crate) async fn create(&self, name: String, tablets: u32) -> Result<PartitionInfo> {
        self.post("/partitions", &json::to_string(&NewPartition { name, tablets })).await
    }

    pub(crate) async fn begin_load(
        &self,
        partition: PartitionId,
        label: String,
    ) -> Result<LoadState> {
        let body = json::to_string(&NewLoad { label });
        self.post(&format!("/partitions/{partition}/loads"), &body).await
    }

    pub(crate) async fn commit_load(&self, txn: TxnId, tablets: BTreeSet<TabletId>) -> Result<()> {
        let body = json::to_string(&Written { tablets });
        self.send(Method::POST, &format!("/txns/{txn}/commit"), &body, LOAD_WAIT).await.map(drop)
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        Ok(json::read(self.send(Method::GET, path, "", Duration::ZERO).await?)?)
    }

    async fn post<T: DeserializeOwned>(&self, path: &str, body: &str) -> Result<T> {
        Ok(json::read(self.send(Method::POST, path, body, Duration::ZERO).await?)?)
    }

    async fn send(&self, method: Method, path: &str, body: &str, wait: Duration) -> Result<String> {
        let exchange =
            timeout(wait.saturating_add(ANSWER_TIMEOUT), self.exchange(method, path, body));
        let answered = exchange.await.unwrap_or_else(|_| Err(anyhow!("it timed out")));
        let silent = || format!("no host answers for the lake in {}", self.0.0.display());
        let (status, body) = answered.with_context(silent)?;
        if status.is_success() {
            return Ok(body);
        }
        let document: serde_json::Value = serde_json::from_str(&body).unwrap_or_default();
        let message = document["message"].as_str().map_or_else(|| status.to_string(), Into::into);
        if matches!(status, StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND) {
            bail!(Failure::Refused(message));
        }
        bail!(message)
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        body: &str,
    ) -> Result<(StatusCode, String)> {
        let unreadable = |path: &Path| format!("cannot read {}", path.display());
        let (address, token) = (self.0.admin_address(), self.0.admin_token());
        let address = address::read(&address).with_context(|| unreadable(&address))?;
        let address =
            address.context("its last host has stopped, or runs in another copy of it")?;
        let token = fs::read_to_string(&token).with_context(|| unreadable(&token))?;
        let stream = TcpStream::connect(&address).await?;
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(HOST, address)
            .header(AUTHORIZATION, format!("Bearer {}", token.trim()))
            .body(Full::new(Bytes::copy_from_slice(body.as_bytes())))?;
        // The connection ends when `sender` is dropped.
        let response = async move {
            let (head, body) = sender.send_request(request).await?.into_parts();
            Ok((head.status, String::from_utf8(body.collect().await?.to_bytes().into())?))
        };
        tokio::join!(response, connection).0
    }
}
