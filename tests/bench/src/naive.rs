//! The baseline: the cycle of StarRocks 3.1 as one would write it plainly in Rust. It scans every
//! partition, filters, and sorts all that are left. It handles only what the workload contains.

use crate::cluster::NODES;
use lakepress_core::{Event, NodeId, PartitionId, Scores, SnapshotData, Tablet, TabletId, TxnId};
use std::collections::HashMap;

const MIN_SCORE: f64 = 10.0;
const SUCCESS_DELAY_MS: u64 = 400;
const LIMIT: usize = 16 * NODES as usize;

pub struct Naive {
    statistics: HashMap<PartitionId, Statistics>,
    catalog: HashMap<PartitionId, Vec<Tablet>>,
    jobs: HashMap<PartitionId, Job>,
    txns: HashMap<TxnId, PartitionId>,
}

struct Statistics {
    scores: Scores,
    next_ms: u64,
}

#[derive(Default)]
struct Job {
    pending: HashMap<NodeId, Vec<TabletId>>,
    visible: bool,
}

impl Naive {
    pub fn new(data: SnapshotData) -> Self {
        let statistics = data
            .partitions
            .iter()
            .map(|it| (it.id, Statistics { scores: it.scores.unwrap_or_default(), next_ms: 0 }));
        Self {
            statistics: statistics.collect(),
            catalog: data.partitions.into_iter().map(|it| (it.id, it.tablets)).collect(),
            jobs: HashMap::new(),
            txns: HashMap::new(),
        }
    }

    pub fn apply(&mut self, event: &Event) -> Option<()> {
        match *event {
            Event::Loaded { partition, scores, .. } => {
                self.statistics.get_mut(&partition)?.scores = scores?
            }
            Event::Began { partition, txn, .. } => drop(self.txns.insert(txn, partition)),
            Event::TaskReplied { txn, node, .. } => {
                drop(self.jobs.get_mut(self.txns.get(&txn)?)?.pending.remove(&node))
            }
            Event::Published { txn, partition, scores, .. } => {
                self.statistics.get_mut(&partition)?.scores = scores?;
                self.jobs.get_mut(&self.txns.remove(&txn)?)?.visible = true;
            }
            _ => {}
        }
        Some(())
    }

    /// Gives the partitions that it starts.
    pub fn cycle(&mut self, now_ms: u64) -> Vec<PartitionId> {
        for (partition, _) in self.jobs.extract_if(|_, job| job.visible) {
            self.statistics
                .entry(partition)
                .and_modify(|it| it.next_ms = now_ms + SUCCESS_DELAY_MS);
        }
        let mut used: usize =
            self.jobs.values().flat_map(|job| job.pending.values()).map(Vec::len).sum();
        let mut started = Vec::new();
        if used >= LIMIT {
            return started;
        }
        let mut queue: Vec<_> = (self.statistics.iter())
            .filter(|(id, it)| {
                it.scores.max >= MIN_SCORE && it.next_ms <= now_ms && !self.jobs.contains_key(id)
            })
            .map(|(id, it)| (it.scores, *id))
            .collect();
        queue.sort_unstable_by(|(a, a_id), (b, b_id)| {
            (b.avg.total_cmp(&a.avg))
                .then_with(|| b.p50.total_cmp(&a.p50))
                .then_with(|| b.max.total_cmp(&a.max))
                .then_with(|| a_id.cmp(b_id))
        });
        for (_, partition) in queue {
            if used >= LIMIT {
                break;
            }
            let mut job = Job::default();
            for tablet in &self.catalog[&partition] {
                job.pending.entry(tablet.node.unwrap_or_default()).or_default().push(tablet.id);
                used += 1;
            }
            self.jobs.insert(partition, job);
            started.push(partition);
        }
        started
    }
}
