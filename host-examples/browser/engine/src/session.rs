//! An open run, the user's commands, and the breakpoints.

use crate::Result;
use crate::plan::{Act, Plan};
use crate::run::Run;
use crate::samples::highest_scores;
use crate::timeline::Timeline;
use lakepress_core::{Decisions, PartitionId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Few enough that the worker can keep to a time limit between calls.
const CYCLES_AT_ONCE: usize = 16;

pub struct Session {
    pub timeline: Timeline,
    pub stop: Option<Stop>,
    plan: Plan,
    goal: Option<Goal>,
    breakpoints: Breakpoints,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    /// Goes forward to this time, unless a breakpoint comes first.
    Play(u64),
    Pause,
    Seek(u64),
    Step,
    StepBack,
    NextDecision,
    Act {
        act: Act,
        side: Option<usize>,
    },
    Undo(usize),
    Breakpoints(Breakpoints),
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Breakpoints {
    abort: bool,
    start: Option<PartitionId>,
    score_above: Option<f64>,
    law: bool,
}

/// A breakpoint that was hit.
#[derive(Serialize)]
pub struct Stop {
    pub at_ms: u64,
    side: usize,
    partition: Option<PartitionId>,
    message: String,
}

#[derive(Clone, Copy)]
enum Goal {
    Reach(u64),
    Play(u64),
    /// A cycle after this time that decides something.
    Decision(u64),
}

impl Session {
    pub fn new(mut plan: Plan, run: Run) -> Self {
        let timeline = Timeline::new(run, std::mem::take(&mut plan.script));
        let goal = plan.at_ms.map(Goal::Reach);
        Self { timeline, stop: None, plan, goal, breakpoints: Breakpoints::default() }
    }

    pub fn plan(&self) -> Plan {
        let (script, at_ms) = (self.timeline.script.clone(), Some(self.destination_ms()));
        Plan { script, at_ms, ..self.plan.clone() }
    }

    pub fn is_busy(&self) -> bool {
        self.goal.is_some()
    }

    pub fn command(&mut self, command: Command) -> Result<()> {
        let now_ms = self.destination_ms();
        match command {
            Command::Play(until_ms) => self.goal = Some(Goal::Play(until_ms)),
            Command::Pause => self.goal = self.goal.filter(|goal| matches!(goal, Goal::Reach(_))),
            Command::Seek(time_ms) => self.seek(time_ms),
            Command::Step => self.seek(now_ms + 1),
            Command::StepBack => self.seek(self.timeline.now.previous_ms.unwrap_or(0)),
            Command::NextDecision => self.goal = Some(Goal::Decision(now_ms)),
            Command::Act { act, side } => self.timeline.add(act, side)?,
            Command::Undo(index) => {
                self.timeline.remove(index)?;
                self.seek(now_ms);
            }
            Command::Breakpoints(breakpoints) => self.breakpoints = breakpoints,
        }
        Ok(())
    }

    /// Gives whether there is more to do.
    pub fn work(&mut self) -> bool {
        let mut above = matches!(self.goal, Some(Goal::Play(_))).then(|| self.above());
        for _ in 0..CYCLES_AT_ONCE {
            let at_ms = self.timeline.now.now_ms();
            match self.goal {
                None => break,
                _ if self.timeline.now.is_over() => self.goal = None,
                Some(Goal::Reach(goal_ms) | Goal::Play(goal_ms)) if at_ms >= goal_ms => {
                    self.goal = None;
                }
                Some(Goal::Reach(_)) => drop(self.timeline.step()),
                Some(Goal::Decision(after_ms)) => {
                    let decides = self.timeline.step().iter().flatten().any(|it| !it.is_empty());
                    if decides && at_ms > after_ms {
                        self.seek(at_ms);
                    }
                }
                Some(Goal::Play(_)) => self.play_cycle(above.get_or_insert_default()),
            }
        }
        self.is_busy()
    }

    /// Where the run stands, or will when a seek is done.
    fn destination_ms(&self) -> u64 {
        let now = &self.timeline.now;
        match self.goal {
            Some(Goal::Reach(goal_ms)) => goal_ms.min(now.runs[0].end_ms()).max(now.now_ms()),
            _ => now.now_ms(),
        }
    }

    fn seek(&mut self, time_ms: u64) {
        self.timeline.approach(time_ms);
        self.stop = None;
        self.goal = Some(Goal::Reach(time_ms));
    }

    /// A breakpoint stops just before its cycle, so that the cycle can be laid open.
    fn play_cycle(&mut self, above: &mut BTreeSet<(usize, PartitionId)>) {
        let at_ms = self.timeline.now.now_ms();
        let resumes = self.stop.take().is_some_and(|stop| stop.at_ms == at_ms);
        let polls = self.timeline.step();
        let mut sides = polls.iter().enumerate().filter(|_| !resumes);
        let before = std::mem::replace(above, self.above());
        let stop = sides.find_map(|(side, polls)| self.hit(at_ms, side, polls)).or_else(|| {
            let &(side, partition) = above.difference(&before).next()?;
            let (name, score) = (self.name(side, partition), self.breakpoints.score_above?);
            let message = format!("The score of {name} has risen above {score}.");
            let at_ms = self.timeline.now.now_ms();
            Some(Stop { at_ms, side, partition: Some(partition), message })
        });
        if let Some(stop) = stop {
            self.seek(stop.at_ms);
            self.stop = Some(stop);
        }
    }

    fn hit(&self, at_ms: u64, side: usize, polls: &[Decisions]) -> Option<Stop> {
        let (wanted, run) = (&self.breakpoints, self.timeline.now.side(side));
        let stop = |partition, message| Stop { at_ms, side, partition, message };
        let broken = run.troubles().iter().find(|it| it.breaks_law && it.at_ms == at_ms);
        if let Some(trouble) = broken.filter(|_| wanted.law) {
            return Some(stop(None, format!("In this cycle {}.", trouble.message)));
        }
        if let Some(abort) = polls.iter().flat_map(|it| &it.aborts).find(|_| wanted.abort) {
            let name = self.name(side, abort.partition);
            let message = format!("This cycle aborts the job of {name}: {}", abort.error);
            return Some(stop(Some(abort.partition), message));
        }
        let mut starts = polls.iter().flat_map(|it| &it.starts);
        let partition = starts.find(|start| Some(start.partition) == wanted.start)?.partition;
        Some(stop(Some(partition), format!("This cycle starts {}.", self.name(side, partition))))
    }

    /// Each side's partitions whose score is above the breakpoint's.
    fn above(&self) -> BTreeSet<(usize, PartitionId)> {
        let Some(limit) = self.breakpoints.score_above else { return BTreeSet::new() };
        let of_side = |(side, run)| {
            let above = highest_scores(run).filter(move |(_, score)| *score > limit);
            above.map(move |(partition, _)| (side, partition))
        };
        self.timeline.now.runs.iter().enumerate().flat_map(of_side).collect()
    }

    fn name(&self, side: usize, partition: PartitionId) -> String {
        self.timeline.now.side(side).name(partition)
    }
}
