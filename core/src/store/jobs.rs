//! Running jobs, found by partition, transaction, node or age, and the slots that they hold.

use crate::{Job, JobState, NodeId, PartitionId, TaskState, TxnId};
use alloc::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Jobs {
    by_partition: BTreeMap<PartitionId, Job>,
    by_txn: BTreeMap<TxnId, PartitionId>,
    by_width: BTreeSet<(u64, PartitionId)>,
    by_node: BTreeMap<NodeId, Backlog>,
    /// Jobs that wait for a node, by when they started.
    unanswered: BTreeSet<(u64, PartitionId)>,
    /// Jobs that wait to be visible, by when their commit was decided.
    unpublished: BTreeSet<(u64, PartitionId)>,
    slots: u64,
}

/// The tablets of each task that one node has not answered, by when its job started.
pub type Backlog = BTreeMap<(u64, PartitionId), u64>;

impl Jobs {
    /// In order of partition id.
    pub fn iter(&self) -> impl Iterator<Item = &Job> {
        self.by_partition.values()
    }

    pub fn get(&self, partition: PartitionId) -> Option<&Job> {
        self.by_partition.get(&partition)
    }

    pub fn partition_of(&self, txn: TxnId) -> Option<PartitionId> {
        self.by_txn.get(&txn).copied()
    }

    pub fn slots(&self) -> u64 {
        self.slots
    }

    pub fn backlog(&self, node: NodeId) -> Option<&Backlog> {
        self.by_node.get(&node)
    }

    pub fn wider_than(&self, tablets: u64) -> impl Iterator<Item = &Job> {
        self.jobs_of(self.by_width.range((tablets + 1, PartitionId(0))..))
    }

    /// The oldest first.
    pub fn unanswered(&self) -> impl Iterator<Item = &Job> {
        self.jobs_of(self.unanswered.iter())
    }

    /// The oldest commit first.
    pub fn unpublished(&self) -> impl Iterator<Item = &Job> {
        self.jobs_of(self.unpublished.iter())
    }

    pub fn insert(&mut self, mut job: Job) {
        job.tasks.sort_unstable_by_key(|task| task.node);
        let by_start = (job.started_ms, job.partition);
        for task in job.tasks.iter().filter(|task| task.state == TaskState::Pending) {
            self.by_node.entry(task.node).or_default().insert(by_start, task.tablets.len() as u64);
        }
        self.slots += job.slots();
        self.by_txn.extend(job.txn.map(|txn| (txn, job.partition)));
        self.by_width.insert((job.width(), job.partition));
        self.unanswered.extend(job.awaits_nodes().then_some(by_start));
        self.unpublished.extend(by_commit(&job));
        self.by_partition.insert(job.partition, job);
    }

    pub fn remove(&mut self, partition: PartitionId) {
        let Some(job) = self.by_partition.remove(&partition) else { return };
        self.slots -= job.slots();
        if let Some(txn) = job.txn {
            self.by_txn.remove(&txn);
        }
        self.by_width.remove(&(job.width(), partition));
        self.unanswered.remove(&(job.started_ms, partition));
        if let Some(key) = by_commit(&job) {
            self.unpublished.remove(&key);
        }
        for task in job.tasks.iter().filter(|task| task.state == TaskState::Pending) {
            leave(&mut self.by_node, task.node, (job.started_ms, partition));
        }
    }

    /// `change` gives `None` if it left the job alone. It may set `txn` but not replace it, and
    /// may answer the task of `node` but no other.
    pub fn update(
        &mut self,
        partition: PartitionId,
        node: Option<NodeId>,
        change: impl FnOnce(&mut Job) -> Option<()>,
    ) -> Option<PartitionId> {
        let job = self.by_partition.get_mut(&partition)?;
        let (txn, commit) = (job.txn, by_commit(job));
        change(job)?;
        if let (None, Some(begun)) = (txn, job.txn) {
            self.by_txn.insert(begun, partition);
        }
        if let Some(key) = commit {
            self.unpublished.remove(&key);
        }
        self.unpublished.extend(by_commit(job));
        if let Some(task) = job.tasks.iter().find(|task| Some(task.node) == node) {
            let by_start = (job.started_ms, partition);
            self.slots -= task.tablets.len() as u64;
            leave(&mut self.by_node, task.node, by_start);
            if !job.awaits_nodes() {
                self.unanswered.remove(&by_start);
            }
        }
        Some(partition)
    }

    fn jobs_of<'a>(
        &'a self,
        keys: impl Iterator<Item = &'a (u64, PartitionId)>,
    ) -> impl Iterator<Item = &'a Job> {
        keys.filter_map(|(_, partition)| self.get(*partition))
    }
}

fn by_commit(job: &Job) -> Option<(u64, PartitionId)> {
    let waits = matches!(job.state, JobState::Committing | JobState::Committed);
    waits.then(|| (job.committed_ms.unwrap_or(job.started_ms), job.partition))
}

fn leave(by_node: &mut BTreeMap<NodeId, Backlog>, node: NodeId, job: (u64, PartitionId)) {
    let Some(backlog) = by_node.get_mut(&node) else { return };
    backlog.remove(&job);
    if backlog.is_empty() {
        by_node.remove(&node);
    }
}
