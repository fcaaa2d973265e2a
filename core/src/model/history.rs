//! The bounded record of finished jobs.

use super::{PartitionId, Reason, TxnId};
use alloc::collections::VecDeque;
use alloc::string::String;

/// A finished job.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
// It is also part of the decisions, which a host must be able to read from a later component.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FinishedJob {
    /// The partition that it compacted.
    pub partition: PartitionId,
    /// The partition's name, kept here because the partition may be forgotten.
    #[cfg_attr(feature = "serde", serde(default))]
    pub name: Option<String>,
    /// Its transaction.
    pub txn: TxnId,
    /// When it was started.
    #[cfg_attr(feature = "serde", serde(default))]
    pub started_ms: u64,
    /// When its commit was decided, if that commit succeeded.
    #[cfg_attr(feature = "serde", serde(default))]
    pub committed_ms: Option<u64>,
    /// The poll that ended it.
    pub finished_ms: u64,
    /// `succeeded`, or the kind of failure.
    pub reason: Reason,
    /// What went wrong. Absent for a success.
    #[cfg_attr(feature = "serde", serde(default))]
    pub error: Option<String>,
}

/// The most recent finished jobs. No decision depends on them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct History {
    /// Successes, and failures too unless `separate_failure_history` is on.
    pub finished: Ring,
    /// Failures, while `separate_failure_history` is on.
    pub failures: Ring,
}

/// A list that drops its oldest record when full.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ring {
    /// Oldest first.
    pub records: VecDeque<FinishedJob>,
    /// The size in force at the last poll. Default: the setting.
    pub capacity: Option<u32>,
    /// The size from the next instant on. Default: the setting.
    pub next_capacity: Option<u32>,
}

impl History {
    /// Every record: `finished`, then `failures`.
    pub fn iter(&self) -> impl Iterator<Item = &FinishedJob> {
        self.finished.records.iter().chain(&self.failures.records)
    }
}
