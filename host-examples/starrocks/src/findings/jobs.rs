//! Transactions that are not published, and jobs that do not end.

use super::{CASES_SHOWN, Case};
use crate::exports::facts::{JobRow, PartitionRow};
use crate::report::{Finding, Severity};
use crate::{sql, words};
use lakepress_core::explain::Span;
use std::cmp::Reverse;

/// Publishing normally takes about a second.
const UNPUBLISHED_MS: u64 = 30_000;
/// A visible version of this age is stuck if others are committed behind it.
const STALE_VERSION_MS: u64 = 2 * 60_000;
/// No burst of loads leaves this many unpublished on an idle partition, or on any partition.
const MANY_UNPUBLISHED: u64 = 10;
const TOO_MANY_UNPUBLISHED: u64 = 50;
const LONG_JOB_MS: u64 = 30 * 60_000;

pub fn version_gap(case: &Case) -> Option<Finding> {
    let judged = |row: &PartitionRow| {
        let gap = row.next_version?.checked_sub(row.version?)?;
        let is_stale =
            row.version_ms.is_some_and(|at_ms| case.cluster.since(at_ms) >= STALE_VERSION_MS);
        let severity = match (gap.checked_sub(1)?, is_stale) {
            (MANY_UNPUBLISHED.., true) => Severity::Critical,
            (TOO_MANY_UNPUBLISHED.., _) | (2.., true) => Severity::Warning,
            // The first load after a pause looks just like this for a moment.
            (1, true) => Severity::Note,
            _ => return None,
        };
        (!case.is_named(row.id, &["unpublished_commit"])).then_some((
            severity,
            gap,
            row.id,
            row.version_ms,
        ))
    };
    let mut stuck: Vec<_> = case.cluster.exports.partitions.iter().filter_map(judged).collect();
    stuck.sort_unstable_by_key(|it| Reverse(*it));
    let severity = stuck.first()?.0;
    stuck.retain(|it| it.0 >= severity.min(Severity::Warning));
    let ids: Vec<_> = stuck.iter().map(|it| it.2).collect();
    let state = if severity == Severity::Note { "may be stuck" } else { "is stuck" };
    let title = format!("Publishing {state} on {}", case.subject(&ids));
    let mut finding = Finding::new("stuck_publishing", severity, title, &ids);
    finding.evidence = case.each(&ids, |index| {
        let (_, gap, _, version_ms) = stuck[index];
        let age = version_ms.map(|at_ms| format!(", which last moved {}", case.ago(at_ms)));
        format!("the next version is {gap} ahead of the visible one{}.", age.unwrap_or_default())
    });
    finding.advice = "Committed loads and compactions stay invisible behind the oldest, so more slots will not \
                      help. Find the oldest COMMITTED transaction and its error here, and in the leader's fe.log:"
        .into();
    let dbs = case.databases(&ids);
    finding.sql.extend(dbs.into_iter().take(CASES_SHOWN).filter_map(sql::running_transactions));
    if finding.sql.is_empty() {
        finding.sql.push(sql::TRANSACTIONS.into());
    }
    Some(finding)
}

pub fn unpublished(case: &Case) -> Option<Finding> {
    let committed =
        case.cluster.running().filter_map(|(id, job)| Some((job.committed_ms?, id, job.txn)));
    let mut stuck: Vec<_> =
        committed.filter(|(at_ms, ..)| case.cluster.since(*at_ms) >= UNPUBLISHED_MS).collect();
    stuck.sort_unstable();
    let ids: Vec<_> = stuck.iter().map(|(_, id, _)| *id).collect();
    let title = format!("Committed but not published: {}", case.subject(&ids));
    let mut finding = Finding::new("unpublished_commit", Severity::Critical, title, &ids);
    finding.evidence = case.each(&ids, |index| {
        let (committed_ms, id, txn) = stuck[index];
        let gap = case.cluster.row(id).and_then(|row| row.next_version?.checked_sub(row.version?));
        let gap = gap.map(|gap| format!(" The next version is {gap} ahead of the visible one."));
        format!(
            "transaction {txn} was committed {}.{}",
            case.ago(committed_ms),
            gap.unwrap_or_default()
        )
    });
    finding.advice = "Later loads stay invisible behind it. It holds no slots, so more slots will not help, \
                      and it cannot be cancelled. Look for the publish error here and in the leader's fe.log."
        .into();
    finding.sql.extend(stuck.iter().take(CASES_SHOWN).filter_map(|(_, id, txn)| {
        let db = sql::identifier(case.databases(&[*id]).first()?)?;
        Some(format!("SHOW TRANSACTION FROM {db} WHERE id = {txn};"))
    }));
    (!ids.is_empty()).then_some(finding)
}

pub fn long_running(case: &Case) -> Option<Finding> {
    let is_long = |job: &JobRow| {
        job.committed_ms.is_none() && case.cluster.since(job.started_ms) >= LONG_JOB_MS
    };
    let mut long: Vec<_> = case.cluster.running().filter(|(_, job)| is_long(job)).collect();
    long.sort_by_key(|(_, job)| job.started_ms);
    let ids: Vec<_> = long.iter().map(|(id, _)| *id).collect();
    let title = format!("Compacting for over {}: {}", Span(LONG_JOB_MS), case.subject(&ids));
    let mut finding = Finding::new("long_job", Severity::Warning, title, &ids);
    finding.evidence = case.each(&ids, |index| {
        let job = long[index].1;
        let mut nodes: Vec<_> = case.cluster.tablets(job.txn).map(|tablet| tablet.node).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let waits = nodes.first().map(|_| format!(" and waits for node {}", words::list(&nodes)));
        format!(
            "transaction {} began {}{}.",
            job.txn,
            case.ago(job.started_ms),
            waits.unwrap_or_default()
        )
    });
    finding.advice =
        "A job keeps its slots for up to a day. If its progress does not move, cancel it; \
                      its work is lost, and its nodes must still answer."
            .into();
    finding.sql.extend(
        long.iter()
            .take(CASES_SHOWN)
            .map(|(_, job)| format!("CANCEL COMPACTION WHERE TXN_ID = {};", job.txn)),
    );
    (!long.is_empty()).then_some(finding)
}
