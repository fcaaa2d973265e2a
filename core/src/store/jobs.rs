//! Running jobs, found by partition or transaction, and the slots that they hold.

use super::waits::{self, Waits};
use crate::collections::{IdMap, sorted_by_number};
use crate::settings::Values;
use crate::{Job, NodeId, PartitionId, TxnId};

#[derive(Clone, Debug, Default)]
pub struct Jobs {
    by_partition: IdMap<PartitionId, Job>,
    by_txn: IdMap<TxnId, PartitionId>,
    slots: u64,
    pub waits: Waits,
}

impl Jobs {
    /// In order of partition id.
    pub fn iter(&self) -> impl Iterator<Item = &Job> {
        sorted_by_number(self.by_partition.values(), |job| job.partition.0).into_iter()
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

    pub fn waits_under(&self, settings: &Values) -> Waits {
        let mut waits = Waits::new(settings);
        self.by_partition.values().for_each(|job| waits.insert(job));
        waits
    }

    /// The job's tasks are in order of node id.
    pub fn insert(&mut self, job: Job) {
        self.slots += job.slots();
        if let Some(txn) = job.txn {
            self.by_txn.insert(txn, job.partition);
        }
        self.waits.insert(&job);
        self.by_partition.insert(job.partition, job);
    }

    pub fn remove(&mut self, partition: PartitionId) {
        let Some(job) = self.by_partition.remove(&partition) else { return };
        self.slots -= job.slots();
        if let Some(txn) = job.txn {
            self.by_txn.remove(&txn);
        }
        self.waits.remove(&job);
    }

    /// `change` gives `None` if it left the job alone. It may set `txn` but not replace it, and
    /// may answer the task of `node` but no other.
    pub fn update(
        &mut self,
        partition: PartitionId,
        node: Option<NodeId>,
        change: &dyn Fn(&mut Job) -> Option<()>,
    ) -> Option<PartitionId> {
        let job = self.by_partition.get_mut(&partition)?;
        let (txn, commit_ms) = (job.txn, waits::unpublished_since_ms(job));
        change(job)?;
        if let (None, Some(begun)) = (txn, job.txn) {
            self.by_txn.insert(begun, partition);
        }
        self.waits.commit_changed(job, commit_ms);
        if let Some(task) = node.and_then(|node| Some(&job.tasks[job.task_of(node)?])) {
            self.slots -= task.tablets.len() as u64;
            self.waits.answered(job, task);
        }
        Some(partition)
    }
}
