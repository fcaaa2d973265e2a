//! How events change the store.

use super::Store;
use super::rows::RowMut;
use crate::rules::statistics;
use crate::settings::Values;
use crate::{Event, Partition, PartitionId, TableState, TxnId};

impl Store {
    /// Applies a validated event. Gives the partition whose job it changed.
    pub fn apply(&mut self, event: &Event) -> Option<PartitionId> {
        match *event {
            Event::Role { leader, ready } => {
                (self.leader, self.ready) = (leader, ready);
                self.leading &= leader;
            }
            Event::Leftover(leftover) => {
                if self.takes_leftover(leftover.txn) {
                    self.leftovers.insert(leftover);
                }
            }
            Event::Configure(ref changes) => self.configure(self.settings.changed(changes).ok()?),
            Event::Node { node, alive } => self.nodes.put(node, alive),
            Event::NodeDropped { node } => self.nodes.remove(node),
            Event::Partition { partition, table, db, ref name, version, ref tablets } => {
                if self.rows.get(partition).is_none() {
                    let new = Partition::new(partition, table);
                    self.add_partition(db, Partition { version, tracked: false, ..new });
                }
                let (mut row, _) = self.live_row(partition)?;
                row.stats.version = row.stats.version.max(version);
                drop(row);
                self.rows.set_tablets(partition, tablets);
                self.names.insert(partition, name.clone()?);
            }
            Event::TabletMoved { partition, tablet, node } => {
                self.live_row(partition)?;
                self.rows.move_tablet(partition, tablet, node);
            }
            Event::SchemaChange { table, active } => {
                let state = if active { TableState::SchemaChange } else { TableState::Normal };
                self.tables.set_state(table, state);
            }
            Event::PartitionDropped { partition } => {
                self.dropped.insert(self.rows.get(partition)?.id);
            }
            Event::TableDropped { table } => self.tables.set_state(table, TableState::Dropped),
            Event::DbDropped { db } => self.tables.drop_db(db),
            Event::Loaded { partition, version, scores, at_ms } => {
                let (mut row, settings) = self.live_row(partition)?;
                statistics::loaded(&mut row.stats, settings, version, scores, at_ms);
            }
            Event::Manual { partition } => {
                let now_ms = self.now_ms;
                let (mut row, settings) = self.live_row(partition)?;
                statistics::requested(&mut row.stats, settings, now_ms);
            }
            Event::Published { txn, partition, version, scores, at_ms } => {
                let live = self.live_row(partition).map(|(mut row, settings)| {
                    statistics::compacted(&mut row.stats, settings, version, scores, at_ms);
                });
                if live.is_some() || !self.settings.values.restart_gate_needs_publish {
                    self.leftovers.remove(txn);
                }
                return self.apply_outcome(event);
            }
            Event::TxnAborted { txn } => {
                if !self.settings.values.restart_gate_needs_publish {
                    self.leftovers.remove(txn);
                }
            }
            _ => return self.apply_outcome(event),
        }
        None
    }

    pub fn takes_leftover(&self, txn: TxnId) -> bool {
        !self.leading && self.jobs.partition_of(txn).is_none()
    }

    fn live_row(&mut self, partition: PartitionId) -> Option<(RowMut<'_>, &Values)> {
        if self.any_gone() && self.is_gone(self.rows.get(partition)?) {
            return None;
        }
        Some((self.rows.get_mut(partition)?, &self.settings.values))
    }
}
