//! The steady state's polls in Wasmtime and in Node, through the packages that users get.

use crate::report::{Report, timed};
use crate::steady::polls_of;
use crate::workload::{WARM_UP, Workload};
use anyhow::{Context, Result, ensure};
use conformance::built;
use lakepress_core::{DbId, Event, Partition, PartitionId, SnapshotData};
use lakepress_wasmtime::{Component, Scheduler};
use serde_json::json;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

const PARTITIONS_A_LINE: usize = 5_000;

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

/// The cluster arrives as events, since its snapshot may be longer than a string can be.
fn in_node(workload: &Workload, data: &SnapshotData) -> Result<Vec<Duration>> {
    let script = include_str!("../../../bindings/js/scripts/bench.js");
    let mut node = Command::new("node");
    node.args(["--input-type=module", "--eval", script]).arg(built::npm_entry()?);
    let node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut node = node.context("cannot run `node`: install Node 20 or later")?;
    let mut input = node.stdin.take().context("no pipe to Node")?;
    let mut send = |line: serde_json::Value| input.write_all(format!("{line}\n").as_bytes());

    let nodes = data.nodes.iter().flatten().map(|it| Event::Node { node: it.id, alive: it.alive });
    send(json!({"create": [data.settings, data.now_ms], "facts": Vec::from_iter(nodes)}))?;
    for partitions in data.partitions.chunks(PARTITIONS_A_LINE) {
        let facts = partitions.iter().flat_map(|partition| facts(partition, data.now_ms));
        send(json!({"facts": Vec::from_iter(facts)}))?;
    }
    let cycles = workload.cycles.iter().map(|it| json!({"events": it.events, "now_ms": it.now_ms}));
    send(json!({"cycles": Vec::from_iter(cycles)}))?;
    drop(input);

    let answer = node.wait_with_output()?.stdout;
    let runs: Vec<(u64, Vec<PartitionId>)> = serde_json::from_slice(&answer)?;
    ensure!(runs.len() == workload.cycles.len(), "Node ran only {} cycles", runs.len());
    for (cycle, (_, started)) in workload.cycles.iter().zip(&runs) {
        cycle.check("JavaScript", started)?;
    }
    Ok(runs[WARM_UP..].iter().map(|(nanos, _)| Duration::from_nanos(*nanos)).collect())
}

fn facts(it: &Partition, at_ms: u64) -> [Event; 2] {
    let (partition, table, version, tablets) = (it.id, it.table, it.version, it.tablets.clone());
    [
        Event::Partition { partition, table, db: DbId(0), name: None, version, tablets },
        Event::Loaded { partition, version, scores: it.scores, at_ms },
    ]
}
