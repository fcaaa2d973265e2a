//! What really happened in a trial, against which the host's reports are checked.

use super::backend::Visible;
use super::scenario::{Fate, NODES, PARTITIONS, Scenario};
use crate::START_MS;
use lakepress_core::{
    Abort, Commit, DbId, Decisions, Event, Leftover, NodeId, PartitionId, Scores, TableId, Tablet,
    TabletId, TxnId, Version,
};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

const TABLE: TableId = TableId(100);
const LOADED_SCORE: f64 = 400.0;
const COMPACTED_SCORE: f64 = 1.0;

pub struct Ledger {
    pub now_ms: u64,
    pub begins: VecDeque<Fate>,
    pub tasks: VecDeque<Fate>,
    pub commits: VecDeque<Fate>,
    pub answers_due_ms: BTreeSet<u64>,
    pub txns: BTreeMap<TxnId, Txn>,
    pub partitions: BTreeMap<PartitionId, Visible>,
    /// With the time, and the partition unless it concerns all.
    pub story: Vec<(u64, Option<PartitionId>, String)>,
    /// The host's first mistake.
    pub mistake: Option<(Option<PartitionId>, String)>,
}

pub struct Txn {
    pub partition: PartitionId,
    pub state: TxnState,
    /// When each tablet's merge is done.
    pub merged_ms: BTreeMap<TabletId, u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TxnState {
    Open,
    Committed(Visible),
    Aborted,
}

impl Ledger {
    pub fn new(scenario: &Scenario) -> Self {
        let compacted = Visible { version: Version(1), scores: Scores::uniform(COMPACTED_SCORE) };
        Self {
            now_ms: START_MS,
            begins: scenario.begins.clone().into(),
            tasks: scenario.tasks.clone().into(),
            commits: scenario.commits.clone().into(),
            answers_due_ms: BTreeSet::new(),
            txns: BTreeMap::new(),
            partitions: (1..=PARTITIONS).map(|id| (PartitionId(id), compacted)).collect(),
            story: Vec::new(),
            mistake: None,
        }
    }

    /// What a new scheduler is told.
    pub fn facts(&self) -> Vec<Event> {
        let nodes = (1..=NODES).map(NodeId);
        let mut facts: Vec<_> =
            nodes.clone().map(|node| Event::Node { node, alive: true }).collect();
        for (&partition, &Visible { version, .. }) in &self.partitions {
            let tablet = |node: NodeId| Tablet::new(TabletId(10 * partition.0 + node.0), node);
            let (table, db, tablets) = (TABLE, DbId(1), nodes.clone().map(tablet).collect());
            facts.push(Event::Partition { partition, table, db, name: None, version, tablets });
            facts.push(self.loaded(partition));
        }
        facts
    }

    pub fn load(&mut self, partition: PartitionId) -> Event {
        self.add_version(partition, LOADED_SCORE);
        self.tell(partition, "a load makes it due".into());
        self.loaded(partition)
    }

    pub fn open(&mut self, partition: PartitionId) -> TxnId {
        let id = TxnId(self.txns.len() as u64 + 1);
        self.txns.insert(id, Txn { partition, state: TxnState::Open, merged_ms: BTreeMap::new() });
        id
    }

    pub fn publish(&mut self, txn: TxnId) {
        let visible = self.add_version(self.txns[&txn].partition, COMPACTED_SCORE);
        self.txns.entry(txn).and_modify(|known| known.state = TxnState::Committed(visible));
    }

    pub fn visible(&self, txn: TxnId) -> Option<Visible> {
        match self.txns.get(&txn)?.state {
            TxnState::Committed(visible) => Some(visible),
            TxnState::Open | TxnState::Aborted => None,
        }
    }

    pub fn leftovers(&self) -> Vec<Leftover> {
        let open = self.txns.iter().filter(|(_, txn)| txn.state == TxnState::Open);
        open.map(|(id, txn)| Leftover::new(*id, TABLE, txn.partition)).collect()
    }

