//! A busy steady state, recorded once so that every contender meets the same events.

use crate::cluster::{self, Cluster, START_MS};
use anyhow::{Result, ensure};
use fastrand::Rng;
use lakepress_core::{Decisions, Event, PartitionId, Scheduler, Snapshot, Start, TxnId, Version};
use std::collections::VecDeque;

const PERIOD_MS: u64 = 200;
const LOADS: usize = 10;
const FINISHED_JOBS: usize = 2;
/// Cycles that fill the slots and the pipeline, and are not timed.
pub const WARM_UP: usize = 5;

pub struct Cycle {
    pub events: Vec<Event>,
    pub now_ms: u64,
    pub started: Vec<PartitionId>,
}

pub struct Workload {
    pub start: Snapshot,
    pub cycles: Vec<Cycle>,
}

impl Workload {
    pub fn record(cluster: &Cluster, cycles: u32) -> Result<Self> {
        let data = cluster.data();
        let eligible = data.partitions.iter().map(|it| it.scores.is_some_and(|it| it.max >= 10.0));
        let mut world = World {
            eligible: eligible.collect(),
            random: Rng::with_seed(2),
            counter: 1,
            running: VecDeque::new(),
        };
        let start = Snapshot::new(data)?;
        let mut scheduler = Scheduler::restore(start.clone());
        let (mut recorded, mut events) = (Vec::new(), Vec::new());
        for cycle in 0..WARM_UP as u64 + u64::from(cycles) {
            let now_ms = START_MS + cycle * PERIOD_MS;
            scheduler.apply_all(&events)?;
            let decisions = scheduler.poll(now_ms);
            recorded.push(Cycle { events, now_ms, started: started(&decisions) });
            events = world.answer(decisions);
        }
        let starts: usize = recorded[WARM_UP..].iter().map(|cycle| cycle.started.len()).sum();
        ensure!(
            starts >= cycles as usize,
            "the cluster is not busy: {starts} starts in {cycles} cycles"
        );
        Ok(Self { start, cycles: recorded })
    }
}

impl Cycle {
    pub fn check(&self, contender: &str, started: &[PartitionId]) -> Result<()> {
        ensure!(
            started == self.started,
            "at {} ms {contender} started {started:?}, not {:?}",
            self.now_ms,
            self.started
        );
        Ok(())
    }
}

pub fn started(decisions: &Decisions) -> Vec<PartitionId> {
    decisions.starts.iter().map(|start| start.partition).collect()
}

struct World {
    eligible: Vec<bool>,
    random: Rng,
    /// The last transaction id or version given out.
    counter: u64,
    running: VecDeque<(TxnId, Start)>,
}

impl World {
    /// What happens between these decisions and the next cycle.
    fn answer(&mut self, decisions: Decisions) -> Vec<Event> {
        let (mut events, at_ms) = (Vec::new(), decisions.now_ms);
        for commit in &decisions.commits {
            let (txn, partition, version) = (commit.txn, commit.partition, Version(self.next()));
            self.eligible[partition.0 as usize] = false;
            let scores = Some(cluster::scores(&mut self.random, false));
            events.extend([
                Event::Committed { txn },
                Event::Published { txn, partition, version, scores, at_ms },
            ]);
        }
        for start in decisions.starts {
            let txn = TxnId(self.next());
            events.push(start.began(txn));
            self.running.push_back((txn, start));
        }
        for (txn, start) in self.running.drain(..FINISHED_JOBS.min(self.running.len())) {
            let nodes = start.tasks.into_iter().map(|task| task.node);
            events.extend(nodes.map(|node| Event::TaskReplied {
                txn,
                node,
                failed_tablets: Vec::new(),
                error: None,
            }));
        }
        // As many loads cross the threshold as jobs finish, which holds the eligible share.
        let mut crossings = FINISHED_JOBS;
        for _ in 0..LOADS {
            let index = self.random.usize(..self.eligible.len());
            if !self.eligible[index] && crossings > 0 {
                (self.eligible[index], crossings) = (true, crossings - 1);
            }
            let scores = Some(cluster::scores(&mut self.random, self.eligible[index]));
            events.push(Event::Loaded {
                partition: PartitionId(index as u64),
                version: Version(self.next()),
                scores,
                at_ms,
            });
        }
        events
    }

    fn next(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }
}
