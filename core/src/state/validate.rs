//! The checks behind every way in. Each error names the field and its value.

use super::State;
use super::booking::MAX_ABANDONED;
use super::early::{Awaited, MAX_EARLY_EVENTS};
use super::leftovers::MAX_ENDED_TXNS;
use super::partitions::Partitions;
use super::validate_facts as facts;
use crate::model::limits::{MAX_HISTORY, MAX_PARTITIONS, MAX_TABLETS, MAX_TEXT_BYTES, MAX_TIME_MS};
use crate::model::{
    Error, ErrorCode, FinishedJob, IdMap, IdSet, Job, JobState, Partition, PartitionId, Ring,
    Scores, SnapshotData, Tablet, TaskState, is_valid_score,
};
use alloc::format;
use core::fmt::Display;
use core::hash::Hash;

pub type Checked = Result<(), Error>;

/// Checks the next item of a document's `partitions`, after the `earlier` ones.
pub fn next_partition(item: &Partition, earlier: &Partitions) -> Checked {
    let index = earlier.len();
    at_most("partitions", index + 1, MAX_PARTITIONS, "partitions")?;
    if let Some(first) = earlier.index_of(item.id) {
        return Err(duplicate("partitions", "id", item.id, first, index));
    }
    partition(item).map_err(|error| error.within(format_args!("partitions[{index}]")))
}

/// Checks the rest of a document whose partitions have passed [`next_partition`].
pub fn snapshot(data: &SnapshotData, partitions: &Partitions) -> Checked {
    let SnapshotData {
        now_ms,
        nodes,
        tables,
        jobs,
        leftovers,
        history,
        last_sweep_ms,
        last_turn_ms,
        last_poll,
        format: _,
        leader: _,
        ready: _,
        settings: _,
        partitions: _,
        last_turn_table: _,
        rules: _,
        policy,
        host: _,
        learned,
        budget,
        abandoned,
        retries,
        early,
        ended_txns,
    } = data;
    text("policy", policy.as_deref())?;
    facts::cluster(learned, budget)?;
    each("nodes", nodes.iter().flatten(), |node| node.threads.map_or(Ok(()), facts::threads))?;
    each("tables", tables, facts::table)?;
    at_most("abandoned", abandoned.len(), MAX_ABANDONED, "starts")?;
    each("abandoned", abandoned, |start| time("started_ms", start.started_ms))?;
    each("retries", retries, |retry| time("at_ms", retry.at_ms))?;
    unique("retries", "txn", retries.iter().map(|retry| Some(retry.txn)))?;
    at_most("ended_txns", ended_txns.len(), MAX_ENDED_TXNS, "transactions")?;
    at_most("early", early.len(), MAX_EARLY_EVENTS, "events")?;
    each("early", early, |early| match Awaited::by(&early.event) {
        Some(_) => {
            State::default().validate(core::slice::from_ref(&early.event)).map_err(|it| it.1)
        }
        None => Err(Error::new(ErrorCode::InvalidValue, "event", "this kind of event cannot wait")),
    })?;
    time("now_ms", *now_ms)?;
    time("last_sweep_ms", *last_sweep_ms)?;
    time("last_turn_ms", *last_turn_ms)?;
    time("last_poll.at_ms", last_poll.as_ref().map(|poll| poll.at_ms))?;
    unique("nodes", "id", nodes.iter().flatten().map(|node| Some(node.id)))?;
    unique("tables", "id", tables.iter().map(|table| Some(table.id)))?;
    unique("jobs", "partition", jobs.iter().map(|job| Some(job.partition)))?;
    unique("jobs", "txn", jobs.iter().map(|job| job.txn))?;
    unique("leftovers", "txn", leftovers.iter().map(|leftover| Some(leftover.txn)))?;
    each("jobs", jobs, |item| job(item, partitions))?;
    ring(&history.finished).map_err(|error| error.within("history.finished"))?;
    ring(&history.failures).map_err(|error| error.within("history.failures"))
}

pub fn same_owner(txn: u64, owner: PartitionId, claimant: PartitionId) -> Checked {
    if owner == claimant {
        return Ok(());
    }
    let message = format!("transaction {txn} already belongs to the job of partition {owner}");
    Err(Error::new(ErrorCode::Duplicate, "txn", message))
}

