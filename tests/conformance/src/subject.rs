//! The scheduler under test, wherever it runs.

use anyhow::{Context, Result};
use lakepress_core::driver::Engine;
use lakepress_core::trace::Line;
use lakepress_core::{Cancel, Decisions, Event, Scheduler, Snapshot, SnapshotData, TxnId};

/// A scheduler that the runner can replace and look into. Input that it refuses comes back as a
/// [`lakepress_core::Error`] inside the error.
pub trait Subject: Engine<Error = anyhow::Error> {
    /// Replaces the scheduler by a new one.
    fn restore(&mut self, snapshot: SnapshotData) -> Result<()>;
    /// As [`Scheduler::snapshot`].
    fn snapshot(&mut self) -> Result<SnapshotData>;
    /// As [`Scheduler::cancel`].
    fn cancel(&mut self, txn: TxnId) -> Result<Option<Cancel>>;
}

/// The core, linked into this program.
#[derive(Default)]
pub struct Linked(Option<Scheduler>);

impl Linked {
    fn scheduler(&mut self) -> Result<&mut Scheduler> {
        self.0.as_mut().context("no scheduler was created")
    }
}

impl Engine for Linked {
    type Error = anyhow::Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<()> {
        Ok(self.scheduler()?.apply_all(events)?)
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions> {
        Ok(self.scheduler()?.poll(now_ms))
    }
}

impl Subject for Linked {
    fn restore(&mut self, snapshot: SnapshotData) -> Result<()> {
        self.0 = Some(Scheduler::restore(Snapshot::new(snapshot)?));
        Ok(())
    }

    fn snapshot(&mut self) -> Result<SnapshotData> {
        Ok(self.scheduler()?.snapshot().to_data())
    }

    fn cancel(&mut self, txn: TxnId) -> Result<Option<Cancel>> {
        Ok(self.scheduler()?.cancel(txn))
    }
}

/// A subject whose whole life is kept as a trace, across restarts.
pub struct Traced<'a> {
    subject: &'a mut dyn Subject,
    /// The trace so far.
    pub lines: Vec<Line>,
}

impl<'a> Traced<'a> {
    /// Starts with an empty trace.
    pub fn new(subject: &'a mut dyn Subject) -> Self {
        Self { subject, lines: Vec::new() }
    }
}

impl Engine for Traced<'_> {
    type Error = anyhow::Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<()> {
        self.subject.apply_all(events)?;
        self.lines.extend(events.iter().cloned().map(Line::Event));
        Ok(())
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions> {
        let decisions = self.subject.poll(now_ms)?;
        self.lines.push(Line::Poll(decisions.clone().into()));
        Ok(decisions)
    }
}

impl Subject for Traced<'_> {
    fn restore(&mut self, snapshot: SnapshotData) -> Result<()> {
        self.lines.push(Line::Snapshot(snapshot.clone().into()));
        self.subject.restore(snapshot)
    }

    fn snapshot(&mut self) -> Result<SnapshotData> {
        self.subject.snapshot()
    }

    fn cancel(&mut self, txn: TxnId) -> Result<Option<Cancel>> {
        self.subject.cancel(txn)
    }
}
