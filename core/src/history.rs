//! The bounded record of finished jobs.

use crate::settings::Values;
use crate::{PartitionId, Reason, TxnId};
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

    fn rings(&mut self, settings: &Values) -> [(&mut Ring, u32); 2] {
        [
            (&mut self.finished, settings.history_size),
            (&mut self.failures, settings.fail_history_size),
        ]
    }

    pub(crate) fn fill_capacities(&mut self, settings: &Values) {
        for (ring, size) in self.rings(settings) {
            ring.capacity.get_or_insert(size);
            ring.next_capacity.get_or_insert(size);
        }
    }

    /// StarRocks resizes after a cycle's records, and one cycle here may be several polls at one
    /// instant. So a ring shrinks at once, but grows only when the clock has moved.
    pub(crate) fn begin_instant(&mut self) {
        for ring in [&mut self.finished, &mut self.failures] {
            ring.capacity = ring.next_capacity;
        }
    }

    pub(crate) fn record(&mut self, records: &[FinishedJob], settings: &Values) {
        for record in records {
            let apart = settings.separate_failure_history && record.reason != Reason::SUCCEEDED;
            let ring = if apart { &mut self.failures } else { &mut self.finished };
            ring.records.push_back(record.clone());
        }
        for (ring, size) in self.rings(settings) {
            ring.next_capacity = Some(size);
            let keep = ring.capacity.unwrap_or(size).min(size) as usize;
            ring.records.drain(..ring.records.len().saturating_sub(keep));
        }
    }
}
