//! Prints the manual's figures for `adaptive`, for each thing that a host may tell.

#[path = "../tests/fleet/mod.rs"]
mod fleet;

use clap::Parser;
use fleet::{Cluster, Row, Summary};
use lakepress_core::{Preset, Settings};
use lakepress_simulator::study::{MEAN_SCORE, P99_SCORE, REWRITTEN};
use lakepress_simulator::{Metrics, Reporting, Scenario, Simulation};
use rayon::prelude::*;

#[derive(Parser)]
struct Arguments {
    /// Use the 40 clusters that are generated from this seed on, in place of the fleet
    #[arg(long)]
    seed: Option<u64>,
    /// Run each cluster this many times as long
    #[arg(long)]
    longer: Option<f64>,
    /// Also print each cluster's figures
    #[arg(long)]
    each: bool,
}

fn main() {
    let Arguments { seed, longer, each } = Arguments::parse();
    let mut clusters = match seed {
        None => fleet::stored(),
        Some(first) => (first..first + 40).map(generated).collect(),
    };
    if seed.is_some() || longer.is_some() {
        clusters.par_iter_mut().for_each(|cluster| {
            cluster.scenario.duration_s *= longer.unwrap_or(1.0);
            (cluster.baseline, cluster.tuned) = (best_of_starrocks(&cluster.scenario), None);
        });
    }
    for (blind, all_tablets) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut host = Reporting::default();
        (host.blind, host.all_tablets) = (blind, all_tablets);
        let rows: Vec<_> = clusters.par_iter().map(|cluster| cluster.run(host)).collect();
        print!("blind {blind}, all tablets {all_tablets}: ");
        print_summary(&fleet::summary(&rows));
        rows.iter().filter(|_| each).for_each(print_row);
    }
}

fn generated(seed: u64) -> Cluster {
    let scenario = Scenario::generated(seed);
    Cluster { name: seed.to_string(), scenario, baseline: Metrics::default(), tuned: None }
}

/// The lowest mean score of three presets, each at the default limit and at four slots a thread.
fn best_of_starrocks(scenario: &Scenario) -> Metrics {
    let limits = [-1, 4 * scenario.threads()];
    let run = |(preset, limit): (Preset, i64)| {
        let mut settings = Settings::from(preset);
        settings.set("lake_compaction_max_tasks", limit).unwrap();
        Simulation::new(scenario, settings).unwrap().run().unwrap()
    };
    let presets = [Preset::StarRocks31, Preset::StarRocks35, Preset::MaxFirst];
    let contenders = presets.into_iter().flat_map(|preset| limits.map(|limit| (preset, limit)));
    contenders.map(run).min_by(|a, b| a.mean_score.total_cmp(&b.mean_score)).unwrap()
}

fn print_summary(it: &Summary) {
    println!(
        "mean {:.3}, losses {}, worst {:.2}, p99 {:.3}, bytes {:.3}, above 100 {:.2}, mean against tuned {:.3}",
        it.mean,
        it.losses,
        it.worst,
        it.p99,
        it.bytes,
        it.total_time_above_100,
        it.mean_against_tuned
    );
}

fn print_row(row: &Row) {
    let [mean, p99, bytes] = [MEAN_SCORE, P99_SCORE, REWRITTEN].map(|it| row.ratio(it));
    let name = &row.cluster.name;
    let [own, baseline] = [row.own, row.cluster.baseline].map(|it| it.slowdown_seconds);
    println!(
        "  {name}: mean {mean:.2}, p99 {p99:.2}, bytes {bytes:.2}, {own:.0} s above 100 against {baseline:.0}"
    );
}
