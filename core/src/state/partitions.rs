//! The partitions, packed for scanning and found by id in constant time.

use super::chunks::Chunks;
use super::stats::Stats;
use crate::model::{
    IdMap, NodeId, PartitionId, TableId, Tablet, TabletId, scramble, sorted_by_key,
};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hint::black_box;
use hashbrown::HashTable;

/// Up to this many tablets are searched one by one.
const FEW_TABLETS: usize = 64;

/// What is kept for every partition. What only some have, such as a name, is kept in maps apart.
#[derive(Clone, Debug)]
pub struct PartitionState {
    pub id: PartitionId,
    pub table: TableId,
    pub tablets: Box<[Tablet]>,
    pub stats: Stats,
}

const _: () = assert!(size_of::<PartitionState>() <= 104, "a million of these must stay small");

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
            let PartitionState { tablets, stats, .. } = &self.all[*index as usize];
            black_box((tablets.len(), stats.not_before_ms, stats.manual));
        }
    }

    /// Until a partition is removed, this is the number of those inserted before it.
    pub(super) fn index_of(&self, id: PartitionId) -> Option<usize> {
        let is_it = |index: &u32| self.all[*index as usize].id == id;
        self.indexes.find(hash(id), is_it).map(|index| *index as usize)
    }

    pub(super) fn stats_mut(&mut self, id: PartitionId) -> Option<&mut Stats> {
        let index = self.index_of(id)?;
        Some(&mut self.all[index].stats)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut PartitionState> {
        self.all.iter_mut()
    }

    pub(super) fn set_tablets(&mut self, id: PartitionId, tablets: &[Tablet]) {
        if let Some(index) = self.index_of(id) {
            self.tablet_orders.remove(&id);
            self.all[index].tablets = tablets.into();
        }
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
        self.all[index].tablets[at].node = node;
        true
    }

    /// The tablet's index in its partition's list.
    pub(super) fn tablet_index(&mut self, id: PartitionId, tablet: TabletId) -> Option<usize> {
        let tablets = &self.all[self.index_of(id)?].tablets;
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
