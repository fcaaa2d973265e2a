//! The demo's live picture and its last word.

use super::{Demo, Report};
use crate::admin::show_jobs;
use crate::output::{self, Output, list, score};
use anyhow::Result;
use lakepress_core::{Explainer, Snapshot};
use lakepress_native::sample::{Findings, ROWS_PER_LOAD};
use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;
use tokio::time::sleep;

const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";
const LONGEST_BAR: usize = 30;
const FINISHED_JOBS: usize = 5;

/// Redraws a terminal, or adds a picture to anything else now and then. It ends only by failing.
pub(super) async fn show(demo: &Demo, lake: &Path, out: &mut Output) -> Result<()> {
    if out.wants_json {
        return std::future::pending().await;
    }
    let terminal = io::stdout().is_terminal();
    loop {
        sleep(Duration::from_millis(if terminal { 200 } else { 2_000 })).await;
        let answers = tokio::try_join!(demo.host.snapshot(), demo.host.jobs());
        out.document(if terminal { CLEAR_SCREEN } else { "\n" })?;
        let (seconds, rows) = (demo.began.elapsed().as_secs(), demo.loads() * ROWS_PER_LOAD);
        out.line(format_args!("{seconds} s, {rows} rows written to {}", lake.display()))?;
        if let Some(fault) = &*demo.last_fault.borrow() {
            out.line(format_args!("Last fault: {fault}"))?;
        }
        match answers {
            Ok((snapshot, jobs)) => {
                partitions(&snapshot, out)?;
                out.line("")?;
                show_jobs(&jobs, FINISHED_JOBS, out)?;
            }
            Err(_) => out.line("The host is not answering.")?,
        }
        out.flush()?;
    }
}

fn partitions(snapshot: &Snapshot, out: &mut Output) -> Result<()> {
    let explainer = Explainer::new(snapshot);
    let nodes = snapshot.to_data().nodes.unwrap_or_default();
    let alive = list(nodes.iter().filter(|node| node.alive).map(|node| node.id));
    let (preset, slots) = (snapshot.settings().preset_name(), explainer.decisions().slots);
    out.line(format_args!("{preset}; nodes alive: {alive}; {slots} taken"))?;
    let rows = explainer.partitions().map(|it| {
        let max = it.scores.map_or(0.0, |scores| scores.max);
        let bar = format!("{:<LONGEST_BAR$}", "\u{2588}".repeat((max as usize).min(LONGEST_BAR)));
        [
            output::partition(it.partition, it.name.as_deref()),
            score(max),
            bar,
            it.status.to_string(),
        ]
    });
    out.table("", ["partition", "score", "", "status"], rows)
}

pub(super) fn report(report: &Report, out: &mut Output) -> Result<()> {
    let Findings { commits, aborts, rows_written, rows_found, segments, .. } = report.findings;
    out.line("")?;
    out.line(format_args!(
        "{commits} compactions were committed and {aborts} aborted; {} processes were killed.",
        report.kills
    ))?;
    out.line(format_args!(
        "{rows_written} rows were written, and {rows_found} found in {segments} files."
    ))?;
    if report.findings.verdict().is_ok() {
        out.line("Every row is there exactly once, in order and in its tablet.")?;
    }
    Ok(())
}
