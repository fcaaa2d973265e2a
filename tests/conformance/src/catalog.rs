//! What outlives a restart of the scheduler: nodes, tables, partitions and the role.

use lakepress_core::{
    DbId, Event, Node, NodeId, Partition, PartitionId, SnapshotData, Table, TableId, TableState,
};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Catalog {
    pub nodes: BTreeMap<NodeId, bool>,
    pub partitions: BTreeMap<PartitionId, Partition>,
    tables: BTreeMap<TableId, Table>,
    role: Option<(bool, bool)>,
}

impl Catalog {
    /// Keeps the lasting part of what the scheduler is told.
    pub fn note(&mut self, event: &Event) {
        match *event {
            Event::Role { leader, ready } => self.role = Some((leader, ready)),
            Event::Node { node, alive } => drop(self.nodes.insert(node, alive)),
            Event::NodeDropped { node } => drop(self.nodes.remove(&node)),
            Event::Partition { partition, table, db, version, ref tablets, .. } => {
                self.tables.entry(table).or_insert(Table::new(table, db));
                let mut new = Partition::new(partition, table);
                (new.version, new.tablets, new.tracked) = (version, tablets.clone(), false);
                self.partitions.insert(partition, new);
            }
            Event::TabletMoved { partition, tablet, node } => {
                let tablets =
                    self.partitions.get_mut(&partition).into_iter().flat_map(|p| &mut p.tablets);
                tablets.filter(|known| known.id == tablet).for_each(|moved| moved.node = node);
            }
            Event::Loaded { partition, version, .. }
            | Event::Published { partition, version, .. } => {
                self.partitions.entry(partition).and_modify(|known| known.version = version);
            }
            Event::SchemaChange { table, active } => {
                let state = if active { TableState::SchemaChange } else { TableState::Normal };
                self.tables.entry(table).and_modify(|known| known.state = state);
            }
            Event::TableOptions { table, ref options } => {
                self.tables.entry(table).and_modify(|known| known.options = options.clone());
            }
            Event::PartitionDropped { partition } => drop(self.partitions.remove(&partition)),
            Event::TableDropped { table } => self.drop_tables(|known| known.id == table),
            Event::DbDropped { db } => self.drop_tables(|known| known.db == db),
            _ => {}
        }
    }

    pub fn db_of(&self, table: TableId) -> Option<DbId> {
        self.tables.get(&table).map(|table| table.db)
    }

    /// What a new scheduler is told. It tracks no partition yet.
    pub fn snapshot(&self, now_ms: u64) -> SnapshotData {
        let mut data = SnapshotData::default();
        data.now_ms = now_ms;
        (data.leader, data.ready) = self.role.unwrap_or((true, true));
        data.nodes = Some(self.nodes.iter().map(|(id, alive)| Node::new(*id, *alive)).collect());
        data.tables = self.tables.values().cloned().collect();
        data.partitions = self.partitions.values().cloned().collect();
        data
    }

    fn drop_tables(&mut self, dropped: impl Fn(&Table) -> bool) {
        self.tables.retain(|_, table| !dropped(table));
        self.partitions.retain(|_, partition| self.tables.contains_key(&partition.table));
    }
}
