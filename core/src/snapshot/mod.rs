//! The input of a decision.

mod data;
mod format;

pub use data::{LastPoll, Leftover, Node, Partition, SnapshotData, Table, TableState, Tablet};
pub use format::Format;

use crate::limits::MAX_TIME_MS;
use crate::rules::Context;
use crate::store::Store;
use crate::{Error, PartitionId, Policy, Settings, validate};

/// A validated [`SnapshotData`]: all that a decision depends on. Since it cannot be invalid,
/// deciding cannot fail.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(try_from = "SnapshotData"))]
pub struct Snapshot {
    pub(crate) store: Store,
}

impl Snapshot {
    /// Validates the document.
    pub fn new(data: SnapshotData) -> Result<Self, Error> {
        validate::snapshot(&data)?;
        let settings = Settings::new(&data.settings).map_err(|error| error.within("settings"))?;
        let store = Store::from_data(data, settings);
        Ok(Self { store })
    }

    /// The document, with its defaults filled in and its lists in order of id.
    pub fn to_data(&self) -> SnapshotData {
        self.store.to_data()
    }

    /// The time of the cycle.
    pub fn now_ms(&self) -> u64 {
        self.store.now_ms
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.store.settings
    }

    /// The name of a partition that has one.
    pub fn name(&self, partition: PartitionId) -> Option<&str> {
        self.store.name(partition)
    }

    /// The same facts at another time, which is capped at [`MAX_TIME_MS`].
    #[must_use]
    pub fn at(mut self, now_ms: u64) -> Self {
        self.store.now_ms = now_ms.min(MAX_TIME_MS);
        self
    }

    /// The same facts under other settings.
    #[must_use]
    pub fn with_settings(mut self, settings: Settings) -> Self {
        self.store.configure(settings);
        self
    }

    pub(crate) fn context<'a, P: Policy>(&'a self, policy: &'a P) -> Context<'a, P> {
        Context::new(&self.store, policy, self.store.now_ms)
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.to_data() == other.to_data()
    }
}

impl TryFrom<SnapshotData> for Snapshot {
    type Error = Error;

    fn try_from(data: SnapshotData) -> Result<Self, Error> {
        Self::new(data)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Snapshot {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.to_data().serialize(to)
    }
}
