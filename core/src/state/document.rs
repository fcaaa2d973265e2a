//! Between the state and the snapshot document. Both directions name every field of the document,
//! so that the compiler points here when one is added.

use super::partition::PartitionState;
use super::stats::Stats;
use super::{State, history};
use crate::model::{Format, IdSet, LastPoll, Node, Partition, SnapshotData, sorted_by_key};
use crate::settings::Settings;
use alloc::vec::Vec;

impl State {
    /// A ready leader that knows no nodes or partitions yet.
    pub fn new(settings: Settings, now_ms: u64) -> Self {
        let mut state = Self::default();
        state.restore(SnapshotData { now_ms, ..SnapshotData::default() }, settings);
        state
    }

    /// Takes all of a validated document but its partitions, which were inserted before.
    pub(super) fn restore(&mut self, data: SnapshotData, settings: Settings) {
        let SnapshotData {
            format: Format,
            now_ms,
            leader,
            ready,
            settings: _,
            nodes,
            tables,
            partitions: _,
            jobs,
            leftovers,
            history,
            last_sweep_ms,
            last_turn_ms,
            last_turn_table,
            last_poll,
            rules: _,
            policy,
            host,
            learned,
            budget,
            abandoned,
            retries,
            early,
            ended_txns,
        } = data;
        (self.policy, self.host, self.learned, self.budget) = (policy, host, learned, budget);
        self.abandoned = abandoned.into();
        retries.into_iter().for_each(|retry| self.retries.put(retry));
        for event in early {
            self.early.keep(event);
        }
        ended_txns.into_iter().for_each(|txn| self.leftovers.end(txn));
        (self.now_ms, self.leader, self.ready, self.settings) = (now_ms, leader, ready, settings);
        self.last_sweep_ms = last_sweep_ms.unwrap_or(now_ms);
        (self.last_turn_ms, self.last_turn_table) =
            (last_turn_ms.unwrap_or(now_ms), last_turn_table);
        if let Some(LastPoll { at_ms, tried, leading }) = last_poll {
            (self.last_poll_ms, self.leading) = (Some(at_ms), leading);
            self.tried = tried.into_iter().collect();
        }
        self.history = history;
        history::fill_capacities(&mut self.history, self.settings.values());

        if let Some(listed) = nodes {
            listed.into_iter().for_each(|node| self.nodes.put(node));
        } else {
            let tablets = self.partitions.iter().flat_map(PartitionState::tablets);
            let tasks = jobs.iter().flat_map(|job| &job.tasks);
            let named = tablets.filter_map(|tablet| tablet.node).chain(tasks.map(|task| task.node));
            named
                .collect::<IdSet<_>>()
                .into_iter()
                .for_each(|id| self.nodes.put(Node::new(id, true)));
        }
        tables.into_iter().for_each(|table| self.tables.put(table));
        for partition in self.partitions.iter_mut() {
            self.tables.add_partition(partition.table, self.tables.get(partition.table).db);
            partition.stats.restored_at(now_ms);
        }
        for mut job in jobs {
            job.tasks.sort_by_cached_key(|task| task.node);
            self.jobs.insert(job);
        }
        leftovers.into_iter().for_each(|leftover| self.leftovers.insert(leftover));
    }

    /// The caller counts the partition in its table.
    pub(super) fn insert_partition(&mut self, partition: Partition) {
        let stats = Stats::from_document(&partition);
        let Partition { id, table, name, tablets, dropped, failure, tablet_stats, .. } = partition;
        if let Some(name) = name {
            self.names.insert(id, name);
        }
        if dropped {
            self.dropped.insert(id);
        }
        let mut new = PartitionState::new(id, table, stats, tablets.into());
        if partition.learned.is_some()
            || partition.reads_per_s.is_some()
            || !tablet_stats.is_empty()
        {
            let details = new.details_mut();
            details.learned = partition.learned;
            details.reads_per_s = partition.reads_per_s.unwrap_or(0.0);
            details.backlogs_version = partition.tablet_stats_version.unwrap_or(stats.version);
        }
        self.partitions.insert(new);
        if failure.is_some() || !tablet_stats.is_empty() {
            self.partitions.set_tablet_stats(id, &tablet_stats);
            self.set_failure(id, failure);
        }
    }

    pub fn to_data(&self) -> SnapshotData {
        let partitions = self.partitions.in_order().into_iter();
        let partitions = partitions.map(|partition| self.partition_data(partition)).collect();
        SnapshotData { partitions, ..self.to_data_without_partitions() }
    }

    pub fn to_data_without_partitions(&self) -> SnapshotData {
        SnapshotData {
            format: Format,
            now_ms: self.now_ms,
            leader: self.leader,
            ready: self.ready,
            settings: self.settings.to_data(),
            nodes: Some(self.nodes.iter().copied().collect()),
            tables: self.tables.in_order(),
            partitions: Vec::new(),
            jobs: self.jobs.iter().cloned().collect(),
            leftovers: self.leftovers.in_order(),
            history: self.history.clone(),
            last_sweep_ms: Some(self.last_sweep_ms),
            last_turn_ms: Some(self.last_turn_ms),
            last_turn_table: self.last_turn_table,
            last_poll: self.last_poll_ms.map(|at_ms| LastPoll {
                at_ms,
                tried: sorted_by_key(self.tried.iter().copied(), |partition| *partition),
                leading: self.leading,
            }),
            rules: SnapshotData::RULES,
            policy: self.policy.clone(),
            host: self.host,
            learned: self.learned,
            budget: self.budget,
            abandoned: self.abandoned.iter().cloned().collect(),
            retries: self.retries.in_order().to_vec(),
            early: self.early.in_order(),
            ended_txns: self.leftovers.ended().iter().copied().collect(),
        }
    }

    pub fn partition_data(&self, partition: &PartitionState) -> Partition {
        let mut data = Partition {
            name: self.names.get(&partition.id).cloned(),
            tablets: partition.tablets().to_vec(),
            failure: partition.failure().cloned(),
            tablet_stats: partition.tablets_with_stats().filter_map(|(_, stats)| stats).collect(),
            tablet_stats_version: partition.tablet_stats_version(),
            reads_per_s: partition.reads_per_s(),
            learned: partition.learned().copied(),
            dropped: self.dropped.contains(&partition.id),
            ..Partition::new(partition.id, partition.table)
        };
        partition.stats.write_to(&mut data);
        data
    }
}
