//! Jobs and tablets that fail. Each cause gets a finding of its own, so that its advice fits.

use super::cause::{self, Cause};
use super::{CASES_SHOWN, Case, max_score, worst_few};
use crate::config::PARTIAL_SUCCESS;
use crate::exports::facts::JobRow;
use crate::report::{Finding, Severity};
use crate::sql;
use crate::words::{count, list, score};
use lakepress_core::explain::Span;
use lakepress_core::{PartitionId, Status};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Two failures in a row may be chance; three are a loop.
const LOOP_FAILURES: usize = 3;
/// The cluster as a whole fails if four in five of its latest jobs did, on several partitions.
const LATEST_JOBS: usize = 10;
const SEVERAL_PARTITIONS: usize = 3;
/// A tablet on this run has failed before, even if its status does not say so.
const MANY_RUNS: u64 = 3;

/// A partition that is due, and whose last job failed.
struct Failing<'a> {
    id: u64,
    in_a_row: usize,
    last: &'a JobRow,
}

impl Failing<'_> {
    fn error(&self) -> &str {
        self.last.error.as_deref().unwrap_or_default()
    }
}

pub fn jobs(case: &Case) -> Vec<Finding> {
    let mut failing = Vec::new();
    for (id, jobs) in &case.cluster.jobs {
        // A job that has committed has broken the loop, even if it is not yet published.
        let ended = jobs.iter().rev().filter(|job| job.finished_ms.or(job.committed_ms).is_some());
        let failures: Vec<_> = ended.take_while(|job| job.error.is_some()).collect();
        let stopped = |status| matches!(status, Status::Disabled | Status::BelowThreshold);
        if !failures.is_empty() && !case.partition(*id).is_some_and(|it| stopped(it.status)) {
            failing.push(Failing { id: *id, in_a_row: failures.len(), last: failures[0] });
        }
    }
    failing.sort_by_key(|it| Reverse((it.in_a_row, it.last.finished_ms)));
    let everywhere = cluster_wide(case, &failing);
    let (loops, lone): (Vec<_>, Vec<_>) = failing.into_iter().partition(|it| it.in_a_row > 1);
    let groups = [loops, lone].into_iter().flat_map(|them| cause::grouped(them, Failing::error));
    let groups = groups.map(|(cause, group)| of_one_cause(case, cause, &group));
    // Where all jobs fail alike, one finding says it.
    let is_said = |it: &Finding| {
        it.code == "job_failed"
            && everywhere.as_ref().is_some_and(|all| all.partitions == it.partitions)
    };
    let findings: Vec<_> = groups.filter(|it| !is_said(it)).collect();
    everywhere.into_iter().chain(findings).collect()
}

fn cluster_wide(case: &Case, failing: &[Failing]) -> Option<Finding> {
    let jobs = case.cluster.exports.jobs.values();
    let mut latest: Vec<_> = jobs.filter(|job| job.finished_ms.is_some()).collect();
    latest.sort_by_key(|job| Reverse(job.finished_ms));
    latest.truncate(LATEST_JOBS);
    let failed = latest.iter().filter(|job| job.error.is_some()).count();
    if failing.len() < SEVERAL_PARTITIONS || failed * 5 < latest.len() * 4 {
        return None;
    }
    let ids: Vec<_> = failing.iter().map(|it| it.id).collect();
    let title = format!("Jobs fail across the cluster, on {}", case.subject(&ids));
    let mut finding = Finding::new("cluster_failing", Severity::Critical, title, &ids);
    let groups = cause::grouped(failing.iter().collect(), |it| it.error());
    let (cause, commonest) = groups.iter().max_by_key(|(_, group)| group.len())?;
    finding.evidence = vec![
        format!("{failed} of the last {} failed.", count(latest.len(), "job")),
        format!(
            "On {}: {}",
            list(commonest.iter().map(|it| case.label(it.id))),
            commonest[0].error()
        ),
    ];
    finding.advice = format!(
        "Look at what they share, the nodes or the store; more slots will not help. {}",
        cause.advice()
    );
    Some(finding)
}

