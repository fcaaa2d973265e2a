//! The lines of a trace, kept until the host collects them.

use lakepress_core::trace::{IdleFilter, Line};
use lakepress_core::{Decisions, Event, SnapshotData};

#[derive(Default)]
pub struct Recording {
    filter: IdleFilter,
    lines: Vec<Line>,
}

impl Recording {
    pub fn restarted(&mut self, snapshot: SnapshotData) {
        self.write(Line::Snapshot(Box::new(snapshot)));
    }

    pub fn applied(&mut self, events: Vec<Event>) {
        events.into_iter().for_each(|event| self.write(Line::Event(event)));
    }

    pub fn polled(&mut self, decisions: &Decisions) {
        self.write(Line::Poll(Box::new(decisions.clone())));
    }

    pub fn take(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.lines)
    }

    fn write(&mut self, line: Line) {
        self.filter.push(line, |kept| self.lines.push(kept));
    }
}
