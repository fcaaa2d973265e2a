//! The world outside the scheduler: data, nodes, transactions and faults.

mod agenda;
mod begins;
mod data;
mod faults;
mod layout;
mod mistakes;
mod nodes;
mod reports;
mod transactions;

pub use layout::{FIRST_TABLE, Layout, Shape, Site};
pub use nodes::{Node, Work, cost};

use crate::Fault;
use crate::metrics::{Gauge, Tallies};
use crate::random::{self, Purpose};
use crate::scenario::milliseconds;
use agenda::{Agenda, Happening};
use lakepress_core::limits::MAX_TIME_MS;
use lakepress_core::{
    Decisions, Event, NodeId, PartitionId, Start, TableId, TableOptions, TxnId, Version,
};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use transactions::Txn;

/// Partitions, tablets and nodes are named by their index in the [`Layout`].
#[derive(Clone, Debug)]
pub struct Cluster {
    /// What never changes, shared between copies.
    pub layout: Arc<Layout>,
    /// True time since the start of the run.
    pub now_ms: u64,
    pub partitions: Vec<Partition>,
    /// Each tablet's unmerged segments.
    pub segments: Vec<u32>,
    pub nodes: Vec<Node>,
    pub faults: Vec<Fault>,
    pub pins: BTreeSet<PartitionId>,
    /// For the scheduler, oldest first.
    pub news: Vec<Event>,
    /// Set when the leader dies: the scheduler must be replaced before it hears more news.
    pub leader_died: bool,
    /// A slow begin that has just got its turn. The simulation finishes it before time moves on.
    pub ended_begin: Option<Start>,
    slow_begins: BTreeMap<u64, Start>,
    table_options: BTreeMap<TableId, TableOptions>,
    /// What the scheduler's clock reads more than true time.
    clock_offset_ms: i64,
    /// Each tablet's node now.
    placement: Vec<Option<u32>>,
    active_faults: Vec<usize>,
    txns: BTreeMap<TxnId, Txn>,
    last_txn: u64,
    agenda: Agenda,
    tallies: Tallies,
}

#[derive(Clone, Debug)]
pub struct Partition {
    pub gauge: Gauge,
    pub dropped: bool,
    pub has_job: bool,
    version: Version,
    loads: u64,
    jobs: u64,
}

impl Cluster {
    pub fn new(layout: Layout, segments: Vec<u32>, origin_ms: u64, faults: &[Fault]) -> Self {
        let partition = |shape: &Shape| Partition {
            gauge: Gauge::default(),
            dropped: false,
            has_job: false,
            version: shape.version,
            loads: 0,
            jobs: 0,
        };
        let mut cluster = Self {
            now_ms: 0,
            partitions: layout.partitions.iter().map(partition).collect(),
            segments,
            nodes: vec![Node::default(); layout.nodes.len()],
            faults: Vec::new(),
            pins: BTreeSet::new(),
            news: Vec::new(),
            leader_died: false,
            ended_begin: None,
            slow_begins: BTreeMap::new(),
            table_options: layout.table_options.clone(),
            clock_offset_ms: origin_ms as i64,
            placement: layout.tablets.iter().map(|site| site.home).collect(),
            active_faults: Vec::new(),
            txns: BTreeMap::new(),
            last_txn: 0,
            agenda: Agenda::default(),
            tallies: Tallies::new(&layout),
            layout: Arc::new(layout),
        };
        for partition in 0..cluster.partitions.len() {
            cluster.measure(partition);
            cluster.plan_load(partition);
        }
        faults.iter().for_each(|fault| cluster.plan_fault(fault.clone()));
        cluster
    }

    /// The time that the scheduler is told.
    pub fn clock_ms(&self) -> u64 {
        self.now_ms.saturating_add_signed(self.clock_offset_ms).min(MAX_TIME_MS)
    }

    /// Lets the next thing happen, if it is due by `until_ms`.
    pub fn advance(&mut self, until_ms: u64) -> bool {
        let Some((at_ms, happening)) = self.agenda.next_by(until_ms) else { return false };
        self.now_ms = at_ms;
        match happening {
            Happening::Fault(fault, edge) => self.turn_fault(fault, edge),
            Happening::WorkEnds { serial, node } => self.end_work(node, serial),
            Happening::BeginEnds(serial) => self.ended_begin = self.slow_begins.remove(&serial),
            Happening::Arrives(letter) => self.news.extend(self.agenda.open(letter)),
            Happening::LeftoverAborts(txn) => self.abort_leftover(txn),
            Happening::Publish(txn) => self.publish(txn),
            Happening::Load(partition) => self.load(partition),
        }
        true
    }

    /// Notes which partitions a poll has left without a job.
    pub fn note_endings(&mut self, decisions: &Decisions) {
        for record in &decisions.finished {
            if let Some(partition) = self.layout.partition(record.partition) {
                self.set_has_job(partition, false);
            }
        }
    }

    /// The tallies as they would be if the run ended now.
    pub fn tallies(&self) -> Tallies {
        let mut tallies = self.tallies.clone();
        for (index, partition) in self.partitions.iter().enumerate().filter(|(_, it)| !it.dropped) {
            tallies.set(index, &mut { partition.gauge }, 0, false, self.now_ms);
        }
        for work in self.nodes.iter().flat_map(|node| &node.running) {
            let aborted = self.txns.get(&work.txn).is_none_or(Txn::is_aborted);
            let (busy_ms, mb) = work.done_by(self.now_ms);
            tallies.of(work.partition, |tally| tally.add_work(busy_ms, mb, aborted));
        }
        tallies
    }

    /// The time of all threads so far, busy or not.
    pub fn thread_ms(&self) -> f64 {
        let threads: f64 = self.layout.node_models.iter().map(|it| f64::from(it.threads)).sum();
        threads * self.now_ms as f64
    }

    pub fn node_id(&self, node: usize) -> NodeId {
        self.layout.nodes[node]
    }

    fn uniform(&self, purpose: Purpose, subject: u64, turn: u64) -> f64 {
        random::uniform(self.layout.seed, purpose, subject, turn)
    }

    fn after(&self, seconds: f64) -> u64 {
        self.now_ms + milliseconds(seconds)
    }
}
