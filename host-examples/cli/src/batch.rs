//! Many simulated runs at once, with a progress bar on a terminal.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lakepress_simulator::Metrics;
use lakepress_simulator::study::{Failure, Run, Runner};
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
    /// The bar starts with `runs` to do, and a study adds its own as it goes.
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
}

impl Runner for Batch {
    fn run_all(&self, runs: &[Run]) -> Vec<Result<Metrics, Failure>> {
        self.bar.inc_length(runs.len() as u64);
        self.map(runs, Run::simulate)
    }
}
