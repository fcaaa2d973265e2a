//! Whether one partition is due, and what its rank is.

mod built_in;
mod candidate;
mod context;
pub mod cost;
mod due;
mod policy;
mod queue_key;
pub mod urgency;

pub use built_in::BuiltIn;
pub use candidate::{Candidate, Piece};
pub use context::Context;
pub use due::{due_ms, holding_leftover, interval_end_ms, spread_ms, startable_since_ms};
pub use policy::{Policy, Rank, Selection};
pub use queue_key::{QueueKey, rank_ms};
