//! A lakehouse compaction scheduler with no I/O.
//!
//! The core decides when, where and in what order partitions are compacted. Its host owns the
//! clock, the transactions and the nodes: it reports facts, carries out [`Decisions`] and reports
//! what became of them.
//!
//! - [`decide`] is the specification: a [`Snapshot`] goes in and the decisions come out.
//! - [`Scheduler`] keeps the same rules warm between [`Event`]s, and owns all bookkeeping.
//! - [`driver::run_cycle`] is the loop that every Rust host needs around it.
//! - [`Explainer`] says why a partition is or is not compacted.
//! - [`Settings`] pick a preset; a [`Policy`] replaces its selection and ordering.
//!
//! Every time is in milliseconds on one clock of the host's choice.
//!
//! # A whole host
//!
//! ```
#![doc = include_str!("../examples/embed.rs")]
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

extern crate alloc;

mod collections;
mod decisions;
pub mod driver;
mod error;
mod event;
pub mod explain;
mod history;
mod id;
mod index;
mod job;
#[cfg(feature = "json")]
pub mod json;
pub mod limits;
mod number;
pub mod policy;
mod reason;
mod rules;
mod scheduler;
mod scores;
pub mod settings;
pub mod slowdown;
mod snapshot;
mod store;
pub mod trace;
mod urgency;
mod validate;

pub use decisions::{
    Abort, Alert, Cancel, Commit, Decisions, Delay, Pin, Skip, Slots, Start, Task,
};
pub use error::{Error, ErrorCode};
pub use event::Event;
pub use explain::{Explainer, Explanation, Status};
pub use history::{FinishedJob, History, Ring};
pub use id::{DbId, NodeId, PartitionId, TableId, TabletId, TxnId, Version};
pub use job::{Job, JobState, JobTask, TaskState};
pub use policy::Policy;
pub use reason::Reason;
pub use scheduler::Scheduler;
pub use scores::Scores;
pub use settings::{Preset, Settings, SettingsData};
pub use snapshot::{
    Format, LastPoll, Leftover, Node, Partition, Snapshot, SnapshotData, Table, TableState, Tablet,
};

/// Decides one cycle. The result depends on the snapshot alone.
pub fn decide(snapshot: &Snapshot) -> Decisions {
    decide_with(snapshot, &policy::BuiltIn)
}

/// [`decide`] with your own selection and ordering.
pub fn decide_with(snapshot: &Snapshot, policy: &impl Policy) -> Decisions {
    rules::cycle(&snapshot.context(policy), index::Index::Scan).decisions
}
