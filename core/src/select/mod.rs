//! Whether one partition is due, and what its rank is.

mod built_in;
mod candidate;
mod context;
mod due;
mod policy;
mod queue_key;
mod urgency;

pub use built_in::BuiltIn;
pub use candidate::Candidate;
pub use context::Context;
pub use due::{due_ms, holding_leftover};
pub use policy::{Policy, Rank, Selection};
pub use queue_key::{QueueKey, next_rank_ms, rank_ms};
