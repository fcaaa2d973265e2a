//! The partitions, packed for scanning and found by id in constant time.

use super::chunks::Chunks;
use super::partition::PartitionState;
use super::stats::Stats;
use crate::model::{
    IdMap, NodeId, PartitionId, Tablet, TabletId, TabletStats, scramble, sorted_by_key,
};
use alloc::vec::Vec;
use core::hint::black_box;
use hashbrown::HashTable;

/// Up to this many tablets are searched one by one.
const FEW_TABLETS: usize = 64;

/// Their order depends on the order of input, so no output may follow it.
#[derive(Clone, Debug, Default)]
pub struct Partitions {
    all: Chunks<PartitionState>,
    /// Indexes into `all`, hashed by partition id. `MAX_PARTITIONS` keeps them within 32 bits.
    indexes: HashTable<u32>,
    /// For a wide partition whose tablets were looked up, their indexes in order of id.
    tablet_orders: IdMap<PartitionId, Vec<usize>>,
}

fn hash(id: PartitionId) -> u64 {
    scramble(id.0)
}

impl Partitions {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &PartitionState> {
        self.all.iter()
    }

    pub fn in_order(&self) -> Vec<&PartitionState> {
        let mut partitions: Vec<_> = self.iter().collect();
        // Sorting copies of the ids avoids a cache miss in every comparison.
        partitions.sort_by_cached_key(|partition| partition.id);
        partitions
    }

    pub fn get(&self, id: PartitionId) -> Option<&PartitionState> {
        Some(&self.all[self.index_of(id)?])
    }

    /// Loads these partitions into the processor's cache. Among a million partitions nearly every
    /// look-up misses the cache, and misses that are started together overlap instead of adding up.
    pub fn prefetch(&self, ids: impl Iterator<Item = PartitionId>) {
        for index in ids.filter_map(|id| self.indexes.iter_hash(hash(id)).next()) {
            // These fields lie far enough apart to touch each of the partition's cache lines.
            let partition = &self.all[*index as usize];
            black_box((
                partition.tablets().len(),
                partition.stats.not_before_ms,
                partition.stats.manual,
            ));
        }
    }

    /// Until a partition is removed, this is the number of those inserted before it.
    pub(super) fn index_of(&self, id: PartitionId) -> Option<usize> {
        let is_it = |index: &u32| self.all[*index as usize].id == id;
        self.indexes.find(hash(id), is_it).map(|index| *index as usize)
    }

    pub(super) fn stats_mut(&mut self, id: PartitionId) -> Option<&mut Stats> {
        Some(&mut self.get_mut(id)?.stats)
    }

    pub(super) fn get_mut(&mut self, id: PartitionId) -> Option<&mut PartitionState> {
        let index = self.index_of(id)?;
        Some(&mut self.all[index])
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut PartitionState> {
        self.all.iter_mut()
    }

    pub(super) fn set_tablets(&mut self, id: PartitionId, tablets: &[Tablet]) {
        if let Some(index) = self.index_of(id) {
            self.tablet_orders.remove(&id);
            let stats = self.all[index].replace_tablets(tablets);
            self.set_tablet_stats(id, &stats);
        }
    }

    /// Gives the first of these tablets that the partition lacks. The others are set all the same.
    pub(super) fn set_tablet_stats(
        &mut self,
        id: PartitionId,
        all: &[TabletStats],
    ) -> Option<TabletId> {
        let (index, mut next, mut unknown) = (self.index_of(id)?, 0, None);
        for stats in all {
            // Most hosts report tablets in catalog order, which saves the search.
            let is_next = self.all[index].tablets().get(next).is_some_and(|it| it.id == stats.id);
            match if is_next { Some(next) } else { self.tablet_index(id, stats.id) } {
                Some(at) => {
                    self.all[index].set_tablet_stats(at, stats);
                    next = at + 1;
                }
                None => unknown = unknown.or(Some(stats.id)),
            }
        }
        unknown
    }

    /// Gives whether the partition has this tablet.
    pub(super) fn move_tablet(
        &mut self,
        id: PartitionId,
        tablet: TabletId,
        node: Option<NodeId>,
    ) -> bool {
        let Some((index, at)) = self.index_of(id).zip(self.tablet_index(id, tablet)) else {
            return false;
        };
        self.all[index].tablets_mut()[at].node = node;
        true
    }

    /// The tablet's index in its partition's list.
    fn tablet_index(&mut self, id: PartitionId, tablet: TabletId) -> Option<usize> {
        let tablets = self.all[self.index_of(id)?].tablets();
        if tablets.len() <= FEW_TABLETS {
            return tablets.iter().position(|known| known.id == tablet);
        }
        let by_id = || sorted_by_key(0..tablets.len(), |at| tablets[*at].id);
        let order = self.tablet_orders.entry(id).or_insert_with(by_id);
        Some(order[order.binary_search_by_key(&tablet, |at| tablets[*at].id).ok()?])
    }

    /// The partition's id must be new.
    pub(super) fn insert(&mut self, partition: PartitionState) {
        let rehash = |index: &u32| hash(self.all[*index as usize].id);
        self.indexes.insert_unique(hash(partition.id), self.all.len() as u32, rehash);
        self.all.push(partition);
    }

    /// The last partition takes the place of the removed one, so that the list has no gaps.
    pub(super) fn remove(&mut self, id: PartitionId) -> Option<PartitionState> {
        let is_it = |index: &u32| self.all[*index as usize].id == id;
        let (index, _) = self.indexes.find_entry(hash(id), is_it).ok()?.remove();
        self.tablet_orders.remove(&id);
        let last = self.all.pop()?;
        if last.id == id {
            return Some(last);
        }
        let was_last = |old: &u32| *old as usize == self.all.len();
        *self.indexes.find_mut(hash(last.id), was_last)? = index;
        Some(core::mem::replace(&mut self.all[index as usize], last))
    }
}
