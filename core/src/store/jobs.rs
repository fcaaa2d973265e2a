//! Running jobs, found by partition or transaction, and the slots that they hold.

use crate::{Job, PartitionId, TxnId};
use alloc::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Jobs {
    by_partition: BTreeMap<PartitionId, Job>,
    by_txn: BTreeMap<TxnId, PartitionId>,
    slots: u64,
}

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

    pub fn insert(&mut self, mut job: Job) {
        job.tasks.sort_unstable_by_key(|task| task.node);
        self.slots += job.slots();
        self.by_txn.extend(job.txn.map(|txn| (txn, job.partition)));
        self.by_partition.insert(job.partition, job);
    }

    pub fn remove(&mut self, partition: PartitionId) {
        if let Some(job) = self.by_partition.remove(&partition) {
            self.slots -= job.slots();
            if let Some(txn) = job.txn {
                self.by_txn.remove(&txn);
            }
        }
    }

    /// `change` gives `None` if it left the job alone. It may set `txn` but not replace it.
    pub fn update(
        &mut self,
        partition: PartitionId,
        change: impl FnOnce(&mut Job) -> Option<()>,
    ) -> Option<PartitionId> {
        let job = self.by_partition.get_mut(&partition)?;
        let (slots, txn) = (job.slots(), job.txn);
        change(job)?;
        self.slots = self.slots - slots + job.slots();
        if let (None, Some(begun)) = (txn, job.txn) {
            self.by_txn.insert(begun, partition);
        }
        Some(partition)
    }
}
