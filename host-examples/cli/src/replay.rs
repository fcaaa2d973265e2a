//! `lakepress replay`

use crate::input;
use crate::output::{Output, list};
use crate::policy::{Layers, PolicyFlags};
use anyhow::{Context, Result, bail, ensure};
use lakepress_core::trace::{Line, Replay};
use lakepress_core::{Decisions, Error, json};
use serde::Serialize;
use serde_json::Value;
use std::collections::HashSet;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "With --policy, --settings or --set, each recorded poll is also decided under \
    those settings, from the state that the recorded scheduler had then."
)]
pub struct Arguments {
    /// A trace in JSON Lines, or - for standard input
    trace: PathBuf,
    /// How many differing polls to show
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
    /// Polls that the other policy decides otherwise.
    differing_polls: u64,
    /// The first of them.
    differences: Vec<Difference>,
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
    let name = input::name(&arguments.trace);
    let (mut replay, mut report) = (Replay::default(), Report::default());
    input::lines(&arguments.trace, |text, number| {
        let place = || format!("{name}: line {number}");
        let line = json::read(text).map_err(|mut error: Error| {
            let column = error.position.take().map_or(1, |(_, column)| column);
            anyhow::Error::new(error).context(format!("{}, column {column}", place()))
        })?;
        if let Some(difference) = compare(&replay, &line, &other, number)? {
            report.differing_polls += 1;
            report
                .differences
                .extend((report.differences.len() < arguments.show).then_some(difference));
        }
        verify(&mut replay, &line, &mut report).with_context(place)
    })?;
    ensure!(report.snapshots > 0, "{name}: line 1: the trace is empty");
    if out.wants_json { out.json(&report) } else { show(&report, !other.0.is_empty(), out) }
}

fn verify(replay: &mut Replay, line: &Line, report: &mut Report) -> Result<()> {
    match (line, replay.step(line)?) {
        (Line::Poll(recorded), Some(replayed)) => {
            if **recorded != replayed {
                let (recorded, replayed) =
                    (serde_json::to_value(recorded)?, serde_json::to_value(replayed)?);
                bail!(
                    "the recorded decisions are not what lakepress decides: {}",
                    first_difference("poll", &recorded, &replayed)
                );
            }
            report.polls += 1;
            report.commits += recorded.commits.len();
            report.aborts += recorded.aborts.len();
            report.starts += recorded.starts.len();
        }
        (Line::Snapshot(_), _) => report.snapshots += 1,
        _ => report.events += 1,
    }
    Ok(())
}

fn first_difference(path: &str, recorded: &Value, replayed: &Value) -> String {
    let inner = match (recorded, replayed) {
        (Value::Object(left), Value::Object(_)) => {
            let mut fields =
                left.iter().map(|(key, value)| (format!("{path}.{key}"), value, &replayed[key]));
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
    actions.extend(decisions.starts.iter().map(|it| format!("start {}", it.partition)));
    actions.extend(decisions.forgets.iter().map(|partition| format!("forget {partition}")));
    actions.extend(decisions.delays.iter().map(|it| {
        format!("delay {} by {} ms", it.partition, it.until_ms.saturating_sub(decisions.now_ms))
    }));
    actions
}

fn show(report: &Report, compared: bool, out: &mut Output) -> Result<()> {
    let Report { polls, events, starts, commits, aborts, differing_polls, .. } = report;
    out.line(format_args!("All {polls} polls match the recording ({events} events; {starts} starts, {commits} commits, {aborts} aborts)."))?;
    if !compared {
        return Ok(());
    }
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
