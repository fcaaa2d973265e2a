//! When playing stops. It stops just before a cycle, so that the cycle can be shown.

use crate::moment::Moment;
use lakepress_core::{Decisions, PartitionId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Breakpoints {
    abort: bool,
    start: Option<PartitionId>,
    pub score_above: Option<f64>,
    law: bool,
}

/// All the breakpoints that were hit at one moment.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Stop {
    pub at_ms: u64,
    pub hits: Vec<Hit>,
}

#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hit {
    side: usize,
    partition: Option<PartitionId>,
    message: String,
    #[serde(skip)]
    is_score: bool,
}

pub struct HighScores {
    sides: usize,
    /// The partitions whose score is above the breakpoint's, each with its side.
    all: BTreeSet<(usize, PartitionId)>,
}

impl Breakpoints {
    pub fn high_scores(&self, now: &Moment) -> HighScores {
        let mut high = BTreeSet::new();
        if let Some(limit) = self.score_above {
            for (side, run) in now.runs.iter().enumerate() {
                let above = run.highest_scores().filter(|(_, score)| *score > limit);
                high.extend(above.map(|(partition, _)| (side, partition)));
            }
        }
        HighScores { sides: now.runs.len(), all: high }
    }

    /// A hit for each side on which a score is high now and was not `before`. A fork that has just
    /// begun had the original's scores before.
    pub fn score_hits(&self, now: &Moment, before: &HighScores, high: &HighScores) -> Vec<Hit> {
        let hit = |side: usize| {
            let side_before = side.min(before.sides - 1);
            let is_new = |&&(it, id): &&_| it == side && !before.all.contains(&(side_before, id));
            let mut risen = high.all.iter().filter(is_new);
            let (&(_, partition), limit) = (risen.next()?, self.score_above?);
            let (name, more) = (now.side(side).name(partition), and_more(risen.count()));
            let message = format!("The score of {name}{more} has risen above {limit}.");
            Some(Hit { side, partition: Some(partition), message, is_score: true })
        };
        (0..now.runs.len()).filter_map(hit).collect()
    }

    /// The hits of the cycle at `at_ms`, which gave these polls and led to the moment `after`.
    pub fn cycle_hits(&self, at_ms: u64, polls: &[Vec<Decisions>], after: &Moment) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (side, polls) in polls.iter().enumerate() {
            let run = after.side(side);
            let mut hit =
                |partition, message| hits.push(Hit { side, partition, message, is_score: false });
            let broken = run.problems().iter().find(|it| it.breaks_law && it.at_ms == at_ms);
            if let Some(problem) = broken.filter(|_| self.law) {
                hit(None, format!("In this cycle {}.", problem.message));
            }
            let mut aborts = polls.iter().flat_map(|poll| &poll.aborts);
            if let Some(abort) = aborts.next().filter(|_| self.abort) {
                let (name, more, error) =
                    (run.name(abort.partition), and_more(aborts.count()), &abort.error);
                hit(
                    Some(abort.partition),
                    format!("This cycle aborts the job of {name}{more}: {error}"),
                );
            }
            let mut started = polls.iter().flat_map(|poll| &poll.starts).map(|it| it.partition);
            if let Some(partition) = started.find(|it| Some(*it) == self.start) {
                hit(Some(partition), format!("This cycle starts {}.", run.name(partition)));
            }
        }
        hits
    }

    /// Drops the hits that an act or a change of the breakpoints has made untrue.
    pub fn recheck(&self, stop: &mut Stop, now: &Moment) {
        let (high, mut after) = (self.high_scores(now), now.clone());
        let polls = after.step();
        let cycle_hits = self.cycle_hits(stop.at_ms, &polls, &after);
        stop.hits.retain(|hit| match hit.partition {
            Some(partition) if hit.is_score => high.all.contains(&(hit.side, partition)),
            _ => cycle_hits.contains(hit),
        });
    }
}

impl Stop {
    pub fn forget_scores(&mut self) {
        self.hits.retain(|hit| !hit.is_score);
    }
}

fn and_more(others: usize) -> String {
    if others == 0 { String::new() } else { format!(" (and of {others} more)") }
}
