//! Each node, and the tasks that hold slots on it after the next cycle.

use crate::run::{Run, Source};
use lakepress_core::{Decisions, NodeId, PartitionId, TaskState, TxnId};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

const TASKS_SHOWN: usize = 60;

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Lane {
    pub id: NodeId,
    /// As far as the scheduler knows.
    dead: bool,
    /// The tablets of its unanswered tasks, and of those that the next cycle sends it.
    slots: usize,
    /// The oldest of the unanswered tasks.
    pub tasks: Vec<LaneTask>,
    simulated: Option<SimulatedNode>,
}

/// What only a simulation knows of a node.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct SimulatedNode {
    down: bool,
    silent: bool,
    slowness: f64,
    threads: u32,
    busy: usize,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LaneTask {
    txn: TxnId,
    pub partition: PartitionId,
    name: String,
    tablets: usize,
    progress: TaskProgress,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
enum TaskProgress {
    /// A thread has one of its tablets.
    Working,
    Queued,
    /// The node is done with it, and its answer is late or lost.
    Done,
    /// A recording does not say.
    Unknown,
}

pub fn lanes(run: &Run, cycle: &Decisions) -> Vec<Lane> {
    let (mut lanes, mut progress) = (BTreeMap::new(), BTreeMap::new());
    let mut otherwise = TaskProgress::Unknown;
    match &run.source {
        Source::Recorded(playback) => {
            let lane =
                |(&id, alive): (_, &bool)| (id, Lane { id, dead: !alive, ..Lane::default() });
            lanes.extend(playback.nodes.iter().map(lane));
        }
        Source::Simulated { simulation, .. } => {
            otherwise = TaskProgress::Done;
            for node in simulation.nodes() {
                let simulated = Some(SimulatedNode {
                    down: node.down,
                    silent: node.silent,
                    slowness: node.slowness,
                    threads: node.threads,
                    busy: node.running.len(),
                });
                let (id, dead) = (node.id, node.known_dead);
                lanes.insert(id, Lane { id, dead, simulated, ..Lane::default() });
                progress.extend(node.queued.iter().map(|it| ((id, it.txn), TaskProgress::Queued)));
                progress
                    .extend(node.running.iter().map(|it| ((id, it.txn), TaskProgress::Working)));
            }
        }
    }
    let ending: BTreeSet<_> = cycle.finished.iter().map(|job| job.txn).collect();
    let jobs = run.scheduler().jobs().filter_map(|job| Some((job.txn?, job)));
    let mut jobs: Vec<_> = jobs.filter(|(txn, _)| !ending.contains(txn)).collect();
    jobs.sort_by_key(|(txn, job)| (job.started_ms, *txn));
    for (txn, job) in jobs {
        for task in job.tasks.iter().filter(|task| task.state == TaskState::Pending) {
            let (id, partition, tablets) = (task.node, job.partition, task.tablets.len());
            let lane = lanes.entry(id).or_insert_with(|| Lane { id, ..Lane::default() });
            lane.slots += tablets;
            if lane.tasks.len() < TASKS_SHOWN {
                let progress = progress.get(&(id, txn)).copied().unwrap_or(otherwise);
                let name = run.name(partition);
                lane.tasks.push(LaneTask { txn, partition, name, tablets, progress });
            }
        }
    }
    for task in cycle.starts.iter().flat_map(|start| &start.tasks) {
        let id = task.node;
        lanes.entry(id).or_insert_with(|| Lane { id, ..Lane::default() }).slots +=
            task.tablets.len();
    }
    lanes.into_values().collect()
}
