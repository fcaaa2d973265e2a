//! What `adaptive` gains in simulation. The manual has the figures; these are the bounds.

mod fleet;

use lakepress_core::Preset;
use lakepress_simulator::{Metrics, Reporting, Scenario, Simulation};
use rayon::prelude::*;
use serde_json::Value;

fn run(text: &str, preset: Preset, host: Reporting) -> Metrics {
    let mut scenario = Scenario::parse(text).unwrap();
    scenario.host = host;
    Simulation::new(&scenario, preset.into()).unwrap().run().unwrap()
}

fn host(blind: bool, all_tablets: bool) -> Reporting {
    let mut host = Reporting::default();
    (host.blind, host.all_tablets) = (blind, all_tablets);
    host
}

fn scenarios_in(folder: &str) -> Vec<(String, String)> {
    let files = std::fs::read_dir(format!("{}/scenarios/{folder}", env!("CARGO_MANIFEST_DIR")));
    let read = |path: std::path::PathBuf| {
        (path.display().to_string(), std::fs::read_to_string(path).unwrap())
    };
    let all: Vec<_> = files.unwrap().map(|file| read(file.unwrap().path())).collect();
    assert!(all.len() >= 5);
    all
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}

#[test]
fn it_wins_on_the_fleet() {
    let clusters = fleet::stored();
    let rows: Vec<_> = clusters.par_iter().map(|it| it.run(host(false, false))).collect();
    let it = fleet::summary(&rows);
    assert!(it.mean <= 0.66 && it.losses <= 4 && it.worst <= 1.8, "{it:?}");
    assert!(it.p99 <= 0.85 && it.bytes <= 1.16 && it.total_time_above_100 <= 1.0, "{it:?}");
    assert!(it.mean_against_tuned <= 0.95, "{it:?}");
}

#[test]
fn it_wins_on_half_of_the_fleet_without_threads_or_bytes() {
    let clusters = fleet::stored();
    let rows: Vec<_> = clusters.par_iter().step_by(2).map(|it| it.run(host(true, false))).collect();
    let it = fleet::summary(&rows);
    let names: Vec<_> = rows.iter().map(|row| &row.cluster.name).collect();
    assert!(
        it.mean <= 0.72 && it.losses <= 2 && it.worst <= 2.5 && it.p99 <= 0.9,
        "{it:?} on {names:?}"
    );
}

#[test]
fn it_wins_on_the_built_in_scenarios_whatever_the_host_tells() {
    let reference: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    for (host, bound) in [(host(false, false), 0.58), (host(true, true), 0.66)] {
        let ratio = |(name, text): &(&str, &str)| {
            let exact = reference[name]["starrocks-3.1"]["mean_score"].as_f64().unwrap();
            run(text, Preset::Adaptive, host).mean_score / exact
        };
        let ratios: Vec<_> = Scenario::BUILT_IN.iter().map(ratio).collect();
        assert!(geometric_mean(&ratios) <= bound, "{host:?}: {ratios:?}");
    }
}

#[test]
fn it_is_no_worse_than_starrocks_on_the_hard_cases() {
    for (name, text) in scenarios_in("hard") {
        let exact = run(&text, Preset::StarRocks31, host(true, true));
        for host in [host(false, false), host(true, true)] {
            let own = run(&text, Preset::Adaptive, host);
            assert!(own.mean_score <= 1.05 * exact.mean_score, "{name}, {host:?}: {own:?}");
            assert!(2 * own.peak_score <= 3 * exact.peak_score, "{name}, {host:?}: {own:?}");
            assert_eq!(own.jobs_failed, 0, "{name}, {host:?}");
        }
    }
}

#[test]
fn it_holds_on_scenarios_that_it_was_not_tuned_on() {
    let mut means = Vec::new();
    for (name, text) in scenarios_in("held-out") {
        let [own, exact] =
            [Preset::Adaptive, Preset::StarRocks31].map(|it| run(&text, it, host(false, false)));
        assert!(own.mean_score < exact.mean_score, "{name}");
        assert!(f64::from(own.p99_score) <= 1.15 * f64::from(exact.p99_score), "{name}: {own:?}");
        means.push(own.mean_score / exact.mean_score);
    }
    assert!(geometric_mean(&means) <= 0.7, "{means:?}");
}

#[test]
fn partitions_on_a_few_hot_nodes_are_not_starved_by_wider_ones() {
    let text = include_str!("../scenarios/hot-nodes.toml");
    let [own, exact] =
        [Preset::Adaptive, Preset::StarRocks31].map(|it| run(text, it, host(false, false)));
    assert!(own.mean_score < exact.mean_score);
    assert!(f64::from(own.p99_score) <= 1.15 * f64::from(exact.p99_score), "{own:?}");
}
