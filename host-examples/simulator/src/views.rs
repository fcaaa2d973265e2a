//! The cluster as it really is, which no scheduler sees.

use crate::cluster::Work;
use crate::{FaultKind, Simulation};
use lakepress_core::{NodeId, PartitionId, TableId, TabletId, TxnId};
use serde::Serialize;

/// A node and its work.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeView {
    /// The node.
    pub id: NodeId,
    /// The tablets that it compacts at once.
    pub threads: u32,
    /// It is in an outage.
    pub down: bool,
    /// The scheduler has been told so.
    pub known_dead: bool,
    /// Its answers are being lost.
    pub silent: bool,
    /// How many times longer than usual its new work takes.
    pub slowness: f64,
    /// What its threads are doing.
    pub running: Vec<TabletView>,
    /// What waits for a thread, the next first.
    pub queued: Vec<TabletView>,
}

/// The compaction of one tablet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TabletView {
    /// Its job's transaction.
    pub txn: TxnId,
    /// Its job's partition.
    pub partition: PartitionId,
    /// The tablet.
    pub tablet: TabletId,
    /// The segments that it merges.
    pub segments: u32,
    /// When a thread took it and when it will end, counted from the start of the run.
    pub span_ms: Option<(u64, u64)>,
}

/// A partition that has not been dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PartitionView<'a> {
    /// The partition.
    pub id: PartitionId,
    /// Its table.
    pub table: TableId,
    /// Its name.
    pub name: Option<&'a str>,
    /// Its group in the scenario.
    pub group: &'a str,
    /// Its highest tablet score.
    pub score: u32,
    /// Each tablet's score, in order of id.
    pub tablet_scores: &'a [u32],
    /// Whether it has a job.
    pub has_job: bool,
}

impl<P> Simulation<P> {
    /// The nodes, in order of id.
    pub fn nodes(&self) -> impl Iterator<Item = NodeView> {
        let (cluster, layout) = (&self.cluster, &self.cluster.layout);
        let tablet = move |work: &Work| TabletView {
            txn: work.txn,
            partition: layout.partitions[work.partition].id,
            tablet: layout.tablets[work.tablet].id,
            segments: work.segments,
            span_ms: (work.ends_ms > 0).then_some((work.started_ms, work.ends_ms)),
        };
        let silences = |kind: &FaultKind| matches!(kind, FaultKind::SilentNode { .. });
        cluster.nodes.iter().enumerate().map(move |(index, node)| NodeView {
            id: cluster.node_id(index),
            threads: layout.node_models[index].threads,
            down: node.down,
            known_dead: !node.alive(),
            silent: cluster.faults_of_node(index).any(silences),
            slowness: cluster.slowness(index),
            running: node.running.iter().map(tablet).collect(),
            queued: node.queue.iter().map(tablet).collect(),
        })
    }

    /// The partitions, in order of id.
    pub fn partitions(&self) -> impl Iterator<Item = PartitionView<'_>> {
        let (cluster, layout) = (&self.cluster, &self.cluster.layout);
        let all = cluster.partitions.iter().zip(&layout.partitions).enumerate();
        all.filter(|(_, (it, _))| !it.dropped).map(|(index, (it, shape))| PartitionView {
            id: shape.id,
            table: shape.table,
            name: shape.name.as_deref(),
            group: &layout.group_of(index).name,
            score: it.gauge.score,
            tablet_scores: cluster.segments_of(index),
            has_job: it.has_job,
        })
    }
}
