//! The core's maps and its one sort. Each further kind of sort or B-tree adds about 6 KB to the
//! WebAssembly builds.

use crate::id::scramble;
use alloc::vec::Vec;
use core::hash::{BuildHasherDefault, Hasher};

/// Its order depends on the order of input, so no output may follow it.
pub type IdMap<Id, V> = hashbrown::HashMap<Id, V, BuildHasherDefault<IdHasher>>;
/// Its order depends on the order of input, so no output may follow it.
pub type IdSet<Id> = hashbrown::HashSet<Id, BuildHasherDefault<IdHasher>>;

#[derive(Default)]
pub struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.write_u64((*byte).into()));
    }

    #[inline]
    fn write_u64(&mut self, id: u64) {
        self.0 = scramble(self.0 ^ id);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// A stable sort. Only the numbers are sorted, by the same code for every type of item.
pub fn sort_by_number<T>(items: &mut [T], number: impl Fn(&T) -> u64) {
    if !items.is_sorted_by_key(&number) {
        items.sort_by_cached_key(number);
    }
}

pub fn sorted_by_number<T>(items: impl Iterator<Item = T>, number: impl Fn(&T) -> u64) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    sort_by_number(&mut items, number);
    items
}
