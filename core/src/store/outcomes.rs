//! How the host's reports move a job through its states. A report that does not fit the job's
//! state is late or repeated, and changes nothing.

use super::Store;
use crate::collections::IdSet;
use crate::limits::{MAX_TEXT_BYTES, cut, later};
use crate::{Event, Job, JobState, JobTask, NodeId, PartitionId, TabletId, TaskState, TxnId};
use alloc::format;
use alloc::string::String;

impl Store {
    /// Gives the partition whose job changed.
    pub(super) fn apply_outcome(&mut self, event: &Event) -> Option<PartitionId> {
        match *event {
            Event::Began { partition, started_ms, txn } => {
                self.update_start(partition, started_ms, |job| {
                    (job.state, job.txn) = (JobState::Running, Some(txn));
                })?;
                // StarRocks sets this at every good start; the job's end overwrites it.
                let until_ms = later(started_ms, self.settings.values.success_delay_ms);
                self.rows.get_mut(partition)?.stats.not_before_ms = until_ms;
                Some(partition)
            }
            Event::BeginRefused { partition, started_ms, ref error } => {
                self.update_start(partition, started_ms, |job| {
                    (job.state, job.error) = (JobState::BeginRefused, kept(error));
                })
            }
            Event::SendFailed { txn, node, ref error } => self.update_task(txn, node, |job| {
                let task = pending_task(job, node)?;
                task.state = TaskState::Failed;
                job.state = JobState::SendFailed;
                job.error = kept(error).or_else(|| Some(format!("node {node} was not reached")));
                Some(())
            }),
            Event::TaskReplied { txn, node, ref failed_tablets, ref error } => {
                self.update_task(txn, node, |job| {
                    pending_task(job, node).map(|task| answer(task, failed_tablets, error))
                })
            }
            Event::TaskFailed { txn, node, ref error } => self.update_task(txn, node, |job| {
                let task = pending_task(job, node)?;
                (task.state, task.error) = (TaskState::Failed, kept(error));
                Some(())
            }),
            Event::Committed { txn } => self.update_txn(txn, |job| {
                (job.state == JobState::Committing).then(|| job.state = JobState::Committed)
            }),
            Event::CommitFailed { txn, ref error } => self.update_txn(txn, |job| {
                (job.state == JobState::Committing)
                    .then(|| (job.state, job.error) = (JobState::CommitFailed, kept(error)))
            }),
            // Visibility proves the commit, whichever report comes first.
            Event::Published { txn, .. } => self.update_txn(txn, |job| {
                use JobState::{CommitFailed, Committed, Committing};
                matches!(job.state, Committing | Committed | CommitFailed)
                    .then(|| (job.state, job.error) = (JobState::Visible, None))
            }),
            _ => None,
        }
    }

    fn update_start(
        &mut self,
        partition: PartitionId,
        started_ms: u64,
        change: impl Fn(&mut Job),
    ) -> Option<PartitionId> {
        self.jobs.update(partition, None, &|job| {
            (job.state == JobState::Starting && job.started_ms == started_ms).then(|| change(job))
        })
    }

    fn update_txn(
        &mut self,
        txn: TxnId,
        change: impl Fn(&mut Job) -> Option<()>,
    ) -> Option<PartitionId> {
        self.jobs.update(self.jobs.partition_of(txn)?, None, &change)
    }

    fn update_task(
        &mut self,
        txn: TxnId,
        node: NodeId,
        answer: impl Fn(&mut Job) -> Option<()>,
    ) -> Option<PartitionId> {
        self.jobs.update(self.jobs.partition_of(txn)?, Some(node), &answer)
    }
}

fn pending_task(job: &mut Job, node: NodeId) -> Option<&mut JobTask> {
    let running = job.state == JobState::Running;
    let task = job.task_of(node).map(|at| &mut job.tasks[at])?;
    (running && task.state == TaskState::Pending).then_some(task)
}

fn answer(task: &mut JobTask, failed_tablets: &[TabletId], error: &Option<String>) {
    let Some(first) = failed_tablets.first() else {
        task.state = TaskState::Succeeded;
        return;
    };
    let failed: IdSet<_> = failed_tablets.iter().copied().collect();
    let all_failed = task.tablets.iter().all(|tablet| failed.contains(tablet));
    task.state = if all_failed { TaskState::Failed } else { TaskState::Partial };
    task.error =
        kept(error).or_else(|| Some(format!("tablet {first} failed on node {}", task.node)));
}

fn kept(error: &Option<String>) -> Option<String> {
    error.as_deref().map(|text| cut(text, MAX_TEXT_BYTES).into())
}
