//! Many runs at once: [`compare`] policies, or [`tune`] the settings of one.
//!
//! ```
//! use lakepress_core::Preset;
//! use lakepress_core::policy::{BuiltIn, Candidate, Policy, Rank, Selection};
//! use lakepress_simulator::Scenario;
//! use lakepress_simulator::study::{Contender, InTurn, MEAN_SCORE, compare};
//!
//! #[derive(Clone)]
//! struct LowestFirst;
//!
//! impl Policy for LowestFirst {
//!     fn select(&self, candidate: &Candidate) -> Selection {
//!         BuiltIn.select(candidate)
//!     }
//!
//!     fn rank(&self, candidate: &Candidate, _at_ms: u64) -> Rank {
//!         Rank::new([-candidate.scores().unwrap_or_default().max, 0.0, 0.0])
//!     }
//! }
//!
//! let mut scenario = Scenario::built_in("skewed-tablets").unwrap();
//! scenario.duration_s = 600.0;
//! let stock = Contender::new("max-first", Preset::MaxFirst.into());
//! let own = Contender::new("mine", Preset::MaxFirst.into()).with_policy(LowestFirst);
//! let comparison = compare(&[scenario], &[stock, own], 1, &InTurn)?;
//! assert!(comparison.ratio(1, MEAN_SCORE).unwrap().mean > 1.0);
//! # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//! ```

mod compare;
mod knobs;
mod tune;

pub use compare::{Case, Comparison, LOSS, compare};
pub use tune::{Search, Trial, Tuning, tune};

use crate::{Metrics, Scenario, Simulation};
use lakepress_core::{Policy, Settings};
use serde::Serialize;
use std::sync::Arc;

/// Why a study has no result: a scenario that is not valid, or a run that broke.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

type Finish = dyn Fn(Simulation) -> Result<Metrics, crate::Broken> + Send + Sync;

/// Settings under a name, with the built-in policy or your own.
#[derive(Clone)]
pub struct Contender {
    /// What results call it.
    pub name: String,
    /// Its settings.
    pub settings: Settings,
    finish: Arc<Finish>,
}

/// One simulation that a study needs.
pub struct Run<'a> {
    scenario: &'a Scenario,
    contender: &'a Contender,
    nth_seed: u16,
}

/// Carries out a study's runs. The library starts no thread, so this is where to add them.
pub trait Runner {
    /// The result of [`Run::simulate`] for each, in the same order.
    fn run_all(&self, runs: &[Run]) -> Vec<Result<Metrics, Failure>>;
}

/// Runs one simulation after another.
pub struct InTurn;

/// One scenario under one contender: a run for each seed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Runs(pub Vec<Metrics>);

/// A figure over several seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The arithmetic mean.
    pub mean: f64,
    /// The lowest.
    pub min: f64,
    /// The highest.
    pub max: f64,
}

/// One figure of a run. Lower is better.
pub type Measure = fn(&Metrics) -> f64;
/// The mean score.
pub const MEAN_SCORE: Measure = |it| it.mean_score;
/// The p99 score.
pub const P99_SCORE: Measure = |it| it.p99_score.into();
/// The mean score that a read meets, or without reads the mean score.
pub const READ_SCORE: Measure = |it| it.read_score.unwrap_or(it.mean_score);
/// Partition-seconds above a score of 100.
pub const SLOWDOWN: Measure = |it| it.slowdown_seconds;
/// The longest wait, in seconds.
pub const LONGEST_WAIT: Measure = |it| it.longest_wait_seconds;
/// Bytes rewritten.
pub const REWRITTEN: Measure = |it| it.bytes_rewritten as f64;
/// Bytes rewritten for jobs that were aborted.
pub const WASTED: Measure = |it| it.bytes_wasted as f64;

impl Contender {
    /// With the built-in policy.
    pub fn new(name: impl Into<String>, settings: Settings) -> Self {
        Self { name: name.into(), settings, finish: Arc::new(|mut simulation| simulation.run()) }
    }

    /// With your own selection and ordering. Each run gets a clone of it.
    #[must_use]
    pub fn with_policy(self, policy: impl Policy + Clone + Send + Sync + 'static) -> Self {
        let finish = move |simulation: Simulation| simulation.with_policy(policy.clone()).run();
        Self { finish: Arc::new(finish), ..self }
    }
}

impl Run<'_> {
    /// Runs it to the end.
    pub fn simulate(&self) -> Result<Metrics, Failure> {
        let seed = self.scenario.seed.wrapping_add(self.nth_seed.into());
        let scenario = self.scenario.clone().with_seed(seed);
        Ok((self.contender.finish)(Simulation::new(&scenario, self.contender.settings.clone())?)?)
    }
}

impl Runner for InTurn {
    fn run_all(&self, runs: &[Run]) -> Vec<Result<Metrics, Failure>> {
        runs.iter().map(Run::simulate).collect()
    }
}

impl Runs {
    /// The figure over the seeds.
    pub fn spread(&self, measure: Measure) -> Spread {
        Spread::of(&self.0.iter().map(measure).collect::<Vec<_>>())
    }
}

impl Spread {
    fn of(values: &[f64]) -> Self {
        Self {
            mean: values.iter().sum::<f64>() / values.len() as f64,
            min: values.iter().copied().fold(f64::INFINITY, f64::min),
            max: values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        }
    }

    /// `4.74 (4.70-4.81)`, or the mean alone if the ends would read the same.
    pub fn show(self, decimals: usize) -> String {
        let [mean, min, max] = [self.mean, self.min, self.max].map(|it| format!("{it:.decimals$}"));
        if min == max { mean } else { format!("{mean} ({min}-{max})") }
    }
}

/// Each pair under `seeds` seeds, counting up from its scenario's own.
fn run_pairs<'a>(
    pairs: impl Iterator<Item = (&'a Scenario, &'a Contender)>,
    seeds: u16,
    runner: &impl Runner,
) -> Result<Vec<Runs>, Failure> {
    if seeds == 0 {
        return Err("a study needs at least one seed".into());
    }
    let each_seed = |(scenario, contender)| {
        (0..seeds).map(move |nth_seed| Run { scenario, contender, nth_seed })
    };
    let runs: Vec<_> = pairs.flat_map(each_seed).collect();
    let metrics = runner.run_all(&runs).into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(metrics.chunks(seeds.into()).map(|runs| Runs(runs.into())).collect())
}
