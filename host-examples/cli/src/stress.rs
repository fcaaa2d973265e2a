//! `lakepress stress`

use crate::batch::{Batch, Threads};
use crate::output::Output;
use crate::simulate::write_lines;
use anyhow::{Context, Result, ensure};
use lakepress_simulator::stress;
use serde_json::json;
use std::path::{Path, PathBuf};

/// Seeds that are handed to the threads at once.
const CHUNK: usize = 4_096;
/// Failures beyond these are only counted, so that one bug cannot fill a disk with traces.
const FAILURES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The first seed; each further run takes the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many clusters to try
    #[arg(long, default_value_t = 1_000, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// Where a failing run's trace goes
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    traces: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let batch = Batch::new(&arguments.threads, arguments.runs)?;
    let (mut failed, mut shown) = (0, Vec::new());
    for first in (0..arguments.runs).step_by(CHUNK) {
        let runs = (first..arguments.runs).take(CHUNK);
        let seeds: Vec<_> = runs.map(|run| arguments.seed.wrapping_add(run)).collect();
        let outcomes = batch.map(&seeds, |seed| stress::run(*seed).err().map(|it| it.seed));
        for seed in outcomes.into_iter().flatten() {
            failed += 1;
            shown.extend((shown.len() < FAILURES_SHOWN).then_some(seed));
        }
    }
    drop(batch);
    let mut failures = Vec::new();
    for failure in shown.into_iter().filter_map(|seed| stress::run(seed).err()) {
        let (seed, path) =
            (failure.seed, arguments.traces.join(format!("stress-{}.jsonl", failure.seed)));
        if !out.wants_json {
            out.line(&failure)?;
            out.line(format_args!("  again: lakepress stress --seed {seed} --runs 1"))?;
            out.line(format_args!("  trace: {}", path.display()))?;
        }
        save(&failure, &arguments.traces, &path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        failures
            .push(json!({"seed": seed, "cause": failure.cause, "trace": path.to_string_lossy()}));
    }
    let passed = arguments.runs - failed;
    match out.wants_json {
        true => out.json(&json!({"passed": passed, "failed": failed, "failures": failures}))?,
        false => out.line(format_args!("{passed} passed, {failed} failed"))?,
    }
    ensure!(failed == 0, "stress runs failed");
    Ok(())
}

fn save(failure: &stress::Failure, folder: &Path, path: &Path) -> std::io::Result<()> {
    let mut text = Vec::new();
    write_lines(&mut text, &failure.trace)?;
    std::fs::create_dir_all(folder)?;
    std::fs::write(path, text)
}
