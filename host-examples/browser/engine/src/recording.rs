//! A trace, played through the real scheduler a cycle at a time.

use crate::Result;
use lakepress_core::laws::{Audit, Finding};
use lakepress_core::trace::{Followed, Line, Replay, Step};
use lakepress_core::{Decisions, Error, Event, Notice, PartitionId, Scheduler, json};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The busiest that a fork's loads into one partition get, which bounds the cost of simulating it.
const LEAST_LOAD_INTERVAL_S: f64 = 0.05;

/// The lines of a trace. A saved run holds them as a list.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Trace {
    lines: Vec<Line>,
    /// Where each stood in the user's file, which may have blank lines.
    #[serde(skip)]
    line_numbers: Vec<usize>,
}

/// A cycle that breaks a safety law or a host's duty, or that differs from what this release decides.
#[derive(Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Problem {
    pub at_ms: u64,
    pub message: String,
    /// What led to it, each sentence with its line.
    pub story: Vec<(u64, String)>,
    pub breaks_law: bool,
}

/// What one pass over a whole trace has found.
#[derive(Default)]
struct Survey {
    cycles: Vec<Cycle>,
    problems: Vec<Problem>,
    /// The last policy that decided some of the trace and cannot run here.
    other_policy: Option<String>,
}

/// The polls of one instant.
#[derive(Clone, Copy)]
struct Cycle {
    first_line: usize,
    /// From the first cycle. Unlike the host's clock, it never steps back.
    at_ms: u64,
    clock_ms: u64,
    /// It was taken as recorded, not decided again.
    is_followed: bool,
}

#[derive(Clone)]
pub struct Playback {
    trace: Rc<Trace>,
    survey: Rc<Survey>,
    replay: Replay,
    next_line: usize,
    next_cycle: usize,
    /// For the events since the last cycle.
    pub notices: Vec<Notice>,
}

impl Trace {
    pub fn parse(text: &str) -> Result<Self> {
        let texts = text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
        let read = |(text, number)| {
            Ok((json::read::<Line>(text).map_err(|it| placed(it, number))?, number))
        };
        let (lines, line_numbers) = texts.map(read).collect::<Result<_>>()?;
        Ok(Self { lines, line_numbers })
    }

    fn number(&self, index: usize) -> usize {
        self.line_numbers.get(index).copied().unwrap_or(index + 1)
    }
}

fn placed(mut error: Error, line: usize) -> String {
    match error.position.take() {
        Some((_, column)) => format!("line {line}, column {column}: {error}"),
        None => format!("line {line}: {error}"),
    }
}

impl Survey {
    /// Plays the whole trace once, so that a bad line is refused now and its problems are known.
    fn of(trace: &Trace) -> Result<Self> {
        let (mut survey, mut audit, mut agrees) = (Self::default(), Audit::default(), true);
        for (index, line) in trace.lines.iter().enumerate() {
            let number = trace.number(index);
            let step = audit.observe(line, number as u64).map_err(|error| placed(error, number))?;
            if let Line::Poll(recorded) = line {
                survey.note_poll(index, recorded.now_ms, matches!(step, Step::Followed(_)));
            }
            match step {
                Step::Differed(_) if agrees => {
                    agrees = false;
                    survey.problems.push(Problem {
                        at_ms: survey.cycles.last().map_or(0, |cycle| cycle.at_ms),
                        message: format!("line {number} is not what lakepress decides"),
                        ..Problem::default()
                    });
                }
                Step::Followed(Followed::OwnPolicy(name)) => {
                    survey.other_policy = Some(format!("your policy {name}"))
                }
                Step::Followed(Followed::EarlierAdaptive) => {
                    survey.other_policy = Some("an earlier release's adaptive".into())
                }
                Step::Followed(_) => survey.other_policy = Some("an earlier release".into()),
                _ => {}
            }
        }
        if survey.cycles.is_empty() {
            return Err("the trace has no poll".into());
        }
        for Finding { line, message, story, .. } in audit.finish() {
            // A finding belongs to the cycle of its line, or of the polls before it.
            let has_begun = |cycle: &&Cycle| trace.number(cycle.first_line) as u64 <= line;
            let at_ms = survey.cycles.iter().rfind(has_begun).map_or(0, |cycle| cycle.at_ms);
            survey.problems.push(Problem { at_ms, message, story, breaks_law: true });
        }
        survey.problems.sort_by_key(|problem| problem.at_ms);
        Ok(survey)
    }

