//! Finding a partition, a job or a node, and the core's explanation of it.

use super::jobs::{self, Life};
use super::nodes;
use crate::run::Run;
use lakepress_core::{Explainer, Explanation, NodeId, PartitionId, TxnId};
use serde::{Deserialize, Serialize};

const MATCHES_SHOWN: usize = 8;
const WAITING_SHOWN: usize = 5;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pick {
    Partition(PartitionId),
    Job(TxnId),
    Node(NodeId),
}

#[derive(Serialize)]
pub struct Match {
    pick: Pick,
    label: String,
}

/// All of it is absent for something that does not exist at this moment.
#[derive(Default, Serialize)]
pub struct Why<'a> {
    partition: Option<Explanation>,
    job: Option<Life<'a>>,
    /// For a node, the partitions whose jobs have waited longest for it.
    waiting: Vec<Explanation>,
}

impl Why<'_> {
    pub fn partition(&self) -> Option<PartitionId> {
        self.partition.as_ref().map(|it| it.partition)
    }
}

pub fn why<'a>(run: &'a Run, explainer: &Explainer, pick: Pick) -> Why<'a> {
    match pick {
        Pick::Partition(id) => Why { partition: explainer.partition(id), ..Why::default() },
        Pick::Job(txn) => {
            let job = jobs::lives(run).find(|life| life.txn == txn);
            let partition = job.as_ref().and_then(|job| explainer.partition(job.partition));
            Why { partition, job, ..Why::default() }
        }
        Pick::Node(id) => {
            let lane = nodes::lanes(run).into_iter().find(|lane| lane.id == id);
            let tasks = lane.iter().flat_map(|lane| &lane.tasks).take(WAITING_SHOWN);
            let waiting = tasks.filter_map(|task| explainer.partition(task.partition)).collect();
            Why { waiting, ..Why::default() }
        }
    }
}

/// Whole ids and names come first, then names that hold the query.
pub fn search(run: &Run, query: &str) -> Vec<Match> {
    let query = query.trim().to_lowercase();
    if query.is_empty() {
        return Vec::new();
    }
    let partitions =
        run.scheduler().scores().map(|(id, _)| (Pick::Partition(id), id.0, run.name(id)));
    let nodes = nodes::lanes(run).into_iter().map(|lane| lane.id);
    let nodes = nodes.map(|id| (Pick::Node(id), id.0, format!("node {id}")));
    let jobs = jobs::lives(run).map(|it| (Pick::Job(it.txn), it.txn.0, format!("job {}", it.txn)));
    let wanted_id = query.parse().ok();
    let (mut exact, mut partial) = (Vec::new(), Vec::new());
    for (pick, id, label) in partitions.chain(nodes).chain(jobs) {
        let name = label.to_lowercase();
        if Some(id) == wanted_id || name == query {
            exact.push(Match { pick, label });
        } else if partial.len() < MATCHES_SHOWN && name.contains(&query) {
            partial.push(Match { pick, label });
        }
    }
    exact.into_iter().chain(partial).take(MATCHES_SHOWN).collect()
}
