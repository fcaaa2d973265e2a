//! Partitions, packed for scanning and found by id in constant time.

use super::chunks::{CHUNK, Chunks};
use crate::collections::{IdMap, sorted_by_number};
use crate::id::scramble;
use crate::{NodeId, PartitionId, Scores, TableId, Tablet, TabletId, Version};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hint::black_box;
use core::ops::{Deref, DerefMut};
use hashbrown::HashTable;

/// Up to this many tablets are searched one by one.
const FEW_TABLETS: usize = 64;

#[derive(Clone, Debug)]
pub struct Row {
    pub id: PartitionId,
    pub table: TableId,
    pub tablets: Box<[Tablet]>,
    pub stats: Stats,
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
    pub timeout_doublings: u8,
    pub manual: bool,
    pub tracked: bool,
    /// Repeats what `Jobs` knows, so that a scan needs no look-up.
    pub has_job: bool,
}

const _: () = assert!(size_of::<Row>() <= 104, "a million rows must stay small");

impl Row {
    /// A number that takes every cache line of the row to compute.
    fn span(&self) -> u64 {
        self.tablets.len() as u64 ^ self.stats.not_before_ms ^ u64::from(self.stats.manual)
    }
}

impl Stats {
    pub fn scores(&self) -> Option<Scores> {
        self.scored.then_some(self.scores_or_zero)
    }

    pub fn set_scores(&mut self, version: Version, scores: Option<Scores>) {
        self.version = version;
        (self.scores_or_zero, self.scored) = (scores.unwrap_or_default(), scores.is_some());
    }

    /// The max score, rounded down and capped. A request counts as the highest.
    fn level(&self) -> u8 {
        if self.manual { u8::MAX } else { self.scores_or_zero.max as u8 }
    }
}

/// The order of rows depends on the order of input, so no output may follow it.
#[derive(Clone, Debug)]
pub struct Rows {
    rows: Chunks<Row>,
    /// Each row's level, so that a scan reads one byte of a partition that is far from due.
    levels: Vec<u8>,
    /// Indexes into `rows`; `MAX_PARTITIONS` keeps them within 32 bits.
    places: HashTable<u32>,
    /// For a wide partition whose tablets have moved, their indexes in order of id.
    tablet_orders: IdMap<PartitionId, Vec<usize>>,
}

/// A row being changed. Its level follows when this is dropped.
pub struct RowMut<'a> {
    row: &'a mut Row,
    level: &'a mut u8,
}

impl Deref for RowMut<'_> {
    type Target = Row;

    fn deref(&self) -> &Row {
        self.row
    }
}

impl DerefMut for RowMut<'_> {
    fn deref_mut(&mut self) -> &mut Row {
        self.row
    }
}

impl Drop for RowMut<'_> {
    fn drop(&mut self) {
        *self.level = self.row.stats.level();
    }
}

fn hash(id: PartitionId) -> u64 {
    scramble(id.0)
}

impl Rows {
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            rows: Chunks::new(),
            levels: Vec::with_capacity(capacity),
            places: HashTable::with_capacity(capacity),
            tablet_orders: IdMap::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter()
    }

    /// Visits at least the rows that were requested or whose max score reaches `min_score`.
    pub fn each_reaching(&self, min_score: f64, mut visit: impl FnMut(&Row)) {
        let min_level = min_score as u8;
        let mut found = [0; CHUNK];
        for (rows, levels) in self.rows.chunks().zip(self.levels.chunks(CHUNK)) {
            // Picked without a branch and then read in a burst, so that the cache misses overlap.
            let mut count = 0;
            for (at, level) in levels.iter().enumerate() {
                found[count] = at;
                count += usize::from(*level >= min_level);
            }
            let picked = found[..count].iter().map(|at| &rows[*at]);
            black_box(picked.clone().fold(0, |sum, row| sum ^ row.span()));
            picked.for_each(&mut visit);
        }
    }

    pub fn in_order(&self) -> Vec<&Row> {
        sorted_by_number(self.rows.iter(), |row| row.id.0)
    }

    /// Reads these rows in a burst, so that their cache misses overlap instead of adding up.
    pub fn fetch(&self, ids: impl Iterator<Item = PartitionId>) {
        let places = ids.filter_map(|id| self.places.iter_hash(hash(id)).next());
        black_box(places.fold(0, |sum, place| {
            sum ^ self.rows[*place as usize].span() ^ u64::from(self.levels[*place as usize])
        }));
    }

    pub fn get(&self, id: PartitionId) -> Option<&Row> {
        Some(&self.rows[self.place(id)?])
    }

    pub fn get_mut(&mut self, id: PartitionId) -> Option<RowMut<'_>> {
        let place = self.place(id)?;
        Some(RowMut { row: &mut self.rows[place], level: &mut self.levels[place] })
    }

    pub fn set_tablets(&mut self, id: PartitionId, tablets: &[Tablet]) -> Option<()> {
        self.tablet_orders.remove(&id);
        self.get_mut(id).map(|mut row| row.tablets = tablets.into())
    }

    pub fn move_tablet(
        &mut self,
        id: PartitionId,
        tablet: TabletId,
        node: Option<NodeId>,
    ) -> Option<()> {
        let place = self.place(id)?;
        let tablets = &mut self.rows[place].tablets;
        let at = if tablets.len() <= FEW_TABLETS {
            tablets.iter().position(|known| known.id == tablet)?
        } else {
            let by_id = || sorted_by_number(0..tablets.len(), |at| tablets[*at].id.0);
            let order = self.tablet_orders.entry(id).or_insert_with(by_id);
            order[order.binary_search_by_key(&tablet, |at| tablets[*at].id).ok()?]
        };
        tablets[at].node = node;
        Some(())
    }

    /// The row's id must be new.
    pub fn insert(&mut self, row: Row) {
        let rehash = |place: &u32| hash(self.rows[*place as usize].id);
        self.places.insert_unique(hash(row.id), self.rows.len() as u32, rehash);
        self.levels.push(row.stats.level());
        self.rows.push(row);
    }

    pub fn remove(&mut self, id: PartitionId) -> Option<Row> {
        let is_it = |place: &u32| self.rows[*place as usize].id == id;
        let (place, _) = self.places.find_entry(hash(id), is_it).ok()?.remove();
        self.tablet_orders.remove(&id);
        self.levels.swap_remove(place as usize);
        let last = self.rows.pop()?;
        if last.id == id {
            return Some(last);
        }
        let was_last = |old: &u32| *old as usize == self.rows.len();
        *self.places.find_mut(hash(last.id), was_last)? = place;
        Some(core::mem::replace(&mut self.rows[place as usize], last))
    }

    fn place(&self, id: PartitionId) -> Option<usize> {
        let is_it = |place: &u32| self.rows[*place as usize].id == id;
        self.places.find(hash(id), is_it).map(|place| *place as usize)
    }
}
