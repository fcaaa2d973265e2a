//! Jobs, from their begin until they are visible or aborted.

use crate::run::Run;
use lakepress_core::{FinishedJob, JobTask, PartitionId, Reason, TxnId};
use serde::Serialize;
use std::cmp::Reverse;

const SHOWN: usize = 24;

#[derive(Serialize)]
pub struct Jobs<'a> {
    running_count: usize,
    /// The oldest.
    running: Vec<Life<'a>>,
    /// The latest.
    failed: Vec<Life<'a>>,
    succeeded: Vec<Life<'a>>,
}

#[derive(Serialize)]
pub struct Life<'a> {
    pub txn: TxnId,
    pub partition: PartitionId,
    pub name: String,
    started_ms: u64,
    committed_ms: Option<u64>,
    pub finished_ms: Option<u64>,
    failed: bool,
    /// The meaning of the reason that ended it.
    outcome: Option<&'a str>,
    error: Option<&'a str>,
    tasks: &'a [JobTask],
}

pub fn jobs(run: &Run) -> Jobs<'_> {
    let (mut running, mut ended): (Vec<_>, Vec<_>) =
        lives(run).partition(|life| life.finished_ms.is_none());
    let running_count = running.len();
    running.sort_by_key(|life| (life.started_ms, life.txn));
    ended.sort_by_key(|life| Reverse(life.finished_ms));
    let (mut failed, mut succeeded): (Vec<_>, Vec<_>) = ended.into_iter().partition(|it| it.failed);
    [&mut running, &mut failed, &mut succeeded].into_iter().for_each(|it| it.truncate(SHOWN));
    Jobs { running_count, running, failed, succeeded }
}

/// The running jobs, then those that ended lately.
pub fn lives(run: &Run) -> impl Iterator<Item = Life<'_>> {
    let running = run.scheduler().jobs().filter_map(|job| {
        Some(Life {
            txn: job.txn?,
            partition: job.partition,
            name: run.name(job.partition),
            started_ms: job.started_ms,
            committed_ms: job.committed_ms,
            finished_ms: None,
            failed: false,
            outcome: None,
            error: job.error.as_deref(),
            tasks: &job.tasks,
        })
    });
    running.chain(run.records().map(|record| ended(run, record)))
}

fn ended<'a>(run: &Run, record: &'a FinishedJob) -> Life<'a> {
    Life {
        txn: record.txn,
        partition: record.partition,
        name: record.name.clone().unwrap_or_else(|| run.name(record.partition)),
        started_ms: record.started_ms,
        committed_ms: record.committed_ms,
        finished_ms: Some(record.finished_ms),
        failed: record.reason != Reason::SUCCEEDED,
        outcome: Some(record.reason.meaning()),
        error: record.error.as_deref(),
        tasks: &[],
    }
}
