//! The original and its fork at one time. A checkpoint is a copy of this.

use crate::Result;
use crate::comparison::Comparison;
use crate::plan::{Act, Entry};
use crate::run::Run;
use lakepress_core::{Decisions, PartitionId};
use lakepress_simulator::Intervention;

#[derive(Clone)]
pub struct Moment {
    /// The original, then the fork if it has begun.
    pub runs: Vec<Run>,
    /// The time of the cycle before.
    pub previous_ms: Option<u64>,
    /// How much of the script has been done.
    pub entries_done: usize,
    /// From the fork on, how each partition has fared with and without the fork's change.
    pub comparison: Option<Comparison>,
    /// The fork of a recording, without its change. A simulation differs from a recording in many
    /// ways, so only another simulation shows what the change did.
    unchanged_fork: Option<Run>,
}

impl Moment {
    pub fn new(run: Run) -> Self {
        let runs = vec![run];
        Self { runs, previous_ms: None, entries_done: 0, comparison: None, unchanged_fork: None }
    }

    /// Before it begins, the fork is the original.
    pub fn side(&self, side: usize) -> &Run {
        self.runs.get(side).unwrap_or(&self.runs[0])
    }

    /// The run without the fork's change, and the fork.
    pub fn compared(&self) -> [&Run; 2] {
        [self.unchanged_fork.as_ref().unwrap_or(&self.runs[0]), self.side(1)]
    }

    /// The time of the next cycle of either side. Their periods may differ.
    pub fn now_ms(&self) -> u64 {
        let going = self.runs.iter().filter(|run| !run.is_over()).map(Run::now_ms).min();
        going.unwrap_or_else(|| self.runs[0].now_ms())
    }

    pub fn is_over(&self) -> bool {
        self.runs.iter().all(Run::is_over)
    }

    /// Gives each side's polls: none for a side whose cycle comes later.
    pub fn step(&mut self) -> Vec<Vec<Decisions>> {
        let now_ms = self.now_ms();
        self.previous_ms = Some(now_ms);
        let step = |run: &mut Run| {
            if run.now_ms() == now_ms && !run.is_over() { run.step() } else { Vec::new() }
        };
        let polls = self.runs.iter_mut().map(step).collect();
        while let Some(run) =
            self.unchanged_fork.as_mut().filter(|run| run.now_ms() <= now_ms && !run.is_over())
        {
            run.step();
        }
        if let Some(mut comparison) = self.comparison.take() {
            comparison.sample(self.now_ms(), self.compared());
            self.comparison = Some(comparison);
        }
        polls
    }

    /// After an error nothing has changed.
    pub fn act(&mut self, entry: &Entry) -> Result<()> {
        match &entry.act {
            Act::Fork(changes) => self.fork(&Intervention::Configure(changes.clone()), None),
            Act::Try(trial) => self.fork(&trial.intervention, Some(trial.partition)),
            Act::Intervene(intervention) => {
                let sides = self.runs.iter_mut().enumerate();
                let chosen = sides.filter(|(side, _)| entry.side.is_none_or(|only| only == *side));
                let unchanged = self.unchanged_fork.as_mut().filter(|_| entry.side.is_none());
                let runs = chosen.map(|(_, run)| run).chain(unchanged);
                let outcomes: Vec<_> = runs.map(|run| run.intervene(intervention)).collect();
                // One side is enough: the other may be a recording.
                let outcome = outcomes.into_iter().reduce(Result::or);
                outcome.unwrap_or_else(|| Err("the fork has not begun at this moment".into()))
            }
        }
    }

    fn fork(&mut self, change: &Intervention, subject: Option<PartitionId>) -> Result<()> {
        if self.runs.len() > 1 {
            return Err("there is a fork already".into());
        }
        let mut fork = self.runs[0].fork()?;
        let unchanged_fork = self.runs[0].simulation().is_none().then(|| fork.clone());
        fork.intervene(change)?;
        self.comparison = Some(Comparison::new(&fork, subject));
        self.unchanged_fork = unchanged_fork;
        self.runs.push(fork);
        Ok(())
    }
}
