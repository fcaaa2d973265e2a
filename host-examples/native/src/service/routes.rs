//! What each HTTP route does.

use super::store::Store;
use crate::admin::{
    Cancelled, Configured, Jobs, NewLoad, NewPartition, Partitions, Recording, Written,
};
use crate::driver::{Exposition, Failure, Handle};
use crate::lake::Lake;
use anyhow::{Result, bail};
use hyper::{Method, StatusCode};
use lakepress_core::settings::Value;
use lakepress_core::{Error, ErrorCode, Event, PartitionId, SettingsData, TxnId, json};
use lakepress_documents::InForce;
use serde::Serialize;
use serde_json::json;
use std::sync::atomic::Ordering;
use std::time::Duration;
use tokio::time::timeout;

const MAX_TRACE_SECONDS: u64 = 3_600;
/// A trace that is asked for over HTTP is held in memory, and ends early at this size.
const MAX_TRACE_BYTES: usize = 256 << 20;

pub struct Reply {
    pub status: StatusCode,
    pub content_type: &'static str,
    pub body: String,
}

impl Reply {
    /// An error of the request as a whole.
    pub fn error(status: StatusCode, code: &str, message: &str) -> Self {
        Self { status, ..Self::json(&json!({"message": message, "code": code, "path": ""})) }
    }

    fn failed(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        if let Some(Error { code, path, .. }) = error.downcast_ref() {
            let unknown = *code == ErrorCode::UnknownId;
            let status = if unknown { StatusCode::NOT_FOUND } else { StatusCode::BAD_REQUEST };
            Self { status, ..Self::json(&json!({"message": message, "code": code, "path": path})) }
        } else if error.is::<lakepress_starrocks::Error>() {
            Self::error(StatusCode::BAD_REQUEST, "invalid_statement", &message)
        } else if error.is::<Failure>() {
            Self::error(StatusCode::BAD_REQUEST, "refused", &message)
        } else {
            Self::error(StatusCode::SERVICE_UNAVAILABLE, "unavailable", &message)
        }
    }

    fn json(document: &impl Serialize) -> Self {
        Self::text("application/json", json::to_string(document) + "\n")
    }

    fn text(content_type: &'static str, body: String) -> Self {
        Self { status: StatusCode::OK, content_type, body }
    }
}

pub async fn answer(store: &Store, method: &Method, path: &str, body: &[u8]) -> Reply {
    route(store, method, path, body).await.unwrap_or_else(|error| Reply::failed(&error))
}

