//! The original and its fork at one time. A checkpoint is a copy of this.

use crate::Result;
use crate::plan::{Act, Entry};
use crate::run::Run;
use lakepress_core::Decisions;

#[derive(Clone)]
pub struct Moment {
    /// The original, then the fork if it has begun.
    pub runs: Vec<Run>,
    /// The time of the cycle before.
    pub previous_ms: Option<u64>,
    /// How much of the script has been done.
    pub entries_done: usize,
}

impl Moment {
    pub fn new(run: Run) -> Self {
        Self { runs: vec![run], previous_ms: None, entries_done: 0 }
    }

    /// Before it begins, the fork is the original.
    pub fn side(&self, side: usize) -> &Run {
        self.runs.get(side).unwrap_or(&self.runs[0])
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
        self.runs.iter_mut().map(step).collect()
    }

    /// After an error nothing has changed.
    pub fn act(&mut self, entry: &Entry) -> Result<()> {
        match &entry.act {
            Act::Fork(_) if self.runs.len() > 1 => Err("there is a fork already".into()),
            Act::Fork(changes) => self.runs[0].fork(changes).map(|fork| self.runs.push(fork)),
            Act::Intervene(intervention) => {
                let sides = self.runs.iter_mut().enumerate();
                let chosen = sides.filter(|(side, _)| entry.side.is_none_or(|only| only == *side));
                let outcomes: Vec<_> = chosen.map(|(_, run)| run.intervene(intervention)).collect();
                // One side is enough: the other may be a recording.
                let outcome = outcomes.into_iter().reduce(Result::or);
                outcome.unwrap_or_else(|| Err("the fork has not begun at this moment".into()))
            }
        }
    }
}
