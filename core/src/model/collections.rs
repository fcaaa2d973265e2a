//! Maps keyed by ids, hashed the same way on every platform.

use super::id::scramble;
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

/// Collects the items and sorts them stably, which is how a map's contents get an order.
pub fn sorted_by_key<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl FnMut(&T) -> K,
) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_by_cached_key(key);
    items
}
