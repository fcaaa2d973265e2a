//! `lakepress decide`

use crate::output::{self, Output, list};
use crate::policy::PolicyFlags;
use anyhow::Result;
use lakepress_core::explain::Span;
use lakepress_core::{Decisions, Snapshot, Start, decide};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A snapshot in JSON, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let snapshot = arguments.policy.snapshot(&arguments.file)?;
    let decisions = decide(&snapshot);
    if out.wants_json {
        return out.json(&decisions);
    }
    headline(&snapshot, &decisions, out)?;
    tables(&snapshot, &decisions, out)?;
    out.line("")?;
    if decisions.is_empty() {
        out.line("Nothing to do. `lakepress explain` says why.")?;
    }
    out.line(match decisions.next_poll_ms.map(|at_ms| at_ms - decisions.now_ms) {
        None => "Poll again after the next event.".into(),
        Some(0) => "Poll again at once.".into(),
        Some(wait_ms) => format!("Poll again in {}, or after the next event.", Span(wait_ms)),
    })
}

pub fn headline(snapshot: &Snapshot, decisions: &Decisions, out: &mut Output) -> Result<()> {
    let (preset, now_ms, slots) =
        (snapshot.settings().preset_name(), decisions.now_ms, decisions.slots);
    out.line(format_args!("{preset} at {now_ms} ms: {slots} taken after this cycle"))?;
    match &decisions.gate {
        Some(gate) => out.line(format_args!("The gate is closed: {}.", gate.meaning())),
        None => Ok(()),
    }
}

fn tables(snapshot: &Snapshot, decisions: &Decisions, out: &mut Output) -> Result<()> {
    let named = |id| output::partition(id, snapshot.name(id));
    let cancels = decisions.cancels.iter().map(|it| {
        [named(it.partition), it.txn.to_string(), list(&it.nodes), it.reason.to_string()]
    });
    out.table("Cancel", ["partition", "txn", "on nodes", "why"], cancels)?;

    let commits = decisions.commits.iter().map(|it| {
        let tablets: usize = it.tasks.iter().map(|task| task.tablets.len()).sum();
        let result = if it.partial { "partial" } else { "whole" };
        [named(it.partition), it.txn.to_string(), tablets.to_string(), result.into()]
    });
    out.table("Commit", ["partition", "txn", "tablets", "result"], commits)?;

    let aborts = decisions.aborts.iter().map(|it| {
        [
            named(it.partition),
            it.txn.to_string(),
            list(&it.cancel_nodes),
            format!("{}: {}", it.reason, it.error),
        ]
    });
    out.table("Abort", ["partition", "txn", "cancel on nodes", "why"], aborts)?;

    let retries = decisions.retries.iter().map(|it| {
        [named(it.partition), it.txn.to_string(), it.ending.to_string(), it.failures.to_string()]
    });
    out.table("Retry", ["partition", "txn", "call", "failures"], retries)?;

    let starts = decisions.starts.iter().flat_map(|start| task_rows(start, named(start.partition)));
    out.table("Start", ["partition", "version", "node", "tablets"], starts)?;

    let delays = decisions.delays.iter().map(|it| {
        let wait = Span(it.until_ms - decisions.now_ms);
        [named(it.partition), wait.to_string(), it.until_ms.to_string(), it.reason.to_string()]
    });
    out.table("Delay", ["partition", "for", "until ms", "why"], delays)?;

    let skips = decisions.skips.iter().map(|it| [named(it.partition), it.reason.to_string()]);
    out.table("Skip", ["partition", "why"], skips)?;
    out.table("Forget", ["partition"], decisions.forgets.iter().map(|id| [named(*id)]))?;

    let alerts = decisions.alerts.iter().map(|it| {
        let age = Span(decisions.now_ms.saturating_sub(it.since_ms));
        [named(it.partition), list(it.txn), list(it.node), age.to_string(), it.reason.to_string()]
    });
    out.table("Alert", ["partition", "txn", "node", "for", "why"], alerts)?;

    let releases = decisions.releases.iter().map(|id| [named(*id), "release".into()]);
    let pins = decisions.pins.iter().map(|it| [named(it.partition), format!("pin {}", it.version)]);
    out.table("Versions kept from vacuum", ["partition", "change"], releases.chain(pins))
}

fn task_rows(start: &Start, name: String) -> impl Iterator<Item = [String; 4]> {
    let mut heading = Some([name, start.version.to_string()]);
    start.tasks.iter().map(move |task| {
        let [name, version] = heading.take().unwrap_or_default();
        [name, version, task.node.to_string(), list(&task.tablets)]
    })
}
