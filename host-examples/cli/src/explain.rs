//! `lakepress explain`

use crate::decide::headline;
use crate::output::{self, Output, list, score};
use crate::policy::PolicyFlags;
use crate::trace;
use anyhow::{Context, Result, bail};
use lakepress_core::explain::Span;
use lakepress_core::{Explainer, Explanation, PartitionId, Snapshot, Status, slowdown};
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A snapshot in JSON, or with --at a trace; - for standard input
    file: PathBuf,
    /// A partition's id or name; without it, all partitions
    partition: Option<String>,
    /// Explain this moment of a trace: a time on its clock in milliseconds, or `end`
    #[arg(long, value_name = "MS", value_parser = moment)]
    at: Option<Moment>,
    #[command(flatten)]
    policy: PolicyFlags,
}

/// `None` is the end.
#[derive(Clone, Copy)]
struct Moment(Option<u64>);

fn moment(text: &str) -> Result<Moment, &'static str> {
    match text.parse() {
        Ok(at_ms) => Ok(Moment(Some(at_ms))),
        Err(_) if text.eq_ignore_ascii_case("end") => Ok(Moment(None)),
        Err(_) => Err("expected milliseconds, or `end`"),
    }
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let snapshot = match arguments.at {
        Some(Moment(at_ms)) => {
            arguments.policy.over(|| trace::snapshot_at(&arguments.file, at_ms))?
        }
        None => arguments.policy.snapshot(&arguments.file)?,
    };
    let explainer = Explainer::new(&snapshot);
    let one = arguments.partition.as_deref().map(|wanted| find(&snapshot, &explainer, wanted));
    match (one.transpose()?, out.wants_json) {
        (Some(explanation), true) => out.json(&explanation),
        (Some(explanation), false) => show_one(&snapshot, &explanation, out),
        (None, true) => out.json(&All(&explainer)),
        (None, false) => show_all(&snapshot, &explainer, out),
    }
}

/// By id, by whole name, or by the name's last parts, as `p1` for `shop.orders.p1`.
pub fn find(snapshot: &Snapshot, explainer: &Explainer, wanted: &str) -> Result<Explanation> {
    if let Some(found) = wanted.parse().ok().and_then(|id| explainer.partition(PartitionId(id))) {
        return Ok(found);
    }
    let named = || explainer.statuses().filter_map(|(id, _)| Some((id, snapshot.name(id)?)));
    let mut matches: Vec<_> = named().filter(|(_, name)| *name == wanted).collect();
    if matches.is_empty() {
        let ending = format!(".{}", wanted.to_lowercase());
        matches.extend(
            named().filter(|(_, name)| format!(".{}", name.to_lowercase()).ends_with(&ending)),
        );
    }
    if matches.len() > 1 {
        let choices = matches.iter().map(|(id, name)| output::partition(*id, Some(name)));
        bail!("`{wanted}` names several partitions; give an id: {}", list(choices));
    }
    let found = matches.first().and_then(|(id, _)| explainer.partition(*id));
    found.with_context(|| format!("the snapshot has no partition with the id or name `{wanted}`"))
}

fn show_all(snapshot: &Snapshot, explainer: &Explainer, out: &mut Output) -> Result<()> {
    headline(snapshot, explainer.decisions(), out)?;
    if let Some(reason) = explainer.stopped().filter(|_| explainer.decisions().gate.is_none()) {
        out.line(format_args!("Nothing can start: {}.", reason.meaning()))?;
    }
    let mut rows: Vec<_> = explainer.partitions().map(|it| (order(&it), row(it))).collect();
    rows.sort_by_key(|(order, _)| *order);
    out.table(
        "",
        ["partition", "status", "max", "avg", "why"],
        rows.into_iter().map(|(_, row)| row),
    )
}

