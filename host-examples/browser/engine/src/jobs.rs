//! What is known of each job, also across a restart of the leader.

use crate::run::partition_name;
use lakepress_core::{Decisions, FinishedJob, JobTask, PartitionId, Reason, Scheduler, TxnId};
use serde::Serialize;
use std::collections::{BTreeMap, VecDeque};

/// Of each outcome, so that successes do not push failures out.
const RECORDS_KEPT: usize = 100;

/// Times are on the scheduler's clock.
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct JobRecord {
    pub txn: TxnId,
    pub partition: PartitionId,
    pub name: String,
    pub stage: Stage,
    /// Unknown for a transaction that was left over before the run began.
    pub started_ms: Option<u64>,
    committed_ms: Option<u64>,
    pub finished_ms: Option<u64>,
    /// The meaning of the reason that ended it.
    outcome: Option<String>,
    error: Option<String>,
    tasks: Vec<JobTask>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Stage {
    /// The user has gone back to a moment before it began.
    NotBegun,
    Running,
    /// Its leader is gone, and its transaction is still open.
    Leftover,
    Visible,
    Aborted,
    /// It ended after a restart, so the scheduler has no record of how.
    Ended,
}

#[derive(Clone, Default)]
pub struct JobLog {
    open: BTreeMap<TxnId, OpenJob>,
    /// Latest first.
    visible: VecDeque<JobRecord>,
    others: VecDeque<JobRecord>,
}

#[derive(Clone, Copy)]
struct OpenJob {
    partition: PartitionId,
    started_ms: Option<u64>,
    committed_ms: Option<u64>,
    is_leftover: bool,
}

impl JobLog {
    /// Starts from the history that the scheduler already has.
    pub fn new(scheduler: &Scheduler, clock_ms: u64) -> Self {
        let (mut log, mut history) = (Self::default(), Vec::from_iter(scheduler.history().iter()));
        history.sort_by_key(|job| job.finished_ms);
        history.into_iter().for_each(|job| log.keep(JobRecord::finished(scheduler, job)));
        log.update(scheduler, &[], clock_ms);
        log
    }

    /// Call it after every change to the scheduler, with the polls that it made.
    pub fn update(&mut self, scheduler: &Scheduler, polls: &[Decisions], clock_ms: u64) {
        let mut before = std::mem::take(&mut self.open);
        for job in polls.iter().flat_map(|poll| &poll.finished) {
            before.remove(&job.txn);
            self.keep(JobRecord::finished(scheduler, job));
        }
        let running = scheduler.jobs().filter_map(|job| {
            let (started_ms, committed_ms) = (Some(job.started_ms), job.committed_ms);
            let partition = job.partition;
            Some((job.txn?, OpenJob { partition, started_ms, committed_ms, is_leftover: false }))
        });
        // A job can begin in the last cycle of its leader, and so never be seen running.
        let starts = || polls.iter().flat_map(|poll| &poll.starts);
        let just_started =
            |partition| starts().find(|it| it.partition == partition).map(|it| it.started_ms);
        let leftovers = scheduler.leftovers().into_iter().map(|it| {
            let (partition, started_ms) =
                (it.partition, before.get(&it.txn).and_then(|it| it.started_ms));
            let started_ms = started_ms.or_else(|| just_started(partition));
            (it.txn, OpenJob { partition, started_ms, committed_ms: None, is_leftover: true })
        });
        self.open = running.chain(leftovers).collect();
        before.retain(|txn, _| !self.open.contains_key(txn));
        for (txn, job) in before {
            let outcome = if job.is_leftover {
                "it was left over from before the restart, and its transaction has ended"
            } else {
                "the leader changed, and the new one has no record of how it ended"
            };
            self.keep(JobRecord {
                stage: Stage::Ended,
                finished_ms: Some(clock_ms),
                outcome: Some(outcome.into()),
                ..job.record(scheduler, txn)
            });
        }
    }

    /// The running jobs and the leftovers, then those that ended lately.
    pub fn records(&self, scheduler: &Scheduler) -> impl Iterator<Item = JobRecord> {
        let open = self.open.iter().map(|(txn, job)| job.record(scheduler, *txn));
        open.chain(self.others.iter().chain(&self.visible).cloned())
    }

    /// One job, with its tasks.
    pub fn find(&self, scheduler: &Scheduler, txn: TxnId) -> Option<JobRecord> {
        if let Some(open) = self.open.get(&txn) {
            let job = scheduler.jobs().find(|job| job.txn == Some(txn));
            let (tasks, error) =
                job.map(|it| (it.tasks.clone(), it.error.clone())).unwrap_or_default();
            return Some(JobRecord { tasks, error, ..open.record(scheduler, txn) });
        }
        let kept = self.others.iter().chain(&self.visible).find(|record| record.txn == txn);
        // The scheduler's own history can be set longer than this log.
        kept.cloned().or_else(|| {
            let job = scheduler.history().iter().find(|job| job.txn == txn)?;
            Some(JobRecord::finished(scheduler, job))
        })
    }

    fn keep(&mut self, record: JobRecord) {
        let records =
            if record.stage == Stage::Visible { &mut self.visible } else { &mut self.others };
        records.push_front(record);
        records.truncate(RECORDS_KEPT);
    }
}

impl OpenJob {
    fn record(self, scheduler: &Scheduler, txn: TxnId) -> JobRecord {
        JobRecord {
            txn,
            partition: self.partition,
            name: partition_name(scheduler, self.partition),
            stage: if self.is_leftover { Stage::Leftover } else { Stage::Running },
            started_ms: self.started_ms,
            committed_ms: self.committed_ms,
            finished_ms: None,
            outcome: None,
            error: None,
            tasks: Vec::new(),
        }
    }
}

impl JobRecord {
    fn finished(scheduler: &Scheduler, job: &FinishedJob) -> Self {
        Self {
            txn: job.txn,
            partition: job.partition,
            name: job.name.clone().unwrap_or_else(|| partition_name(scheduler, job.partition)),
            stage: if job.reason == Reason::SUCCEEDED { Stage::Visible } else { Stage::Aborted },
            started_ms: Some(job.started_ms),
            committed_ms: job.committed_ms,
            finished_ms: Some(job.finished_ms),
            outcome: Some(job.reason.meaning().into()),
            error: job.error.clone(),
            tasks: Vec::new(),
        }
    }

    /// The same job, seen from a moment before it began.
    pub fn not_begun(&self) -> Self {
        let (name, stage) = (self.name.clone(), Stage::NotBegun);
        let (committed_ms, finished_ms, outcome, error, tasks) = Default::default();
        Self { name, stage, committed_ms, finished_ms, outcome, error, tasks, ..*self }
    }
}
