//! The cluster as the core's snapshot.

use super::{Cluster, FIRST_MADE_UP_ID};
use crate::Error;
use crate::exports::facts::JobRow;
use crate::text::Kind;
use lakepress_core::limits::MAX_TIME_MS;
use lakepress_core::{
    DbId, FinishedJob, History, Job, JobState, JobTask, Node, NodeId, Partition, PartitionId,
    Reason, Settings, Snapshot, SnapshotData, Table, TableId, Tablet, TabletId, TaskState, TxnId,
    Version,
};
use std::collections::{BTreeMap, BTreeSet};

impl Cluster<'_> {
    /// Deadlines follow from the delays, so other settings need a snapshot of their own.
    pub fn snapshot(&self, settings: &Settings) -> Result<Snapshot, Error> {
        let mut data = SnapshotData::default();
        data.now_ms = self.now_ms.unwrap_or(0);
        data.settings = settings.to_data();
        data.nodes =
            Some(self.nodes.iter().map(|node| Node::new(NodeId(node.id), node.alive)).collect());
        let tables: BTreeMap<_, _> = (0..self.tables.len())
            .map(|index| self.table_at(index))
            .map(|it| (it.id, it))
            .collect();
        data.tables = tables.into_values().collect();
        data.history = self.history(settings);

        let placement = Placement::new(self);
        data.partitions.reserve(self.exports.partitions.len() + self.jobs.len());
        for row in &self.exports.partitions {
            let mut partition = Partition::new(PartitionId(row.id), self.table_at(row.table).id);
            partition.name = Some(self.name(row.id));
            partition.scores = Some(row.scores);
            partition.version = row.version.map_or(partition.version, Version);
            partition.compacted_version = Version(row.compacted_version.unwrap_or(0));
            partition.tablets = placement.tablets(row.id, row.buckets);
            self.recall_jobs(&mut partition, settings);
            data.partitions.push(partition);
        }
        for (id, txn, row) in self.unfinished() {
            let index = self.exports.partition_index.get(&id).copied().unwrap_or_else(|| {
                let mut unlisted = Partition::new(PartitionId(id), TableId(FIRST_MADE_UP_ID - 1));
                unlisted.name = Some(self.name(id));
                unlisted.tablets = placement.tablets(id, 1);
                data.partitions.push(unlisted);
                data.partitions.len() - 1
            });
            let mut job =
                self.job(&mut data.partitions[index], txn, row.and_then(|row| row.committed_ms));
            job.started_ms = row.map_or(data.now_ms, |row| row.started_ms);
            data.jobs.push(job);
        }
        Ok(Snapshot::new(data)?)
    }

    /// What its finished jobs left on a partition.
    fn recall_jobs(&self, partition: &mut Partition, settings: &Settings) {
        for job in self.jobs.get(&partition.id.0).into_iter().flatten() {
            let Some(finished_ms) = job.finished_ms else { continue };
            let delay_ms = if job.error.is_some() {
                partition.failures = partition.failures.saturating_add(1);
                settings.values().delay_after_failures_ms(partition.failures)
            } else {
                (partition.failures, partition.compacted_ms) = (0, finished_ms);
                settings.values().delay_after_success_ms(partition.punish_factor)
            };
            partition.not_before_ms = finished_ms.saturating_add(delay_ms).min(MAX_TIME_MS);
        }
    }

    fn table_at(&self, index: usize) -> Table {
        let index = self.exports.main_table(index);
        let (db, table) = self.tables[index].ids.unwrap_or((0, FIRST_MADE_UP_ID + index as u64));
        let mut table = Table::new(TableId(table), DbId(db));
        table.options.bundled = self.is_bundled(index);
        table
    }

    /// Each running job's partition and transaction. With no list of jobs, nodes still show theirs.
    fn unfinished(&self) -> Vec<(u64, u64, Option<&JobRow>)> {
        if !self.exports.jobs.is_empty() {
            return self.running().map(|(id, job)| (id, job.txn, Some(job))).collect();
        }
        let txns: BTreeSet<_> = self.exports.tablets.keys().map(|(txn, _)| *txn).collect();
        let txns = txns.into_iter().filter(|_| !self.has(Kind::Jobs));
        txns.zip(FIRST_MADE_UP_ID..).map(|(txn, id)| (id, txn, None)).collect()
    }

    /// Also puts the tablets that nodes report in place of the partition's made-up ones.
    fn job(&self, partition: &mut Partition, txn: u64, committed_ms: Option<u64>) -> Job {
        let reported = self.tablets(txn).filter(|_| committed_ms.is_none());
        let mut tablets: Vec<_> =
            reported.map(|it| Tablet::new(TabletId(it.id), NodeId(it.node))).collect();
        let busy: BTreeSet<_> = tablets.iter().map(|tablet| tablet.node).collect();
        let is_bundled = self.row(partition.id.0).is_some_and(|row| self.is_bundled(row.table));
        let is_hidden =
            |id: NodeId| self.nodes.iter().any(|node| node.id == id.0 && !self.shows_tablets(node));
        let reported = tablets.len();
        if reported > 0 {
            // The other tablets are on nodes that have answered, or that the export leaves out.
            let others =
                self.alive().map(|node| NodeId(node.id)).filter(|id| !busy.contains(&Some(*id)));
            let others: Vec<_> = others.collect();
            let nodes =
                others.iter().chain(tablets[0].node.iter().filter(|_| others.is_empty())).copied();
            let nodes: Vec<_> = nodes.collect();
            let ids = (1..).filter(|id| !self.exports.tablets.contains_key(&(txn, *id)));
            let rest = ids
                .zip(nodes.into_iter().cycle())
                .map(|(id, node)| Tablet::new(TabletId(id), node));
            tablets.extend(rest.take(partition.tablets.len().saturating_sub(reported)));
            partition.tablets = tablets;
        }
        let mut tasks = BTreeMap::new();
        for (index, tablet) in partition.tablets.iter().enumerate() {
            let (node, is_busy) = (tablet.node.unwrap_or_default(), busy.contains(&tablet.node));
            if is_busy && index >= reported && !is_bundled {
                continue;
            }
            let task = tasks.entry(node).or_insert_with(|| {
                // A bundled job holds all its slots until its one call returns.
                let holds = committed_ms.is_none() && (is_busy || is_bundled || is_hidden(node));
                let mut task = JobTask::new(node, Vec::new());
                task.state = if holds { TaskState::Pending } else { TaskState::Succeeded };
                task
            });
            task.tablets.push(tablet.id);
        }
        let mut job = Job::new(partition.id, TxnId(txn), tasks.into_values().collect());
        job.committed_ms = committed_ms;
        job.state = match committed_ms {
            Some(_) => JobState::Committed,
            None if job.slots() == 0 => JobState::Committing,
            None => JobState::Running,
        };
        job
    }

    fn history(&self, settings: &Settings) -> History {
        let mut records = Vec::new();
        for (partition, jobs) in &self.jobs {
            for job in jobs {
                let Some(finished_ms) = job.finished_ms else { continue };
                let mut record = FinishedJob::default();
                record.partition = PartitionId(*partition);
                record.name = Some(self.name(*partition));
                record.txn = TxnId(job.txn);
                (record.started_ms, record.committed_ms) = (job.started_ms, job.committed_ms);
                record.finished_ms = finished_ms;
                record.reason =
                    if job.error.is_some() { Reason::TASK_FAILED } else { Reason::SUCCEEDED };
                record.error = job.error.clone();
                records.push(record);
            }
        }
        records.sort_by_key(|record| (record.finished_ms, record.txn));
        let apart = settings.values().separate_failure_history;
        let mut history = History::default();
        (history.failures.records, history.finished.records) =
            records.into_iter().partition(|record| apart && record.error.is_some());
        history
    }
}

/// No export says where tablets are, so they are dealt out over the live nodes.
struct Placement(Vec<NodeId>);

impl Placement {
    fn new(cluster: &Cluster) -> Self {
        let all_dead = cluster.alive().next().is_none();
        let usable = cluster.nodes.iter().filter(|node| node.alive || all_dead);
        Self(usable.map(|node| NodeId(node.id)).collect())
    }

    fn tablets(&self, partition: u64, count: usize) -> Vec<Tablet> {
        let first = (partition % self.0.len() as u64) as usize;
        let tablet =
            |index| Tablet::new(TabletId(index as u64 + 1), self.0[(first + index) % self.0.len()]);
        (0..count).map(tablet).collect()
    }
}
