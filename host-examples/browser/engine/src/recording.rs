//! A trace, played through the real scheduler a cycle at a time.

use crate::Result;
use lakepress_core::laws::Laws;
use lakepress_core::trace::{Line, Replay};
use lakepress_core::{Decisions, Error, Event, NodeId, Scheduler, Settings, json};
use serde::Serialize;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A cycle that should not have been.
#[derive(Clone, Serialize)]
pub struct Trouble {
    pub at_ms: u64,
    pub message: String,
    /// Otherwise the recording only differs from what this version decides.
    pub breaks_law: bool,
}

#[derive(Default)]
struct Recording {
    lines: Vec<Line>,
    cycles: Vec<Cycle>,
    troubles: Vec<Trouble>,
}

/// The polls of one instant.
#[derive(Clone, Copy)]
struct Cycle {
    first_line: usize,
    /// From the first cycle. Unlike the host's clock, it never steps back.
    at_ms: u64,
    clock_ms: u64,
}

#[derive(Clone)]
pub struct Playback {
    recording: Rc<Recording>,
    scheduler: Scheduler,
    next_line: usize,
    next_cycle: usize,
    /// Whether each node is alive.
    pub nodes: BTreeMap<NodeId, bool>,
}

impl Playback {
    /// Plays the whole trace once, so that a bad line is refused now and troubles are known.
    pub fn read(text: &str) -> Result<Self> {
        let (mut recording, mut replay) = (Recording::default(), Replay::default());
        let (mut laws, mut agrees) = (Some(Laws::default()), true);
        for (text, number) in text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
            let place = |mut error: Error| match error.position.take() {
                Some((_, column)) => format!("line {number}, column {column}: {error}"),
                None => format!("line {number}: {error}"),
            };
            let line = json::read(text).map_err(place)?;
            let replayed = replay.step(&line).map_err(place)?;
            if let (Line::Poll(recorded), Some(replayed)) = (&line, replayed) {
                recording.note_poll(recorded.now_ms);
                if agrees && **recorded != replayed {
                    agrees = false;
                    let message = format!("line {number} is not what lakepress decides");
                    recording.note_trouble(message, false);
                }
            }
            if let Some(violation) = laws.as_mut().and_then(|laws| laws.observe(&line).err()) {
                laws = None;
                recording.note_trouble(violation.to_string(), true);
            }
            recording.lines.push(line);
        }
        if recording.cycles.is_empty() {
            return Err("the trace has no poll".into());
        }
        let mut playback = Self {
            recording: recording.into(),
            scheduler: Scheduler::new(Settings::default(), 0),
            next_line: 0,
            next_cycle: 0,
            nodes: BTreeMap::new(),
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
        &self.scheduler
    }

    pub fn troubles(&self) -> &[Trouble] {
        &self.recording.troubles
    }

    pub fn now_ms(&self) -> u64 {
        self.recording.cycles.get(self.next_cycle).map_or(self.end_ms(), |cycle| cycle.at_ms)
    }

    pub fn clock_ms(&self) -> u64 {
        let cycles = &self.recording.cycles;
        cycles.get(self.next_cycle).or(cycles.last()).map_or(0, |cycle| cycle.clock_ms)
    }

    pub fn end_ms(&self) -> u64 {
        self.recording.cycles.last().map_or(0, |cycle| cycle.at_ms + 1)
    }

    fn play_up_to_cycle(&mut self) -> Vec<Decisions> {
        let recording = self.recording.clone();
        let cycle = recording.cycles.get(self.next_cycle);
        let end = cycle.map_or(recording.lines.len(), |cycle| cycle.first_line);
        let lines = &recording.lines[std::mem::replace(&mut self.next_line, end)..end];
        lines.iter().filter_map(|line| self.take(line)).collect()
    }

    /// No line can be refused: `read` has played them all.
    fn take(&mut self, line: &Line) -> Option<Decisions> {
        match line {
            Line::Snapshot(data) => {
                let snapshot = lakepress_core::Snapshot::new((**data).clone()).ok()?;
                let nodes = snapshot.to_data().nodes.into_iter().flatten();
                self.nodes = nodes.map(|node| (node.id, node.alive)).collect();
                self.scheduler = Scheduler::restore(snapshot);
            }
            Line::Event(event) => {
                self.scheduler.apply(event).ok()?;
                match *event {
                    Event::Node { node, alive } => self.nodes.insert(node, alive),
                    Event::NodeDropped { node } => self.nodes.remove(&node),
                    _ => None,
                };
            }
            Line::Poll(recorded) => {
                drop(self.scheduler.poll(recorded.now_ms));
                return Some((**recorded).clone());
            }
            _ => {}
        }
        None
    }
}

impl Recording {
    fn note_poll(&mut self, clock_ms: u64) {
        let at_ms = match self.cycles.last() {
            None => 0,
            Some(last) if last.clock_ms == clock_ms => return,
            Some(last) => {
                let gap_ms = clock_ms.saturating_sub(last.clock_ms).clamp(1, u32::MAX.into());
                last.at_ms + gap_ms
            }
        };
        self.cycles.push(Cycle { first_line: self.lines.len(), at_ms, clock_ms });
    }

    fn note_trouble(&mut self, message: String, breaks_law: bool) {
        let at_ms = self.cycles.last().map_or(0, |cycle| cycle.at_ms);
        self.troubles.push(Trouble { at_ms, message, breaks_law });
    }
}
