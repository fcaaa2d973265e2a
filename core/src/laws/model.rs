//! The world as the host reported it.

use crate::model::{
    DbId, Ending, Event, HostAbilities, Job, JobState, Leftover, NodeId, PartitionId, SnapshotData,
    TableId, TableOptions, Tablet, TabletId, TaskState, TxnId,
};
use crate::settings::Settings;
use crate::state::Snapshot;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::vec::Vec;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub settings: Settings,
    pub leader: bool,
    pub ready: bool,
    pub host: HostAbilities,
    pub nodes: BTreeMap<NodeId, bool>,
    pub leftovers: BTreeMap<TxnId, Leftover>,
    pub tablets: BTreeMap<PartitionId, Vec<Tablet>>,
    pub deadlines: BTreeMap<PartitionId, u64>,
    pub requested: BTreeSet<PartitionId>,
    pub jobs: BTreeMap<PartitionId, Job>,
    pub pins: BTreeSet<PartitionId>,
    pub options: BTreeMap<TableId, TableOptions>,
    /// The partitions whose latest delay followed a failure, which no load may shorten.
    pub failed: BTreeSet<PartitionId>,
    /// The starts that were given up, and the transactions that began for them after all.
    pub abandoned: BTreeSet<(PartitionId, u64)>,
    pub orphans: BTreeSet<TxnId>,
    /// The transactions that may have begun for such a start, though the host gave a later time.
    pub suspects: BTreeSet<TxnId>,
    /// The publishes and aborts that may be asked for again.
    pub failed_endings: BTreeSet<(TxnId, Ending)>,
    /// Answers that came before their transaction's begin, each with the last poll before it.
    pub early: Vec<(u64, Event)>,
    /// The time, partition and bytes of each start in the last hour.
    pub spent: VecDeque<(u64, PartitionId, u64)>,
    pub last_poll_ms: u64,
    /// The partition of the decision that was checked last.
    pub checking: Option<PartitionId>,
    pub ended: BTreeSet<TxnId>,
    dbs: BTreeMap<TableId, DbId>,
    /// The options of these tables may have been forgotten with them.
    dropped: BTreeSet<TableId>,
}

impl Model {
    pub fn new(data: &SnapshotData) -> Self {
        let Ok(snapshot) = Snapshot::new(data.clone()) else { return Self::default() };
        let data = snapshot.to_data();
        let partitions = || data.partitions.iter();
        let pinned = data.jobs.iter().filter(|job| {
            use JobState::{BeginRefused, Running, SendFailed, Starting};
            matches!(job.state, Starting | BeginRefused | SendFailed | Running)
        });
        Self {
            settings: snapshot.settings().clone(),
            leader: data.leader,
            ready: data.ready,
            host: data.host,
            options: data
                .tables
                .iter()
                .filter(|it| !it.state.is_dropped())
                .map(|it| (it.id, it.options.clone()))
                .collect(),
            dbs: data.tables.iter().map(|table| (table.id, table.db)).collect(),
            dropped: data
                .tables
                .iter()
                .filter(|it| it.state.is_dropped())
                .map(|it| it.id)
                .collect(),
            failed: partitions().filter(|it| it.failures > 0).map(|it| it.id).collect(),
            abandoned: data
                .abandoned
                .iter()
                .filter(|it| it.txn.is_none())
                .map(|it| (it.partition, it.started_ms))
                .collect(),
            orphans: data.abandoned.iter().filter_map(|start| start.txn).collect(),
            suspects: BTreeSet::new(),
            failed_endings: data.retries.iter().map(|it| (it.txn, it.ending)).collect(),
            early: data.early.iter().map(|it| (it.after_ms, it.event.clone())).collect(),
            spent: VecDeque::new(),
            checking: None,
            last_poll_ms: data.now_ms,
            ended: data
                .history
                .iter()
                .map(|it| it.txn)
                .chain(data.ended_txns.iter().copied())
                .collect(),
            nodes: data.nodes.iter().flatten().map(|node| (node.id, node.alive)).collect(),
            leftovers: data.leftovers.iter().map(|left| (left.txn, *left)).collect(),
            tablets: partitions().map(|it| (it.id, it.tablets.clone())).collect(),
            deadlines: partitions().map(|it| (it.id, it.not_before_ms)).collect(),
            requested: partitions().filter(|it| it.manual).map(|it| it.id).collect(),
            jobs: data.jobs.iter().map(|job| (job.partition, job.clone())).collect(),
            pins: pinned.map(|job| job.partition).collect(),
        }
    }

