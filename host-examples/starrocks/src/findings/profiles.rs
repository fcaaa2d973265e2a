//! Jobs that succeed, but slowly or to no effect.

use super::{Case, max_score};
use crate::exports::facts::JobRow;
use crate::exports::profile::{Profile, Quantiles};
use crate::release::BE_CONFIGS_UPDATE;
use crate::report::{Finding, Severity};
use crate::sql;
use crate::words::{count, list, score};
use lakepress_core::explain::Span;

// StarRocks' troubleshooting guide calls more than these too much.
const REMOTE_SHARE: f64 = 0.3;
const QUEUE_S: f64 = 60.0;
/// Remote reads that cost a tablet less than this do no harm, whatever their share.
const REMOTE_S: f64 = 10.0;
/// A job this quick cannot have been outrun by loads.
const QUICK_JOB_MS: u64 = 3_000;
const USELESS_JOBS: usize = 3;
/// Few loads add more files than this to a tablet.
const FILES_IN_A_LOAD: f64 = 10.0;

/// Each partition's profile over its listed jobs and its tablets at work, the highest `key` first.
fn ranked(case: &Case, key: impl Fn(&Profile) -> Option<f64>) -> (Vec<u64>, Vec<Profile>) {
    let sums = case.cluster.jobs.iter().filter_map(|(id, jobs)| {
        let mut sum = Profile::default();
        for job in jobs {
            let at_work =
                case.cluster.tablets(job.txn).filter(|it| !it.queued && job.profile.is_none());
            job.profile.into_iter().chain(at_work.map(|it| it.profile)).for_each(|it| sum += it);
        }
        Some((key(&sum)?, *id, sum))
    });
    let mut sums: Vec<_> = sums.collect();
    sums.sort_by(|a, b| b.0.total_cmp(&a.0));
    sums.into_iter().map(|(_, id, sum)| (id, sum)).unzip()
}

fn seconds(seconds: f64) -> Span {
    Span((seconds as u64).saturating_mul(1_000))
}

pub fn remote_reads(case: &Case) -> Option<Finding> {
    let share = |it: &Profile| it.read_remote_mb / (it.read_remote_mb + it.read_local_mb);
    let (ids, sums) = ranked(case, |it| {
        Some(it.per_tablet(it.read_remote_sec))
            .filter(|cost| share(it) > REMOTE_SHARE && *cost >= REMOTE_S)
    });
    let title = format!("Jobs miss the data cache: {}", case.subject(&ids));
    let mut finding = Finding::new("remote_reads", Severity::Warning, title, &ids);
    finding.evidence = case.each(&ids, |index| {
        let it = &sums[index];
        let cost = seconds(it.per_tablet(it.read_remote_sec));
        format!(
            "{:.0}% of the bytes were read from remote storage, which took {cost} a tablet.",
            100.0 * share(it)
        )
    });
    let uncached = ids.iter().filter(|id| case.cluster.row(**id).is_some_and(|row| row.cache_off));
    let uncached: Vec<_> = uncached.map(|id| case.cluster.name(*id)).collect();
    let full: Vec<_> = case.cluster.alive().filter(|it| it.cache_full).map(|it| it.id).collect();
    finding.advice = "More slots will not help.".into();
    if !uncached.is_empty() {
        finding.advice += &format!(
            " The data cache is off for {}: see the table's datacache properties.",
            list(&uncached)
        );
    }
    if uncached.len() < ids.len() && !full.is_empty() {
        finding.advice += &format!(
            " The data cache is full on node {}: give it more disk, or add nodes.",
            list(full)
        );
    } else if uncached.len() < ids.len() {
        finding.advice += " Check that the nodes' data cache is on and large enough. It is also cold for a \
                           while after nodes were added or replaced.";
    }
    (!ids.is_empty()).then_some(finding)
}

pub fn queueing(case: &Case) -> Option<Finding> {
    let (ids, sums) =
        ranked(case, |it| Some(it.per_tablet(it.in_queue_sec)).filter(|wait| *wait > QUEUE_S));
    let title = format!("Tablets wait for threads on the nodes: {}", case.subject(&ids));
    let mut finding = Finding::new("node_queueing", Severity::Warning, title, &ids);
    finding.evidence = case.each(&ids, |index| {
        let wait = seconds(sums[index].per_tablet(sums[index].in_queue_sec));
        format!("a tablet waited {wait} on average in its node's queue.")
    });
    finding.advice =
        "More slots would only lengthen the queues. Add nodes, or raise their compact_threads \
                      (4 by default), which takes CPU and memory from queries."
            .into();
    if case.cluster.release.has(BE_CONFIGS_UPDATE) {
        finding.advice += " To see it, and to raise it until the nodes restart:";
        finding.sql = vec![sql::THREADS.into(), sql::MORE_THREADS.into()];
    }
    (!ids.is_empty()).then_some(finding)
}

