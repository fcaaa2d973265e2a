//! The scheduler, with all that passes through it recorded and checked on request.

use lakepress_core::driver::Engine;
use lakepress_core::laws::{Laws, Violation};
use lakepress_core::policy::{BuiltIn, Policy};
use lakepress_core::trace::Line;
use lakepress_core::{
    Cancel, Decisions, Error, Event, Explanation, Notice, PartitionId, Scheduler, Snapshot,
    SnapshotData, TxnId,
};
use std::fmt;

/// Why a run cannot go on. Either is a bug in lakepress, never a fault of the scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Broken {
    /// A safety law was broken. Only runs that check the laws find this.
    Law(Violation),
    /// The scheduler refused one of the simulator's events.
    Refused(Error),
}

#[derive(Clone, Debug)]
pub struct Watched<P = BuiltIn> {
    pub scheduler: Scheduler<P>,
    pub trace: Option<Vec<Line>>,
    pub laws: Option<Laws>,
    /// The polls of the present cycle, if someone will ask for them.
    pub polls: Option<Vec<Decisions>>,
    /// What the scheduler said of the events since the present cycle began.
    pub notices: Vec<Notice>,
    /// A bug planted to show that the checks find it.
    #[cfg(test)]
    pub bug: Option<fn(&mut Decisions, &Snapshot)>,
}

impl Watched {
    pub fn new(snapshot: Snapshot) -> Self {
        Self {
            scheduler: Scheduler::restore(snapshot),
            trace: None,
            laws: None,
            polls: None,
            notices: Vec::new(),
            #[cfg(test)]
            bug: None,
        }
    }
}

impl<P: Policy> Watched<P> {
    pub fn with_policy<Q: Policy>(self, policy: Q) -> Watched<Q> {
        Watched {
            scheduler: self.scheduler.with_policy(policy),
            trace: self.trace,
            laws: self.laws,
            polls: self.polls,
            notices: self.notices,
            #[cfg(test)]
            bug: self.bug,
        }
    }

    /// Tells the trace and the laws that the scheduler starts afresh from what it knows now.
    pub fn reopen(&mut self) -> Result<(), Broken> {
        self.note(Self::opening)
    }

    /// The line that a trace starts with.
    pub fn opening(&self) -> Line {
        Line::Snapshot(self.scheduler.snapshot().to_data().into())
    }

    fn note(&mut self, line: impl FnOnce(&Self) -> Line) -> Result<(), Broken> {
        if self.trace.is_none() && self.laws.is_none() {
            return Ok(());
        }
        let line = line(self);
        let checked = self.laws.as_mut().map_or(Ok(()), |laws| laws.observe(&line));
        if let Some(trace) = &mut self.trace {
            trace.push(line);
        }
        checked.map_err(Broken::Law)
    }
}

impl<P: Policy> Engine for Watched<P> {
    type Error = Broken;

    fn apply_all(&mut self, events: &[Event]) -> Result<Vec<Notice>, Broken> {
        let notices = self.scheduler.apply_all(events).map_err(Broken::Refused)?;
        events.iter().try_for_each(|event| self.note(|_| Line::Event(event.clone())))?;
        self.notices.extend_from_slice(&notices);
        Ok(notices)
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, Broken> {
        #[cfg(test)]
        let planted = self.bug.map(|bug| (bug, self.scheduler.snapshot().at(now_ms)));
        let decisions = self.scheduler.poll(now_ms);
        #[cfg(test)]
        let decisions = planted.iter().fold(decisions, |mut decisions, (bug, before)| {
            bug(&mut decisions, before);
            decisions
        });
        if let Some(polls) = &mut self.polls {
            polls.push(decisions.clone());
        }
        self.note(|_| Line::Poll(decisions.clone().into()))?;
        Ok(decisions)
    }

    fn save(&mut self) -> Result<SnapshotData, Broken> {
        Ok(self.scheduler.to_data())
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<(), Broken> {
        self.scheduler.load(snapshot).map_err(Broken::Refused)?;
        self.reopen()
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, Broken> {
        Ok(self.scheduler.cancel(txn))
    }

    fn explain_partition(
        &mut self,
        now_ms: u64,
        id: PartitionId,
    ) -> Result<Option<Explanation>, Broken> {
        Ok(self.scheduler.explain(now_ms).partition(id))
    }

    fn refusal<'a>(&self, error: &'a Broken) -> Option<&'a Error> {
        if let Broken::Refused(refusal) = error { Some(refusal) } else { None }
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Law(violation) => violation.fmt(f),
            Self::Refused(error) => write!(f, "the scheduler refused an event: {error}"),
        }
    }
}

impl std::error::Error for Broken {}
