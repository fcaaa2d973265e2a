//! What a policy sees of a partition.

use crate::model::{PartitionId, Scores, TableId, Tablet, Version};
use crate::settings::Settings;
use crate::state::{PartitionState, Stats};

/// What a policy sees of a partition.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub(crate) partition: &'a PartitionState,
    /// The partition's own, or what they become when its job ends in this cycle.
    pub(crate) stats: &'a Stats,
    pub(crate) settings: &'a Settings,
}

impl<'a> Candidate<'a> {
    /// The partition.
    pub fn partition(&self) -> PartitionId {
        self.partition.id
    }

    /// Its table.
    pub fn table(&self) -> TableId {
        self.partition.table
    }

    /// Its tablets and their nodes.
    pub fn tablets(&self) -> &'a [Tablet] {
        &self.partition.tablets
    }

    /// Its scores, if the last load or compaction reported any.
    pub fn scores(&self) -> Option<Scores> {
        self.stats.scores()
    }

    /// Its visible version.
    pub fn version(&self) -> Version {
        self.stats.version
    }

    /// The versions added since its last compaction.
    pub fn new_versions(&self) -> u64 {
        self.stats.version.0.saturating_sub(self.stats.compacted_version.0)
    }

    /// When its last compaction became visible, or else when it was first reported.
    pub fn compacted_ms(&self) -> u64 {
        self.stats.compacted_ms
    }

    /// When it reached the threshold, or was last compacted.
    pub fn waiting_since_ms(&self) -> u64 {
        self.stats.waiting_since_ms
    }

    /// Its jobs that failed since the last success, up to 255.
    pub fn failures(&self) -> u8 {
        self.stats.failures
    }

    /// Whether an operator has asked for its compaction.
    pub fn is_requested(&self) -> bool {
        self.stats.manual && self.settings.values().manual_requests
    }

    /// The settings in force.
    pub fn settings(&self) -> &'a Settings {
        self.settings
    }
}
