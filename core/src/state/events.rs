//! How each event is checked, and which change it makes. The changes are in `catalog`, `versions` and `outcomes`.

use super::State;
use super::change::{Change, Watcher};
use super::update::{Applied, Update};
use super::validate::{at_most, layout, new_version, same_owner};
use super::validate_facts as facts;
use crate::model::limits::MAX_PARTITIONS;
use crate::model::{Error, Event, IdMap, Notice, TableState};
use crate::settings::Settings;

impl State {
    /// Checks a whole batch before any of it is applied. Gives the index of the first bad event.
    pub fn validate(&self, batch: &[Event]) -> Result<(), (usize, Error)> {
        let mut begun = IdMap::default();
        let mut partitions = self.partitions.len();
        for (index, item) in batch.iter().enumerate() {
            let (kind, checked) = match item {
                Event::Configure(changes) => ("configure", Settings::new(changes).map(drop)),
                Event::Partition { partition, name, tablets, .. } => {
                    partitions += usize::from(self.partitions.get(*partition).is_none());
                    let fits = at_most("", partitions, MAX_PARTITIONS, "partitions");
                    ("partition", fits.and_then(|()| layout(name.as_deref(), tablets)))
                }
                Event::Loaded { scores, at_ms, .. } => ("loaded", new_version(*scores, *at_ms)),
                Event::Published { scores, at_ms, .. } => {
                    ("published", new_version(*scores, *at_ms))
                }
                Event::Began { partition, txn, .. } => {
                    let running = self.jobs.of_txn(*txn).map(|job| job.partition);
                    let owner = *begun.entry(*txn).or_insert(running.unwrap_or(*partition));
                    ("began", same_owner(txn.0, owner, *partition))
                }
                Event::NodeThreads { threads, .. } => ("node_threads", facts::threads(*threads)),
                Event::TableOptions { options, .. } => ("table_options", facts::options(options)),
                Event::TabletStats { tablets, .. } => {
                    ("tablet_stats", facts::tablet_stats("tablets", tablets))
                }
                Event::Reads { per_s, .. } => ("reads", facts::number("per_s", *per_s)),
                Event::TaskProgress { done, at_ms, .. } => {
                    ("task_progress", facts::progress(*done, *at_ms))
                }
                Event::Role { .. }
                | Event::Host(_)
                | Event::CommitUnknown { .. }
                | Event::EndingFailed { .. }
                | Event::Gain { .. }
                | Event::Leftover(_)
                | Event::Node { .. }
                | Event::NodeDropped { .. }
                | Event::TabletMoved { .. }
                | Event::SchemaChange { .. }
                | Event::PartitionDropped { .. }
                | Event::TableDropped { .. }
                | Event::DbDropped { .. }
                | Event::Manual { .. }
                | Event::BeginRefused { .. }
                | Event::SendFailed { .. }
                | Event::TaskReplied { .. }
                | Event::TaskFailed { .. }
                | Event::Committed { .. }
                | Event::CommitFailed { .. }
                | Event::TxnAborted { .. } => continue,
            };
            checked.map_err(|error| (index, error.within(kind)))?;
        }
        Ok(())
    }

    /// Applies an event that [`validate`](Self::validate) has passed.
    pub fn apply(&mut self, event: &Event, watcher: &mut dyn Watcher<Self>) -> Option<Notice> {
        Update { state: self, watcher, event }.apply().err()
    }
}

impl Update<'_> {
    fn apply(&mut self) -> Applied {
        match *self.event {
            Event::Role { leader, ready } => {
                (self.state.leader, self.state.ready) = (leader, ready);
                self.state.leading &= leader;
            }
            Event::Leftover(leftover) => self.add_leftover(leftover)?,
            Event::Configure(ref changes) => self.configure(changes)?,
            Event::Host(abilities) => {
                if abilities != self.state.host {
                    self.announce(Change::AllPartitions);
                    self.state.host = abilities;
                }
            }
            Event::Node { node, alive } => self.node(node, alive),
            Event::NodeThreads { node, threads } => self.node_threads(node, threads)?,
            Event::NodeDropped { node } => self.node_dropped(node)?,

            Event::Partition { partition, table, db, ref name, version, ref tablets } => {
                self.partition(partition, (table, db), name, version, tablets)?;
            }
            Event::TabletMoved { partition, tablet, node } => {
                self.tablet_moved(partition, tablet, node)?;
            }
            Event::TableOptions { table, ref options } => self.table_options(table, options),
            Event::SchemaChange { table, active } => {
                let state = if active { TableState::SchemaChange } else { TableState::Normal };
                self.state.tables.set_state(table, state);
            }
            Event::PartitionDropped { partition } => self.partition_dropped(partition)?,
            Event::TableDropped { table } => self.table_dropped(table)?,
            Event::DbDropped { db } => self.db_dropped(db)?,

            Event::Loaded { partition, version, scores, at_ms } => {
                self.loaded(partition, version, scores, at_ms)?;
            }
            Event::TabletStats { partition, version, ref tablets } => {
                self.tablet_stats(partition, version, tablets)?;
            }
            Event::Reads { partition, per_s } => self.reads(partition, per_s)?,
            Event::Gain { partition, version, gained } => self.gain(partition, version, gained)?,
            Event::Manual { partition } => self.manual(partition)?,
            Event::Published { txn, partition, version, scores, at_ms } => {
                self.published(txn, partition, version, scores, at_ms)?;
            }

            Event::Began { partition, started_ms, txn } => {
                self.began(partition, started_ms, txn)?
            }
            Event::BeginRefused { partition, started_ms, ref error } => {
                self.begin_refused(partition, started_ms, error)?;
            }
            Event::SendFailed { txn, node, ref error } => self.send_failed(txn, node, error)?,
            Event::TaskProgress { txn, node, done, at_ms } => {
                self.task_progress(txn, node, done, at_ms)?;
            }
            Event::TaskReplied { txn, node, ref failed_tablets, ref error } => {
                self.task_replied(txn, node, failed_tablets, error)?;
            }
            Event::TaskFailed { txn, node, ref error } => self.task_failed(txn, node, error)?,
            Event::Committed { txn } => self.committed(txn)?,
            Event::CommitFailed { txn, ref error } => self.commit_failed(txn, error)?,
            Event::CommitUnknown { txn, ref error } => self.commit_unknown(txn, error)?,
            Event::EndingFailed { ending, txn, partition, failures, error: _ } => {
                self.ending_failed(ending, txn, partition, failures)?;
            }
            Event::TxnAborted { txn } => self.txn_aborted(txn)?,
        }
        Ok(())
    }
}
