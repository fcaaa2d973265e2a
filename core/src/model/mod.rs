//! Plain data: ids, scores, jobs, events, decisions, reasons, errors and the documents.

mod collections;
mod decisions;
mod error;
mod event;
mod format;
mod history;
mod id;
mod job;
pub mod limits;
mod reason;
mod scores;
mod settings_data;
mod snapshot;

pub use collections::{IdMap, IdSet, sorted_by_key};
pub use id::{exact_integer, scramble};
pub use public::*;
pub use scores::is_valid_score;
pub use settings_data::Value;

/// What the crate's root exports.
pub mod public {
    pub use super::decisions::{
        Abort, Alert, Cancel, Commit, Decisions, Delay, Pin, Skip, Slots, Start,
    };
    pub use super::error::{Error, ErrorCode};
    pub use super::event::Event;
    pub use super::format::Format;
    pub use super::history::{FinishedJob, History, Ring};
    pub use super::id::{DbId, NodeId, PartitionId, TableId, TabletId, TxnId, Version};
    pub use super::job::{Job, JobState, JobTask, Task, TaskState};
    pub use super::limits;
    pub use super::reason::Reason;
    pub use super::scores::Scores;
    pub use super::settings_data::SettingsData;
    pub use super::snapshot::{
        LastPoll, Leftover, Node, Partition, SnapshotData, Table, TableState, Tablet,
    };
}
