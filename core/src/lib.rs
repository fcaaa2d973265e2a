//! A lakehouse compaction scheduler with no I/O.
//!
//! The core decides when, where and in what order partitions are compacted. Its host owns the
//! clock, the transactions and the nodes: it reports facts, carries out [`Decisions`] and reports
//! what became of them.
//!
//! - [`decide`] is the specification: a [`Snapshot`] goes in and the decisions come out.
//! - [`Scheduler`] runs the same rules between [`Event`]s, and owns all bookkeeping.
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

// The layers, from the bottom up. Each may use only those before it, which a test checks.
mod model;

pub mod settings;

mod state;

mod select;

mod queue;

mod cycle;

// The faces: what hosts call.
mod decide;
pub mod driver;
pub mod explain;
#[cfg(feature = "json")]
pub mod json;
pub mod laws;
mod scheduler;
pub mod slowdown;
pub mod trace;

pub use decide::{decide, decide_with};
pub use explain::{Explainer, Explanation, Remedy, Status};
pub use model::public::*;
pub use scheduler::Scheduler;
pub use select::Policy;
pub use settings::{Preset, Settings};
pub use state::{Snapshot, SnapshotBuilder};

/// Selection and ordering: the part of the rules that you can replace.
pub mod policy {
    pub use crate::select::{BuiltIn, Candidate, Policy, Rank, Selection};
}
