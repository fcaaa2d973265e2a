//! The checks behind every way in. Each error names the field and its value.

use crate::collections::{IdMap, IdSet, sort_by_number};
use crate::limits::{MAX_HISTORY, MAX_PARTITIONS, MAX_TABLETS, MAX_TEXT_BYTES, MAX_TIME_MS};
use crate::number::Number;
use crate::store::Store;
use crate::{
    Error, ErrorCode, Event, FinishedJob, Job, JobState, Partition, PartitionId, Ring, Scores,
    Settings, SnapshotData, Tablet, TaskState, scores,
};
use alloc::format;
use alloc::vec::Vec;

type Checked = Result<(), Error>;

pub fn snapshot(data: &SnapshotData) -> Checked {
    time("now_ms", data.now_ms)?;
    time("last_sweep_ms", data.last_sweep_ms)?;
    time("last_turn_ms", data.last_turn_ms)?;
    time("last_poll.at_ms", data.last_poll.as_ref().map(|poll| poll.at_ms))?;
    at_most("partitions", data.partitions.len(), MAX_PARTITIONS, "partitions")?;
    unique("nodes", "id", &mut data.nodes.iter().flatten().map(|node| Some(node.id.0)))?;
    unique("tables", "id", &mut data.tables.iter().map(|table| Some(table.id.0)))?;
    let known = unique("partitions", "id", &mut data.partitions.iter().map(|p| Some(p.id.0)))?;
    unique("jobs", "partition", &mut data.jobs.iter().map(|job| Some(job.partition.0)))?;
    unique("jobs", "txn", &mut data.jobs.iter().map(|job| Some(job.txn?.0)))?;
    unique("leftovers", "txn", &mut data.leftovers.iter().map(|left| Some(left.txn.0)))?;
    each("partitions", &data.partitions, partition)?;
    each("jobs", &data.jobs, |item| job(item, &known))?;
    ring(&data.history.finished).map_err(|error| error.within("history.finished"))?;
    ring(&data.history.failures).map_err(|error| error.within("history.failures"))
}

/// Checks a whole batch before any of it is applied. Gives the index of the first bad event.
pub fn events(batch: &[Event], store: &Store) -> Result<(), (usize, Error)> {
    let mut begun = IdMap::default();
    let mut partitions = store.rows.len();
    for (index, item) in batch.iter().enumerate() {
        let (kind, checked) = match item {
            Event::Configure(changes) => ("configure", Settings::new(changes).map(drop)),
            Event::Partition { partition, name, tablets, .. } => {
                partitions += usize::from(store.rows.get(*partition).is_none());
                let room = at_most("", partitions, MAX_PARTITIONS, "partitions");
                ("partition", room.and_then(|()| layout(name.as_deref(), tablets)))
            }
            Event::Loaded { scores, at_ms, .. } => ("loaded", new_version(*scores, *at_ms)),
            Event::Published { scores, at_ms, .. } => ("published", new_version(*scores, *at_ms)),
            Event::Began { partition, txn, .. } => {
                let running = store.jobs.partition_of(*txn);
                let owner = *begun.entry(*txn).or_insert(running.unwrap_or(*partition));
                ("began", same_owner(txn.0, owner, *partition))
            }
            _ => continue,
        };
        checked.map_err(|error| (index, error.within(kind)))?;
    }
    Ok(())
}

fn same_owner(txn: u64, owner: PartitionId, claimant: PartitionId) -> Checked {
    if owner == claimant {
        return Ok(());
    }
    let message = format!("transaction {txn} already belongs to the job of partition {owner}");
    Err(Error::new(ErrorCode::Duplicate, "txn", message))
}

fn new_version(summary: Option<Scores>, at_ms: u64) -> Checked {
    time("at_ms", at_ms)?;
    summary.map_or(Ok(()), score_summary)
}

fn partition(item: &Partition) -> Checked {
    time("not_before_ms", item.not_before_ms)?;
    time("compacted_ms", item.compacted_ms)?;
    time("waiting_since_ms", item.waiting_since_ms)?;
    item.scores.map_or(Ok(()), score_summary)?;
    layout(item.name.as_deref(), &item.tablets)
}

fn layout(name: Option<&str>, tablets: &[Tablet]) -> Checked {
    text("name", name)?;
    at_most("tablets", tablets.len(), MAX_TABLETS, "tablets")?;
    // Most catalogs list tablets in rising order, which needs no sorted copy.
    if !tablets.is_sorted_by(|a, b| a.id < b.id) {
        unique("tablets", "id", &mut tablets.iter().map(|tablet| Some(tablet.id.0)))?;
    }
    Ok(())
}

