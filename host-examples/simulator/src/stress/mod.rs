//! Random clusters under random faults, with the safety laws checked at every poll.

mod case;
#[cfg(test)]
mod planted;
mod settings;

use crate::Simulation;
use crate::scenario::milliseconds;
use case::{CALM_S, Case};
use lakepress_core::trace::Line;
use lakepress_core::{Settings, Status, decide};
use std::fmt;

/// A real date, so that the clock can step back.
const ORIGIN_MS: u64 = 1_700_000_000_000;
/// How often a calm cluster is checked for having drained.
const CHECK_EVERY_MS: u64 = 10_000;
/// In one run of this many, each cycle is also decided from its snapshot, which costs a scan.
const SPECIFIED_EVERY: u64 = 8;

/// A run that went wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// The seed that repeats it.
    pub seed: u64,
    /// What went wrong.
    pub cause: String,
    /// The run up to there.
    pub trace: Vec<Line>,
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Runs the cluster, policy, settings and faults that the seed picks. Then it stops the faults and
/// the loads, and checks that every due partition is compacted and every job and pin ends.
pub fn run(seed: u64) -> Result<(), Failure> {
    run_prepared(seed, |simulation| simulation)
}

fn run_prepared(seed: u64, prepare: impl Fn(Simulation) -> Simulation) -> Result<(), Failure> {
    let case = Case::of(seed);
    let failure = |cause: String, trace| Failure { seed, cause, trace };
    let start = (case.settings.iter().try_fold(Settings::default(), |all, next| all.changed(next)))
        .and_then(|settings| Simulation::with_clock(&case.scenario, settings, ORIGIN_MS))
        .map_err(|error| failure(error.to_string(), Vec::new()))?;
    let start = prepare(start.checking_laws());
    // A trace is worth its cost only for a run that is known to fail.
    play(&case, &mut start.clone()).or_else(|_| {
        let mut traced = start.tracing();
        play(&case, &mut traced).map_err(|cause| failure(cause.to_string(), traced.take_trace()))
    })
}

fn play(case: &Case, simulation: &mut Simulation) -> Outcome {
    let specified = case.scenario.seed.is_multiple_of(SPECIFIED_EVERY);
    for (at_ms, intervention) in &case.interventions {
        run_until(simulation, *at_ms, specified)?;
        simulation.intervene(intervention)?;
    }
    run_until(simulation, milliseconds(CALM_S), specified)?;
    while let Some(undone) = undone(simulation) {
        if simulation.is_over() {
            return Err(format!("work did not drain after the faults stopped: {undone}").into());
        }
        simulation.run_until(simulation.now_ms() + CHECK_EVERY_MS)?;
    }
    Ok(())
}

fn run_until(simulation: &mut Simulation, time_ms: u64, specified: bool) -> Outcome {
    while specified && simulation.now_ms() < time_ms {
        let decided = decide(&simulation.snapshot());
        if simulation.step()?.first() != Some(&decided) {
            return Err(format!("poll and decide differ at {} ms", decided.now_ms).into());
        }
    }
    Ok(simulation.run_until(time_ms)?)
}

/// The first thing that a drained cluster would not have.
fn undone(simulation: &Simulation) -> Option<String> {
    let (scheduler, cluster) = (simulation.scheduler(), &simulation.cluster);
    if let Some(job) = scheduler.jobs().next() {
        return Some(format!("partition {} still has a job", job.partition));
    }
    if let Some(active) = cluster.leftovers().next() {
        return Some(format!("transaction {} is still active", active.txn));
    }
    if let Some(partition) = cluster.pins.first() {
        return Some(format!("partition {partition} is still pinned"));
    }
    let explainer = scheduler.explain(simulation.clock_ms());
    let unsettled = explainer.statuses().find(|(_, status)| *status != Status::BelowThreshold);
    if let Some((partition, status)) = unsettled {
        return Some(format!("partition {partition} is still {status}"));
    }
    // The cluster's own scores, in case the scheduler has lost sight of a partition.
    let settings = scheduler.settings();
    let selector = settings.get("lake_compaction_selector").ok()?.value;
    let mut partitions = simulation.partitions().filter(|_| selector == "ScoreSelector".into());
    let due = partitions.find(|partition| f64::from(partition.score) >= settings.min_score())?;
    Some(format!("partition {} still scores {}", due.id, due.score))
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {}: {}", self.seed, self.cause)
    }
}

impl std::error::Error for Failure {}
