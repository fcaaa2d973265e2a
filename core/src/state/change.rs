//! What the state tells an index, so that no index needs to know about events.

use crate::model::{Leftover, PartitionId};

/// A part of the state that is about to change.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// Whether this partition is due, or its rank.
    Partition(PartitionId),
    /// What any partition is due or ranked by, such as the settings.
    AllPartitions,
    /// What should become of this partition's job.
    Job(PartitionId),
    /// What should become of any job.
    AllJobs,
    /// This leftover ends, which may free the partitions that it holds back.
    LeftoverEnds(Leftover),
}

/// Hears of each change *before* it is made, while the old values can still be read.
pub trait Watcher<State> {
    fn before(&mut self, state: &State, change: Change);
}
