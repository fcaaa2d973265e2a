//! How the host's reports move a job through its states. A report that does not fit the job's
//! state is late or repeated, and changes nothing.

use super::change::Change;
use super::early::Awaited;
use super::update::{Applied, Update, late};
use crate::model::limits::{MAX_TEXT_BYTES, cut, later};
use crate::model::{
    Ending, IdSet, Job, JobState, NodeId, Notice, PartitionId, Progress, Reason, Retry, TabletId,
    TaskState, TxnId,
};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// The least pause before a commit with an unknown outcome is asked for again.
const MIN_RECOMMIT_MS: u64 = 1_000;
/// The pause before a publish or an abort is asked for again doubles between these two.
const FIRST_RETRY_MS: u64 = 100;
const MAX_RETRY_MS: u64 = 5_000;

impl Update<'_> {
    pub fn began(&mut self, partition: PartitionId, started_ms: u64, txn: TxnId) -> Applied {
        let is_abandoned = self.state.abandoned.iter().any(|start| start.txn == Some(txn));
        if is_abandoned || self.state.jobs.of_txn(txn).is_some() {
            return Err(late(format_args!("transaction {txn} has begun already")));
        }
        let exact = self.abandoned_start(partition, started_ms);
        if let Some(at) = exact.or_else(|| self.last_abandoned_start(partition, started_ms, txn)) {
            self.state.abandoned[at].txn = Some(txn);
            let message = format!(
                "the start of partition {partition} was given up, so transaction {txn} will be aborted"
            );
            return Err(Notice::ignored(Reason::BEGIN_TIMED_OUT, message));
        }
        let own_ms = self.starting_job(partition, started_ms)?;
        self.update_job(partition, |job| (job.state, job.txn) = (JobState::Running, Some(txn)));
        // StarRocks sets the success delay at every good start. The job's end overwrites it.
        if let Some(stats) = self.state.partitions.stats_mut(partition) {
            stats.delayed(later(own_ms, self.state.settings.values().success_delay_ms));
        }
        self.state.note_begin_succeeded(partition);
        self.apply_early(Awaited::Txn(txn));
        same_start(partition, own_ms, started_ms)
    }

    pub fn begin_refused(
        &mut self,
        partition: PartitionId,
        started_ms: u64,
        error: &Option<String>,
    ) -> Applied {
        if let Some(at) = self.abandoned_start(partition, started_ms) {
            self.state.abandoned.remove(at);
            return Err(late(format_args!(
                "the start of partition {partition} was given up already"
            )));
        }
        let own_ms = self.starting_job(partition, started_ms)?;
        self.fail_job(partition, JobState::BeginRefused, shortened(error));
        same_start(partition, own_ms, started_ms)
    }

    pub fn send_failed(&mut self, txn: TxnId, node: NodeId, error: &Option<String>) -> Applied {
        let partition = self.job_awaiting(txn, node)?.partition;
        self.answer(partition, node, TaskState::Failed, None);
        let error = shortened(error).unwrap_or_else(|| format!("node {node} was not reached"));
        self.fail_job(partition, JobState::SendFailed, Some(error));
        Ok(())
    }

    pub fn task_progress(&mut self, txn: TxnId, node: NodeId, done: f64, at_ms: u64) -> Applied {
        let partition = self.job_awaiting(txn, node)?.partition;
        if let Some(task) = self.state.jobs.task_mut(partition, node)
            && done > task.progress.map_or(0.0, |known| known.done)
        {
            task.progress = Some(Progress { done, at_ms });
        }
        Ok(())
    }

    pub fn task_replied(
        &mut self,
        txn: TxnId,
        node: NodeId,
        failed_tablets: &[TabletId],
        error: &Option<String>,
    ) -> Applied {
        let job = self.job_awaiting(txn, node)?;
        let (partition, error) = (job.partition, shortened(error));
        let Some(first) = failed_tablets.first() else {
            let state = if error.is_some() { TaskState::Failed } else { TaskState::Succeeded };
            self.answer(partition, node, state, error.clone());
            return error.map_or(Ok(()), |error| {
                let message =
                    format!("node {node} failed its whole task of transaction {txn}: {error}");
                Err(Notice::taken(Reason::ERROR_IN_REPLY, message))
            });
        };
        let failed: IdSet<_> = failed_tablets.iter().copied().collect();
        let own = job.task(node).filter(|_| job.aggregator.is_none());
        let some_compacted = own.is_some_and(|it| it.tablets.iter().any(|id| !failed.contains(id)));
        let state = if some_compacted { TaskState::Partial } else { TaskState::Failed };
        let error = error.unwrap_or_else(|| format!("tablet {first} failed on node {node}"));
        self.answer(partition, node, state, Some(error));
        Ok(())
    }

    pub fn task_failed(&mut self, txn: TxnId, node: NodeId, error: &Option<String>) -> Applied {
        let partition = self.job_awaiting(txn, node)?.partition;
        self.answer(partition, node, TaskState::Failed, shortened(error));
        Ok(())
    }

    pub fn committed(&mut self, txn: TxnId) -> Applied {
        let partition = self.committing_job(txn)?;
        self.update_job(partition, |job| (job.state, job.error) = (JobState::Committed, None));
        Ok(())
    }

    pub fn commit_failed(&mut self, txn: TxnId, error: &Option<String>) -> Applied {
        let partition = self.committing_job(txn)?;
        self.fail_job(partition, JobState::CommitFailed, shortened(error));
        Ok(())
    }

    pub fn commit_unknown(&mut self, txn: TxnId, error: &Option<String>) -> Applied {
        let partition = self.committing_job(txn)?;
        let pause_ms = self.state.settings.values().failure_delay_ms.max(MIN_RECOMMIT_MS);
        // At the clock's upper limit no pause is possible, and asking again at once would spin.
        let again_ms =
            Some(later(self.state.now_ms, pause_ms)).filter(|ms| *ms > self.state.now_ms);
        self.update_job(partition, |job| {
            (job.recommit_ms, job.error) = (job.recommit_ms.or(again_ms), shortened(error));
        });
        Ok(())
    }

    /// There is no giving up, as that would leave the transaction open.
    pub fn ending_failed(
        &mut self,
        ending: Ending,
        txn: TxnId,
        partition: PartitionId,
        failures: u8,
    ) -> Applied {
        // An aborted job is gone at once, so a job that is still here must never be aborted this way.
        let is_publishing = |job: &Job| {
            ending == Ending::Publish
                && matches!(job.state, JobState::Committing | JobState::Committed)
        };
        if !self.state.jobs.of_txn(txn).is_none_or(is_publishing) {
            return Err(late(format_args!("no {ending} of transaction {txn} is under way")));
        }
        let pause_ms = (FIRST_RETRY_MS << failures.min(16)).min(MAX_RETRY_MS);
        let (failures, at_ms) = (failures.saturating_add(1), later(self.state.now_ms, pause_ms));
        self.state.retries.put(Retry { ending, txn, partition, failures, at_ms });
        Ok(())
    }

    /// A job whose tasks still run learns of the abort when its commit fails, as in StarRocks.
    pub fn txn_aborted(&mut self, txn: TxnId) -> Applied {
        let is_leftover = self.state.leftovers.get(txn).is_some();
        let holds = is_leftover && self.state.settings.values().restart_gate_needs_publish;
        let is_committed =
            self.state.jobs.of_txn(txn).is_some_and(|it| it.state == JobState::Committed);
        // Where this event is ignored, only the publish can still end the transaction.
        let needs_publish =
            |retry: &Retry| retry.ending == Ending::Publish && (holds || is_committed);
        if let Some(retry) = self.state.retries.take(txn).filter(needs_publish) {
            self.state.retries.put(retry);
        }
        if holds {
            let message =
                format!("transaction {txn} still holds, since restart_gate_needs_publish is on");
            return Err(Notice::ignored(Reason::RESTART_GATE, message));
        }
        if is_leftover || self.state.jobs.of_txn(txn).is_none() {
            self.end_leftover(txn);
        }
        match is_leftover {
            true => Ok(()),
            false => self.commit_failed(txn, &Some("the transaction was aborted".into())),
        }
    }

    /// Visibility proves the commit, whichever report came first.
    pub fn job_visible(&mut self, txn: TxnId) {
        use JobState::{CommitFailed, Committed, Committing};
        self.state.retries.take(txn);
        let job = self.state.jobs.of_txn(txn);
        if let Some(job) =
            job.filter(|it| matches!(it.state, Committing | Committed | CommitFailed))
        {
            self.update_job(job.partition, |job| {
                (job.state, job.error) = (JobState::Visible, None)
            });
        }
    }

    fn abandoned_start(&self, partition: PartitionId, started_ms: u64) -> Option<usize> {
        let mut starts = self.state.abandoned.iter();
        starts.position(|it| (it.partition, it.started_ms, it.txn) == (partition, started_ms, None))
    }

    /// A later time, such as the host's own clock, can only mean the partition's latest start.
    fn last_abandoned_start(&self, id: PartitionId, started_ms: u64, txn: TxnId) -> Option<usize> {
        let state = &*self.state;
        if state.jobs.get(id).is_some()
            || state.partitions.get(id)?.failure()?.reason != Reason::BEGIN_TIMED_OUT
        {
            return None;
        }
        let at = state.abandoned.iter().rposition(|it| it.partition == id && it.txn.is_none())?;
        let is_new = state.history.iter().all(|record| record.txn != txn);
        (is_new && state.abandoned[at].started_ms < started_ms).then_some(at)
    }

    /// Gives the time of the start that the event answers. An earlier time could be a repeated
    /// answer to an earlier start, but a later one, such as the host's own clock, cannot.
    fn starting_job(&self, partition: PartitionId, started_ms: u64) -> Applied<u64> {
        match self.state.jobs.get(partition).filter(|job| job.state == JobState::Starting) {
            None => Err(late(format_args!("partition {partition} has no job that is starting"))),
            Some(job) if job.started_ms <= started_ms => Ok(job.started_ms),
            Some(job) => {
                Err(Notice { ignored: true, ..wrong_start(partition, job.started_ms, started_ms) })
            }
        }
    }

    fn committing_job(&self, txn: TxnId) -> Applied<PartitionId> {
        let job = self.state.jobs.of_txn(txn).filter(|job| job.state == JobState::Committing);
        let partition = job.map(|job| job.partition);
        partition.ok_or_else(|| late(format_args!("transaction {txn} is not being committed")))
    }

    /// The job that waits for this node's answer.
    fn job_awaiting(&mut self, txn: TxnId, node: NodeId) -> Applied<&Job> {
        let may_be_early = !self.state.jobs.index().starting().is_empty();
        let has_ended = || self.state.history.iter().any(|record| record.txn == txn);
        if may_be_early && self.state.jobs.of_txn(txn).is_none() && !has_ended() {
            return Err(self.keep(format_args!("transaction {txn}")));
        }
        let job = self.state.jobs.of_txn(txn).filter(|job| job.state == JobState::Running);
        let job =
            job.ok_or_else(|| late(format_args!("transaction {txn} has no tasks running")))?;
        let task = if job.aggregator.is_some() { job.tasks.first() } else { job.task(node) };
        match task.map(|task| task.state) {
            Some(TaskState::Pending) => Ok(job),
            Some(_) => {
                Err(late(format_args!("node {node} has answered transaction {txn} already")))
            }
            None => {
                let message = format!("node {node} has no task of transaction {txn}");
                Err(Notice::ignored(Reason::WRONG_NODE, message))
            }
        }
    }

    /// The one answer to a bundled job stands for all its tasks.
    fn answer(
        &mut self,
        partition: PartitionId,
        node: NodeId,
        state: TaskState,
        error: Option<String>,
    ) {
        self.announce(Change::Job(partition));
        match self.state.jobs.get(partition).filter(|job| job.aggregator.is_some()) {
            None => self.state.jobs.answer(partition, node, state, error),
            Some(job) => {
                for node in job.pending_tasks().map(|task| task.node).collect::<Vec<_>>() {
                    self.state.jobs.answer(partition, node, state, error.clone());
                }
            }
        }
    }

    fn fail_job(&mut self, partition: PartitionId, state: JobState, error: Option<String>) {
        self.update_job(partition, |job| (job.state, job.error) = (state, error));
    }

    fn update_job(&mut self, partition: PartitionId, change: impl FnOnce(&mut Job)) {
        self.announce(Change::Job(partition));
        self.state.jobs.update(partition, change);
    }
}

fn same_start(partition: PartitionId, own_ms: u64, given_ms: u64) -> Applied {
    if own_ms == given_ms { Ok(()) } else { Err(wrong_start(partition, own_ms, given_ms)) }
}

fn wrong_start(partition: PartitionId, own_ms: u64, given_ms: u64) -> Notice {
    let message =
        format!("the start of partition {partition} has started_ms {own_ms}, not {given_ms}");
    Notice::taken(Reason::WRONG_START, message)
}

/// Protocols with no null spell "no error" as an empty text.
fn shortened(error: &Option<String>) -> Option<String> {
    error.as_deref().filter(|text| !text.is_empty()).map(|text| cut(text, MAX_TEXT_BYTES).into())
}
