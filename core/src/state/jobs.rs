//! Running jobs, found by partition or transaction, and the slots that they hold.

use super::job_index::JobIndex;
use crate::model::{
    Forecast, IdMap, Job, JobTask, NodeId, PartitionId, TaskState, TxnId, sorted_by_key,
};
use alloc::collections::BTreeSet;
use alloc::string::String;

#[derive(Clone, Debug, Default)]
pub struct Jobs {
    by_partition: IdMap<PartitionId, Job>,
    by_txn: IdMap<TxnId, PartitionId>,
    slots: u64,
    index: JobIndex,
    /// The tasks with a forecast whose answer no poll has seen yet.
    untimed_answers: BTreeSet<(PartitionId, NodeId)>,
}

impl Jobs {
    /// In order of partition id.
    pub fn iter(&self) -> impl Iterator<Item = &Job> {
        sorted_by_key(self.by_partition.values(), |job| job.partition).into_iter()
    }

    pub fn get(&self, partition: PartitionId) -> Option<&Job> {
        self.by_partition.get(&partition)
    }

    pub fn of_txn(&self, txn: TxnId) -> Option<&Job> {
        self.get(*self.by_txn.get(&txn)?)
    }

    /// The jobs of those partitions that have one.
    pub fn of_partitions(
        &self,
        partitions: impl Iterator<Item = PartitionId>,
    ) -> impl Iterator<Item = &Job> {
        partitions.filter_map(|partition| self.get(partition))
    }

    pub fn slots(&self) -> u64 {
        self.slots
    }

    pub fn index(&self) -> &JobIndex {
        &self.index
    }

    /// The job's tasks are in order of node id.
    pub(super) fn insert(&mut self, job: Job) {
        self.slots += job.slots();
        if let Some(txn) = job.txn {
            self.by_txn.insert(txn, job.partition);
        }
        self.index.insert(&job);
        let untimed = job.tasks.iter().filter(|task| is_untimed_answer(task));
        self.untimed_answers.extend(untimed.map(|task| (job.partition, task.node)));
        self.by_partition.insert(job.partition, job);
    }

    pub(super) fn remove(&mut self, partition: PartitionId) {
        let Some(job) = self.by_partition.remove(&partition) else { return };
        self.slots -= job.slots();
        if let Some(txn) = job.txn {
            self.by_txn.remove(&txn);
        }
        self.index.remove(&job);
    }

    /// Changes a job's state, or gives it its transaction. Only `answer` may change a task's state.
    pub(super) fn update(&mut self, partition: PartitionId, change: impl FnOnce(&mut Job)) {
        let Some(job) = self.by_partition.get_mut(&partition) else { return };
        self.index.leave_state(job);
        change(job);
        self.index.enter_state(job);
        if let Some(txn) = job.txn {
            self.by_txn.insert(txn, partition);
        }
    }

    /// Ends the job's task on this node, which must be pending, and frees its slots.
    pub(super) fn answer(
        &mut self,
        partition: PartitionId,
        node: NodeId,
        state: TaskState,
        error: Option<String>,
    ) {
        let Some(job) = self.by_partition.get_mut(&partition) else { return };
        let Some(at) = job.task_index(node) else { return };
        (job.tasks[at].state, job.tasks[at].error) = (state, error);
        self.slots -= job.tasks[at].tablets.len() as u64;
        self.index.task_answered(job, &job.tasks[at]);
        self.untimed_answers.extend(is_untimed_answer(&job.tasks[at]).then_some((partition, node)));
    }

    pub(super) fn take_untimed_answers(&mut self) -> BTreeSet<(PartitionId, NodeId)> {
        core::mem::take(&mut self.untimed_answers)
    }

    /// The caller must leave the task's state and tablets as they are.
    pub(super) fn task_mut(&mut self, job: PartitionId, node: NodeId) -> Option<&mut JobTask> {
        let job = self.by_partition.get_mut(&job)?;
        let at = job.task_index(node)?;
        job.tasks.get_mut(at)
    }

    pub(super) fn forecast_mut(&mut self, job: PartitionId, node: NodeId) -> Option<&mut Forecast> {
        self.task_mut(job, node)?.forecast.as_mut()
    }
}

fn is_untimed_answer(task: &JobTask) -> bool {
    task.state != TaskState::Pending
        && task.forecast.as_ref().is_some_and(|it| it.answered_ms.is_none())
}
