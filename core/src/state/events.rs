//! How each event changes the state.

use super::State;
use super::change::{Change, Watcher};
use super::update::Update;
use crate::model::{
    DbId, Event, Leftover, Partition, PartitionId, Scores, SettingsData, TableId, TableState,
    TxnId, Version,
};
use crate::settings::GateScope;

impl State {
    /// Applies an event that [`validate`](Self::validate) has passed.
    pub fn apply(&mut self, event: &Event, watcher: &mut dyn Watcher<Self>) {
        Update { state: self, watcher }.apply(event);
    }
}

impl Update<'_> {
    fn apply(&mut self, event: &Event) {
        match *event {
            Event::Role { leader, ready } => {
                (self.state.leader, self.state.ready) = (leader, ready);
                self.state.leading &= leader;
            }
            Event::Leftover(leftover) => self.add_leftover(leftover),
            Event::Configure(ref changes) => self.configure(changes),
            Event::Node { node, alive } => self.state.nodes.put(node, alive),
            Event::NodeDropped { node } => self.state.nodes.remove(node),

            Event::Partition { partition, table, db, ref name, version, ref tablets } => {
                self.add_partition_if_new(partition, table, db, version);
                if self.announce_if_live(partition) {
                    self.state.partitions.set_tablets(partition, tablets);
                    if let Some(stats) = self.state.partitions.stats_mut(partition) {
                        stats.listed(version);
                    }
                    if let Some(name) = name {
                        self.state.names.insert(partition, name.clone());
                    }
                }
            }
            Event::TabletMoved { partition, tablet, node } => {
                if self.announce_if_live(partition) {
                    self.state.partitions.move_tablet(partition, tablet, node);
                }
            }
            Event::SchemaChange { table, active } => {
                let state = if active { TableState::SchemaChange } else { TableState::Normal };
                self.state.tables.set_state(table, state);
            }
            Event::PartitionDropped { partition } => {
                if self.state.partitions.get(partition).is_some() {
                    self.announce(Change::Job(partition));
                    self.state.dropped.insert(partition);
                }
            }
            Event::TableDropped { table } => {
                self.announce(Change::AllJobs);
                self.state.tables.set_state(table, TableState::Dropped);
            }
            Event::DbDropped { db } => {
                self.announce(Change::AllJobs);
                self.state.tables.drop_db(db);
            }

            Event::Loaded { partition, version, scores, at_ms } => {
                if self.announce_if_live(partition)
                    && let Some(stats) = self.state.partitions.stats_mut(partition)
                {
                    stats.loaded(self.state.settings.values(), version, scores, at_ms);
                }
            }
            Event::Manual { partition } => {
                if self.state.settings.values().manual_requests
                    && self.announce_if_live(partition)
                    && let Some(stats) = self.state.partitions.stats_mut(partition)
                {
                    stats.requested(self.state.now_ms);
                }
            }
            Event::Published { txn, partition, version, scores, at_ms } => {
                self.published(txn, partition, version, scores, at_ms);
            }
            Event::TxnAborted { txn } => {
                if !self.state.settings.values().restart_gate_needs_publish {
                    self.end_leftover(txn);
                }
            }

            Event::Began { partition, started_ms, txn } => self.began(partition, started_ms, txn),
            Event::BeginRefused { partition, started_ms, ref error } => {
                self.begin_refused(partition, started_ms, error);
            }
            Event::SendFailed { txn, node, ref error } => self.send_failed(txn, node, error),
            Event::TaskReplied { txn, node, ref failed_tablets, ref error } => {
                self.task_replied(txn, node, failed_tablets, error);
            }
            Event::TaskFailed { txn, node, ref error } => self.task_failed(txn, node, error),
            Event::Committed { txn } => self.committed(txn),
            Event::CommitFailed { txn, ref error } => self.commit_failed(txn, error),
        }
    }

    fn configure(&mut self, changes: &SettingsData) {
        if let Ok(settings) = self.state.settings.changed(changes)
            && settings != self.state.settings
        {
            self.announce(Change::AllPartitions);
            self.state.settings = settings;
        }
    }

    fn add_partition_if_new(
        &mut self,
        id: PartitionId,
        table: TableId,
        db: DbId,
        version: Version,
    ) {
        if self.state.partitions.get(id).is_none() {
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
    }

    fn published(
        &mut self,
        txn: TxnId,
        partition: PartitionId,
        version: Version,
        scores: Option<Scores>,
        at_ms: u64,
    ) {
        let is_live = self.announce_if_live(partition);
        if is_live && let Some(stats) = self.state.partitions.stats_mut(partition) {
            stats.compacted(self.state.settings.values(), version, scores, at_ms);
        }
        if is_live || !self.state.settings.values().restart_gate_needs_publish {
            self.end_leftover(txn);
        }
        self.job_visible(txn);
    }

    fn add_leftover(&mut self, leftover: Leftover) {
        if self.state.leading || self.state.jobs.of_txn(leftover.txn).is_some() {
            return;
        }
        if self.state.settings.values().restart_gate != GateScope::Cluster {
            self.announce(Change::AllPartitions);
        }
        self.state.leftovers.insert(leftover);
    }

    fn end_leftover(&mut self, txn: TxnId) {
        if let Some(leftover) = self.state.leftovers.get(txn) {
            self.announce(Change::LeftoverEnds(*leftover));
            self.state.leftovers.remove(txn);
        }
    }

    /// Gives whether the partition is known and not dropped, and so may be changed now.
    fn announce_if_live(&mut self, id: PartitionId) -> bool {
        let is_live = self.state.partitions.get(id).is_some_and(|it| !self.state.is_dropped(it));
        if is_live {
            self.announce(Change::Partition(id));
        }
        is_live
    }
}