pub fn new_version(summary: Option<Scores>, at_ms: u64) -> Checked {
    time("at_ms", at_ms)?;
    summary.map_or(Ok(()), score_summary)
}

fn partition(item: &Partition) -> Checked {
    time("not_before_ms", item.not_before_ms)?;
    time("compacted_ms", item.compacted_ms)?;
    time("waiting_since_ms", item.waiting_since_ms)?;
    item.scores.map_or(Ok(()), score_summary)?;
    layout(item.name.as_deref(), &item.tablets)?;
    facts::partition(item)
}

pub fn layout(name: Option<&str>, tablets: &[Tablet]) -> Checked {
    text("name", name)?;
    at_most("tablets", tablets.len(), MAX_TABLETS, "tablets")?;
    // Most catalogs list tablets in rising order, which rules out a duplicate.
    if !tablets.is_sorted_by(|a, b| a.id < b.id) {
        unique("tablets", "id", tablets.iter().map(|tablet| Some(tablet.id)))?;
    }
    Ok(())
}

fn score_summary(Scores { avg, p50, max }: Scores) -> Checked {
    for (field, score) in [("scores.max", max), ("scores.avg", avg), ("scores.p50", p50)] {
        if !is_valid_score(score) {
            let message = format!("{score} is not a score: expected a finite number, 0 or more");
            return Err(Error::new(ErrorCode::InvalidValue, field, message));
        }
    }
    Ok(())
}

fn job(item: &Job, partitions: &Partitions) -> Checked {
    let invalid = |field, message| Err(Error::new(ErrorCode::InvalidValue, field, message));
    if partitions.get(item.partition).is_none() {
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
    time("recommit_ms", item.recommit_ms)?;
    facts::bytes("bytes", item.bytes)?;
    text("error", item.error.as_deref())?;
    unique("tasks", "node", item.tasks.iter().map(|task| Some(task.node)))?;
    let answered = !unbegun && !matches!(item.state, JobState::Running | JobState::SendFailed);
    each("tasks", &item.tasks, |task| {
        if answered && task.state == TaskState::Pending {
            return invalid(
                "state",
                "a task cannot be pending once its job has reached the commit",
            );
        }
        text("error", task.error.as_deref())?;
        facts::task(task)?;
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

pub fn each<'a, T: 'a>(
    list: &str,
    items: impl IntoIterator<Item = &'a T>,
    check: impl Fn(&T) -> Checked,
) -> Checked {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        check(item).map_err(|error| error.within(format_args!("{list}[{index}]")))
    })
}

fn unique<Id: Copy + Eq + Hash + Display>(
    list: &str,
    field: &str,
    ids: impl Iterator<Item = Option<Id>>,
) -> Checked {
    let mut seen = IdMap::default();
    for (index, id) in ids.enumerate() {
        if let Some(id) = id
            && let Some(first) = seen.insert(id, index)
        {
            return Err(duplicate(list, field, id, first, index));
        }
    }
    Ok(())
}

fn duplicate(list: &str, field: &str, id: impl Display, first: usize, second: usize) -> Error {
    let message = format!("{id} is already the {field} of {list}[{first}]");
    Error::new(ErrorCode::Duplicate, format!("{list}[{second}].{field}"), message)
}

pub fn time(field: &str, time_ms: impl Into<Option<u64>>) -> Checked {
    match time_ms.into() {
        Some(time_ms) if time_ms > MAX_TIME_MS => {
            let message = format!("{time_ms} is past the latest time, {MAX_TIME_MS} milliseconds");
            Err(Error::new(ErrorCode::InvalidValue, field, message))
        }
        _ => Ok(()),
    }
}

pub fn text(field: &str, text: Option<&str>) -> Checked {
    at_most(field, text.map_or(0, str::len), MAX_TEXT_BYTES, "bytes")
}

pub fn at_most(field: &str, count: usize, limit: usize, unit: &str) -> Checked {
    if count <= limit {
        return Ok(());
    }
    let message = format!("{count} {unit} exceed the limit of {limit}");
    Err(Error::new(ErrorCode::TooLarge, field, message))
}
