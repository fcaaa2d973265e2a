//! An open run, and the user's commands.

use crate::Result;
use crate::breakpoints::{Breakpoints, HighScores, Stop};
use crate::input::Content;
use crate::plan::{Act, Plan};
use crate::run::Run;
use crate::timeline::Timeline;
use lakepress_core::{NodeId, PartitionId};
use lakepress_simulator::Intervention;
use serde::Deserialize;

/// Few enough that the worker can keep to a time limit between calls.
const CYCLES_AT_ONCE: usize = 16;
/// How far to look ahead for a task to fail.
const TASK_WAIT_MS: u64 = 60_000;

pub struct Session {
    pub timeline: Timeline,
    stop: Option<Stop>,
    plan: Plan,
    goal: Option<Goal>,
    breakpoints: Breakpoints,
    /// As of the last look while playing. A seek forgets them, since it passes over breakpoints.
    high_scores: Option<HighScores>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
        /// Default: both.
        side: Option<usize>,
    },
    /// Fails the oldest task that a node has now. If it has none, this waits for its next one.
    FailOldestTask {
        node: NodeId,
        side: usize,
    },
    /// Undoes the entry of the script that has this id, if it is still there.
    Undo(u32),
    Breakpoints(Breakpoints),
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
        let (goal, breakpoints) = (plan.at_ms.map(Goal::Reach), Breakpoints::default());
        Self { timeline, stop: None, plan, goal, breakpoints, high_scores: None }
    }

    pub fn plan(&self) -> Plan {
        let script = self.timeline.script.iter().map(|it| it.entry.clone()).collect();
        Plan { script, at_ms: Some(self.destination_ms()), ..self.plan.clone() }
    }

    pub fn is_diagnosis(&self) -> bool {
        self.plan.input.as_ref().is_some_and(|it| matches!(it.content, Content::Diagnosis(_)))
    }

    /// Exports may lack partitions' ids. Those made up in their place mean nothing to the user.
    pub fn shows_id(&self, id: PartitionId) -> bool {
        !(self.is_diagnosis() && lakepress_starrocks::report::is_made_up(id))
    }

    pub fn is_busy(&self) -> bool {
        self.goal.is_some()
    }

    /// The breakpoints that the run stands at.
    pub fn stop(&self) -> Option<&Stop> {
        self.stop
            .as_ref()
            .filter(|it| it.at_ms == self.timeline.now.now_ms() && !it.hits.is_empty())
    }

    pub fn command(&mut self, command: Command) -> Result<()> {
        let now_ms = self.destination_ms();
        match command {
            Command::Play(until_ms) => self.goal = Some(Goal::Play(until_ms)),
            Command::Pause => self.goal = self.goal.filter(|goal| matches!(goal, Goal::Reach(_))),
            Command::Seek(time_ms) => self.seek(time_ms),
            Command::Step => self.seek(now_ms + 1),
            Command::StepBack => self.seek(self.timeline.now.previous_ms.unwrap_or(0)),
            Command::NextDecision => {
                (self.goal, self.high_scores) = (Some(Goal::Decision(now_ms)), None);
            }
            Command::Act { act, side } => self.act(act, side)?,
            Command::FailOldestTask { node, side } => self.fail_oldest_task(node, side)?,
            Command::Undo(id) => {
                if self.timeline.remove(id) {
                    self.seek(now_ms);
                }
            }
            Command::Breakpoints(breakpoints) => {
                if breakpoints.score_above != self.breakpoints.score_above {
                    self.high_scores = None;
                    self.stop.iter_mut().for_each(Stop::forget_scores);
                }
                self.breakpoints = breakpoints;
                self.recheck_stop();
            }
        }
        Ok(())
    }

    /// Gives whether there is more to do.
    pub fn work(&mut self) -> bool {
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
                Some(Goal::Play(_)) => self.play_cycle(),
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
        (self.stop, self.high_scores) = (None, None);
        self.goal = Some(Goal::Reach(time_ms));
    }

    fn act(&mut self, act: Act, side: Option<usize>) -> Result<()> {
        // The scores are noted first, so that one which this act raises stops the next play.
        self.high_scores.get_or_insert_with(|| self.breakpoints.high_scores(&self.timeline.now));
        self.timeline.add(act, side)?;
        self.recheck_stop();
        Ok(())
    }

    fn fail_oldest_task(&mut self, node: NodeId, side: usize) -> Result<()> {
        let from_ms = self.timeline.now.now_ms();
        while !self.timeline.now.is_over() && self.timeline.now.now_ms() < from_ms + TASK_WAIT_MS {
            if let Some(txn) = self.timeline.now.side(side).oldest_task(node) {
                return self.act(Act::Intervene(Intervention::FailTask { txn, node }), Some(side));
            }
            self.timeline.step();
        }
        self.timeline.go_to(from_ms);
        Err(format!("node {node} has no task, and gets none within a minute"))
    }

    fn recheck_stop(&mut self) {
        let now = &self.timeline.now;
        if let Some(stop) = self.stop.as_mut().filter(|stop| stop.at_ms == now.now_ms()) {
            self.breakpoints.recheck(stop, now);
        }
    }

    /// Runs a cycle, and goes back before it if it hits a breakpoint that has not been shown yet.
    fn play_cycle(&mut self) {
        let (now, at_ms) = (&self.timeline.now, self.timeline.now.now_ms());
        let shown = self.stop.take().filter(|stop| stop.at_ms == at_ms).map(|stop| stop.hits);
        let high = self.breakpoints.high_scores(now);
        let mut hits = match &self.high_scores {
            Some(before) => self.breakpoints.score_hits(now, before, &high),
            None => Vec::new(),
        };
        self.high_scores = Some(high);
        let polls = self.timeline.step();
        hits.extend(self.breakpoints.cycle_hits(at_ms, &polls, &self.timeline.now));
        hits.retain(|hit| !shown.iter().flatten().any(|it| it == hit));
        if !hits.is_empty() {
            hits.extend(shown.into_iter().flatten());
            self.seek(at_ms);
            self.stop = Some(Stop { at_ms, hits });
        }
    }
}
