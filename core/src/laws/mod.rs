//! The safety laws, checked from outside: against what the host reported, never against what the
//! scheduler believes.

mod audit;
mod checks;
mod model;
mod story;

pub use audit::{Audit, Finding};
pub use story::{Sentence, story};

use crate::model::PartitionId;
use crate::trace::Line;
use alloc::string::String;
use core::fmt;
use model::Model;

/// A promise that holds for every policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Law {
    /// A partition has at most one job, from its start until it is visible or aborted.
    OneJob,
    /// Nothing is decided for jobs unless this is a ready leader and the restart gate is open.
    /// Retries need only the leader.
    Gate,
    /// A transaction is never both committed and aborted, and a commit needs its tasks' success.
    Outcome,
    /// A new job lists each of the partition's tablets once, under its node. It leaves some out, or
    /// chooses their nodes, only for a host that says it can take that.
    Tablets,
    /// No job starts before its partition's deadline, unless it was requested.
    Deadline,
    /// No job starts once the limit is reached.
    Limit,
    /// A job's version is pinned when it starts, and released by its end.
    Pins,
    /// No job starts outside the cluster's or its table's windows, or while its table is paused.
    Window,
    /// No job starts once those of the last hour have more bytes than `bytes_per_hour`.
    Budget,
}

/// A broken law.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// Which.
    pub law: Law,
    /// The time of the poll that broke it.
    pub at_ms: u64,
    /// The partition that was being checked.
    pub partition: Option<PartitionId>,
    /// How.
    pub detail: String,
}

/// Watches a trace, a line at a time.
#[derive(Clone, Debug, Default)]
pub struct Laws {
    model: Model,
}

impl Laws {
    /// Takes the next line. Its snapshots and events must be ones that the scheduler accepted.
    pub fn observe(&mut self, line: &Line) -> Result<(), Violation> {
        match line {
            Line::Snapshot(data) => self.model = Model::new(data),
            Line::Event(event) => drop(self.model.note(event)),
            Line::Poll(decisions) => {
                let checked = self.model.check(decisions);
                let (at_ms, partition) = (decisions.now_ms, self.model.checking.take());
                checked.map_err(|(law, detail)| Violation { law, at_ms, partition, detail })?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {:?} law broke at {} ms: {}", self.law, self.at_ms, self.detail)
    }
}

impl core::error::Error for Violation {}
