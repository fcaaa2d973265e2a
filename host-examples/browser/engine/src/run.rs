//! One scheduler's life, simulated or recorded, standing just before a cycle.

use crate::jobs::{JobLog, JobRecord};
use crate::ledger::Ledger;
use crate::recording::{Playback, Problem};
use crate::{Result, message};
use lakepress_core::{Decisions, NodeId, Notice, PartitionId, Scheduler, Slots, Snapshot, TxnId};
use lakepress_simulator::{Assumptions, Intervention, Simulation};

#[derive(Clone)]
pub struct Run {
    source: Source,
    /// After the last cycle.
    pub slots: Slots,
    pub ledger: Ledger,
    jobs: JobLog,
    /// What ended a simulation early.
    broken: Option<Problem>,
}

#[derive(Clone)]
enum Source {
    Simulated { simulation: Box<Simulation>, began_ms: u64 },
    Recorded(Box<Playback>),
}

impl Run {
    pub fn simulated(simulation: Simulation, began_ms: u64) -> Self {
        Self::new(Source::Simulated { simulation: simulation.checking_laws().into(), began_ms })
    }

    pub fn recorded(playback: Playback) -> Self {
        Self::new(Source::Recorded(playback.into()))
    }

    fn new(source: Source) -> Self {
        let jobs = JobLog::new(source.scheduler(), source.clock_ms());
        let mut ledger = Ledger::default();
        ledger.note_notices(0, source.notices());
        Self { source, slots: Slots::default(), ledger, jobs, broken: None }
    }

    /// A copy that can be changed. A recording's future is fixed, so its fork is simulated, with
    /// loads at the rates that the rest of the recording shows.
    pub fn fork(&self) -> Result<Self> {
        let Source::Recorded(playback) = &self.source else { return Ok(self.clone()) };
        let mut assumed = Assumptions::default();
        assumed.duration_s = (self.end_ms() - self.now_ms()) as f64 / 1_000.0;
        assumed.partition_load_intervals_s = playback.load_intervals_s();
        let simulation = Simulation::from_snapshot(&self.snapshot(), &assumed).map_err(message)?;
        Ok(Self {
            jobs: self.jobs.clone(),
            ledger: self.ledger.clone(),
            ..Self::simulated(simulation, self.now_ms())
        })
    }

    pub fn intervene(&mut self, intervention: &Intervention) -> Result<()> {
        let Source::Simulated { simulation, .. } = &mut self.source else {
            return Err("a recording cannot be changed: fork it first".into());
        };
        simulation.intervene(intervention).map_err(message)?;
        self.jobs.update(simulation.scheduler(), &[], simulation.clock_ms());
        Ok(())
    }

    /// Runs the next cycle, and gives the decisions of its polls.
    pub fn step(&mut self) -> Vec<Decisions> {
        let at_ms = self.now_ms();
        let polls = match &mut self.source {
            Source::Recorded(playback) => playback.step(),
            Source::Simulated { simulation, .. } => simulation.step().unwrap_or_else(|broken| {
                self.broken = Some(Problem {
                    at_ms,
                    message: message(broken),
                    story: Vec::new(),
                    breaks_law: true,
                });
                Vec::new()
            }),
        };
        self.slots = polls.last().map_or(self.slots, |last| last.slots);
        self.jobs.update(self.source.scheduler(), &polls, self.source.clock_ms());
        self.ledger.note_starts(at_ms, &polls);
        self.ledger.note_notices(self.now_ms(), self.source.notices());
        polls
    }

    pub fn simulation(&self) -> Option<&Simulation> {
        match &self.source {
            Source::Simulated { simulation, .. } => Some(simulation),
            Source::Recorded(_) => None,
        }
    }

    pub fn playback(&self) -> Option<&Playback> {
        match &self.source {
            Source::Simulated { .. } => None,
            Source::Recorded(playback) => Some(playback),
        }
    }

    pub fn scheduler(&self) -> &Scheduler {
        self.source.scheduler()
    }

    pub fn name(&self, partition: PartitionId) -> String {
        partition_name(self.scheduler(), partition)
    }

    /// Each partition's highest tablet score as the scheduler knows it, in order of id.
    pub fn highest_scores(&self) -> impl Iterator<Item = (PartitionId, f64)> {
        self.scheduler().scores().map(|(id, scores)| (id, scores.map_or(0.0, |scores| scores.max)))
    }

    pub fn snapshot(&self) -> Snapshot {
        self.scheduler().snapshot().at(self.clock_ms())
    }

    /// The time since the run's start.
    pub fn now_ms(&self) -> u64 {
        match &self.source {
            Source::Simulated { simulation, began_ms } => began_ms + simulation.now_ms(),
            Source::Recorded(playback) => playback.now_ms(),
        }
    }

    /// The same moment on the scheduler's clock.
    pub fn clock_ms(&self) -> u64 {
        self.source.clock_ms()
    }

    pub fn end_ms(&self) -> u64 {
        match &self.source {
            Source::Simulated { simulation, began_ms } => began_ms + simulation.duration_ms(),
            Source::Recorded(playback) => playback.end_ms(),
        }
    }

    pub fn is_over(&self) -> bool {
        self.broken.is_some() || self.now_ms() >= self.end_ms()
    }

    /// A recording knows all its problems. A simulation knows only the one that ended it.
    pub fn problems(&self) -> &[Problem] {
        match &self.source {
            Source::Simulated { .. } => self.broken.as_slice(),
            Source::Recorded(playback) => playback.problems(),
        }
    }

    pub fn jobs(&self) -> impl Iterator<Item = JobRecord> {
        self.jobs.records(self.scheduler())
    }

    /// The oldest job for which a simulated node still has work.
    pub fn oldest_task(&self, node: NodeId) -> Option<TxnId> {
        let node = self.simulation()?.nodes().find(|it| it.id == node)?;
        let has_work = |txn| node.running.iter().chain(&node.queued).any(|it| it.txn == txn);
        let jobs = self.scheduler().jobs().filter_map(|job| Some((job.started_ms, job.txn?)));
        jobs.filter(|(_, txn)| has_work(*txn)).min().map(|(_, txn)| txn)
    }

    pub fn job(&self, txn: TxnId) -> Option<JobRecord> {
        self.jobs.find(self.scheduler(), txn)
    }
}

impl Source {
    fn notices(&self) -> &[Notice] {
        match self {
            Self::Simulated { simulation, .. } => simulation.notices(),
            Self::Recorded(playback) => &playback.notices,
        }
    }

    fn scheduler(&self) -> &Scheduler {
        match self {
            Self::Simulated { simulation, .. } => simulation.scheduler(),
            Self::Recorded(playback) => playback.scheduler(),
        }
    }

    fn clock_ms(&self) -> u64 {
        match self {
            Self::Simulated { simulation, .. } => simulation.clock_ms(),
            Self::Recorded(playback) => playback.clock_ms(),
        }
    }
}

pub fn partition_name(scheduler: &Scheduler, partition: PartitionId) -> String {
    scheduler.name(partition).map_or_else(|| format!("partition {partition}"), String::from)
}
