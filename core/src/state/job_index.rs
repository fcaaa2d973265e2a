//! Running jobs by node and age, so that no rule needs to scan them all.

use crate::model::{IdMap, Job, JobState, JobTask, NodeId, PartitionId};
use alloc::collections::BTreeSet;

/// Partitions in order of a time.
type Timeline = BTreeSet<(u64, PartitionId)>;

#[derive(Clone, Debug, Default)]
pub struct JobIndex {
    /// Each node's unanswered tasks.
    by_node: IdMap<NodeId, BTreeSet<PendingTask>>,
    /// Jobs that wait for their transaction, by when they started.
    starting: Timeline,
    /// Jobs that wait for a node, by when they started.
    unanswered: Timeline,
    /// Jobs that wait to be visible, by when their commit was decided.
    unpublished: Timeline,
    /// Jobs whose commit has an unknown outcome, by when it is asked for again.
    recommits: Timeline,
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

    /// The nodes that owe an answer, registered or not, in no order.
    pub fn awaited_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.by_node.keys().copied()
    }

    /// The oldest task of each of those nodes, in no order.
    pub fn oldest_tasks(&self) -> impl Iterator<Item = (PartitionId, NodeId)> {
        self.by_node.iter().filter_map(|(node, tasks)| Some((tasks.first()?.partition, *node)))
    }

    pub fn starting(&self) -> &Timeline {
        &self.starting
    }

    pub fn unanswered(&self) -> &Timeline {
        &self.unanswered
    }

    pub fn unpublished(&self) -> &Timeline {
        &self.unpublished
    }

    pub fn recommits(&self) -> &Timeline {
        &self.recommits
    }

    pub(super) fn insert(&mut self, job: &Job) {
        for task in job.pending_tasks() {
            self.by_node.entry(task.node).or_default().insert(pending(job, task));
        }
        if job.awaits_nodes() {
            self.unanswered.insert((job.started_ms, job.partition));
        }
        self.enter_state(job);
    }

    pub(super) fn remove(&mut self, job: &Job) {
        job.pending_tasks().for_each(|task| self.leave_node(job, task));
        self.unanswered.remove(&(job.started_ms, job.partition));
        self.leave_state(job);
    }

    pub(super) fn enter_state(&mut self, job: &Job) {
        for (timeline, at_ms) in self.timelines_of_state(job) {
            timeline.insert((at_ms, job.partition));
        }
    }

    pub(super) fn leave_state(&mut self, job: &Job) {
        for (timeline, at_ms) in self.timelines_of_state(job) {
            timeline.remove(&(at_ms, job.partition));
        }
    }

    pub(super) fn task_answered(&mut self, job: &Job, task: &JobTask) {
        self.leave_node(job, task);
        if !job.awaits_nodes() {
            self.unanswered.remove(&(job.started_ms, job.partition));
        }
    }

    fn timelines_of_state(&mut self, job: &Job) -> impl Iterator<Item = (&mut Timeline, u64)> {
        let unpublished = matches!(job.state, JobState::Committing | JobState::Committed);
        let times = [
            (&mut self.starting, (job.state == JobState::Starting).then_some(job.started_ms)),
            (
                &mut self.unpublished,
                unpublished.then(|| job.committed_ms.unwrap_or(job.started_ms)),
            ),
            (&mut self.recommits, job.recommit_ms.filter(|_| job.state == JobState::Committing)),
        ];
        times.into_iter().filter_map(|(timeline, at_ms)| Some((timeline, at_ms?)))
    }

    fn leave_node(&mut self, job: &Job, task: &JobTask) {
        let Some(tasks) = self.by_node.get_mut(&task.node) else { return };
        tasks.remove(&pending(job, task));
        if tasks.is_empty() {
            self.by_node.remove(&task.node);
        }
    }
}

fn pending(job: &Job, task: &JobTask) -> PendingTask {
    let tablets = task.tablets.len() as u64;
    PendingTask { started_ms: job.started_ms, partition: job.partition, tablets }
}
