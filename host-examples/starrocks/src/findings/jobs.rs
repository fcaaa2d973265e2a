//! Jobs that fail, never publish or never end.

use super::{CASES_SHOWN, Case, max_score};
use crate::exports::facts::JobRow;
use crate::report::{Finding, Severity};
use crate::{sql, words};
use lakepress_core::explain::Span;
use lakepress_core::{PartitionId, Status};
use std::cmp::Reverse;

/// Two failures in a row may be chance; three are a loop.
const LOOP_FAILURES: usize = 3;
/// Publishing normally takes about a second.
const UNPUBLISHED_MS: u64 = 30_000;
const LONG_JOB_MS: u64 = 30 * 60_000;
const PARTIAL_SUCCESS: &str = "lake_compaction_allow_partial_success";

pub fn failure_loop(case: &Case) -> Option<Finding> {
    let mut loops = Vec::new();
    for (id, jobs) in &case.cluster.jobs {
        // A job that has committed has broken the loop, even if it is not yet published.
        let ended = jobs.iter().rev().filter(|job| job.finished_ms.or(job.committed_ms).is_some());
        let failures: Vec<_> = ended.take_while(|job| job.error.is_some()).collect();
        let stopped = |status| matches!(status, Status::Disabled | Status::BelowThreshold);
        if failures.len() >= 2 && !case.partition(*id).is_some_and(|it| stopped(it.status)) {
            loops.push((*id, failures.len(), *failures[0]));
        }
    }
    loops.sort_by_key(|(_, failures, _)| Reverse(*failures));
    let severity =
        if loops.first()?.1 >= LOOP_FAILURES { Severity::Critical } else { Severity::Warning };
    let ids: Vec<_> = loops.iter().map(|(id, ..)| *id).collect();
    let mut finding = Finding::new(
        "failure_loop",
        severity,
        format!("Failure loop on {}", case.subject(&ids)),
        &ids,
    );
    finding.evidence = case.each(&ids, |index| {
        let (id, failures, last) = loops[index];
        let until_ms = case.explainer.partition(PartitionId(id)).and_then(|it| it.until_ms);
        let wait =
            until_ms.zip(case.cluster.now_ms).map(|(until_ms, now_ms)| Span(until_ms - now_ms));
        let score = case
            .partition(id)
            .filter(|it| it.scores.is_some())
            .map(|it| words::score(max_score(it)));
        format!(
            "{failures} failures in a row, the last {}{}{}.",
            case.ago(last.finished_ms.unwrap_or(0)),
            wait.map(|wait| format!("; next try in {wait}")).unwrap_or_default(),
            score.map(|score| format!("; max score {score}")).unwrap_or_default(),
        )
    });
    let shown = loops.iter().take(CASES_SHOWN).enumerate().rev();
    for (index, (.., last)) in shown {
        let error = words::bounded(last.error.clone().unwrap_or_default());
        finding.evidence.insert(index + 1, format!("Last error: {error}"));
    }
    advise(case, loops[0].2, &mut finding);
    Some(finding)
}

fn advise(case: &Case, failure: &JobRow, finding: &mut Finding) {
    let error = failure.error.as_deref().unwrap_or_default().to_ascii_lowercase();
    finding.advice = "More slots will not help. ".into();
    if error.contains("memory") || error.contains("mem limit") {
        finding.advice += "The node ran out of memory: give it more, or run less on it.";
        return;
    }
    finding.advice += &format!("Search the nodes' logs for transaction {}.", failure.txn);
    let is_off = case.cluster.exports.live.values.get(PARTIAL_SUCCESS) == Some(&false.into());
    if is_off && error.contains("tablet") {
        finding.advice +=
            " If one tablet is at fault, this lets the others commit, in every table:";
        finding.sql.push(sql::admin_set(PARTIAL_SUCCESS, true));
    }
}

pub fn unpublished(case: &Case) -> Option<Finding> {
    let committed =
        case.cluster.running().filter_map(|(id, job)| Some((job.committed_ms?, id, job.txn)));
    let mut stuck: Vec<_> =
        committed.filter(|(at_ms, ..)| case.cluster.since(*at_ms) >= UNPUBLISHED_MS).collect();
    stuck.sort_unstable();
    let (_, first, first_txn) = *stuck.first()?;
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
    let db = case
        .cluster
        .row(first)
        .and_then(|row| sql::identifier(case.cluster.table(row).db.as_ref()?));
    finding.sql.extend(db.map(|db| format!("SHOW TRANSACTION FROM {db} WHERE id = {first_txn};")));
    Some(finding)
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
