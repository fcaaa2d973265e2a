//! Making a snapshot from a document whose partitions arrive one at a time.

use super::{Snapshot, State, validate};
use crate::model::{Error, Partition, SnapshotData};
use crate::settings::Settings;

/// Builds a [`Snapshot`] without ever holding its whole document, which is larger than the result.
///
/// ```
/// use lakepress_core::{Partition, PartitionId, SnapshotBuilder, SnapshotData, TableId};
///
/// let mut builder = SnapshotBuilder::default();
/// builder.push(Partition::new(PartitionId(7), TableId(1)))?;
/// let snapshot = builder.finish(SnapshotData::default())?;
/// assert_eq!(snapshot.to_data().partitions.len(), 1);
/// # Ok::<(), lakepress_core::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct SnapshotBuilder {
    state: State,
}

impl SnapshotBuilder {
    /// Validates and takes the next item of the document's `partitions`.
    pub fn push(&mut self, partition: Partition) -> Result<(), Error> {
        validate::next_partition(&partition, &self.state.partitions)?;
        self.state.insert_partition(partition);
        Ok(())
    }

    /// Validates and takes the rest of the document. Any partitions in it follow those pushed.
    pub fn finish(mut self, mut data: SnapshotData) -> Result<Snapshot, Error> {
        for partition in core::mem::take(&mut data.partitions) {
            self.push(partition)?;
        }
        validate::snapshot(&data, &self.state.partitions)?;
        let settings = Settings::new(&data.settings).map_err(|error| error.within("settings"))?;
        self.state.restore(data, settings);
        Ok(Snapshot { state: self.state })
    }
}

impl Snapshot {
    /// Validates the document.
    pub fn new(data: SnapshotData) -> Result<Self, Error> {
        SnapshotBuilder::default().finish(data)
    }
}

impl TryFrom<SnapshotData> for Snapshot {
    type Error = Error;

    fn try_from(data: SnapshotData) -> Result<Self, Error> {
        Self::new(data)
    }
}
