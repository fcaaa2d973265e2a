//! The input of a decision.

use super::State;
use crate::model::limits::MAX_TIME_MS;
use crate::model::{PartitionId, SnapshotData};
use crate::settings::Settings;

/// A validated [`SnapshotData`]: all that a decision depends on. Since it cannot be invalid,
/// deciding cannot fail.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(try_from = "SnapshotData"))]
pub struct Snapshot {
    pub(crate) state: State,
}

impl Snapshot {
    /// The document, with its defaults filled in and its lists in order of id.
    pub fn to_data(&self) -> SnapshotData {
        self.state.to_data()
    }

    /// The time of the cycle.
    pub fn now_ms(&self) -> u64 {
        self.state.now_ms
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.state.settings
    }

    /// The name of the user's own policy, if one was deciding.
    pub fn policy(&self) -> Option<&str> {
        self.state.policy.as_deref()
    }

    /// The name of a partition that has one.
    pub fn name(&self, partition: PartitionId) -> Option<&str> {
        self.state.name(partition)
    }

    /// The same facts at another time, which is capped at [`MAX_TIME_MS`].
    #[must_use]
    pub fn at(mut self, now_ms: u64) -> Self {
        self.state.now_ms = now_ms.min(MAX_TIME_MS);
        self
    }

    /// The same facts under other settings.
    #[must_use]
    pub fn with_settings(mut self, settings: Settings) -> Self {
        self.state.settings = settings;
        self
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.to_data() == other.to_data()
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Snapshot {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.to_data().serialize(to)
    }
}
