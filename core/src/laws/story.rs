//! The lines of a trace in words, so that a failure reads as a short story.

use crate::model::{Decisions, Event, PartitionId, TxnId};
use crate::trace::Line;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// One thing that happened, and what it happened to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sentence {
    /// The partition that it names.
    pub partition: Option<PartitionId>,
    /// The transaction that it names.
    pub txn: Option<TxnId>,
    /// Such as `node 2 answered transaction 9`.
    pub text: String,
}

/// A sentence for an event or a snapshot, and one for each decision of a poll.
pub fn story(line: &Line) -> Vec<Sentence> {
    match line {
        Line::Snapshot(data) => {
            Vec::from([about(None, None, format!("a scheduler started at {} ms", data.now_ms))])
        }
        Line::Event(event) => Vec::from([of_event(event)]),
        Line::Poll(decisions) => of_poll(decisions),
    }
}

fn about(
    partition: impl Into<Option<PartitionId>>,
    txn: impl Into<Option<TxnId>>,
    text: String,
) -> Sentence {
    Sentence { partition: partition.into(), txn: txn.into(), text }
}

fn of_poll(it: &Decisions) -> Vec<Sentence> {
    let at = |partition, txn: Option<TxnId>, did: String| {
        about(partition, txn, format!("the poll at {} ms {did}", it.now_ms))
    };
    let cancels = it
        .cancels
        .iter()
        .map(|it| at(it.partition, Some(it.txn), format!("cancelled transaction {}", it.txn)));
    let commits = it.commits.iter().map(|it| {
        at(it.partition, Some(it.txn), format!("asked to commit transaction {}", it.txn))
    });
    let aborts = it.aborts.iter().map(|it| {
        at(it.partition, Some(it.txn), format!("aborted transaction {} ({})", it.txn, it.error))
    });
    let retries = it.retries.iter().map(|it| {
        at(
            it.partition,
            Some(it.txn),
            format!("asked again to {} transaction {}", it.ending, it.txn),
        )
    });
    let skips = it.skips.iter().map(|it| {
        at(it.partition, None, format!("passed over partition {} ({})", it.partition, it.reason))
    });
    let delays = it.delays.iter().map(|it| {
        at(
            it.partition,
            None,
            format!("delayed partition {} until {} ms ({})", it.partition, it.until_ms, it.reason),
        )
    });
    let starts = it
        .starts
        .iter()
        .map(|it| at(it.partition, None, format!("started partition {}", it.partition)));
    let forgets = it.forgets.iter().map(|id| at(*id, None, format!("forgot partition {id}")));
    cancels
        .chain(commits)
        .chain(aborts)
        .chain(retries)
        .chain(skips)
        .chain(delays)
        .chain(starts)
        .chain(forgets)
        .collect()
}

fn of_event(event: &Event) -> Sentence {
    let with = |error: &Option<String>| {
        error.as_ref().map_or(String::new(), |error| format!(" ({error})"))
    };
    let general = |text| about(None, None, text);
    match *event {
        Event::Role { leader, ready } => {
            general(format!("the role became leader: {leader}, ready: {ready}"))
        }
        Event::Leftover(it) => about(
            it.partition,
            it.txn,
            format!("transaction {} of partition {} was left over", it.txn, it.partition),
        ),
        Event::Configure(ref changes) => {
            let changes: Vec<_> =
                changes.iter().map(|(key, value)| format!("{key} = {value}")).collect();
            general(format!("the settings changed: {}", changes.join(", ")))
        }
        Event::Host(it) => general(format!(
            "the host said some_tablets: {}, any_node: {}",
            it.some_tablets, it.any_node
        )),
        Event::Node { node, alive } => {
            general(format!("node {node} was {}", if alive { "alive" } else { "dead" }))
        }
        Event::NodeThreads { node, threads } => {
            general(format!("node {node} had {threads} threads"))
        }
        Event::NodeDropped { node } => general(format!("node {node} was dropped")),
        Event::Partition { partition, table, ref tablets, .. } => about(
            partition,
            None,
            format!("partition {partition} of table {table} had {} tablets", tablets.len()),
        ),
        Event::TabletMoved { partition, tablet, .. } => {
            about(partition, None, format!("tablet {tablet} of partition {partition} moved"))
        }
        Event::TableOptions { table, .. } => general(format!("table {table} got new options")),
        Event::SchemaChange { table, active } => general(format!(
            "a schema change of table {table} {}",
            if active { "began" } else { "ended" }
        )),
        Event::PartitionDropped { partition } => {
            about(partition, None, format!("partition {partition} was dropped"))
        }
        Event::TableDropped { table } => general(format!("table {table} was dropped")),
        Event::DbDropped { db } => general(format!("database {db} was dropped")),
        Event::Loaded { partition, version, scores, .. } => {
            let score = scores.map_or("no scores".into(), |it| format!("score {}", it.max));
            about(
                partition,
                None,
                format!("partition {partition} was loaded to version {version}, with {score}"),
            )
        }
        Event::TabletStats { partition, version, .. } => about(
            partition,
            None,
            format!("partition {partition} reported its tablets at version {version}"),
        ),
        Event::Reads { partition, per_s } => {
            about(partition, None, format!("partition {partition} had {per_s} reads a second"))
        }
        Event::Gain { partition, version, gained } => {
            let gain = if gained { "something" } else { "nothing" };
            about(
                partition,
                None,
                format!("version {version} of partition {partition} gained {gain}"),
            )
        }
        Event::Manual { partition } => {
            about(partition, None, format!("partition {partition} was requested"))
        }
        Event::Began { partition, started_ms, txn } => about(
            partition,
            txn,
            format!(
                "transaction {txn} began for the start of partition {partition} at {started_ms} ms"
            ),
        ),
        Event::BeginRefused { partition, ref error, .. } => about(
            partition,
            None,
            format!("the begin for partition {partition} was refused{}", with(error)),
        ),
        Event::SendFailed { txn, node, ref error } => about(
            None,
            txn,
            format!("transaction {txn} could not be sent to node {node}{}", with(error)),
        ),
        Event::TaskProgress { txn, node, done, .. } => {
            about(None, txn, format!("node {node} had done {done} of transaction {txn}"))
        }
        Event::TaskReplied { txn, node, ref failed_tablets, ref error } => about(
            None,
            txn,
            format!(
                "node {node} answered transaction {txn} with {} failed tablets{}",
                failed_tablets.len(),
                with(error)
            ),
        ),
        Event::TaskFailed { txn, node, ref error } => {
            about(None, txn, format!("node {node} failed transaction {txn}{}", with(error)))
        }
        Event::Committed { txn } => about(None, txn, format!("transaction {txn} was committed")),
        Event::CommitFailed { txn, ref error } => {
            about(None, txn, format!("the commit of transaction {txn} failed{}", with(error)))
        }
        Event::CommitUnknown { txn, ref error } => about(
            None,
            txn,
            format!("the commit of transaction {txn} had an unknown outcome{}", with(error)),
        ),
        Event::Published { txn, partition, version, .. } => about(
            partition,
            txn,
            format!(
                "transaction {txn} became visible as version {version} of partition {partition}"
            ),
        ),
        Event::EndingFailed { ending, txn, partition, ref error, .. } => about(
            partition,
            txn,
            format!("the {ending} of transaction {txn} failed{}", with(error)),
        ),
        Event::TxnAborted { txn } => {
            about(None, txn, format!("transaction {txn} was aborted by another"))
        }
    }
}
