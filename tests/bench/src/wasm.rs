//! The steady state's polls in Wasmtime and in Node, through the packages that users get.

use crate::report::{Report, timed};
use crate::script;
use crate::steady::polls_of;
use crate::workload::{WARM_UP, Workload};
use anyhow::{Context, Result, ensure};
use conformance::built;
use lakepress_core::{PartitionId, SnapshotData};
use lakepress_wasmtime::{Component, Scheduler};
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

pub fn measure(workload: &Workload, partitions: u64, report: &mut Report) -> Result<()> {
    let data = workload.start.to_data();
    in_wasmtime(workload, &data, report)?;
    report.polls("poll_js", partitions, in_node(workload, &data)?);
    Ok(())
}

/// Under the default limits, which must also hold the restore and a snapshot.
fn in_wasmtime(workload: &Workload, data: &SnapshotData, report: &mut Report) -> Result<()> {
    let (component, partitions) =
        (Component::load(built::component()?)?, data.partitions.len() as u64);
    let (time, scheduler) = timed(|| Scheduler::restore(&component, data));
    let mut scheduler = scheduler?;
    report.median("restore_wasmtime", partitions, vec![time]);
    report.polls("poll_wasmtime", partitions, polls_of(&mut scheduler, workload)?);
    let state_bytes = scheduler.sandbox_bytes();
    let (time, snapshot) = timed(|| scheduler.snapshot_json());
    snapshot?;
    report.median("snapshot_wasmtime", partitions, vec![time]);
    // A small state is no measure for the pieces, which take about a megabyte.
    let allowed = 2 * state_bytes + (4 << 20);
    ensure!(scheduler.sandbox_bytes() <= allowed, "a snapshot took over twice the state's memory");
    Ok(())
}

fn in_node(workload: &Workload, data: &SnapshotData) -> Result<Vec<Duration>> {
    let script = include_str!("../../../bindings/js/scripts/bench.js");
    let mut node = Command::new("node");
    node.args(["--input-type=module", "--eval", script]).arg(built::npm_entry()?);
    let node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut node = node.context("cannot run `node`: install Node 20 or later")?;
    let mut input = node.stdin.take().context("no pipe to Node")?;
    let mut send = |line: serde_json::Value| input.write_all(format!("{line}\n").as_bytes());

    script::set_up(data).try_for_each(&mut send)?;
    send(script::cycles(&workload.cycles))?;
    drop(input);

    let answer = node.wait_with_output()?.stdout;
    let runs: Vec<(u64, Vec<PartitionId>)> = serde_json::from_slice(&answer)?;
    ensure!(runs.len() == workload.cycles.len(), "Node ran only {} cycles", runs.len());
    for (cycle, (_, started)) in workload.cycles.iter().zip(&runs) {
        cycle.check("JavaScript", started)?;
    }
    Ok(runs[WARM_UP..].iter().map(|(nanos, _)| Duration::from_nanos(*nanos)).collect())
}