async fn route(store: &Store, method: &Method, path: &str, body: &[u8]) -> Result<Reply> {
    let handle = &store.handle;
    let steps: Vec<_> = path.trim_matches('/').split('/').collect();
    let id = |field: &str| {
        let not_an_id = format!("`{}` is not an id", steps[1]);
        steps[1].parse().map_err(|_| Error::new(ErrorCode::InvalidValue, field, not_an_id))
    };
    let (partition, txn) = (|| id("partition").map(PartitionId), || id("txn").map(TxnId));
    Ok(match (method.as_str(), steps.as_slice()) {
        ("GET", ["metrics"]) => Reply::text("text/plain; version=0.0.4", metrics(store).await?),
        ("GET", ["snapshot"]) => Reply::json(&handle.snapshot().await?),
        ("POST", ["trace"]) => {
            Reply::text("application/jsonl", record(handle, json::read(body)?).await?)
        }
        ("GET", ["jobs"]) => Reply::json(&Jobs::of(&handle.snapshot().await?)),
        ("POST", ["jobs", _, "cancel"]) => Reply::json(&cancel(handle, txn()?).await?),
        ("GET", ["settings"]) => Reply::json(&InForce(&handle.settings().await?)),
        ("POST", ["settings"]) => Reply::json(&configure(handle, json::read(body)?).await?),
        ("POST", ["sql"]) => {
            let changes = lakepress_starrocks::admin_set::parse(&String::from_utf8_lossy(body))?;
            Reply::json(&configure(handle, changes).await?)
        }
        ("GET", ["partitions"]) => {
            Reply::json(&Partitions { partitions: store.with(Lake::partitions).await? })
        }
        ("POST", ["partitions"]) => {
            let NewPartition { name, tablets } = json::read(body)?;
            Reply::json(&store.create_partition(name, tablets).await?)
        }
        ("GET", ["partitions", _, "explain"]) => {
            let partition = partition()?;
            let unknown = || {
                let message = format!("there is no partition {partition}");
                Error::new(ErrorCode::UnknownId, "partition", message)
            };
            Reply::json(&handle.explain(partition).await?.ok_or_else(unknown)?)
        }
        ("POST", ["partitions", _, "compact"]) => {
            request_compaction(store, partition()?).await?;
            Reply::json(&json!({}))
        }
        ("POST", ["partitions", _, "loads"]) => {
            let (partition, NewLoad { label }) = (partition()?, json::read(body)?);
            Reply::json(&store.with(move |lake| lake.begin_load(partition, &label)).await?)
        }
        ("POST", ["partitions", _, "reads"]) => {
            let partition = partition()?;
            let (txn, files) = store.with(move |lake| lake.begin_read(partition)).await?;
            Reply::json(&json!({"txn": txn, "version": files.version, "tablets": files.tablets}))
        }
        ("POST", ["txns", _, "commit"]) => {
            let Written { tablets } = json::read(body)?;
            Reply::json(&store.commit_load(txn()?, tablets).await?)
        }
        ("POST", ["txns", _, "abort"]) => {
            let txn = txn()?;
            store.with(move |lake| lake.abort(txn)).await?;
            Reply::json(&json!({}))
        }
        _ => Reply::error(
            StatusCode::NOT_FOUND,
            "unknown_route",
            &format!("there is no route {method} {path}"),
        ),
    })
}

fn refusal(message: impl Into<String>) -> Failure {
    Failure::Refused(message.into())
}

async fn metrics(store: &Store) -> Result<String> {
    let mut out = Exposition(store.handle.metrics().await?);
    let [files, errors] =
        [&store.counts.vacuumed_files, &store.counts.errors].map(|it| it.load(Ordering::Relaxed));
    out.counter("vacuumed_files_total", "Files that vacuum deleted.", files);
    out.counter("store_errors_total", "Failed reads and writes of the store.", errors);
    Ok(out.0)
}

async fn configure(handle: &Handle, changes: SettingsData) -> Result<Configured> {
    let settings = handle.configure(changes).await??.to_data();
    Ok(Configured { settings, note: "Changed in memory only: a restart loses it.".into() })
}

async fn cancel(handle: &Handle, txn: TxnId) -> Result<Cancelled> {
    let nodes = handle.cancel(txn).await?;
    if nodes.is_empty() {
        bail!(refusal(format!("no node is working on transaction {txn}")));
    }
    Ok(Cancelled { nodes })
}

async fn request_compaction(store: &Store, partition: PartitionId) -> Result<()> {
    store.with(move |lake| lake.partition(partition)).await?;
    let settings = store.handle.settings().await?;
    if settings.get("manual_requests")?.value == Value::from(false) {
        let preset = settings.preset();
        bail!(refusal(format!(
            "{preset} would ignore the request: set manual_requests=true first"
        )));
    }
    store.handle.report(Event::Manual { partition });
    Ok(())
}

async fn record(handle: &Handle, Recording { seconds }: Recording) -> Result<String> {
    if !(1..=MAX_TRACE_SECONDS).contains(&seconds) {
        let message = format!("expected 1 to {MAX_TRACE_SECONDS} seconds, found {seconds}");
        bail!(Error::new(ErrorCode::InvalidValue, "seconds", message));
    }
    let mut lines = handle.record();
    let mut trace = String::new();
    let mut take_line = async || {
        let line = lines.recv().await?;
        trace.extend([json::to_string(&line).as_str(), "\n"]);
        (trace.len() < MAX_TRACE_BYTES).then_some(())
    };
    // The time starts with the snapshot, so that no trace is empty.
    if take_line().await.is_some() {
        let rest = async { while take_line().await.is_some() {} };
        let _ = timeout(Duration::from_secs(seconds), rest).await;
    }
    Ok(trace)
}
