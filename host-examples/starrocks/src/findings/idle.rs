//! Partitions that are due and get no job, though nothing in the exports holds them back.

use super::{CASES_SHOWN, Case, highest_first, ids_of, max_score};
use crate::exports::facts::{JobRow, PartitionRow};
use crate::release::JOBS_FROM_LEADER;
use crate::report::{Finding, PartitionStatus, Severity, is_made_up};
use crate::sql;
use crate::text::Kind;
use crate::words::score;
use lakepress_core::explain::Span;
use lakepress_core::settings::{GateScope, Selector, Sorter};
use lakepress_core::{Reason, Status};
use std::collections::{BTreeSet, HashMap};

/// A due partition gets a free slot within a cycle, which is a second at most.
const LONG_DUE_MS: u64 = 60_000;
/// A job that ended this recently may have held its slots in the last cycle.
const LAST_CYCLE_MS: u64 = 3_000;
/// Where loads keep a partition's version young, it is long due after this many of them.
const LONG_DUE_LOADS: f64 = 15.0;
/// Few partitions take more loads than this.
const MOST_LOADS_PER_S: f64 = 4.0;

pub fn due_but_idle(case: &Case) -> Option<Finding> {
    let cluster = case.cluster;
    let limit = case.explainer.decisions().slots.limit;
    if !cluster.has(Kind::Jobs) || limit == 0 || cluster.alive().next().is_none() {
        return None;
    }
    let is_due = |it: &&PartitionStatus| {
        (it.status == Status::WouldStart || it.reason == Reason::LIMIT_REACHED)
            && !is_made_up(it.id)
            && !case.is_named(it.id.0, &["stuck_publishing", "partial_success", "useless_success"])
    };
    let due = highest_first(case.partitions.iter().filter(is_due));
    let due: Vec<_> = due.into_iter().filter_map(|it| Some((it, cluster.row(it.id.0)?))).collect();
    let held = slots_in_last_cycle(case);
    let running: Vec<_> =
        cluster.running().filter_map(|(id, job)| Some((cluster.row(id)?, job))).collect();
    let is_proven = |row: &PartitionRow| {
        due_since_ms(case, row).is_some_and(|since_ms| {
            let overtook = |(other, job): &(&PartitionRow, &JobRow)| {
                job.started_ms >= since_ms + LONG_DUE_MS && ranks_below(case, other, row)
            };
            cluster.since(since_ms) >= LONG_DUE_MS && (held < limit || running.iter().any(overtook))
        })
    };
    // The usual causes hold a whole table, so a table with no jobs makes its other partitions suspect.
    let table = |row: &PartitionRow| cluster.exports.main_table(row.table);
    let proven: HashMap<_, _> =
        due.iter().filter(|(_, row)| is_proven(row)).map(|(_, row)| (row.id, table(row))).collect();
    let held_tables: BTreeSet<_> = proven.values().collect();
    let active = active_tables(case);
    let is_suspect = |row: &PartitionRow| {
        !active.contains(&table(row))
            && (held_tables.contains(&table(row))
                || held < limit && is_due_for_many_loads(case, row))
    };
    let (idle, rows): (Vec<_>, Vec<_>) =
        due.into_iter().filter(|(_, row)| proven.contains_key(&row.id) || is_suspect(row)).unzip();
    let ids = ids_of(&idle);
    let title = format!("Due, but not started: {}", case.subject(&ids));
    let mut finding = Finding::new("due_but_idle", Severity::Warning, title, &ids);
    finding.evidence = case.each(&ids, |index| {
        let since_ms = due_since_ms(case, rows[index]).filter(|_| proven.contains_key(&ids[index]));
        let since =
            since_ms.map(|since_ms| format!(" for at least {}", Span(cluster.since(since_ms))));
        format!(
            "due{}, with max score {}.",
            since.unwrap_or_default(),
            score(max_score(idle[index]))
        )
    });
    finding.evidence.push(if held < limit {
        format!("{} of {limit} slots are free, and no job is listed.", limit - held)
    } else {
        "Jobs of lower scores have started since, and no job is listed.".into()
    });
    advise(case, &ids, &mut finding);
    (!ids.is_empty()).then_some(finding)
}

/// The most that the last cycle can have counted. Every job counts in full, since a node that has
/// answered by now may not have then.
fn slots_in_last_cycle(case: &Case) -> u64 {
    let cluster = case.cluster;
    let counts = |job: &&&JobRow| {
        job.committed_ms
            .or(job.finished_ms)
            .is_none_or(|end_ms| cluster.since(end_ms) <= LAST_CYCLE_MS)
    };
    let slots = cluster.jobs.iter().flat_map(|(id, jobs)| {
        let buckets = cluster.row(*id).map_or(1, |row| row.buckets);
        jobs.iter()
            .filter(counts)
            .map(move |job| buckets.max(cluster.tablets(job.txn).count()) as u64)
    });
    slots.sum()
}