    /// The first report of each outcome counts. Gives `None` for an event that changes nothing.
    pub fn note(&mut self, event: &Event) -> Option<()> {
        use JobState::{CommitFailed, Committed, Committing};
        match *event {
            Event::Role { leader, ready } => (self.leader, self.ready) = (leader, ready),
            Event::Leftover(left) => {
                if self.job(left.txn).is_none() && !self.ended.contains(&left.txn) {
                    self.leftovers.entry(left.txn).or_insert(left);
                }
            }
            Event::Configure(ref changes) => {
                let old = self.settings.values().bytes_per_hour;
                self.settings = self.settings.changed(changes).unwrap_or_default();
                self.spent.retain(|_| self.settings.values().bytes_per_hour == old);
            }
            Event::Host(abilities) => self.host = abilities,
            Event::Node { node, alive } => drop(self.nodes.insert(node, alive)),
            Event::NodeDropped { node } => drop(self.nodes.remove(&node)),
            Event::Partition { partition, table, db, ref tablets, .. } => {
                self.tablets.insert(partition, tablets.clone());
                self.dbs.insert(table, db);
            }
            Event::TabletMoved { partition, tablet, node } => {
                let tablets = self.tablets.get_mut(&partition).into_iter().flatten();
                tablets.filter(|known| known.id == tablet).for_each(|moved| moved.node = node);
            }
            Event::TableOptions { table, ref options } if !self.dropped.contains(&table) => {
                self.options.insert(table, options.clone());
                self.dbs.entry(table).or_default();
            }
            Event::TableDropped { table } => self.drop_table(table),
            Event::DbDropped { db } => {
                let tables = self.dbs.iter().filter(|(_, own)| **own == db).map(|(id, _)| *id);
                tables.collect::<Vec<_>>().into_iter().for_each(|table| self.drop_table(table));
            }
            Event::Loaded { partition, .. } => {
                if self.settings.values().no_progress_delay_ms > 0
                    && !self.failed.contains(&partition)
                {
                    self.deadlines.remove(&partition);
                }
            }
            Event::Manual { partition } => drop(self.requested.insert(partition)),
            Event::Began { partition, started_ms, txn } => {
                self.began(partition, started_ms, txn)?
            }
            Event::BeginRefused { partition, started_ms, .. } => {
                (!self.abandoned.remove(&(partition, started_ms))).then_some(())?;
                self.starting(partition, started_ms)?.state = JobState::BeginRefused;
            }
            Event::SendFailed { txn, node, .. } => {
                self.answer(event, txn, node, |_| TaskState::Failed)?;
                self.job(txn)?.state = JobState::SendFailed;
            }
            Event::TaskFailed { txn, node, .. } => {
                self.answer(event, txn, node, |_| TaskState::Failed)?
            }
            Event::TaskReplied { txn, node, ref failed_tablets, ref error } => {
                let has_error = error.as_ref().is_some_and(|error| !error.is_empty());
                self.answer(event, txn, node, |tablets| match failed_tablets.is_empty() {
                    true if has_error => TaskState::Failed,
                    true => TaskState::Succeeded,
                    false if tablets.iter().all(|it| failed_tablets.contains(it)) => {
                        TaskState::Failed
                    }
                    false => TaskState::Partial,
                })?;
            }
            Event::Committed { txn } => self.job_in(txn, &[Committing])?.state = Committed,
            Event::CommitFailed { txn, .. } => {
                self.job_in(txn, &[Committing])?.state = CommitFailed
            }
            Event::CommitUnknown { txn, .. } => {
                self.job_in(txn, &[Committing])?.recommit_ms = Some(0)
            }
            Event::EndingFailed { ending, txn, .. } => {
                self.failed_endings.insert((txn, ending));
            }
            Event::TxnAborted { txn } => {
                self.end_txn(txn);
                self.job_in(txn, &[Committing])?.state = CommitFailed;
            }
            Event::Published { txn, .. } => {
                self.end_txn(txn);
                self.job_in(txn, &[Committing, Committed, CommitFailed])?.state = JobState::Visible;
            }
            Event::TableOptions { .. }
            | Event::NodeThreads { .. }
            | Event::TabletStats { .. }
            | Event::Reads { .. }
            | Event::Gain { .. }
            | Event::TaskProgress { .. }
            | Event::SchemaChange { .. }
            | Event::PartitionDropped { .. } => {}
        }
        Some(())
    }

