//! A snapshot that is fit for a bug report.

use lakepress_core::{Snapshot, SnapshotData};
use std::collections::HashMap;

/// The snapshot's document with each name made from ids, and each distinct error text, which may
/// hold addresses and paths, replaced by a number. It decides as the snapshot does.
pub fn anonymize(snapshot: &Snapshot) -> SnapshotData {
    let mut data = snapshot.to_data();
    for partition in &mut data.partitions {
        partition.name = Some(format!("t{}.p{}", partition.table, partition.id));
    }
    let records =
        data.history.finished.records.iter_mut().chain(&mut data.history.failures.records);
    let mut errors = Vec::new();
    for record in records {
        let listed = data.partitions.binary_search_by_key(&record.partition, |it| it.id);
        record.name = listed.ok().and_then(|index| data.partitions[index].name.clone());
        errors.extend(&mut record.error);
    }
    for job in &mut data.jobs {
        errors.extend(&mut job.error);
        errors.extend(job.tasks.iter_mut().flat_map(|task| &mut task.error));
    }
    let mut numbers = HashMap::new();
    for error in errors {
        let next = numbers.len() + 1;
        *error = format!("error {}", numbers.entry(error.clone()).or_insert(next));
    }
    data
}
