//! What the catalog says of tables.

use crate::model::{DbId, IdMap, IdSet, Table, TableId, TableState, sorted_by_key};
use alloc::collections::BTreeSet;
use alloc::vec::Vec;

#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// Each with the number of its partitions that are known.
    tables: IdMap<TableId, (Table, u32)>,
    by_db: BTreeSet<(DbId, TableId)>,
    dropped: IdSet<TableId>,
}

impl Tables {
    pub fn in_order(&self) -> Vec<Table> {
        sorted_by_key(self.tables.values().map(|(table, _)| *table), |table| table.id)
    }

    pub fn get(&self, id: TableId) -> Table {
        self.tables.get(&id).map_or(Table::new(id, DbId(0)), |(table, _)| *table)
    }

    pub fn any_dropped(&self) -> bool {
        !self.dropped.is_empty()
    }

    pub fn is_dropped(&self, id: TableId) -> bool {
        self.dropped.contains(&id)
    }

    pub(super) fn put(&mut self, table: Table) {
        let (known, _) = self.tables.entry(table.id).or_default();
        self.by_db.remove(&(known.db, table.id));
        self.by_db.insert((table.db, table.id));
        *known = table;
        if table.state.is_dropped() {
            self.dropped.insert(table.id);
        }
    }

    /// A table's first partition names its database.
    pub(super) fn add_partition(&mut self, id: TableId, db: DbId) {
        let (table, partitions) = self.tables.entry(id).or_default();
        *partitions += 1;
        if *partitions == 1 {
            let table = Table { id, db, ..*table };
            self.put(table);
        }
    }

    pub(super) fn remove_partition(&mut self, id: TableId) {
        if let Some((_, partitions)) = self.tables.get_mut(&id) {
            *partitions -= 1;
        }
    }

    /// A dropped table stays dropped, whatever arrives late.
    pub(super) fn set_state(&mut self, id: TableId, state: TableState) {
        let table = self.get(id);
        if table.state != state && !table.state.is_dropped() {
            self.put(Table { state, ..table });
        }
    }

    pub(super) fn drop_db(&mut self, db: DbId) {
        for (_, id) in self.by_db.range((db, TableId(0))..=(db, TableId(u64::MAX))) {
            self.tables.entry(*id).and_modify(|(table, _)| table.state = TableState::DbDropped);
            self.dropped.insert(*id);
        }
    }

    /// Forgets the dropped tables that have no partition left.
    pub(super) fn forget_dropped(&mut self) {
        self.dropped.retain(|id| {
            let Some(&(table, 0)) = self.tables.get(id) else { return true };
            self.tables.remove(id);
            self.by_db.remove(&(table.db, *id));
            false
        });
    }
}