    pub fn oldest_start_ms(&self) -> Option<u64> {
        self.jobs
            .values()
            .filter(|job| job.state == JobState::Starting)
            .map(|it| it.started_ms)
            .min()
    }

    fn began(&mut self, partition: PartitionId, started_ms: u64, txn: TxnId) -> Option<()> {
        (self.job(txn).is_none() && !self.orphans.contains(&txn)).then_some(())?;
        if self.abandoned.remove(&(partition, started_ms)) {
            self.orphans.insert(txn);
            return Some(());
        }
        let was_given_up = self.abandoned.range((partition, 0)..(partition, started_ms)).next();
        if was_given_up.is_some() && !self.jobs.contains_key(&partition) {
            self.suspects.insert(txn);
        }
        let job = self.starting(partition, started_ms)?;
        (job.state, job.txn) = (JobState::Running, Some(txn));
        let answers = |(_, event): &mut (u64, Event)| {
            matches!(*event, Event::TaskReplied { txn: own, .. } | Event::TaskFailed { txn: own, .. }
                | Event::SendFailed { txn: own, .. } if own == txn)
        };
        for (_, answer) in self.early.extract_if(.., answers).collect::<Vec<_>>() {
            self.note(&answer);
        }
        Some(())
    }

    fn answer(
        &mut self,
        event: &Event,
        txn: TxnId,
        node: NodeId,
        outcome: impl Fn(&[TabletId]) -> TaskState,
    ) -> Option<()> {
        if self.job(txn).is_none() && self.oldest_start_ms().is_some() {
            self.early.push((self.last_poll_ms, event.clone()));
        }
        let job = self.job_in(txn, &[JobState::Running])?;
        let bundled = job.aggregator.is_some();
        let tasks = job.tasks.iter_mut().filter(|it| it.state == TaskState::Pending);
        // A bundled job is all or nothing, as if no tablet could succeed by itself.
        let answered = tasks.filter(|task| bundled || task.node == node).map(|task| {
            task.state = outcome(if bundled { &[] } else { &task.tablets });
        });
        answered.last()
    }

    fn end_txn(&mut self, txn: TxnId) {
        self.leftovers.remove(&txn);
        self.ended.insert(txn);
    }

    fn drop_table(&mut self, table: TableId) {
        self.options.remove(&table);
        self.dropped.insert(table);
    }

    fn job(&mut self, txn: TxnId) -> Option<&mut Job> {
        self.jobs.values_mut().find(|job| job.txn == Some(txn))
    }

    fn job_in(&mut self, txn: TxnId, states: &[JobState]) -> Option<&mut Job> {
        self.job(txn).filter(|job| states.contains(&job.state))
    }

    fn starting(&mut self, partition: PartitionId, started_ms: u64) -> Option<&mut Job> {
        let job = self.jobs.get_mut(&partition)?;
        (job.state == JobState::Starting && job.started_ms <= started_ms).then_some(job)
    }
}
