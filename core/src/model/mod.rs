//! Plain data: ids, scores, jobs, events, decisions, reasons, errors and the documents.

/// Plain data whose fields all have defaults, and which refuses a misspelt one.
macro_rules! documents {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq)]
        #[cfg_attr(
            feature = "serde",
            derive(serde::Serialize, serde::Deserialize),
            serde(default, deny_unknown_fields)
        )]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        $item
    )*};
}

mod collections;
mod decisions;
mod error;
mod event;
mod facts;
mod format;
mod history;
mod id;
mod job;
mod learned;
pub mod limits;
mod notice;
mod reason;
mod retry;
mod scores;
mod settings_data;
mod snapshot;
mod span;
mod windows;

pub use collections::{IdMap, IdSet, sorted_by_key};
pub use id::{exact_integer, scramble};
pub use public::*;
pub use scores::is_valid_score;
pub use settings_data::Value;
pub use span::Span;

/// An optional fact is written only if it was given, so documents without it stay as small.
#[cfg(feature = "serde")]
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What the crate's root exports.
pub mod public {
    pub use super::decisions::{
        Abort, Alert, Cancel, Commit, Decisions, Delay, Pin, Skip, Slots, Start,
    };
    pub use super::error::{Error, ErrorCode};
    pub use super::event::Event;
    pub use super::facts::{FailureStreak, HostAbilities, Progress, TableOptions, TabletStats};
    pub use super::format::Format;
    pub use super::history::{FinishedJob, History, Ring};
    pub use super::id::{DbId, NodeId, PartitionId, TableId, TabletId, TxnId, Version};
    pub use super::job::{Job, JobState, JobTask, Task, TaskState};
    pub use super::learned::{Budget, ClusterLearned, Forecast, PartitionLearned, Speed};
    pub use super::limits;
    pub use super::notice::Notice;
    pub use super::reason::Reason;
    pub use super::retry::{Ending, Retry};
    pub use super::scores::Scores;
    pub use super::settings_data::SettingsData;
    pub use super::snapshot::{
        AbandonedStart, EarlyEvent, LastPoll, Leftover, Node, Partition, SnapshotData, Table,
        TableState, Tablet,
    };
    pub use super::windows::Windows;
}
