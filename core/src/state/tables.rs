//! What the catalog and their owners say of tables.

use crate::model::{
    DbId, IdMap, IdSet, Speed, Table, TableId, TableOptions, TableState, Windows, sorted_by_key,
};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

#[derive(Clone, Debug, Default)]
pub struct Tables {
    entries: IdMap<TableId, TableEntry>,
    by_db: BTreeSet<(DbId, TableId)>,
    dropped: IdSet<TableId>,
    /// Only of the tables that have any.
    options: IdMap<TableId, TableOptions>,
    no_options: TableOptions,
    /// The different windows of those tables, each with the number of tables that have it.
    windows: BTreeMap<Windows, usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TableEntry {
    pub db: DbId,
    pub state: TableState,
    pub speed: Option<Speed>,
    /// How many of its partitions are known.
    pub partitions: u32,
}

impl Tables {
    pub fn in_order(&self) -> Vec<Table> {
        let table = |(&id, &TableEntry { db, state, speed, .. })| Table {
            id,
            db,
            state,
            speed,
            options: self.options(id).clone(),
        };
        sorted_by_key(self.entries.iter().map(table), |table| table.id)
    }

    pub fn get(&self, id: TableId) -> TableEntry {
        self.entries.get(&id).copied().unwrap_or_default()
    }

    #[inline]
    pub fn options(&self, id: TableId) -> &TableOptions {
        self.options.get(&id).unwrap_or(&self.no_options)
    }

    /// When the window of some table next opens or closes.
    pub fn next_window_change_ms(&self, now_ms: u64) -> Option<u64> {
        self.windows.keys().filter_map(|windows| windows.next_change_ms(now_ms)).min()
    }

    pub fn any_dropped(&self) -> bool {
        !self.dropped.is_empty()
    }

    pub fn is_dropped(&self, id: TableId) -> bool {
        self.dropped.contains(&id)
    }

    pub(super) fn put(&mut self, Table { id, db, state, options, speed }: Table) {
        self.update(id, |entry| *entry = TableEntry { db, state, speed, ..*entry });
        self.set_options(id, options);
    }

    pub(super) fn set_options(&mut self, id: TableId, options: TableOptions) {
        self.update(id, |_| {});
        self.remove_options(id);
        if options != self.no_options {
            *self.windows.entry(options.windows.clone()).or_default() += 1;
            self.options.insert(id, options);
        }
    }

    pub(super) fn set_speed(&mut self, id: TableId, speed: Speed) {
        self.entries.entry(id).and_modify(|entry| entry.speed = Some(speed));
    }

    /// A table's first partition names its database.
    pub(super) fn add_partition(&mut self, id: TableId, db: DbId) {
        match self.entries.get_mut(&id).filter(|entry| entry.partitions > 0) {
            Some(entry) => entry.partitions += 1,
            None => self.update(id, |entry| (entry.db, entry.partitions) = (db, 1)),
        }
    }

    pub(super) fn remove_partition(&mut self, id: TableId) {
        self.entries.entry(id).and_modify(|entry| entry.partitions -= 1);
    }

    /// A dropped table stays dropped, whatever arrives late.
    pub(super) fn set_state(&mut self, id: TableId, state: TableState) {
        if self.get(id).state != state && !self.is_dropped(id) {
            self.update(id, |entry| entry.state = state);
        }
    }

    /// Gives whether the database has any table.
    pub(super) fn drop_db(&mut self, db: DbId) -> bool {
        let tables = self.by_db.range((db, TableId(0))..=(db, TableId(u64::MAX)));
        // A table that is known only by its options or state is in database 0 for want of better.
        let is_in_db = |id: &TableId| db != DbId(0) || self.get(*id).partitions > 0;
        let tables: Vec<_> = tables.map(|(_, id)| *id).filter(is_in_db).collect();
        tables.iter().for_each(|id| self.update(*id, |it| it.state = TableState::DbDropped));
        !tables.is_empty()
    }

    /// Forgets the dropped tables that have no partition left.
    pub(super) fn forget_dropped(&mut self) {
        let empty = self.dropped.iter().copied().filter(|id| self.get(*id).partitions == 0);
        empty.collect::<Vec<_>>().into_iter().for_each(|id| self.forget(id));
    }

    pub(super) fn forget(&mut self, id: TableId) {
        if let Some(entry) = self.entries.remove(&id) {
            self.by_db.remove(&(entry.db, id));
            self.dropped.remove(&id);
            self.remove_options(id);
        }
    }

    fn update(&mut self, id: TableId, change: impl FnOnce(&mut TableEntry)) {
        let entry = self.entries.entry(id).or_default();
        self.by_db.remove(&(entry.db, id));
        change(entry);
        self.by_db.insert((entry.db, id));
        if entry.state.is_dropped() {
            self.dropped.insert(id);
        }
    }

    fn remove_options(&mut self, id: TableId) {
        let Some(TableOptions { windows, .. }) = self.options.remove(&id) else { return };
        match self.windows.get_mut(&windows) {
            Some(tables @ 2..) => *tables -= 1,
            _ => drop(self.windows.remove(&windows)),
        }
    }
}