/// Its scores have not changed since its last version, and its delay may have ended later.
fn due_since_ms(case: &Case, row: &PartitionRow) -> Option<u64> {
    let values = case.values();
    let last = case.cluster.jobs.get(&row.id).and_then(|jobs| jobs.last());
    let delay_ms = |job: &JobRow| match job.error {
        Some(_) => values.delay_after_failures_ms(1),
        None => values.delay_after_success_ms(1),
    };
    let version_ms = row.version_ms.filter(|_| values.selector == Selector::Score)?;
    let deadline_ms = match last {
        Some(job) => job.finished_ms? + delay_ms(job),
        // Its last job may have been among those that left the list.
        None => case
            .forgotten_before_ms
            .map_or(0, |end_ms| end_ms.min(version_ms) + values.delay_after_success_ms(1)),
    };
    Some(version_ms.max(deadline_ms))
}

/// Loads only raise a running job's scores, so if it ranks below now, it did when it started.
fn ranks_below(case: &Case, one: &PartitionRow, other: &PartitionRow) -> bool {
    case.values().sorter == Sorter::Score
        && one.scores.avg < other.scores.avg
        && one.scores.max < other.scores.max
}

/// Whether a partition that loads keep changing has been due for long, going by its score.
fn is_due_for_many_loads(case: &Case, row: &PartitionRow) -> bool {
    let (values, max) = (case.values(), row.scores.max);
    let loads = row.version.zip(row.compacted_version).map(|(now, then)| now.saturating_sub(then));
    let loads = loads.map_or(max, |loads| (loads as f64).min(max));
    let loads_while_due = loads * (max - values.min_score) / max;
    // A job that has left the list may have begun a delay, in which the score rightly climbed.
    let may_be_delayed = case
        .forgotten_before_ms
        .is_some_and(|end_ms| case.cluster.since(end_ms) < values.success_delay_ms);
    let is_long_due = if may_be_delayed {
        loads_while_due >= MOST_LOADS_PER_S * values.success_delay_ms as f64 / 1_000.0
    } else {
        // Only a large load that has just become visible excuses a high score.
        let is_just_loaded = loads < 3.0
            && row.version_ms.is_some_and(|at_ms| case.cluster.since(at_ms) <= LAST_CYCLE_MS);
        loads_while_due >= LONG_DUE_LOADS || max >= case.behind_score() && !is_just_loaded
    };
    values.selector == Selector::Score && max >= 2.0 * values.min_score && is_long_due
}

/// The tables with a job that runs, or whose delay has only just ended.
fn active_tables(case: &Case) -> BTreeSet<usize> {
    let cluster = case.cluster;
    let recent_ms = LONG_DUE_MS + case.values().success_delay_ms;
    let is_recent =
        |job: &&JobRow| job.finished_ms.is_none_or(|end_ms| cluster.since(end_ms) < recent_ms);
    let active = cluster.jobs.iter().filter(|(_, jobs)| jobs.iter().any(is_recent));
    active.filter_map(|(id, _)| Some(cluster.exports.main_table(cluster.row(*id)?.table))).collect()
}

fn advise(case: &Case, ids: &[u64], finding: &mut Finding) {
    let (cluster, values) = (case.cluster, case.values());
    let scope =
        if values.restart_gate == GateScope::Cluster { "the whole cluster" } else { "its table" };
    let mut causes = vec![
        format!(
            "a compaction transaction from before a restart or leader change, which holds {scope}"
        ),
        "a schema change".into(),
        "a tablet with no live node, or loads being disabled, which only fe.log shows".into(),
    ];
    if values.punish_factor_max > 1 {
        causes.push(
            "a delay that has doubled, up to an hour, after jobs that left the score unchanged"
                .into(),
        );
    }
    if case
        .forgotten_before_ms
        .is_some_and(|end_ms| cluster.since(end_ms) < values.failure_delay_ms)
    {
        causes.push("a failure that has already left the short job list".into());
    }
    if cluster.exports.jobs.is_empty() && !cluster.release.has(JOBS_FROM_LEADER) {
        causes.insert(0, "that the exports are from a follower, which lists no jobs".into());
    }
    finding.advice = format!("More slots will not help. The cause may be: {}.", causes.join("; "));
    if values.restart_gate_needs_publish {
        finding.advice += " In this release a transaction that was aborted after a restart holds its \
                           table until the next restart.";
    }
    finding.advice += " These show the transactions and the schema changes:";
    let dbs = case.databases(ids);
    for db in dbs.iter().take(CASES_SHOWN) {
        finding.sql.extend(sql::running_transactions(db));
        finding
            .sql
            .extend(sql::identifier(db).map(|db| format!("SHOW ALTER TABLE COLUMN FROM {db};")));
    }
    if finding.sql.is_empty() {
        finding.sql = vec![sql::TRANSACTIONS.into(), "SHOW ALTER TABLE COLUMN;".into()];
    }
}
