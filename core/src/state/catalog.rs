//! How reports of settings, nodes, tables, partitions and leftovers change the state.

use super::change::Change;
use super::early::Awaited;
use super::update::{Applied, Update, late, unknown};
use crate::model::{
    DbId, Leftover, Node, NodeId, Notice, Partition, PartitionId, Reason, SettingsData, TableId,
    TableOptions, TableState, Tablet, TabletId, TxnId, Version,
};
use crate::settings::GateScope;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

impl Update<'_> {
    pub fn configure(&mut self, changes: &SettingsData) -> Applied {
        let changed = self.state.settings.changed(changes).ok();
        let Some(settings) = changed.filter(|new| *new != self.state.settings) else {
            return Ok(());
        };
        let note = settings.notes().find(|new| self.state.settings.notes().all(|old| old != *new));
        self.announce(Change::AllPartitions);
        if settings.values().bytes_per_hour != self.state.settings.values().bytes_per_hour {
            // These were charged to another budget or to none, so this one must not refund them.
            let unbegun = self.state.jobs.iter().filter(|job| job.txn.is_none());
            for partition in unbegun.map(|job| job.partition).collect::<Vec<_>>() {
                self.state.jobs.update(partition, |job| job.bytes = None);
            }
        }
        self.state.settings = settings;
        self.state.settings.values().disable_ids.iter().try_for_each(|id| self.unambiguous(*id))?;
        note.map_or(Ok(()), |note| Err(Notice::taken(Reason::SETTING_UNUSED, note)))
    }

    /// StarRocks numbers tables and partitions from one counter, but another engine need not.
    fn unambiguous(&self, id: u64) -> Applied {
        let state = &*self.state;
        let is_listed = state.settings.values().disable_ids.binary_search(&id).is_ok();
        let partition = state.partitions.get(PartitionId(id)).filter(|_| is_listed);
        let of_table = state.tables.get(TableId(id)).partitions;
        // It does not matter which is meant if the table is that one partition.
        if partition.is_none_or(|it| of_table == u32::from(it.table.0 == id)) {
            return Ok(());
        }
        let message = format!(
            "lake_compaction_disable_ids disables both table {id} and partition {id}; \
             use disabled_tables or disabled_partitions for one of them"
        );
        Err(Notice::taken(Reason::AMBIGUOUS_ID, message))
    }

    pub fn node(&mut self, id: NodeId, alive: bool) {
        let threads = self.state.nodes.get(id).and_then(|node| node.threads);
        self.state.nodes.put(Node { id, alive, threads });
        self.apply_early(Awaited::Node(id));
    }

    pub fn node_threads(&mut self, id: NodeId, threads: u16) -> Applied {
        let known = self.state.nodes.get(id).copied();
        let node = known.ok_or_else(|| self.keep(format_args!("node {id}")))?;
        if node.threads != Some(threads) {
            self.announce(Change::AllPartitions);
            self.state.nodes.put(Node { threads: Some(threads), ..node });
        }
        Ok(())
    }

    pub fn node_dropped(&mut self, id: NodeId) -> Applied {
        let node = self.state.nodes.get(id).ok_or_else(|| unknown(format_args!("node {id}")))?;
        if node.threads.is_some() {
            self.announce(Change::AllPartitions);
        }
        self.state.nodes.remove(id);
        Ok(())
    }

    pub fn partition(
        &mut self,
        id: PartitionId,
        (table, db): (TableId, DbId),
        name: &Option<String>,
        version: Version,
        tablets: &[Tablet],
    ) -> Applied {
        let is_new = self.state.partitions.get(id).is_none();
        if is_new {
            let waiting_since_ms = Some(self.state.now_ms);
            let new = Partition::new(id, table);
            self.state.insert_partition(Partition {
                version,
                tracked: false,
                waiting_since_ms,
                ..new
            });
            self.state.tables.add_partition(table, db);
        }
        self.announce_live(id)?;
        self.state.partitions.set_tablets(id, tablets);
        if let Some(stats) = self.state.partitions.stats_mut(id) {
            stats.listed(version);
        }
        if let Some(name) = name {
            self.state.names.insert(id, name.clone());
        }
        if is_new {
            self.apply_early(Awaited::Partition(id));
            if !self.state.settings.values().disable_ids.is_empty() {
                self.unambiguous(id.0).and(self.unambiguous(table.0))?;
            }
        }
        Ok(())
    }

    pub fn tablet_moved(
        &mut self,
        id: PartitionId,
        tablet: TabletId,
        to: Option<NodeId>,
    ) -> Applied {
        self.announce_live(id)?;
        let moved = self.state.partitions.move_tablet(id, tablet, to);
        moved
            .then_some(())
            .ok_or_else(|| unknown(format_args!("tablet {tablet} of partition {id}")))
    }

    pub fn table_options(&mut self, table: TableId, options: &TableOptions) {
        if self.state.tables.options(table) != options {
            // A new table's options cost no rebuild if they come before its partitions.
            let has_windows = options.windows != Default::default();
            if self.state.tables.get(table).partitions > 0 || has_windows {
                self.announce(Change::AllPartitions);
            }
            self.state.tables.set_options(table, options.clone());
        }
    }

    pub fn partition_dropped(&mut self, id: PartitionId) -> Applied {
        self.state.partitions.get(id).ok_or_else(|| unknown(format_args!("partition {id}")))?;
        self.announce(Change::Job(id));
        self.state.dropped.insert(id);
        Ok(())
    }

    pub fn table_dropped(&mut self, table: TableId) -> Applied {
        if self.state.tables.get(table).partitions == 0 {
            // Marking it would stop the partitions of a table that is created with this id later.
            self.state.tables.forget(table);
            return Err(unknown(format_args!("table {table}")));
        }
        self.announce(Change::AllJobs);
        self.state.tables.set_state(table, TableState::Dropped);
        Ok(())
    }

    pub fn db_dropped(&mut self, db: DbId) -> Applied {
        self.announce(Change::AllJobs);
        self.state
            .tables
            .drop_db(db)
            .then_some(())
            .ok_or_else(|| unknown(format_args!("database {db}")))
    }

    pub fn add_leftover(&mut self, leftover: Leftover) -> Applied {
        let (state, txn) = (&*self.state, leftover.txn);
        if state.jobs.of_txn(txn).is_some() || state.leftovers.get(txn).is_some() {
            return Err(late(format_args!("transaction {txn} is known already")));
        }
        if state.leftovers.ended().contains(&txn) || state.history.iter().any(|it| it.txn == txn) {
            return Err(late(format_args!("transaction {txn} has ended")));
        }
        if state.settings.values().restart_gate != GateScope::Cluster {
            self.announce(Change::AllPartitions);
        }
        self.announce(Change::Job(leftover.partition));
        self.state.jobs.update(leftover.partition, |job| job.beside_leftover = true);
        self.state.leftovers.insert(leftover);
        if !self.state.leading {
            return Ok(());
        }
        let message =
            format!("transaction {txn} holds from now on; report leftovers before the first poll");
        Err(Notice::taken(Reason::LATE_LEFTOVER, message))
    }

    pub fn end_leftover(&mut self, txn: TxnId) {
        if let Some(leftover) = self.state.leftovers.get(txn) {
            self.announce(Change::LeftoverEnds(*leftover));
        }
        self.state.leftovers.end(txn);
    }
}