    fn note_poll(&mut self, line: usize, clock_ms: u64, is_followed: bool) {
        let at_ms = match self.cycles.last() {
            None => 0,
            Some(last) if last.clock_ms == clock_ms => return,
            Some(last) => {
                let gap_ms = clock_ms.saturating_sub(last.clock_ms).clamp(1, u32::MAX.into());
                last.at_ms + gap_ms
            }
        };
        self.cycles.push(Cycle { first_line: line, at_ms, clock_ms, is_followed });
    }
}

impl Playback {
    pub fn new(trace: Rc<Trace>) -> Result<Self> {
        let mut playback = Self {
            survey: Survey::of(&trace)?.into(),
            trace,
            replay: Replay::default(),
            next_line: 0,
            next_cycle: 0,
            notices: Vec::new(),
        };
        playback.play_up_to_cycle();
        Ok(playback)
    }

    /// Gives the cycle's decisions as they were recorded.
    pub fn step(&mut self) -> Vec<Decisions> {
        self.next_cycle += 1;
        self.play_up_to_cycle()
    }

    pub fn scheduler(&self) -> &Scheduler {
        self.replay.scheduler().expect("the survey found a snapshot before the first poll")
    }

    /// The policy that decided the next cycle, if it cannot run here.
    pub fn other_policy(&self) -> Option<&str> {
        let cycle = self.survey.cycles.get(self.next_cycle).or(self.survey.cycles.last())?;
        self.survey.other_policy.as_deref().filter(|_| cycle.is_followed)
    }

    /// The polls of the next cycle, as they were recorded.
    pub fn next_polls(&self) -> impl Iterator<Item = &Decisions> {
        polls(&self.trace.lines[self.next_line..self.first_line(self.next_cycle + 1)])
    }

    pub fn description(&self) -> String {
        match &self.survey.other_policy {
            None => "A recording, replayed through the real scheduler.".into(),
            Some(policy) => format!(
                "A recording of what {policy} decided. That cannot run here, so its decisions are \
                 shown as recorded, and checked only against the safety laws."
            ),
        }
    }

    pub fn problems(&self) -> &[Problem] {
        &self.survey.problems
    }

    pub fn now_ms(&self) -> u64 {
        self.survey.cycles.get(self.next_cycle).map_or(self.end_ms(), |cycle| cycle.at_ms)
    }

    pub fn clock_ms(&self) -> u64 {
        let cycles = &self.survey.cycles;
        cycles.get(self.next_cycle).or(cycles.last()).map_or(0, |cycle| cycle.clock_ms)
    }

    pub fn end_ms(&self) -> u64 {
        self.survey.cycles.last().map_or(0, |cycle| cycle.at_ms + 1)
    }

    /// For each partition, the mean time in which loads raise its highest score by 1 from here on.
    pub fn load_intervals_s(&self) -> Vec<(PartitionId, f64)> {
        let now =
            self.scheduler().scores().map(|(id, it)| (id, (it.map_or(0.0, |it| it.max), 0.0)));
        let mut scores_and_rises: BTreeMap<_, _> = now.collect();
        for line in &self.trace.lines[self.next_line..] {
            let (partition, max, is_load) = match line {
                Line::Event(Event::Loaded { partition, scores: Some(it), .. }) => {
                    (partition, it.max, true)
                }
                Line::Event(Event::Published { partition, scores: Some(it), .. }) => {
                    (partition, it.max, false)
                }
                _ => continue,
            };
            if let Some((score, rise)) = scores_and_rises.get_mut(partition) {
                *rise += if is_load { (max - *score).max(0.0) } else { 0.0 };
                *score = max;
            }
        }
        let span_s = (self.end_ms() - self.now_ms()) as f64 / 1_000.0;
        let loaded = scores_and_rises.into_iter().filter(|(_, (_, rise))| *rise >= 1.0);
        loaded.map(|(id, (_, rise))| (id, (span_s / rise).max(LEAST_LOAD_INTERVAL_S))).collect()
    }

    fn play_up_to_cycle(&mut self) -> Vec<Decisions> {
        let end = self.first_line(self.next_cycle);
        let lines = &self.trace.lines[std::mem::replace(&mut self.next_line, end)..end];
        self.notices.clear();
        for line in lines {
            // No line is refused here, since the survey has played them all.
            if let Ok(Step::Applied(notice)) = self.replay.verify(line) {
                self.notices.extend(notice);
            }
        }
        polls(lines).cloned().collect()
    }

    fn first_line(&self, cycle: usize) -> usize {
        self.survey.cycles.get(cycle).map_or(self.trace.lines.len(), |it| it.first_line)
    }
}

fn polls(lines: &[Line]) -> impl Iterator<Item = &Decisions> {
    lines.iter().filter_map(|line| if let Line::Poll(poll) = line { Some(&**poll) } else { None })
}
