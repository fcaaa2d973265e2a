//! A node's queue of tablets, and what it answers.

use super::merge;
use crate::brpc::messages::{
    AbortCompactionResponse, CompactRequest, CompactResponse, CompactStat, Status,
};
use crate::brpc::server::LakeService;
use crate::folder::{Folder, Manifest};
use crate::segment::MAX_INPUTS;
use crate::{blocking, locked, process};
use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use lakepress_core::{TabletId, TxnId};
use std::collections::HashMap;
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

/// What a request with no `timeout_ms` gets.
const DEFAULT_TIMEOUT_MS: i64 = 86_400_000;

#[derive(Clone)]
pub struct Worker(Arc<Shared>);

struct Shared {
    folder: Folder,
    delay: Duration,
    thread_count: NonZeroU16,
    threads: Semaphore,
    /// Merges share half of the files that the process may open.
    files: Semaphore,
    max_inputs: usize,
    stopping: CancellationToken,
    /// An entry lives as long as a call of its transaction does.
    txns: Mutex<HashMap<i64, Weak<CancellationToken>>>,
}

/// What the tablets of one call share.
struct Call {
    request: CompactRequest,
    txn: TxnId,
    stop: CancellationToken,
    /// The first failure that was not caused by a stop.
    first_error: Mutex<Option<String>>,
}

impl Worker {
    pub fn new(folder: Folder, thread_count: NonZeroU16, delay: Duration) -> Self {
        let files = (process::open_file_limit() / 2).max(3);
        Self(Arc::new(Shared {
            files: Semaphore::new(files),
            max_inputs: MAX_INPUTS.min(files - 1),
            folder,
            delay,
            thread_count,
            threads: Semaphore::new(thread_count.get().into()),
            stopping: CancellationToken::new(),
            txns: Mutex::default(),
        }))
    }

    pub async fn stop(&self) {
        self.0.stopping.cancel();
        drop(self.0.threads.acquire_many(self.0.thread_count.get().into()).await);
    }

    async fn answer(&self, call: &Call) -> CompactResponse {
        let input = &self.input(call).await;
        let tablets = call.request.tablet_ids.iter().copied().map(|tablet| async move {
            let merged = match input {
                Ok(input) => self.tablet(call, input, TabletId(tablet.cast_unsigned())).await,
                Err(error) => Err(anyhow::anyhow!("{error:#}")),
            };
            if let Err(error) = &merged
                && !call.stop.is_cancelled()
            {
                locked(&call.first_error).get_or_insert_with(|| format!("{error:#}"));
                if !call.request.allow_partial_success() {
                    call.stop.cancel();
                }
            }
            (tablet, merged.ok().flatten())
        });
        let mut response = CompactResponse::default();
        let mut input_bytes = 0;
        for (tablet, stat) in join_all(tablets).await {
            response.failed_tablets.extend(stat.is_none().then_some(tablet));
            let stat = CompactStat { tablet_id: Some(tablet), ..stat.unwrap_or_default() };
            input_bytes += stat.total_compact_input_file_size();
            response.compact_stats.push(stat);
        }
        response.success_compaction_input_file_size = Some(input_bytes);
        response.status = Some(match locked(&call.first_error).take() {
            _ if response.failed_tablets.is_empty() => Status::default(),
            Some(error) => Status::new(Status::IO_ERROR, error),
            None if self.0.stopping.is_cancelled() => {
                Status::new(Status::ABORTED, "the node is shutting down")
            }
            None => Status::new(Status::ABORTED, "the compaction was cancelled or timed out"),
        });
        response
    }

    async fn input(&self, call: &Call) -> Result<Manifest> {
        let path = self.0.folder.input(call.txn);
        let input = blocking(move || Manifest::read(&path)).await?;
        let (asked, begun) = (call.request.version(), input.version.0.cast_signed());
        ensure!(asked == begun, "transaction {} reads version {begun}, not {asked}", call.txn);
        Ok(input)
    }

    /// Gives nothing if the call was stopped before the tablet's turn.
    async fn tablet(
        &self,
        call: &Call,
        input: &Manifest,
        tablet: TabletId,
    ) -> Result<Option<CompactStat>> {
        let txn = call.txn;
        let segments = input.tablets.get(&tablet);
        let segments =
            segments.with_context(|| format!("transaction {txn} has no tablet {tablet}"))?;
        let turn = async {
            let thread = self.0.threads.acquire().await;
            sleep(self.0.delay).await;
            thread
        };
        let Some(_thread) = call.stop.run_until_cancelled(turn).await else { return Ok(None) };
        let inputs =
            merge::choose(segments, self.0.max_inputs, call.request.force_base_compaction());
        let files = self.0.files.acquire_many(inputs.len() as u32 + 1);
        let Some(_files) = call.stop.run_until_cancelled(files).await else { return Ok(None) };
        let read_bytes: u64 = inputs.iter().map(|segment| segment.bytes).sum();
        let read_segments = inputs.len() as i64;
        let (folder, stop) = (self.0.folder.clone(), call.stop.clone());
        let written = blocking(move || Ok(merge::merge(&folder, txn, tablet, &inputs, &stop)?));
        Ok(Some(CompactStat {
            write_segment_bytes: Some(written.await?.cast_signed()),
            write_segment_count: Some(read_segments.min(1)),
            read_segment_count: Some(read_segments),
            total_compact_input_file_size: Some(read_bytes.cast_signed()),
            ..CompactStat::default()
        }))
    }
}

impl LakeService for Worker {
    fn compact(
        &self,
        request: CompactRequest,
    ) -> impl Future<Output = CompactResponse> + Send + 'static {
        let mut txns = locked(&self.0.txns);
        txns.retain(|_, token| token.strong_count() > 0);
        let known = txns.get(&request.txn_id()).and_then(Weak::upgrade);
        let aborted = known.unwrap_or_else(|| Arc::new(self.0.stopping.child_token()));
        txns.insert(request.txn_id(), Arc::downgrade(&aborted));
        let worker = self.clone();
        async move {
            let timeout_ms = request.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).max(0);
            let txn = TxnId(request.txn_id().cast_unsigned());
            let call =
                Call { request, txn, stop: aborted.child_token(), first_error: Mutex::default() };
            let time_out = async {
                sleep(Duration::from_millis(timeout_ms.cast_unsigned())).await;
                call.stop.cancel();
                std::future::pending().await
            };
            let response = tokio::select! { it = worker.answer(&call) => it, it = time_out => it };
            let tablets = call.request.tablet_ids.len();
            match response.status.as_ref().and_then(Status::error) {
                None => info!(txn = txn.0, tablets, "compacted"),
                Some(error) => warn!(txn = txn.0, tablets, error, "compaction failed"),
            }
            response
        }
    }

    fn abort_compaction(&self, txn_id: i64) -> AbortCompactionResponse {
        let token = locked(&self.0.txns).get(&txn_id).and_then(Weak::upgrade);
        let status = match token.inspect(|token| token.cancel()) {
            Some(_) => Status::default(),
            None => Status::new(Status::NOT_FOUND, format!("no work for transaction {txn_id}")),
        };
        AbortCompactionResponse { status: Some(status) }
    }
}
