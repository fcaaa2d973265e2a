//! How the host's reports move a job through its states. A report that does not fit the job's
//! state is late or repeated, and changes nothing.

use super::change::Change;
use super::update::Update;
use crate::model::limits::{MAX_TEXT_BYTES, cut, later};
use crate::model::{
    IdSet, Job, JobState, JobTask, NodeId, PartitionId, TabletId, TaskState, TxnId,
};
use alloc::format;
use alloc::string::String;

impl Update<'_> {
    pub fn began(&mut self, partition: PartitionId, started_ms: u64, txn: TxnId) {
        if !self.is_starting(partition, started_ms) {
            return;
        }
        self.update_job(partition, |job| (job.state, job.txn) = (JobState::Running, Some(txn)));
        // StarRocks sets the success delay at every good start. The job's end overwrites it.
        if let Some(stats) = self.state.partitions.stats_mut(partition) {
            stats.delayed(later(started_ms, self.state.settings.values().success_delay_ms));
        }
    }

    pub fn begin_refused(
        &mut self,
        partition: PartitionId,
        started_ms: u64,
        error: &Option<String>,
    ) {
        if self.is_starting(partition, started_ms) {
            self.fail_job(partition, JobState::BeginRefused, shortened(error));
        }
    }

    pub fn send_failed(&mut self, txn: TxnId, node: NodeId, error: &Option<String>) {
        let Some((partition, _)) = self.pending_task(txn, node) else { return };
        self.answer(partition, node, TaskState::Failed, None);
        let error = shortened(error).unwrap_or_else(|| format!("node {node} was not reached"));
        self.fail_job(partition, JobState::SendFailed, Some(error));
    }

    pub fn task_replied(
        &mut self,
        txn: TxnId,
        node: NodeId,
        failed_tablets: &[TabletId],
        error: &Option<String>,
    ) {
        let Some((partition, task)) = self.pending_task(txn, node) else { return };
        let Some(first) = failed_tablets.first() else {
            return self.answer(partition, node, TaskState::Succeeded, None);
        };
        let failed: IdSet<_> = failed_tablets.iter().copied().collect();
        let all_failed = task.tablets.iter().all(|tablet| failed.contains(tablet));
        let state = if all_failed { TaskState::Failed } else { TaskState::Partial };
        let error =
            shortened(error).unwrap_or_else(|| format!("tablet {first} failed on node {node}"));
        self.answer(partition, node, state, Some(error));
    }

    pub fn task_failed(&mut self, txn: TxnId, node: NodeId, error: &Option<String>) {
        if let Some((partition, _)) = self.pending_task(txn, node) {
            self.answer(partition, node, TaskState::Failed, shortened(error));
        }
    }

    pub fn committed(&mut self, txn: TxnId) {
        if let Some(partition) = self.job_in(txn, &[JobState::Committing]) {
            self.update_job(partition, |job| job.state = JobState::Committed);
        }
    }

    pub fn commit_failed(&mut self, txn: TxnId, error: &Option<String>) {
        if let Some(partition) = self.job_in(txn, &[JobState::Committing]) {
            self.fail_job(partition, JobState::CommitFailed, shortened(error));
        }
    }

    /// Visibility proves the commit, whichever report came first.
    pub fn job_visible(&mut self, txn: TxnId) {
        use JobState::{CommitFailed, Committed, Committing};
        if let Some(partition) = self.job_in(txn, &[Committing, Committed, CommitFailed]) {
            self.update_job(partition, |job| (job.state, job.error) = (JobState::Visible, None));
        }
    }

    fn is_starting(&self, partition: PartitionId, started_ms: u64) -> bool {
        let job = self.state.jobs.get(partition);
        job.is_some_and(|job| job.state == JobState::Starting && job.started_ms == started_ms)
    }

    /// The partition of the transaction's job, if that job is in one of these states.
    fn job_in(&self, txn: TxnId, states: &[JobState]) -> Option<PartitionId> {
        let job = self.state.jobs.of_txn(txn)?;
        states.contains(&job.state).then_some(job.partition)
    }

    fn pending_task(&self, txn: TxnId, node: NodeId) -> Option<(PartitionId, &JobTask)> {
        let job = self.state.jobs.of_txn(txn).filter(|job| job.state == JobState::Running)?;
        let task = &job.tasks[job.task_index(node)?];
        (task.state == TaskState::Pending).then_some((job.partition, task))
    }

    fn answer(
        &mut self,
        partition: PartitionId,
        node: NodeId,
        state: TaskState,
        error: Option<String>,
    ) {
        self.announce(Change::Job(partition));
        self.state.jobs.answer(partition, node, state, error);
    }

    fn fail_job(&mut self, partition: PartitionId, state: JobState, error: Option<String>) {
        self.update_job(partition, |job| (job.state, job.error) = (state, error));
    }

    fn update_job(&mut self, partition: PartitionId, change: impl FnOnce(&mut Job)) {
        self.announce(Change::Job(partition));
        self.state.jobs.update(partition, change);
    }
}

fn shortened(error: &Option<String>) -> Option<String> {
    error.as_deref().map(|text| cut(text, MAX_TEXT_BYTES).into())
}