/// For each partition that is still due, its latest jobs that all succeeded and are `alike`.
fn streaks<'a>(case: &Case<'a>, alike: impl Fn(&JobRow) -> bool) -> Vec<(u64, Vec<&'a JobRow>)> {
    let min_score = case.values().min_score;
    let streaks = case.cluster.jobs.iter().filter_map(|(id, jobs)| {
        let ended = jobs.iter().copied().rev().filter(|job| job.finished_ms.is_some());
        let streak: Vec<_> = ended.take_while(|job| job.error.is_none() && alike(job)).collect();
        let is_due = case.cluster.row(*id).is_none_or(|row| row.scores.max >= min_score);
        (is_due && !streak.is_empty()).then_some((*id, streak))
    });
    let mut streaks: Vec<_> = streaks.collect();
    streaks.sort_by_key(|(_, streak)| std::cmp::Reverse(streak.len()));
    streaks
}

/// The max score before the oldest of these jobs and after the newest, if it did not fall.
fn unlowered(streak: &[&JobRow]) -> Option<(f64, f64)> {
    let before = streak.last()?.profile?.score_before?.max;
    let after = streak.first()?.profile?.score_after?.max;
    (after >= before).then_some((score(before), score(after)))
}

pub fn partial_success(case: &Case) -> Option<Finding> {
    let streaks = streaks(case, |job| job.profile.is_some_and(|it| it.partial_success));
    let ids: Vec<_> = streaks.iter().map(|(id, _)| *id).collect();
    let title = format!("Jobs only partly succeed on {}", case.subject(&ids));
    let mut finding = Finding::new("partial_success", Severity::Warning, title, &ids);
    finding.evidence = case.each(&ids, |index| {
        let streak = &streaks[index].1;
        let effect = unlowered(streak).map(|(before, after)| {
            format!(" The max score does not fall: {before} before, {after} after.")
        });
        format!(
            "some tablet failed in {} with no error shown, last in transaction {}.{}",
            count(streak.len(), "job"),
            streak[0].txn,
            effect.unwrap_or_default()
        )
    });
    finding.advice =
        "More slots will not help. Search the nodes' logs for that transaction, or read STATUS in \
                      be_cloud_native_compactions while the next job runs:"
            .into();
    finding.sql.push(sql::TABLETS.into());
    (!ids.is_empty()).then_some(finding)
}

fn scores(job: &JobRow) -> Option<(Quantiles, Quantiles)> {
    job.profile.and_then(|it| it.score_before.zip(it.score_after))
}

/// Whether jobs that did not lower the max score, or do not say, left it alone for want of effect.
/// Loads that arrive during a job also keep a score level, and that does no harm while it is low.
fn is_useless(case: &Case, id: u64, streak: &[&JobRow]) -> Option<bool> {
    let row = case.cluster.row(id);
    let is_behind = row.is_some_and(|row| row.scores.max >= case.behind_score());
    let is_quick = |job: &&JobRow| {
        job.committed_ms.is_some_and(|at_ms| at_ms <= job.started_ms + QUICK_JOB_MS)
    };
    let is_unchanged = |job: &&JobRow| scores(job).is_some_and(|(before, after)| before == after);
    let is_long = streak.len() >= USELESS_JOBS;
    if scores(streak[0]).is_some() {
        return Some(if is_behind {
            streak.len() > 1 || is_quick(&streak[0])
        } else {
            is_long && streak.iter().all(is_unchanged)
        });
    }
    // With no scores in the profile, the sign is a score that the loads since cannot account for.
    let loads = row?.version?.checked_sub(row?.compacted_version?)?;
    Some(if is_behind {
        streak.len() > 1 && row?.scores.max >= FILES_IN_A_LOAD * (loads as f64 + 1.0)
    } else {
        is_long && loads == 0 && streak.iter().all(is_quick)
    })
}

pub fn useless_success(case: &Case) -> Option<Finding> {
    let mut streaks =
        streaks(case, |job| scores(job).is_none_or(|(before, after)| after.max >= before.max));
    streaks.retain(|(id, streak)| {
        is_useless(case, *id, streak) == Some(true) && !case.is_named(*id, &["partial_success"])
    });
    let ids: Vec<_> = streaks.iter().map(|(id, _)| *id).collect();
    let title = format!("Jobs succeed and the max score does not fall: {}", case.subject(&ids));
    let mut finding = Finding::new("useless_success", Severity::Warning, title, &ids);
    finding.evidence = case.each(&ids, |index| {
        let (id, streak) = &streaks[index];
        let scores = match unlowered(streak) {
            Some((before, after)) => format!("{before} before and {after} after"),
            None => format!("still {} after", score(case.partition(*id).map_or(0.0, max_score))),
        };
        format!("max score {scores} {}.", count(streak.len(), "job"))
    });
    finding.advice = "More slots will not help. Either loads add files as fast as a job merges them, so load less \
                      often, or the nodes find nothing that they are willing to merge."
        .into();
    if case.values().allow_partial_success && streaks.iter().any(|(_, it)| scores(it[0]).is_none())
    {
        finding.advice +=
            " Or one tablet fails each time, which partial success hides: see the nodes' logs.";
    }
    if let Some(cost) = case.manual_compaction(&ids, &mut finding) {
        finding.advice += &format!(" A manual compaction may help where nothing is merged. {cost}");
    }
    (!ids.is_empty()).then_some(finding)
}
