//! Running jobs by size, node and age, so that no rule needs to scan them all.

use crate::model::{IdMap, Job, JobState, JobTask, NodeId, PartitionId};
use alloc::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct JobIndex {
    by_tablet_count: BTreeSet<(u64, PartitionId)>,
    /// Each node's unanswered tasks.
    by_node: IdMap<NodeId, BTreeSet<PendingTask>>,
    /// Jobs that wait for a node, by when they started.
    unanswered: BTreeSet<(u64, PartitionId)>,
    /// Jobs that wait to be visible, by when their commit was decided.
    unpublished: BTreeSet<(u64, PartitionId)>,
}

/// A task that its node has not answered. The oldest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PendingTask {
    pub started_ms: u64,
    pub partition: PartitionId,
    pub tablets: u64,
}

impl JobIndex {
    /// The oldest first.
    pub fn pending_on(&self, node: NodeId) -> impl Iterator<Item = &PendingTask> {
        self.by_node.get(&node).into_iter().flatten()
    }

    pub fn with_more_tablets_than(&self, tablets: u64) -> impl Iterator<Item = PartitionId> {
        self.by_tablet_count.range((tablets + 1, PartitionId(0))..).map(|key| key.1)
    }

    /// The oldest first.
    pub fn unanswered(&self) -> impl Iterator<Item = PartitionId> {
        self.unanswered.iter().map(|key| key.1)
    }

    /// The oldest commit first.
    pub fn unpublished(&self) -> impl Iterator<Item = PartitionId> {
        self.unpublished.iter().map(|key| key.1)
    }

    pub(super) fn insert(&mut self, job: &Job) {
        for task in job.pending_tasks() {
            self.by_node.entry(task.node).or_default().insert(pending(job, task));
        }
        if job.awaits_nodes() {
            self.unanswered.insert((job.started_ms, job.partition));
        }
        self.by_tablet_count.insert((job.tablet_count(), job.partition));
        self.enter_state(job);
    }

    pub(super) fn remove(&mut self, job: &Job) {
        job.pending_tasks().for_each(|task| self.leave_node(job, task));
        self.unanswered.remove(&(job.started_ms, job.partition));
        self.by_tablet_count.remove(&(job.tablet_count(), job.partition));
        self.leave_state(job);
    }

    pub(super) fn enter_state(&mut self, job: &Job) {
        self.unpublished.extend(unpublished_key(job));
    }

    pub(super) fn leave_state(&mut self, job: &Job) {
        if let Some(key) = unpublished_key(job) {
            self.unpublished.remove(&key);
        }
    }

    pub(super) fn task_answered(&mut self, job: &Job, task: &JobTask) {
        self.leave_node(job, task);
        if !job.awaits_nodes() {
            self.unanswered.remove(&(job.started_ms, job.partition));
        }
    }

    fn leave_node(&mut self, job: &Job, task: &JobTask) {
        let Some(tasks) = self.by_node.get_mut(&task.node) else { return };
        tasks.remove(&pending(job, task));
        if tasks.is_empty() {
            self.by_node.remove(&task.node);
        }
    }
}

fn unpublished_key(job: &Job) -> Option<(u64, PartitionId)> {
    let waits = matches!(job.state, JobState::Committing | JobState::Committed);
    waits.then(|| (job.committed_ms.unwrap_or(job.started_ms), job.partition))
}

fn pending(job: &Job, task: &JobTask) -> PendingTask {
    let tablets = task.tablets.len() as u64;
    PendingTask { started_ms: job.started_ms, partition: job.partition, tablets }
}
