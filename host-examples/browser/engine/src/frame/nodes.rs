//! Each node, and the tasks that hold slots on it after the next cycle.

use crate::run::Run;
use lakepress_core::{Decisions, Node, NodeId, PartitionId, TaskState, TxnId};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

const TASKS_SHOWN: usize = 60;

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Lane {
    pub id: NodeId,
    /// As far as the scheduler knows.
    dead: bool,
    /// As the host reported them.
    threads: Option<u16>,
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
    let told = |node: Node| Lane {
        id: node.id,
        dead: !node.alive,
        threads: node.threads,
        ..Lane::default()
    };
    let mut lanes: BTreeMap<_, _> =
        run.scheduler().nodes().into_iter().map(|it| (it.id, told(it))).collect();
    let mut progress = BTreeMap::new();
    for node in run.simulation().into_iter().flat_map(|simulation| simulation.nodes()) {
        let id = node.id;
        let lane = lanes.entry(id).or_insert_with(|| Lane {
            id,
            dead: node.known_dead,
            ..Lane::default()
        });
        lane.simulated = Some(SimulatedNode {
            down: node.down,
            silent: node.silent,
            slowness: node.slowness,
            threads: node.threads,
            busy: node.running.len(),
        });
        progress.extend(node.queued.iter().map(|it| ((id, it.txn), TaskProgress::Queued)));
        progress.extend(node.running.iter().map(|it| ((id, it.txn), TaskProgress::Working)));
    }
    let otherwise = run.simulation().map_or(TaskProgress::Unknown, |_| TaskProgress::Done);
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
