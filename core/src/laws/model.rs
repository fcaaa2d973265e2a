//! The world as the host reported it.

use crate::model::{
    Event, Job, JobState, JobTask, Leftover, NodeId, PartitionId, SnapshotData, Tablet, TaskState,
    TxnId,
};
use crate::settings::Settings;
use crate::state::Snapshot;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub settings: Settings,
    pub leader: bool,
    pub ready: bool,
    pub leading: bool,
    pub nodes: BTreeMap<NodeId, bool>,
    pub leftovers: BTreeMap<TxnId, Leftover>,
    pub tablets: BTreeMap<PartitionId, Vec<Tablet>>,
    pub deadlines: BTreeMap<PartitionId, u64>,
    pub requested: BTreeSet<PartitionId>,
    pub jobs: BTreeMap<PartitionId, Job>,
    pub pins: BTreeSet<PartitionId>,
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
            leading: data.last_poll.as_ref().is_some_and(|poll| poll.leading),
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
            Event::Role { leader, ready } => {
                (self.leader, self.ready, self.leading) = (leader, ready, self.leading && leader);
            }
            Event::Leftover(leftover) if !self.leading && self.job(leftover.txn).is_none() => {
                self.leftovers.entry(leftover.txn).or_insert(leftover);
            }
            Event::Configure(ref changes) => {
                self.settings = self.settings.changed(changes).unwrap_or_default();
            }
            Event::Node { node, alive } => drop(self.nodes.insert(node, alive)),
            Event::NodeDropped { node } => drop(self.nodes.remove(&node)),
            Event::Partition { partition, ref tablets, .. } => {
                drop(self.tablets.insert(partition, tablets.clone()))
            }
            Event::TabletMoved { partition, tablet, node } => {
                let tablets = self.tablets.get_mut(&partition).into_iter().flatten();
                tablets.filter(|known| known.id == tablet).for_each(|moved| moved.node = node);
            }
            Event::Manual { partition } => drop(self.requested.insert(partition)),
            Event::TxnAborted { txn } => drop(self.leftovers.remove(&txn)),
            Event::Began { partition, started_ms, txn } => {
                let job = self.starting(partition, started_ms)?;
                (job.state, job.txn) = (JobState::Running, Some(txn));
            }
            Event::BeginRefused { partition, started_ms, .. } => {
                self.starting(partition, started_ms)?.state = JobState::BeginRefused;
            }
            Event::SendFailed { txn, node, .. } => {
                self.pending(txn, node)?.state = TaskState::Failed;
                self.job(txn)?.state = JobState::SendFailed;
            }
            Event::TaskFailed { txn, node, .. } => {
                self.pending(txn, node)?.state = TaskState::Failed
            }
            Event::TaskReplied { txn, node, ref failed_tablets, .. } => {
                let task = self.pending(txn, node)?;
                let any_compacted =
                    task.tablets.iter().any(|tablet| !failed_tablets.contains(tablet));
                task.state = match (failed_tablets.is_empty(), any_compacted) {
                    (true, _) => TaskState::Succeeded,
                    (false, true) => TaskState::Partial,
                    (false, false) => TaskState::Failed,
                };
            }
            Event::Committed { txn } => self.job_in(txn, &[Committing])?.state = Committed,
            Event::CommitFailed { txn, .. } => {
                self.job_in(txn, &[Committing])?.state = CommitFailed
            }
            Event::Published { txn, .. } => {
                self.leftovers.remove(&txn);
                self.job_in(txn, &[Committing, Committed, CommitFailed])?.state = JobState::Visible;
            }
            Event::Leftover(_)
            | Event::SchemaChange { .. }
            | Event::PartitionDropped { .. }
            | Event::TableDropped { .. }
            | Event::DbDropped { .. }
            | Event::Loaded { .. } => {}
        }
        Some(())
    }

    fn job(&mut self, txn: TxnId) -> Option<&mut Job> {
        self.jobs.values_mut().find(|job| job.txn == Some(txn))
    }

    fn job_in(&mut self, txn: TxnId, states: &[JobState]) -> Option<&mut Job> {
        self.job(txn).filter(|job| states.contains(&job.state))
    }

    fn starting(&mut self, partition: PartitionId, started_ms: u64) -> Option<&mut Job> {
        let job = self.jobs.get_mut(&partition)?;
        (job.state == JobState::Starting && job.started_ms == started_ms).then_some(job)
    }

    fn pending(&mut self, txn: TxnId, node: NodeId) -> Option<&mut JobTask> {
        let tasks = &mut self.job_in(txn, &[JobState::Running])?.tasks;
        tasks.iter_mut().find(|task| task.node == node && task.state == TaskState::Pending)
    }
}