fn of_one_cause(case: &Case, cause: Cause, group: &[Failing]) -> Finding {
    let ids: Vec<_> = group.iter().map(|it| it.id).collect();
    let (code, severity, title) = match group[0].in_a_row {
        1 if cause == Cause::Cancelled => {
            ("job_failed", Severity::Note, "The last job was cancelled on")
        }
        1 => ("job_failed", Severity::Warning, "The last job failed on"),
        LOOP_FAILURES.. => ("failure_loop", Severity::Critical, "Failure loop on"),
        _ => ("failure_loop", Severity::Warning, "Failure loop on"),
    };
    let mut finding = Finding::new(code, severity, format!("{title} {}", case.subject(&ids)), &ids);
    finding.evidence = case.each(&ids, |index| describe(case, &group[index]));
    for (index, it) in group.iter().take(CASES_SHOWN).enumerate().rev() {
        finding.evidence.insert(index + 1, format!("Last error: {}", it.error()));
    }
    if code == "job_failed" {
        finding
            .evidence
            .push("The job list is short, so earlier failures may have left it.".into());
    }
    finding.advice = format!("More slots will not help. {}", cause.advice());
    if cause == Cause::Unknown {
        let txns = list(group.iter().map(|it| it.last.txn));
        finding.advice += &format!(" Search them for transaction {txns}.");
    }
    let could_commit_the_rest = |it: &Failing| {
        it.error().to_ascii_lowercase().contains("tablet")
            && !case.cluster.row(it.id).is_some_and(|row| case.cluster.is_bundled(row.table))
    };
    if code == "failure_loop"
        && matches!(cause, Cause::Unknown | Cause::Corruption)
        && case.cluster.has_setting(PARTIAL_SUCCESS)
        && !case.values().allow_partial_success
        && group.iter().any(could_commit_the_rest)
    {
        finding.advice += " If one tablet is at fault, this lets the others commit. It applies to \
                           every table, and such jobs then show no error:";
        finding.sql.push(sql::admin_set(PARTIAL_SUCCESS, true));
    }
    finding
}

fn describe(case: &Case, it: &Failing) -> String {
    let ago = case.ago(it.last.finished_ms.unwrap_or(0));
    let failures = match it.in_a_row {
        1 => format!("it failed {ago}"),
        failures => format!("{failures} failures in a row, the last {ago}"),
    };
    let until_ms = case.explainer.partition(PartitionId(it.id)).and_then(|it| it.until_ms);
    let wait =
        until_ms.zip(case.cluster.now_ms).map(|(until, now)| Span(until.saturating_sub(now)));
    let scored = case.partition(it.id).filter(|it| it.scores.is_some());
    format!(
        "{failures}{}{}.",
        wait.map(|wait| format!("; next try in {wait}")).unwrap_or_default(),
        scored.map(|it| format!("; max score {}", score(max_score(it)))).unwrap_or_default(),
    )
}

/// A tablet that fails, as its node or its node's log shows it.
struct BadTablet<'a> {
    id: u64,
    partition: Option<u64>,
    circumstances: String,
    error: &'a str,
}

pub fn tablets(case: &Case) -> Vec<Finding> {
    let cluster = case.cluster;
    let jobs = cluster.jobs.iter().flat_map(|(id, jobs)| jobs.iter().map(|job| (job.txn, *id)));
    let partitions: BTreeMap<_, _> = jobs.collect();
    let troubled = cluster.exports.tablets.values().filter(|it| match &it.error {
        Some(error) => Cause::of(error) != Cause::Cancelled,
        None => it.runs >= MANY_RUNS,
    });
    let listed = troubled.map(|it| BadTablet {
        id: it.id,
        partition: partitions.get(&it.txn).copied(),
        circumstances: format!("on node {}, in run {} of transaction {}", it.node, it.runs, it.txn),
        error: it.error.as_deref().unwrap_or("its earlier runs failed"),
    });
    let logged = cluster.exports.logged.iter().map(|(id, it)| BadTablet {
        id: *id,
        partition: it.txn.and_then(|txn| partitions.get(&txn).copied()),
        circumstances: format!("{} in the log", count(it.times, "failure")),
        error: &it.error,
    });
    let groups = cause::grouped(listed.chain(logged).collect(), |it| it.error);
    groups.iter().map(|(cause, group)| tablets_of_one_cause(case, *cause, group)).collect()
}

fn tablets_of_one_cause(case: &Case, cause: Cause, group: &[BadTablet]) -> Finding {
    let mut ids: Vec<_> = group.iter().filter_map(|it| it.partition).collect();
    ids.sort_unstable();
    ids.dedup();
    let of = |id: Option<u64>| id.map(|id| format!(" of {}", case.label(id))).unwrap_or_default();
    let title = match group {
        [one] => format!("Tablet {}{} fails to compact", one.id, of(one.partition)),
        _ => format!("{} fail to compact", count(group.len(), "tablet")),
    };
    let mut finding = Finding::new("tablet_error", Severity::Warning, title, &ids);
    finding.evidence = worst_few(group.iter().map(|it| {
        let owner = of(it.partition.filter(|_| group.len() > 1));
        format!("Tablet {}{owner}, {}: {}", it.id, it.circumstances, it.error)
    }));
    finding.advice = cause.advice().into();
    let unplaced = group.iter().filter(|it| it.partition.is_none()).take(CASES_SHOWN);
    finding.sql.extend(unplaced.map(|it| format!("SHOW TABLET {};", it.id)));
    if !finding.sql.is_empty() {
        finding.advice += " To learn a tablet's table:";
    }
    finding
}