fn score_summary(Scores { avg, p50, max }: Scores) -> Checked {
    for (field, score) in [("scores.max", max), ("scores.avg", avg), ("scores.p50", p50)] {
        if !scores::is_valid(score) {
            let message =
                format!("{} is not a score: expected a finite number, 0 or more", Number(score));
            return Err(Error::new(ErrorCode::InvalidValue, field, message));
        }
    }
    Ok(())
}

fn job(item: &Job, partitions: &[(u64, usize)]) -> Checked {
    let invalid = |field, message| Err(Error::new(ErrorCode::InvalidValue, field, message));
    if partitions.binary_search_by_key(&item.partition.0, |entry| entry.0).is_err() {
        let message = format!("partition {} is not listed in partitions", item.partition);
        return Err(Error::new(ErrorCode::UnknownId, "partition", message));
    }
    let unbegun = matches!(item.state, JobState::Starting | JobState::BeginRefused);
    if unbegun != item.txn.is_none() {
        return invalid("txn", "a job has a transaction unless it is starting or begin_refused");
    }
    if item.tasks.is_empty() {
        return invalid("tasks", "a job has at least one task");
    }
    time("started_ms", item.started_ms)?;
    time("committed_ms", item.committed_ms)?;
    text("error", item.error.as_deref())?;
    unique("tasks", "node", &mut item.tasks.iter().map(|task| Some(task.node.0)))?;
    let answered = !unbegun && !matches!(item.state, JobState::Running | JobState::SendFailed);
    each("tasks", &item.tasks, |task| {
        if answered && task.state == TaskState::Pending {
            return invalid(
                "state",
                "a task cannot be pending once its job has reached the commit",
            );
        }
        text("error", task.error.as_deref())?;
        at_most("tablets", task.tablets.len(), MAX_TABLETS, "tablets")
    })?;
    let mut seen = IdSet::default();
    match item.tasks.iter().flat_map(|task| &task.tablets).find(|tablet| !seen.insert(**tablet)) {
        Some(tablet) => {
            let message = format!("tablet {tablet} is listed twice");
            Err(Error::new(ErrorCode::Duplicate, "tasks", message))
        }
        None => Ok(()),
    }
}

fn ring(item: &Ring) -> Checked {
    for (field, size) in [
        ("records", item.records.len()),
        ("capacity", item.capacity.unwrap_or(0) as usize),
        ("next_capacity", item.next_capacity.unwrap_or(0) as usize),
    ] {
        at_most(field, size, MAX_HISTORY as usize, "records")?;
    }
    each("records", &item.records, |record: &FinishedJob| {
        time("started_ms", record.started_ms)?;
        time("committed_ms", record.committed_ms)?;
        time("finished_ms", record.finished_ms)?;
        text("name", record.name.as_deref())?;
        text("error", record.error.as_deref())
    })
}

fn each<'a, T: 'a>(
    list: &str,
    items: impl IntoIterator<Item = &'a T>,
    check: impl Fn(&T) -> Checked,
) -> Checked {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        check(item).map_err(|error| error.within(format_args!("{list}[{index}]")))
    })
}

/// Gives the ids in order, each with its index in the list.
fn unique(
    list: &str,
    field: &str,
    ids: &mut dyn Iterator<Item = Option<u64>>,
) -> Result<Vec<(u64, usize)>, Error> {
    let mut sorted: Vec<_> = ids.enumerate().filter_map(|(index, id)| Some((id?, index))).collect();
    sort_by_number(&mut sorted, |(id, _)| *id);
    match sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(&[(id, first), (_, second)]) => Err(Error::new(
            ErrorCode::Duplicate,
            format!("{list}[{second}].{field}"),
            format!("{id} is already the {field} of {list}[{first}]"),
        )),
        _ => Ok(sorted),
    }
}

fn time(field: &str, time_ms: impl Into<Option<u64>>) -> Checked {
    match time_ms.into() {
        Some(time_ms) if time_ms > MAX_TIME_MS => {
            let message = format!("{time_ms} is past the latest time, {MAX_TIME_MS} milliseconds");
            Err(Error::new(ErrorCode::InvalidValue, field, message))
        }
        _ => Ok(()),
    }
}

fn text(field: &str, text: Option<&str>) -> Checked {
    at_most(field, text.map_or(0, str::len), MAX_TEXT_BYTES, "bytes")
}

fn at_most(field: &str, count: usize, limit: usize, unit: &str) -> Checked {
    if count <= limit {
        return Ok(());
    }
    let message = format!("{count} {unit} exceed the limit of {limit}");
    Err(Error::new(ErrorCode::TooLarge, field, message))
}
