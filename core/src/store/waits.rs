//! Running jobs by width, node and age. They are kept only under settings whose rules ask.

use crate::collections::IdMap;
use crate::settings::Values;
use crate::{Job, JobState, JobTask, NodeId, PartitionId};
use alloc::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Waits {
    kept: bool,
    by_width: BTreeSet<(u64, PartitionId)>,
    /// Each unanswered task, as its job's start, its partition and the number of its tablets.
    by_node: IdMap<NodeId, BTreeSet<(u64, PartitionId, u64)>>,
    /// Jobs that wait for a node, by when they started.
    unanswered: BTreeSet<(u64, PartitionId)>,
    /// Jobs that wait to be visible, by when their commit was decided.
    unpublished: BTreeSet<(u64, PartitionId)>,
}

impl Waits {
    pub fn new(settings: &Values) -> Self {
        let kept = settings.oversized_beside_limit
            || settings.node_busy_tablets > 0
            || settings.job_timeout_ms > 0
            || settings.alert_after_ms > 0;
        Self { kept, ..Self::default() }
    }

    /// The partition and the number of tablets of each task that the node has not answered, the
    /// oldest first.
    pub fn backlog(&self, node: NodeId) -> impl Iterator<Item = (PartitionId, u64)> {
        let tasks = self.asked().by_node.get(&node).into_iter().flatten();
        tasks.map(|(_, partition, tablets)| (*partition, *tablets))
    }

    pub fn wider_than(&self, tablets: u64) -> impl Iterator<Item = PartitionId> {
        self.asked().by_width.range((tablets + 1, PartitionId(0))..).map(|key| key.1)
    }

    /// The oldest first.
    pub fn unanswered(&self) -> impl Iterator<Item = PartitionId> {
        self.asked().unanswered.iter().map(|key| key.1)
    }

    /// The oldest commit first.
    pub fn unpublished(&self) -> impl Iterator<Item = PartitionId> {
        self.asked().unpublished.iter().map(|key| key.1)
    }

    pub(super) fn insert(&mut self, job: &Job) {
        if !self.kept {
            return;
        }
        for task in job.pending_tasks() {
            self.by_node.entry(task.node).or_default().insert(task_key(job, task));
        }
        if job.awaits_nodes() {
            self.unanswered.insert((job.started_ms, job.partition));
        }
        self.by_width.insert((job.width(), job.partition));
        self.commit_changed(job, None);
    }

    pub(super) fn remove(&mut self, job: &Job) {
        if !self.kept {
            return;
        }
        job.pending_tasks().for_each(|task| self.leave_node(job, task));
        self.unanswered.remove(&(job.started_ms, job.partition));
        self.by_width.remove(&(job.width(), job.partition));
        if let Some(since_ms) = unpublished_since_ms(job) {
            self.unpublished.remove(&(since_ms, job.partition));
        }
    }

    pub(super) fn commit_changed(&mut self, job: &Job, before_ms: Option<u64>) {
        let after_ms = unpublished_since_ms(job);
        if !self.kept || after_ms == before_ms {
            return;
        }
        if let Some(since_ms) = before_ms {
            self.unpublished.remove(&(since_ms, job.partition));
        }
        if let Some(since_ms) = after_ms {
            self.unpublished.insert((since_ms, job.partition));
        }
    }

    pub(super) fn answered(&mut self, job: &Job, task: &JobTask) {
        if !self.kept {
            return;
        }
        self.leave_node(job, task);
        if !job.awaits_nodes() {
            self.unanswered.remove(&(job.started_ms, job.partition));
        }
    }

    fn leave_node(&mut self, job: &Job, task: &JobTask) {
        let Some(backlog) = self.by_node.get_mut(&task.node) else { return };
        backlog.remove(&task_key(job, task));
        if backlog.is_empty() {
            self.by_node.remove(&task.node);
        }
    }

    fn asked(&self) -> &Self {
        debug_assert!(self.kept, "a rule that asks must have its setting in `Waits::new`");
        self
    }
}

pub(super) fn unpublished_since_ms(job: &Job) -> Option<u64> {
    let waits = matches!(job.state, JobState::Committing | JobState::Committed);
    waits.then(|| job.committed_ms.unwrap_or(job.started_ms))
}

fn task_key(job: &Job, task: &JobTask) -> (u64, PartitionId, u64) {
    (job.started_ms, job.partition, task.tablets.len() as u64)
}
