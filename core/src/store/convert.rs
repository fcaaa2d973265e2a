//! Between the store and the snapshot document.

use super::nodes::Nodes;
use super::rows::Rows;
use super::{Row, Stats, Store};
use crate::collections::{sort_by_number, sorted_by_number};
use crate::{DbId, Format, Job, LastPoll, NodeId, Partition, Settings, SnapshotData};

impl Store {
    /// `data` has passed the validator.
    pub fn from_data(mut data: SnapshotData, settings: Settings) -> Self {
        let mut nodes = Nodes::default();
        match &data.nodes {
            Some(listed) => listed.iter().for_each(|node| nodes.put(node.id, node.alive)),
            None => named_nodes(&data).for_each(|node| nodes.put(node, true)),
        }
        data.history.fill_capacities(&settings.values);
        let last_poll_ms = data.last_poll.as_ref().map(|poll| poll.at_ms);
        let last_poll = data.last_poll.unwrap_or_default();
        let mut store = Self {
            now_ms: data.now_ms,
            leader: data.leader,
            ready: data.ready,
            settings,
            nodes,
            tables: Default::default(),
            rows: Rows::with_capacity(data.partitions.len()),
            jobs: Default::default(),
            leftovers: Default::default(),
            history: data.history,
            last_sweep_ms: data.last_sweep_ms.unwrap_or(data.now_ms),
            last_turn_ms: data.last_turn_ms.unwrap_or(data.now_ms),
            last_turn_table: data.last_turn_table,
            last_poll_ms,
            tried: last_poll.tried.into_iter().collect(),
            dropped: Default::default(),
            names: Default::default(),
            leading: last_poll.leading,
        };
        for table in data.tables {
            store.tables.put(table);
        }
        for partition in data.partitions {
            store.add_partition(store.tables.get(partition.table).db, partition);
        }
        for mut job in data.jobs {
            sort_by_number(&mut job.tasks, |task| task.node.0);
            store.add_job(job);
        }
        for leftover in data.leftovers {
            store.leftovers.insert(leftover);
        }
        store.jobs.waits = store.jobs.waits_under(&store.settings.values);
        store
    }

    pub fn to_data(&self) -> SnapshotData {
        SnapshotData {
            format: Format,
            now_ms: self.now_ms,
            leader: self.leader,
            ready: self.ready,
            settings: self.settings.to_data(),
            nodes: Some(self.nodes.in_order()),
            tables: self.tables.in_order(),
            partitions: self.rows.in_order().into_iter().map(|row| self.partition(row)).collect(),
            jobs: self.jobs.iter().cloned().collect(),
            leftovers: self.leftovers.in_order(),
            history: self.history.clone(),
            last_sweep_ms: Some(self.last_sweep_ms),
            last_turn_ms: Some(self.last_turn_ms),
            last_turn_table: self.last_turn_table,
            last_poll: self.last_poll_ms.map(|at_ms| LastPoll {
                at_ms,
                tried: sorted_by_number(self.tried.iter().copied(), |partition| partition.0),
                leading: self.leading,
            }),
        }
    }

    pub(super) fn add_partition(&mut self, db: DbId, partition: Partition) {
        self.tables.add_partition(partition.table, db);
        if let Some(name) = partition.name {
            self.names.insert(partition.id, name);
        }
        if partition.dropped {
            self.dropped.insert(partition.id);
        }
        self.rows.insert(Row {
            id: partition.id,
            table: partition.table,
            tablets: partition.tablets.into(),
            stats: Stats {
                has_job: false,
                version: partition.version,
                scores_or_zero: partition.scores.unwrap_or_default(),
                scored: partition.scores.is_some(),
                not_before_ms: partition.not_before_ms,
                compacted_version: partition.compacted_version,
                compacted_ms: partition.compacted_ms,
                punish_factor: partition.punish_factor,
                waiting_since_ms: partition.waiting_since_ms.unwrap_or(self.now_ms),
                failures: partition.failures,
                timeout_doublings: partition.timeout_doublings,
                manual: partition.manual,
                tracked: partition.tracked,
            },
        });
    }

    pub(super) fn add_job(&mut self, job: Job) {
        if let Some(mut row) = self.rows.get_mut(job.partition) {
            row.stats.has_job = true;
            self.jobs.insert(job);
        }
    }

    fn partition(&self, row: &Row) -> Partition {
        Partition {
            id: row.id,
            table: row.table,
            name: self.names.get(&row.id).cloned(),
            version: row.stats.version,
            scores: row.stats.scores(),
            tablets: row.tablets.to_vec(),
            not_before_ms: row.stats.not_before_ms,
            compacted_version: row.stats.compacted_version,
            compacted_ms: row.stats.compacted_ms,
            punish_factor: row.stats.punish_factor,
            waiting_since_ms: Some(row.stats.waiting_since_ms),
            failures: row.stats.failures,
            timeout_doublings: row.stats.timeout_doublings,
            manual: row.stats.manual,
            tracked: row.stats.tracked,
            dropped: self.dropped.contains(&row.id),
        }
    }
}

fn named_nodes(data: &SnapshotData) -> impl Iterator<Item = NodeId> {
    let tablets = data.partitions.iter().flat_map(|partition| &partition.tablets);
    let tasks = data.jobs.iter().flat_map(|job| &job.tasks);
    tablets.filter_map(|tablet| tablet.node).chain(tasks.map(|task| task.node))
}
