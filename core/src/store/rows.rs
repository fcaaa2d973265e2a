//! Partitions, packed for scanning and found by id in constant time.

use crate::id::scramble;
use crate::{PartitionId, Scores, TableId, Tablet, Version};
use alloc::boxed::Box;
use alloc::vec::Vec;
use hashbrown::HashTable;

#[derive(Clone, Debug)]
pub struct Row {
    pub id: PartitionId,
    pub table: TableId,
    pub tablets: Box<[Tablet]>,
    pub stats: Stats,
    /// Repeats what `Jobs` knows, so that a scan needs no look-up.
    pub has_job: bool,
}

/// What the scheduler remembers of a partition. The fields are those of `Partition`.
#[derive(Clone, Copy, Debug)]
pub struct Stats {
    pub version: Version,
    /// These two are an `Option`, taken apart to save its padding.
    pub scores_or_zero: Scores,
    pub scored: bool,
    pub not_before_ms: u64,
    pub compacted_version: Version,
    pub compacted_ms: u64,
    pub punish_factor: u16,
    pub waiting_since_ms: u64,
    pub failures: u8,
    pub timeouts: u8,
    pub manual: bool,
    pub tracked: bool,
}

const _: () = assert!(size_of::<Row>() <= 112, "a million rows must stay small");

impl Stats {
    pub fn scores(&self) -> Option<Scores> {
        self.scored.then_some(self.scores_or_zero)
    }

    pub fn set_scores(&mut self, version: Version, scores: Option<Scores>) {
        self.version = version;
        (self.scores_or_zero, self.scored) = (scores.unwrap_or_default(), scores.is_some());
    }
}

/// The order of rows depends on the order of input, so no output may follow it.
#[derive(Clone, Debug)]
pub struct Rows {
    rows: Vec<Row>,
    /// Indexes into `rows`; `MAX_PARTITIONS` keeps them within 32 bits.
    places: HashTable<u32>,
}

fn hash(id: PartitionId) -> u64 {
    scramble(id.0)
}

impl Rows {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { rows: Vec::with_capacity(capacity), places: HashTable::with_capacity(capacity) }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter()
    }

    pub fn in_order(&self) -> Vec<&Row> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_unstable_by_key(|row| row.id);
        rows
    }

    pub fn get(&self, id: PartitionId) -> Option<&Row> {
        self.rows.get(self.place(id)?)
    }

    pub fn get_mut(&mut self, id: PartitionId) -> Option<&mut Row> {
        self.place(id).and_then(|place| self.rows.get_mut(place))
    }

    /// The row's id must be new.
    pub fn insert(&mut self, row: Row) {
        let rehash = |place: &u32| hash(self.rows[*place as usize].id);
        self.places.insert_unique(hash(row.id), self.rows.len() as u32, rehash);
        self.rows.push(row);
    }

    pub fn remove(&mut self, id: PartitionId) -> Option<Row> {
        let is_it = |place: &u32| self.rows[*place as usize].id == id;
        let (place, _) = self.places.find_entry(hash(id), is_it).ok()?.remove();
        let row = self.rows.swap_remove(place as usize);
        if let Some(moved) = self.rows.get(place as usize) {
            let was_last = |old: &u32| *old as usize == self.rows.len();
            *self.places.find_mut(hash(moved.id), was_last)? = place;
        }
        Some(row)
    }

    fn place(&self, id: PartitionId) -> Option<usize> {
        let is_it = |place: &u32| self.rows[*place as usize].id == id;
        self.places.find(hash(id), is_it).map(|place| *place as usize)
    }
}
