//! One scheduler's life, simulated or recorded, standing just before a cycle.

use crate::recording::{Playback, Trouble};
use crate::{Result, words};
use lakepress_core::{
    Decisions, FinishedJob, PartitionId, Reason, Scheduler, SettingsData, Slots, Snapshot,
};
use lakepress_simulator::{Assumptions, Intervention, Simulation};
use std::collections::VecDeque;

/// Of each outcome, so that successes do not push failures out.
const RECORDS_KEPT: usize = 100;

#[derive(Clone)]
pub struct Run {
    pub source: Source,
    /// After the last cycle.
    pub slots: Slots,
    succeeded: VecDeque<FinishedJob>,
    failed: VecDeque<FinishedJob>,
    /// What ended a simulation early.
    broken: Option<Trouble>,
}

#[derive(Clone)]
pub enum Source {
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
        let (succeeded, failed) = Default::default();
        Self { source, slots: Slots::default(), succeeded, failed, broken: None }
    }

    /// A copy under other settings. A recording's future is fixed, so its fork is simulated.
    pub fn fork(&self, changes: &SettingsData) -> Result<Self> {
        let mut fork = match self.source {
            Source::Simulated { .. } => self.clone(),
            Source::Recorded(_) => {
                let mut assumed = Assumptions::default();
                assumed.duration_s = (self.end_ms() - self.now_ms()) as f64 / 1_000.0;
                let simulation = Simulation::from_snapshot(&self.snapshot(), &assumed);
                Self::simulated(simulation.map_err(words)?, self.now_ms())
            }
        };
        fork.intervene(&Intervention::Configure(changes.clone()))?;
        Ok(fork)
    }

    pub fn intervene(&mut self, intervention: &Intervention) -> Result<()> {
        match &mut self.source {
            Source::Simulated { simulation, .. } => {
                simulation.intervene(intervention).map_err(words)
            }
            Source::Recorded(_) => Err("a recording cannot be changed: fork it first".into()),
        }
    }

    /// Runs the next cycle, and gives the decisions of its polls.
    pub fn step(&mut self) -> Vec<Decisions> {
        let at_ms = self.now_ms();
        let polls = match &mut self.source {
            Source::Recorded(playback) => playback.step(),
            Source::Simulated { simulation, .. } => simulation.step().unwrap_or_else(|broken| {
                self.broken = Some(Trouble { at_ms, message: words(broken), breaks_law: true });
                Vec::new()
            }),
        };
        self.slots = polls.last().map_or(self.slots, |last| last.slots);
        for record in polls.iter().flat_map(|poll| &poll.finished) {
            let went_well = record.reason == Reason::SUCCEEDED;
            let records = if went_well { &mut self.succeeded } else { &mut self.failed };
            records.push_front(record.clone());
            records.truncate(RECORDS_KEPT);
        }
        polls
    }

    pub fn simulation(&self) -> Option<&Simulation> {
        match &self.source {
            Source::Simulated { simulation, .. } => Some(simulation),
            Source::Recorded(_) => None,
        }
    }

    pub fn scheduler(&self) -> &Scheduler {
        match &self.source {
            Source::Simulated { simulation, .. } => simulation.scheduler(),
            Source::Recorded(playback) => playback.scheduler(),
        }
    }

    pub fn name(&self, partition: PartitionId) -> String {
        let name = self.scheduler().name(partition);
        name.map_or_else(|| format!("partition {partition}"), String::from)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.scheduler().snapshot().at(self.clock_ms())
    }

    pub fn now_ms(&self) -> u64 {
        match &self.source {
            Source::Simulated { simulation, began_ms } => began_ms + simulation.now_ms(),
            Source::Recorded(playback) => playback.now_ms(),
        }
    }

    pub fn clock_ms(&self) -> u64 {
        match &self.source {
            Source::Simulated { simulation, .. } => simulation.clock_ms(),
            Source::Recorded(playback) => playback.clock_ms(),
        }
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

    /// A recording knows all of its own; a simulation, only the one that it has met.
    pub fn troubles(&self) -> &[Trouble] {
        match &self.source {
            Source::Simulated { .. } => self.broken.as_slice(),
            Source::Recorded(playback) => playback.troubles(),
        }
    }

    /// The latest finished jobs.
    pub fn records(&self) -> impl Iterator<Item = &FinishedJob> {
        self.failed.iter().chain(&self.succeeded)
    }
}
