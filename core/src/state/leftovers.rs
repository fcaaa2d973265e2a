//! Transactions from before a restart, found by what they hold back.

use crate::model::{IdMap, Leftover, PartitionId, TableId, TxnId, sorted_by_key};
use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;

/// How many ended transactions are remembered.
pub const MAX_ENDED_TXNS: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Leftovers {
    by_txn: IdMap<TxnId, Leftover>,
    by_table: BTreeSet<(TableId, TxnId)>,
    by_partition: BTreeSet<(PartitionId, TxnId)>,
    /// A leftover that is reported after its own end would otherwise hold for ever.
    ended: VecDeque<TxnId>,
}

impl Leftovers {
    pub fn in_order(&self) -> Vec<Leftover> {
        sorted_by_key(self.by_txn.values().copied(), |leftover| leftover.txn)
    }

    /// The latest transactions of others that ended, oldest first.
    pub fn ended(&self) -> &VecDeque<TxnId> {
        &self.ended
    }

    pub fn len(&self) -> usize {
        self.by_txn.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_txn.is_empty()
    }

    pub fn get(&self, txn: TxnId) -> Option<&Leftover> {
        self.by_txn.get(&txn)
    }

    pub fn table_has_several(&self, table: TableId) -> bool {
        self.by_table.range((table, TxnId(0))..).nth(1).is_some_and(|(second, _)| *second == table)
    }

    pub fn of_table(&self, table: TableId) -> Option<TxnId> {
        first_of(&self.by_table, table)
    }

    pub fn of_partition(&self, partition: PartitionId) -> Option<TxnId> {
        first_of(&self.by_partition, partition)
    }

    pub(super) fn insert(&mut self, leftover: Leftover) {
        if self.get(leftover.txn).is_none() {
            self.by_txn.insert(leftover.txn, leftover);
            self.by_table.insert((leftover.table, leftover.txn));
            self.by_partition.insert((leftover.partition, leftover.txn));
        }
    }

    pub(super) fn end(&mut self, txn: TxnId) {
        if !self.ended.contains(&txn) {
            self.ended.drain(..(self.ended.len() + 1).saturating_sub(MAX_ENDED_TXNS));
            self.ended.push_back(txn);
        }
        if let Some(leftover) = self.by_txn.remove(&txn) {
            self.by_table.remove(&(leftover.table, txn));
            self.by_partition.remove(&(leftover.partition, txn));
        }
    }
}

fn first_of<K: Ord + Copy>(pairs: &BTreeSet<(K, TxnId)>, key: K) -> Option<TxnId> {
    pairs.range((key, TxnId(0))..).next().filter(|(first, _)| *first == key).map(|(_, txn)| *txn)
}
