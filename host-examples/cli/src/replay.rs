//! `lakepress replay`

use crate::output::{Output, list};
use crate::policy::{Layers, PolicyFlags};
use crate::trace;
use anyhow::{Result, bail};
use lakepress_core::explain::Span;
use lakepress_core::trace::{Line, Replay, Step};
use lakepress_core::{Decisions, Job, Reason, SnapshotData};
use serde::Serialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "With --policy, --settings or --set, each recorded poll is also decided under \
    those settings, from the state that the recorded scheduler had then."
)]
pub struct Arguments {
    /// A trace in JSON Lines, or - for standard input
    trace: PathBuf,
    /// How many differing polls and open jobs to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    show: usize,
    #[command(flatten)]
    policy: PolicyFlags,
}

#[derive(Default, Serialize)]
struct Report {
    snapshots: u64,
    events: u64,
    polls: u64,
    commits: usize,
    aborts: usize,
    starts: usize,
    /// Polls that were taken as recorded, by why they cannot be decided again.
    followed_polls: BTreeMap<String, u64>,
    /// Events that were not simply taken, by reason.
    notices: BTreeMap<Reason, Noticed>,
    /// The jobs that had not ended by the last line.
    open_jobs: Vec<Job>,
    #[serde(skip)]
    last_poll_ms: u64,
    #[serde(skip)]
    is_of_earlier_release: bool,
    /// Polls that the other policy decides otherwise.
    differing_polls: u64,
    /// The first of them.
    differences: Vec<Difference>,
}

#[derive(Serialize)]
struct Noticed {
    events: u64,
    ignored: u64,
    first_line: u64,
    first_message: String,
}

#[derive(Serialize)]
struct Difference {
    line: u64,
    now_ms: u64,
    only_recorded: Vec<String>,
    only_other: Vec<String>,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let other = arguments.policy.layers()?;
    let (mut replay, mut report) = (Replay::default(), Report::default());
    trace::read(&arguments.trace, |line, number| {
        if let Some(difference) = compare(&replay, &line, &other, number)? {
            report.differing_polls += 1;
            report
                .differences
                .extend((report.differences.len() < arguments.show).then_some(difference));
        }
        count(replay.verify(&line)?, &line, number, &mut report)
    })?;
    report.open_jobs = replay.scheduler().into_iter().flat_map(|it| it.jobs().cloned()).collect();
    if out.wants_json {
        return out.json(&report);
    }
    show(&report, arguments.show, out)?;
    if other.0.is_empty() { Ok(()) } else { show_differences(&report, out) }
}

fn count(step: Step, line: &Line, number: u64, report: &mut Report) -> Result<()> {
    match line {
        Line::Poll(recorded) => {
            report.polls += 1;
            report.commits += recorded.commits.len();
            report.aborts += recorded.aborts.len();
            report.starts += recorded.starts.len();
            report.last_poll_ms = recorded.now_ms;
        }
        Line::Snapshot(data) => {
            report.snapshots += 1;
            report.is_of_earlier_release = data.rules < SnapshotData::RULES;
        }
        _ => report.events += 1,
    }
    match (step, line) {
        (Step::Differed(replayed), Line::Poll(recorded)) => bail!(
            "the recorded decisions are not what lakepress decides: {}{}",
            first_difference(
                "poll",
                &serde_json::to_value(recorded)?,
                &serde_json::to_value(replayed)?
            ),
            match report.is_of_earlier_release {
                true =>
                    "; an earlier release recorded them, which read some mistaken events otherwise",
                false => "",
            }
        ),
        (Step::Followed(why), _) => *report.followed_polls.entry(why.to_string()).or_default() += 1,
        (Step::Applied(Some(notice)), _) => {
            let first = Noticed {
                events: 0,
                ignored: 0,
                first_line: number,
                first_message: notice.message,
            };
            let noticed = report.notices.entry(notice.reason).or_insert(first);
            noticed.events += 1;
            noticed.ignored += u64::from(notice.ignored);
        }
        _ => {}
    }
    Ok(())
}

fn first_difference(path: &str, recorded: &Value, replayed: &Value) -> String {
    let inner = match (recorded, replayed) {
        (Value::Object(left), Value::Object(right)) => {
            let keys = left.keys().chain(right.keys());
            let mut fields =
                keys.map(|key| (format!("{path}.{key}"), &recorded[key], &replayed[key]));
            fields.find(|(_, left, right)| left != right)
        }
        (Value::Array(left), Value::Array(right)) => {
            let at = (0..left.len().max(right.len())).find(|at| recorded[at] != replayed[at]);
            at.map(|at| (format!("{path}[{at}]"), &recorded[at], &replayed[at]))
        }
        _ => None,
    };
    match inner {
        Some((path, left, right)) => first_difference(&path, left, right),
        None => format!("{path} was recorded as {recorded}, and is now {replayed}"),
    }
}

