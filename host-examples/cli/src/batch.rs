//! Many simulated runs at once, with a progress bar on a terminal.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lakepress_core::Settings;
use lakepress_simulator::{Metrics, Scenario, Simulation};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

#[derive(clap::Args)]
pub struct Threads {
    /// Runs at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

pub struct Batch {
    pool: ThreadPool,
    bar: ProgressBar,
}

impl Batch {
    pub fn new(threads: &Threads, runs: u64) -> Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(threads.threads.unwrap_or(0).into());
        let style = ProgressStyle::with_template("{bar:40} {pos} of {len} runs, {eta} left")?;
        let bar = ProgressBar::new(runs).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { pool: pool.build()?, bar })
    }

    /// The results are in the order of the inputs, however many threads there are.
    pub fn map<I: Sync, O: Send>(&self, inputs: &[I], run: impl Fn(&I) -> O + Sync) -> Vec<O> {
        let counted = |input| {
            let output = run(input);
            self.bar.inc(1);
            output
        };
        self.pool.install(|| inputs.par_iter().with_max_len(1).map(counted).collect())
    }

    /// Each pair's metrics under `seeds` seeds, counting up from its scenario's own.
    pub fn simulate(&self, pairs: &[(&Scenario, &Settings)], seeds: u16) -> Result<Vec<Runs>> {
        let runs = pairs.iter().flat_map(|pair| (0..seeds).map(move |nth| (pair, nth)));
        let results = self.map(&runs.collect::<Vec<_>>(), |((scenario, settings), nth)| {
            let scenario = (*scenario).clone().with_seed(scenario.seed.wrapping_add((*nth).into()));
            Ok(Simulation::new(&scenario, (*settings).clone())?.run()?)
        });
        let metrics = results.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(metrics.chunks(seeds.into()).map(|runs| Runs(runs.into())).collect())
    }
}

/// One scenario under one policy, a run for each seed.
#[derive(Clone, serde::Serialize)]
pub struct Runs(pub Vec<Metrics>);

/// A figure over several seeds.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Spread {
    pub mean: f64,
    pub min: f64,
    pub max: f64,
}

pub type Measure = fn(&Metrics) -> f64;
pub const MEAN_SCORE: Measure = |it| it.mean_score;
pub const P99_SCORE: Measure = |it| it.p99_score.into();
pub const LONGEST_WAIT: Measure = |it| it.longest_wait_seconds;
pub const REWRITTEN: Measure = |it| it.bytes_rewritten as f64;
pub const WASTED: Measure = |it| it.bytes_wasted as f64;

impl Runs {
    pub fn spread(&self, measure: Measure) -> Spread {
        Spread::of(&self.0.iter().map(measure).collect::<Vec<_>>())
    }
}

impl Spread {
    pub fn of(values: &[f64]) -> Self {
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
