//! The cluster as the core's snapshot.

use super::{Cluster, FIRST_MADE_UP_ID};
use crate::exports::facts::JobRow;
use crate::text::Kind;
use crate::{Error, words};
use lakepress_core::limits::MAX_TIME_MS;
use lakepress_core::{
    DbId, FinishedJob, History, Job, JobState, JobTask, Node, NodeId, Partition, PartitionId,
    Reason, Settings, Snapshot, SnapshotData, Table, TableId, Tablet, TabletId, TaskState, TxnId,
    Version,
};
use std::collections::btree_map::Entry;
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
        data.history = self.history(settings)?;

        let placement = Placement::new(self);
        let mut delays = BTreeMap::new();
        data.partitions.reserve(self.exports.partitions.len() + self.jobs.len());
        for row in &self.exports.partitions {
            let mut partition = Partition::new(PartitionId(row.id), self.table_at(row.table).id);
            partition.name = Some(self.name(row.id));
            partition.scores = Some(row.scores);
            partition.version = row.version.map_or(partition.version, Version);
            partition.compacted_version = Version(row.compacted_version.unwrap_or(0));
            partition.tablets = placement.tablets(row.id, row.buckets);
            self.recall_jobs(&mut partition, settings, &mut delays)?;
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

    /// What its finished jobs left on a partition. `delays` keeps those found, by failures in a row.
    fn recall_jobs(
        &self,
        partition: &mut Partition,
        settings: &Settings,
        delays: &mut BTreeMap<u8, u64>,
    ) -> Result<(), Error> {
        for job in self.jobs.get(&partition.id.0).into_iter().flatten() {
            let Some(finished_ms) = job.finished_ms else { continue };
            if job.error.is_some() {
                partition.failures = partition.failures.saturating_add(1);
            } else {
                (partition.failures, partition.compacted_ms) = (0, finished_ms);
            }
            let delay_ms = match delays.entry(partition.failures) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(slot) => *slot.insert(delay_ms(settings, partition.failures)?),
            };
            partition.not_before_ms = (finished_ms + delay_ms).min(MAX_TIME_MS);
        }
        Ok(())
    }

    fn table_at(&self, index: usize) -> Table {
        let index = self.exports.main_table(index);
        let (db, table) = self.tables[index].ids.unwrap_or((0, FIRST_MADE_UP_ID + index as u64));
        Table::new(TableId(table), DbId(db))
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
        let is_estimate = committed_ms.is_none() && !self.has(Kind::Tablets);
        let reported = tablets.len();
        if reported > 0 {
            // The other tablets are on nodes that have answered.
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
            if is_busy && index >= reported {
                continue;
            }
            let task = tasks.entry(node).or_insert_with(|| JobTask::new(node, Vec::new()));
            task.tablets.push(tablet.id);
            task.state =
                if is_busy || is_estimate { TaskState::Pending } else { TaskState::Succeeded };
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

    fn history(&self, settings: &Settings) -> Result<History, Error> {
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
                record.error = job.error.clone().map(words::bounded);
                records.push(record);
            }
        }
        records.sort_by_key(|record| (record.finished_ms, record.txn));
        let apart = settings.get("separate_failure_history")?.value == true.into();
        let mut history = History::default();
        (history.failures.records, history.finished.records) =
            records.into_iter().partition(|record| apart && record.error.is_some());
        Ok(history)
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

/// The delay after this many failures in a row, or with 0 after a success. The core is asked to
/// end such a job at time 0, and its deadline is the answer.
fn delay_ms(settings: &Settings, failures: u8) -> Result<u64, Error> {
    let mut task = JobTask::new(NodeId(1), vec![TabletId(1)]);
    task.state = TaskState::Succeeded;
    let mut job = Job::new(PartitionId(1), TxnId(1), vec![task]);
    job.state = if failures == 0 { JobState::Visible } else { JobState::CommitFailed };
    let mut partition = Partition::new(job.partition, TableId(1));
    partition.failures = failures.saturating_sub(1);
    let mut data = SnapshotData::default();
    data.settings = settings.to_data();
    data.partitions.push(partition);
    data.jobs.push(job);
    let decisions = lakepress_core::decide(&Snapshot::new(data)?);
    Ok(decisions.delays.first().map_or(0, |delay| delay.until_ms))
}