fn compare(
    replay: &Replay,
    line: &Line,
    other: &Layers,
    number: u64,
) -> Result<Option<Difference>> {
    let (Line::Poll(recorded), Some(scheduler), false) =
        (line, replay.scheduler(), other.0.is_empty())
    else {
        return Ok(None);
    };
    let theirs = actions(&scheduler.what_if(&other.over(scheduler.settings())?, recorded.now_ms));
    let ours = actions(recorded);
    let only = |these: &[String], those: &[String]| {
        let those: HashSet<_> = those.iter().collect();
        these.iter().filter(|action| !those.contains(action)).cloned().collect()
    };
    let (mut only_recorded, mut only_other): (Vec<_>, Vec<_>) =
        (only(&ours, &theirs), only(&theirs, &ours));
    if only_recorded.is_empty() && only_other.is_empty() && ours != theirs {
        // The same actions in another order: show both orders from where they part.
        let same = ours.iter().zip(&theirs).take_while(|(ours, theirs)| ours == theirs).count();
        (only_recorded, only_other) = (ours[same..].to_vec(), theirs[same..].to_vec());
    }
    let now_ms = recorded.now_ms;
    Ok((ours != theirs).then_some(Difference { line: number, now_ms, only_recorded, only_other }))
}

/// What a poll does to partitions. Labels, timeouts and the time of the next poll are left out.
fn actions(decisions: &Decisions) -> Vec<String> {
    let mut actions = Vec::new();
    actions.extend(decisions.cancels.iter().map(|it| format!("cancel {}", it.partition)));
    actions.extend(decisions.commits.iter().map(|it| format!("commit {}", it.partition)));
    actions.extend(decisions.aborts.iter().map(|it| format!("abort {}", it.partition)));
    actions.extend(decisions.retries.iter().map(|it| format!("retry {}", it.partition)));
    actions.extend(decisions.starts.iter().map(|it| format!("start {}", it.partition)));
    actions.extend(decisions.forgets.iter().map(|partition| format!("forget {partition}")));
    actions.extend(decisions.delays.iter().map(|it| {
        format!("delay {} by {} ms", it.partition, it.until_ms.saturating_sub(decisions.now_ms))
    }));
    actions
}

fn show(report: &Report, most: usize, out: &mut Output) -> Result<()> {
    let Report { polls, events, starts, commits, aborts, .. } = report;
    let matched = match report.followed_polls.values().sum() {
        0 => format!("All {polls}"),
        followed => format!("{} of {polls}", polls - followed),
    };
    out.line(format_args!("{matched} polls match the recording ({events} events; {starts} starts, {commits} commits, {aborts} aborts)."))?;
    for (why, polls) in &report.followed_polls {
        out.line(format_args!("{polls} were taken as recorded: {why}."))?;
    }
    let notices = report.notices.iter().map(|(reason, it)| {
        let first = format!("line {}: {}", it.first_line, it.first_message);
        [reason.to_string(), it.events.to_string(), it.ignored.to_string(), first]
    });
    out.table(
        "Events that were not simply taken",
        ["why", "events", "ignored", "the first"],
        notices,
    )?;
    let mut jobs: Vec<_> = report.open_jobs.iter().collect();
    jobs.sort_by_key(|job| job.started_ms);
    let rows = jobs.iter().take(most).map(|job| {
        let age = Span(report.last_poll_ms.saturating_sub(job.started_ms));
        let state = serde_json::to_value(job.state).unwrap_or_default();
        [
            job.partition.to_string(),
            list(job.txn),
            state.as_str().unwrap_or_default().into(),
            age.to_string(),
        ]
    });
    out.table(
        &format!("Jobs left open: {}", jobs.len()),
        ["partition", "txn", "state", "for"],
        rows,
    )
}

fn show_differences(report: &Report, out: &mut Output) -> Result<()> {
    let differing_polls = report.differing_polls;
    out.line("")?;
    out.line(format_args!("The other policy would decide {differing_polls} of them differently."))?;
    let rows = report.differences.iter().map(|it| {
        [it.line.to_string(), it.now_ms.to_string(), list(&it.only_recorded), list(&it.only_other)]
    });
    out.table("", ["line", "at ms", "recorded", "other policy"], rows)?;
    match differing_polls - report.differences.len() as u64 {
        0 => Ok(()),
        more => out.line(format_args!("\u{2026} and {more} more; --show lists more.")),
    }
}