/// What is busy or stuck comes before what is quiet.
fn order(it: &Explanation) -> (usize, Option<u64>) {
    let first = [
        Status::Running,
        Status::WouldStart,
        Status::WaitingForSlots,
        Status::Blocked,
        Status::CoolingDown,
    ];
    let group = first.iter().position(|status| *status == it.status).unwrap_or(first.len());
    (group, it.queue.map(|place| place.position))
}

fn row(it: Explanation) -> [String; 5] {
    let [max, avg] =
        it.scores.map_or(["-".into(), "-".into()], |scores| [scores.max, scores.avg].map(score));
    [
        output::partition(it.partition, it.name.as_deref()),
        it.status.to_string(),
        max,
        avg,
        it.summary,
    ]
}

pub fn show_one(snapshot: &Snapshot, it: &Explanation, out: &mut Output) -> Result<()> {
    let ago = |then_ms: u64| Span(snapshot.now_ms().saturating_sub(then_ms));
    out.line(format_args!(
        "{}: {} ({}){}",
        output::partition(it.partition, it.name.as_deref()),
        it.status,
        it.reason,
        if it.cause == it.reason { String::new() } else { format!(", cause: {}", it.cause) }
    ))?;
    it.summary.split_inclusive(". ").try_for_each(|sentence| out.line(sentence.trim_end()))?;
    out.line("")?;
    for (remedy, number) in it.remedies.iter().zip(1..) {
        out.line(format_args!("  {number}. {} {}", remedy.text, remedy.helps))?;
    }
    if !it.remedies.is_empty() {
        out.line("")?;
    }
    let scores = it.scores.map_or("none".into(), |scores| {
        let [max, avg, p50] = [scores.max, scores.avg, scores.p50].map(score);
        format!("max {max}, avg {avg}, p50 {p50} (due from max {})", it.min_score)
    });
    let last_job = it.last_job.as_ref().map(|job| {
        let outcome = job.error.as_deref().unwrap_or("succeeded");
        format!("transaction {}, ended {} ago: {outcome}", job.txn, ago(job.finished_ms))
    });
    let facts = [
        ("Scores", Some(scores)),
        ("Loads", it.scores.and_then(|scores| cost_to_loads(snapshot, scores.max))),
        ("Tablets", Some(it.tablets.to_string())),
        ("To merge", it.bytes.map(|bytes| crate::scenario::bytes(bytes as f64))),
        ("Reads", it.reads_per_s.map(|per_s| format!("{per_s} a second"))),
        ("Queue", it.queue.map(|place| format!("number {} of {}", place.position, place.length))),
        ("Taken", Some(it.slots.to_string())),
        ("Last job", last_job),
    ];
    for (label, fact) in facts {
        fact.map_or(Ok(()), |fact| out.line(format_args!("  {label:<9} {fact}")))?;
    }
    let holders = it.holders.iter().map(|holder| {
        let job = holder
            .txn
            .map_or("starting".into(), |txn| format!("txn {txn}, for {}", ago(holder.started_ms)));
        [output::partition(holder.partition, holder.name.as_deref()), holder.slots.to_string(), job]
    });
    out.table("Holding the most slots", ["partition", "slots", "job"], holders)
}

fn cost_to_loads(snapshot: &Snapshot, max: f64) -> Option<String> {
    let settings = snapshot.settings();
    if let Some(bound) = slowdown::upper_bound(settings).filter(|bound| max > *bound as f64) {
        return Some(format!("refused while the score is above {bound}"));
    }
    let delay_ms = slowdown::delay_ms(settings, 1_000, max);
    (delay_ms > 0).then(|| format!("delayed by {} for each second of writing", Span(delay_ms)))
}

/// Writes the explanations one at a time, so that a large cluster's are never all in memory.
struct All<'a>(&'a Explainer<'a>);

impl Serialize for All<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        struct Each<'a>(&'a Explainer<'a>);
        impl Serialize for Each<'_> {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_seq(self.0.partitions())
            }
        }
        let mut map = to.serialize_map(Some(1))?;
        map.serialize_entry("partitions", &Each(self.0))?;
        map.end()
    }
}
