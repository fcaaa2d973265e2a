//! Recording a scheduler's life, and running it again.

use crate::driver::Engine;
use crate::explain::Explanation;
use crate::model::{Cancel, Decisions, Error, ErrorCode, Event, PartitionId, SnapshotData, TxnId};
use crate::scheduler::Scheduler;
use crate::select::{BuiltIn, Policy};
use crate::state::Snapshot;
use alloc::boxed::Box;

/// One line of a trace, which is stored as JSON Lines.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "TraceLine"))]
#[non_exhaustive]
pub enum Line {
    /// A scheduler starts from this: the first line, and each restart. Its `format` is the trace's.
    Snapshot(Box<SnapshotData>),
    /// An event that it accepted.
    Event(Event),
    /// What a poll decided.
    Poll(Box<Decisions>),
}

/// An [`Engine`] that hands all that happens to it to `write`.
#[derive(Clone, Debug)]
pub struct Recorder<E, W> {
    engine: E,
    write: W,
}

impl<E: Engine, W: FnMut(Line)> Recorder<E, W> {
    /// `start` is the engine's snapshot now.
    pub fn new(engine: E, start: SnapshotData, mut write: W) -> Self {
        write(Line::Snapshot(Box::new(start)));
        Self { engine, write }
    }

    /// The engine, for questions that change nothing.
    pub fn engine(&self) -> &E {
        &self.engine
    }

    /// The engine, for questions that need it mutably, as one in a sandbox does. What is applied or
    /// polled through this is not recorded.
    ///
    /// ```
    /// use lakepress_core::{Scheduler, Settings, trace::Recorder};
    ///
    /// let scheduler = Scheduler::new(Settings::default(), 0);
    /// let (start, mut lines) = (scheduler.snapshot().to_data(), 0);
    /// let mut recorder = Recorder::new(scheduler, start, |_| lines += 1);
    /// assert_eq!(recorder.engine_mut().poll(7).now_ms, 7);
    /// assert_eq!(lines, 1);
    /// ```
    pub fn engine_mut(&mut self) -> &mut E {
        &mut self.engine
    }

    /// Stops recording.
    pub fn into_parts(self) -> (E, W) {
        (self.engine, self.write)
    }
}

impl<E: Engine, W: FnMut(Line)> Engine for Recorder<E, W> {
    type Error = E::Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<(), E::Error> {
        self.engine.apply_all(events)?;
        events.iter().cloned().map(Line::Event).for_each(&mut self.write);
        Ok(())
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, E::Error> {
        let decisions = self.engine.poll(now_ms)?;
        (self.write)(Line::Poll(Box::new(decisions.clone())));
        Ok(decisions)
    }

    fn save(&mut self) -> Result<SnapshotData, E::Error> {
        self.engine.save()
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<(), E::Error> {
        self.engine.load(snapshot.clone())?;
        (self.write)(Line::Snapshot(Box::new(snapshot)));
        Ok(())
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, E::Error> {
        self.engine.cancel_job(txn)
    }

    fn explain_partition(
        &mut self,
        now_ms: u64,
        partition: PartitionId,
    ) -> Result<Option<Explanation>, E::Error> {
        self.engine.explain_partition(now_ms, partition)
    }

    fn refusal<'a>(&self, error: &'a E::Error) -> Option<&'a Error> {
        self.engine.refusal(error)
    }
}

/// Runs a trace again, a line at a time.
#[derive(Clone, Debug)]
pub struct Replay<P = BuiltIn> {
    scheduler: Option<Scheduler<P>>,
    policy: P,
}

impl Default for Replay {
    fn default() -> Self {
        Self::with_policy(BuiltIn)
    }
}

impl<P: Policy + Clone> Replay<P> {
    /// For a trace that was recorded under a policy of your own.
    pub fn with_policy(policy: P) -> Self {
        Self { scheduler: None, policy }
    }

    /// Takes the next line. For a poll it gives the decisions made now, to compare with the line's.
    pub fn step(&mut self, line: &Line) -> Result<Option<Decisions>, Error> {
        match (line, &mut self.scheduler) {
            (Line::Snapshot(data), scheduler) => {
                let snapshot = Snapshot::new((**data).clone()).map_err(|e| e.within("snapshot"))?;
                *scheduler = Some(Scheduler::restore(snapshot).with_policy(self.policy.clone()));
                Ok(None)
            }
            (Line::Event(event), Some(scheduler)) => {
                scheduler.apply(event).map(|()| None).map_err(|error| error.within("event"))
            }
            (Line::Poll(recorded), Some(scheduler)) => Ok(Some(scheduler.poll(recorded.now_ms))),
            (_, None) => {
                Err(Error::new(ErrorCode::Shape, "", "a trace starts with a `snapshot` line"))
            }
        }
    }

    /// The scheduler as of the last line taken.
    pub fn scheduler(&self) -> Option<&Scheduler<P>> {
        self.scheduler.as_ref()
    }
}
