//! What each HTTP route does.

use super::problem::{Problem, json_response};
use super::store::Store;
use crate::admin::{
    Cancelled, Configured, Jobs, NewLoad, NewPartition, Partitions, Recording, Written,
};
use crate::driver::Failure;
use crate::lake::Lake;
use axum::Router;
use axum::body::Bytes;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use lakepress_core::{Error, ErrorCode, Event, PartitionId, SettingsData, TxnId, json};
use serde_json::json;
use std::collections::BTreeMap;
use std::time::Duration;
use tokio::time::timeout;

const MAX_TRACE_SECONDS: u64 = 3_600;
/// A trace that is asked for over HTTP is held in memory, and ends early at this size.
const MAX_TRACE_BYTES: usize = 256 << 20;

type Reply = Result<Response, Problem>;

pub fn router(store: Store) -> Router {
    Router::new()
        .route("/metrics", get(metrics))
        .route("/snapshot", get(snapshot))
        .route("/trace", post(trace))
        .route("/jobs", get(jobs))
        .route("/jobs/{txn}/cancel", post(cancel))
        .route("/settings", get(settings).post(change_settings))
        .route("/sql", post(sql))
        .route("/partitions", get(partitions).post(create_partition))
        .route("/partitions/{partition}/explain", get(explain))
        .route("/partitions/{partition}/compact", post(compact))
        .route("/partitions/{partition}/loads", post(begin_load))
        .route("/partitions/{partition}/reads", post(begin_read))
        .route("/txns/{txn}/commit", post(commit_load))
        .route("/txns/{txn}/abort", post(abort))
        .fallback(unknown_route)
        .method_not_allowed_fallback(unknown_route)
        .with_state(store)
}

/// The one id in a route's path. An error names the parameter.
struct Id(u64);

impl FromRequestParts<Store> for Id {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, store: &Store) -> Result<Self, Problem> {
        let invalid = |field: &str, message| Error::new(ErrorCode::InvalidValue, field, message);
        let found = Path::<Vec<(String, String)>>::from_request_parts(parts, store).await;
        let Path(mut found) = found.map_err(|rejection| invalid("", rejection.body_text()))?;
        let (field, text) = found.pop().unwrap_or_default();
        Ok(Self(text.parse().map_err(|_| invalid(&field, format!("`{text}` is not an id")))?))
    }
}

async fn unknown_route(method: Method, uri: Uri) -> Problem {
    let message = format!("there is no route {method} {}", uri.path());
    Problem::new(StatusCode::NOT_FOUND, "unknown_route", message)
}

async fn metrics(store: State<Store>) -> Reply {
    let text = store.handle.metrics().await? + &store.metrics.exporter.text();
    Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
}

async fn snapshot(store: State<Store>) -> Reply {
    Ok(json_response(&store.handle.snapshot().await?))
}

async fn trace(store: State<Store>, body: Bytes) -> Reply {
    let Recording { seconds } = json::read(body)?;
    if !(1..=MAX_TRACE_SECONDS).contains(&seconds) {
        let message = format!("expected 1 to {MAX_TRACE_SECONDS} seconds, found {seconds}");
        return Err(Error::new(ErrorCode::InvalidValue, "seconds", message).into());
    }
    let mut lines = store.handle.record();
    let mut trace = String::new();
    // The time starts once the snapshot has arrived, so that no trace is empty.
    trace.extend(lines.recv().await.map(|line| json::to_string(&line) + "\n"));
    let rest = async {
        while trace.len() < MAX_TRACE_BYTES
            && let Some(line) = lines.recv().await
        {
            trace += &(json::to_string(&line) + "\n");
        }
    };
    let _ = timeout(Duration::from_secs(seconds), rest).await;
    Ok(([(CONTENT_TYPE, "application/jsonl")], trace).into_response())
}

async fn jobs(store: State<Store>) -> Reply {
    Ok(json_response(&Jobs::of(&store.handle.snapshot().await?)))
}

async fn cancel(store: State<Store>, Id(txn): Id) -> Reply {
    let nodes = store.handle.cancel(TxnId(txn)).await?;
    if nodes.is_empty() {
        return Err(Failure::Refused(format!("no node is working on transaction {txn}")).into());
    }
    Ok(json_response(&Cancelled { nodes }))
}

async fn settings(store: State<Store>) -> Reply {
    let settings = store.handle.settings().await?;
    let mut in_force: BTreeMap<_, _> = settings.entries().map(|it| (it.key, it.value)).collect();
    in_force.insert("preset", settings.preset_name().into());
    Ok(json_response(&in_force))
}

async fn change_settings(store: State<Store>, body: Bytes) -> Reply {
    configure(&store, json::read(body)?).await
}

async fn sql(store: State<Store>, body: Bytes) -> Reply {
    let changes = lakepress_starrocks::admin_set::parse(&String::from_utf8_lossy(&body))?;
    configure(&store, changes).await
}

async fn configure(store: &Store, changes: SettingsData) -> Reply {
    let settings = store.handle.configure(changes).await??.to_data();
    let note = "Changed in memory only: a restart loses it.".into();
    Ok(json_response(&Configured { settings, note }))
}

async fn partitions(store: State<Store>) -> Reply {
    Ok(json_response(&Partitions { partitions: store.with(Lake::partitions).await? }))
}

async fn create_partition(store: State<Store>, body: Bytes) -> Reply {
    let NewPartition { name, tablets } = json::read(body)?;
    Ok(json_response(&store.create_partition(name, tablets).await?))
}

async fn explain(store: State<Store>, Id(partition): Id) -> Reply {
    let unknown = || {
        Error::new(ErrorCode::UnknownId, "partition", format!("there is no partition {partition}"))
    };
    Ok(json_response(&store.handle.explain(PartitionId(partition)).await?.ok_or_else(unknown)?))
}

async fn compact(store: State<Store>, Id(partition): Id) -> Reply {
    let partition = PartitionId(partition);
    store.with(move |lake| lake.partition(partition)).await?;
    let settings = store.handle.settings().await?;
    if !settings.values().manual_requests {
        let preset = settings.preset_name();
        let message = format!("{preset} would ignore the request: set manual_requests=true first");
        return Err(Failure::Refused(message).into());
    }
    store.handle.report(Event::Manual { partition });
    Ok(json_response(&json!({})))
}

async fn begin_load(store: State<Store>, Id(partition): Id, body: Bytes) -> Reply {
    let NewLoad { label } = json::read(body)?;
    let begun = store.with(move |lake| lake.begin_load(PartitionId(partition), &label)).await?;
    Ok(json_response(&begun))
}

async fn begin_read(store: State<Store>, Id(partition): Id) -> Reply {
    let (txn, files) = store.with(move |lake| lake.begin_read(PartitionId(partition))).await?;
    Ok(json_response(&json!({"txn": txn, "version": files.version, "tablets": files.tablets})))
}

async fn commit_load(store: State<Store>, Id(txn): Id, body: Bytes) -> Reply {
    let Written { tablets } = json::read(body)?;
    Ok(json_response(&store.commit_load(TxnId(txn), tablets).await?))
}

async fn abort(store: State<Store>, Id(txn): Id) -> Reply {
    store.with(move |lake| lake.abort(TxnId(txn))).await?;
    Ok(json_response(&json!({})))
}
