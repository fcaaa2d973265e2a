//! `lakepress simulate`.

use crate::output::{self, Output};
use crate::policy::PolicyFlags;
use crate::scenario::HostFlags;
use crate::{input, scenario};
use anyhow::{Context, Result, ensure};
use lakepress_core::Settings;
use lakepress_core::explain::Span;
use lakepress_core::trace::Line;
use lakepress_simulator::{Assumptions, GroupMetrics, Metrics, Reporting, Simulation};
use serde_json::json;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML file, or steady, hot-and-cold, skewed-tablets, wide-and-narrow, backlog,
    /// failing-partitions or sick-nodes
    #[arg(required_unless_present = "from", conflicts_with = "from")]
    scenario: Option<PathBuf>,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    host: HostFlags,
    /// Use this seed instead of the scenario's
    #[arg(long)]
    seed: Option<u64>,
    /// Run for this many simulated seconds [default: the scenario's, or 3600]
    #[arg(long, value_name = "N")]
    seconds: Option<f64>,
    /// Write every event and poll to a file, for `lakepress replay`
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write the scheduler's state at the end to a file, for `lakepress explain`
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// Check the safety laws at every poll
    #[arg(long)]
    check_laws: bool,
    /// Start from a snapshot instead of a scenario
    #[arg(long, value_name = "SNAPSHOT")]
    from: Option<PathBuf>,
    /// With --from: assume a load into each partition this often [default: no loads]
    #[arg(long, value_name = "SECONDS", conflicts_with = "scenario")]
    load_every: Option<f64>,
    /// With --from: assume segments of this size [default: 1]
    #[arg(long, value_name = "MB", conflicts_with = "scenario")]
    segment_mb: Option<f64>,
}

struct Subject {
    simulation: Simulation,
    name: String,
    seed: u64,
    assumed: Option<Assumptions>,
    host: Option<Reporting>,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let Subject { mut simulation, name, seed, assumed, host } = subject(arguments)?;
    if arguments.check_laws {
        simulation = simulation.checking_laws();
    }
    let settings = simulation.scheduler().settings().clone();
    let duration = Span(simulation.duration_ms());
    if let Some(path) = &arguments.trace {
        ensure!(Some(path) != arguments.snapshot.as_ref(), "--trace and --snapshot name one file");
        simulation = simulation.tracing();
        run_traced(&mut simulation, path)?;
    }
    let (metrics, groups) = (simulation.run()?, simulation.group_metrics());
    if let Some(path) = &arguments.snapshot {
        output::write_file(path, |file| {
            serde_json::to_writer_pretty(&mut *file, &simulation.snapshot().to_data())?;
            writeln!(file)
        })?;
    }
    if out.wants_json {
        return out.json(&json!({
            "scenario": name,
            "seed": seed,
            "settings": settings.to_data(),
            "assumptions": assumed,
            "host": host,
            "metrics": metrics,
            "groups": groups,
        }));
    }
    out.line(format_args!("{name} under {} for {duration}, seed {seed}", settings.preset_name()))?;
    out.table("", ["metric", "value"], rows(&metrics))?;
    if groups.len() > 1 {
        let header = ["group", "mean score", "p99", "peak", "longest wait", "rewritten", "commits"];
        out.table("", header, groups.iter().map(group_row))?;
    }
    out.line("")?;
    host.map_or(Ok(()), |host| out.line(scenario::host_in_words(host)))?;
    assumed.map_or(Ok(()), |assumed| out.line(assumed))?;
    out.line(scenario::CAVEAT)
}

fn subject(arguments: &Arguments) -> Result<Subject> {
    if let Some(path) = &arguments.from {
        ensure!(!arguments.host.any(), "with --from, the snapshot says what its host reports");
        let mut assumed = Assumptions::default();
        assumed.seed = arguments.seed.unwrap_or(assumed.seed);
        assumed.duration_s = arguments.seconds.unwrap_or(assumed.duration_s);
        assumed.segment_mb = arguments.segment_mb.unwrap_or(assumed.segment_mb);
        assumed.load_interval_s = arguments.load_every;
        let simulation = Simulation::from_snapshot(&arguments.policy.snapshot(path)?, &assumed)?;
        let (name, seed) = (input::name(path), assumed.seed);
        return Ok(Subject { simulation, name, seed, assumed: Some(assumed), host: None });
    }
    let settings = arguments.policy.layers()?.over(&Settings::default())?;
    let scenario = scenario::read(arguments.scenario.as_ref().context("name a scenario")?)?;
    let mut scenario = arguments.host.applied_to(scenario);
    scenario.seed = arguments.seed.unwrap_or(scenario.seed);
    scenario.duration_s = arguments.seconds.unwrap_or(scenario.duration_s);
    let simulation = Simulation::new(&scenario, settings)?;
    Ok(Subject {
        simulation,
        name: scenario.name,
        seed: scenario.seed,
        assumed: None,
        host: Some(scenario.host),
    })
}

/// Writes as it goes, and keeps the trace of a run that breaks.
fn run_traced(simulation: &mut Simulation, path: &Path) -> Result<()> {
    let ran = output::write_file(path, |file| {
        loop {
            let ran = simulation.run_until(simulation.now_ms() + 1);
            write_lines(file, &simulation.take_trace())?;
            if ran.is_err() || simulation.is_over() {
                return Ok(ran);
            }
        }
    })?;
    Ok(ran?)
}

pub fn write_lines(file: &mut impl Write, lines: &[Line]) -> std::io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(file, "{}", lakepress_core::json::to_string(line)))
}

fn rows(it: &Metrics) -> impl Iterator<Item = [String; 2]> {
    [
        ("mean score", output::score(it.mean_score)),
        ("p99 score", it.p99_score.to_string()),
        ("peak score", it.peak_score.to_string()),
        ("time above score 100", format!("{:.0} partition-seconds", it.slowdown_seconds)),
        ("longest wait", Span((it.longest_wait_seconds * 1_000.0) as u64).to_string()),
        ("rewritten", scenario::bytes(it.bytes_rewritten as f64)),
        ("wasted", scenario::bytes(it.bytes_wasted as f64)),
        ("utilization", format!("{:.1}%", it.utilization * 100.0)),
        (
            "jobs",
            format!(
                "{} started, {} committed, {} failed",
                it.jobs_started, it.jobs_committed, it.jobs_failed
            ),
        ),
        ("peak of work", format!("{} jobs, {} tablets", it.peak_jobs, it.peak_tablets)),
    ]
    .into_iter()
    .chain(it.read_score.map(|score| ("mean score that reads meet", output::score(score))))
    .map(|(name, value)| [name.into(), value])
}

fn group_row(GroupMetrics { group, metrics: it, .. }: &GroupMetrics) -> [String; 7] {
    [
        group.clone(),
        output::score(it.mean_score),
        it.p99_score.to_string(),
        it.peak_score.to_string(),
        Span((it.longest_wait_seconds * 1_000.0) as u64).to_string(),
        scenario::bytes(it.bytes_rewritten as f64),
        it.jobs_committed.to_string(),
    ]
}
