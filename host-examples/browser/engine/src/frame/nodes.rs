//! A lane for each node.

use crate::run::{Run, Source};
use lakepress_core::{NodeId, PartitionId, TaskState, TxnId};
use serde::Serialize;
use std::collections::BTreeMap;

const TASKS_SHOWN: usize = 60;

#[derive(Default, Serialize)]
pub struct Lane {
    pub id: NodeId,
    /// As far as the scheduler knows.
    dead: bool,
    /// The tablets of all its unanswered tasks.
    slots: usize,
    /// The oldest of those tasks.
    pub tasks: Vec<Task>,
    /// What only a simulation knows.
    truth: Option<Truth>,
}

#[derive(Serialize)]
struct Truth {
    down: bool,
    silent: bool,
    slowness: f64,
    threads: u32,
    busy: usize,
}

#[derive(Serialize)]
pub struct Task {
    txn: TxnId,
    pub partition: PartitionId,
    name: String,
    tablets: usize,
    /// None of its tablets has a thread.
    queued: bool,
}

pub fn lanes(run: &Run) -> Vec<Lane> {
    let (mut lanes, mut on_threads) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    match &run.source {
        Source::Recorded(playback) => {
            let lane =
                |(&id, alive): (_, &bool)| (id, Lane { id, dead: !alive, ..Lane::default() });
            lanes.extend(playback.nodes.iter().map(lane));
        }
        Source::Simulated { simulation, .. } => {
            for node in simulation.nodes() {
                let truth = Some(Truth {
                    down: node.down,
                    silent: node.silent,
                    slowness: node.slowness,
                    threads: node.threads,
                    busy: node.running.len(),
                });
                let (id, dead) = (node.id, node.known_dead);
                lanes.insert(id, Lane { id, dead, truth, ..Lane::default() });
                on_threads.insert(id, node.running.iter().map(|work| work.txn).collect());
            }
        }
    }
    let mut jobs: Vec<_> = run.scheduler().jobs().filter_map(|it| Some((it.txn?, it))).collect();
    jobs.sort_by_key(|(txn, job)| (job.started_ms, *txn));
    for (txn, job) in jobs {
        for task in job.tasks.iter().filter(|task| task.state == TaskState::Pending) {
            let (id, partition, tablets) = (task.node, job.partition, task.tablets.len());
            let lane = lanes.entry(id).or_insert_with(|| Lane { id, ..Lane::default() });
            lane.slots += tablets;
            if lane.tasks.len() < TASKS_SHOWN {
                let queued = on_threads.get(&id).is_some_and(|txns| !txns.contains(&txn));
                let name = run.name(partition);
                lane.tasks.push(Task { txn, partition, name, tablets, queued });
            }
        }
    }
    lanes.into_values().collect()
}
