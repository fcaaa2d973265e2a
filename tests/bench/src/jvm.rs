//! The steady state's polls through the jar, and the Java heap while they go on.

use crate::cluster::Cluster;
use crate::report::{JavaHeap, Report};
use crate::script;
use crate::workload::{Cycle, WARM_UP, Workload};
use anyhow::{Context, Result, ensure};
use conformance::built;
use lakepress_core::PartitionId;
use serde::Deserialize;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

/// Rounds in one JVM. With the usual 2,000 cycles each, they hold over a million events.
const ROUNDS: u32 = 22;
/// The last rounds, by which the JIT compiler has done its work.
const WARM_ROUNDS: usize = 3;

#[derive(Deserialize)]
struct Round {
    /// Each cycle's nanoseconds and starts.
    cycles: Vec<(u64, Vec<PartitionId>)>,
    heap_bytes: u64,
}

pub fn measure(partitions: u64, cycles: u32, report: &mut Report) -> Result<()> {
    let workload = Workload::record(&Cluster::usual(partitions), cycles * ROUNDS)?;
    let (warm_up, timed) = workload.cycles.split_at(WARM_UP);
    let rounds = in_java(&workload, [warm_up].into_iter().chain(timed.chunks(cycles as usize)))?;
    let ran = Vec::from_iter(rounds.iter().flat_map(|round| &round.cycles));
    ensure!(ran.len() == workload.cycles.len(), "the JVM ran only {} cycles", ran.len());
    for (cycle, (_, started)) in workload.cycles.iter().zip(ran) {
        cycle.check("the JVM", started)?;
    }

    let times = |round: &Round| round.cycles.iter().map(|it| Duration::from_nanos(it.0)).collect();
    let (first, last) = (&rounds[1], &rounds[rounds.len() - 1]);
    report.median("poll_jvm_cold", partitions, times(first));
    for round in &rounds[rounds.len() - WARM_ROUNDS..] {
        report.polls("poll_jvm", partitions, times(round));
    }
    let events = timed[cycles as usize..].iter().map(|cycle| cycle.events.len()).sum();
    let (bytes_before, bytes_after) = (first.heap_bytes, last.heap_bytes);
    report.java_heap(JavaHeap { partitions, events, bytes_before, bytes_after });
    Ok(())
}

fn in_java<'a>(
    workload: &Workload,
    rounds: impl Iterator<Item = &'a [Cycle]>,
) -> Result<Vec<Round>> {
    let mut java = built::java("BenchmarkHost")?;
    let java = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut java = java.context("cannot run `java`: install Java 17 or later")?;
    let mut input = java.stdin.take().context("no pipe to the JVM")?;
    let mut answers = BufReader::new(java.stdout.take().context("no pipe from the JVM")?).lines();
    let mut send = |line: serde_json::Value| input.write_all(format!("{line}\n").as_bytes());

    script::set_up(&workload.start.to_data()).try_for_each(&mut send)?;
    let mut answered = Vec::new();
    for round in rounds {
        send(script::cycles(round))?;
        answered.push(serde_json::from_str(&answers.next().context("the JVM has stopped")??)?);
    }
    drop(input);
    java.wait()?;
    Ok(answered)
}