    pub fn uncompacted(&self) -> Option<PartitionId> {
        let mut partitions = self.partitions.iter();
        partitions.find(|(_, it)| it.scores.max == LOADED_SCORE).map(|(id, _)| *id)
    }

    /// Adds the host's report to the story, and blames the host if it is untrue.
    pub fn check_report(&mut self, event: &Event) {
        let (txn, report, is_true) = match *event {
            Event::Began { txn, partition, .. } => {
                let is_true = self.txns.get(&txn).is_some_and(|it| it.partition == partition);
                (txn, format!("begun for partition {partition}"), is_true)
            }
            Event::Committed { txn } => (txn, "committed".into(), self.visible(txn).is_some()),
            Event::CommitFailed { txn, .. } => {
                (txn, "certainly not committed".into(), self.visible(txn).is_none())
            }
            Event::CommitUnknown { txn, .. } => (txn, "perhaps committed".into(), true),
            Event::Published { txn, version, .. } => {
                let is_true = self.visible(txn).is_some_and(|it| it.version == version);
                (txn, format!("published as version {version}"), is_true)
            }
            Event::TxnAborted { txn } => {
                let is_true = self.txns.get(&txn).is_some_and(|it| it.state == TxnState::Aborted);
                (txn, "aborted".into(), is_true)
            }
            Event::TaskReplied { txn, node, .. } => (txn, format!("answered by node {node}"), true),
            Event::TaskFailed { txn, node, .. } | Event::SendFailed { txn, node, .. } => {
                (txn, format!("failed on node {node}"), true)
            }
            _ => return,
        };
        self.tell_of(txn, format!("the host reports transaction {txn} {report}"));
        if !is_true {
            self.blame(
                txn,
                format!("the host reported transaction {txn} {report}, which is untrue"),
            );
        }
    }

    pub fn check_decisions(&mut self, decisions: &Decisions) {
        for skip in &decisions.skips {
            self.tell(
                skip.partition,
                format!("the scheduler gives the start up ({})", skip.reason),
            );
        }
        for Abort { txn, reason, .. } in &decisions.aborts {
            self.tell_of(*txn, format!("the scheduler asks to abort transaction {txn} ({reason})"));
        }
        decisions.commits.iter().for_each(|commit| self.check_commit(commit));
    }

    /// A whole commit follows only reports of success, so each of its tablets must be merged.
    fn check_commit(&mut self, commit: &Commit) {
        let txn = commit.txn;
        let is_merged = |tablet| {
            let merged_ms = self.txns.get(&txn).and_then(|known| known.merged_ms.get(tablet));
            merged_ms.is_some_and(|at_ms| *at_ms <= self.now_ms)
        };
        let unfinished = commit.tasks.iter().find(|task| !task.tablets.iter().all(is_merged));
        if let Some(node) = unfinished.filter(|_| !commit.partial).map(|task| task.node) {
            let mistake = format!(
                "the host reported a success that node {node} never had in transaction {txn}"
            );
            self.blame(txn, mistake);
        }
    }

    pub fn tell(&mut self, partition: impl Into<Option<PartitionId>>, line: String) {
        self.story.push((self.now_ms, partition.into(), line));
    }

    pub fn tell_of(&mut self, txn: TxnId, line: String) {
        self.tell(self.partition_of(txn), line);
    }

    pub fn blame(&mut self, txn: TxnId, mistake: String) {
        let partition = self.partition_of(txn);
        self.mistake.get_or_insert((partition, mistake));
    }

    fn partition_of(&self, txn: TxnId) -> Option<PartitionId> {
        self.txns.get(&txn).map(|known| known.partition)
    }

    fn add_version(&mut self, partition: PartitionId, score: f64) -> Visible {
        let last = self.partitions.get(&partition).map_or(0, |it| it.version.0);
        let visible = Visible { version: Version(last + 1), scores: Scores::uniform(score) };
        self.partitions.insert(partition, visible);
        visible
    }

    fn loaded(&self, partition: PartitionId) -> Event {
        let Visible { version, scores } = self.partitions[&partition];
        Event::Loaded { partition, version, scores: Some(scores), at_ms: self.now_ms }
    }
}
