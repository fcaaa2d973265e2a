//! Calls that end a transaction, which have to be made until they get through.

use super::{Event, PartitionId, TxnId};
use alloc::string::String;

/// A call that ends a transaction whose fate is settled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Ending {
    /// Making a committed transaction visible.
    #[default]
    Publish,
    /// Aborting one that is not committed.
    Abort,
}

/// Make a call again that was reported in `ending_failed`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Retry {
    /// The call.
    pub ending: Ending,
    /// Its transaction.
    pub txn: TxnId,
    /// That transaction's partition.
    pub partition: PartitionId,
    /// How often the call has failed, up to 255.
    pub failures: u8,
    /// When it is due.
    pub at_ms: u64,
}

impl Retry {
    /// The first attempt, so that a host can make all of them in the same way.
    pub fn first(ending: Ending, txn: TxnId, partition: PartitionId) -> Self {
        Self { ending, txn, partition, ..Self::default() }
    }

    /// The event that reports that this attempt failed.
    pub fn failed(&self, error: impl Into<String>) -> Event {
        let Self { ending, txn, partition, failures, at_ms: _ } = *self;
        Event::EndingFailed { ending, txn, partition, failures, error: Some(error.into()) }
    }
}

impl core::fmt::Display for Ending {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(match self {
            Self::Publish => "publish",
            Self::Abort => "abort",
        })
    }
}
