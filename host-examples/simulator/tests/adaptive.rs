//! What `adaptive` gains in simulation. The manual has the figures; these are the bounds.

use lakepress_core::Preset;
use lakepress_simulator::{Metrics, Scenario, Simulation};
use serde_json::Value;

fn run(text: &str, preset: Preset) -> Metrics {
    Simulation::new(&Scenario::parse(text).unwrap(), preset.into()).unwrap().run().unwrap()
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}

#[test]
fn it_beats_starrocks_and_starrocks_tuned_with_hindsight() {
    let reference: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    let own = |(name, text): &(&'static str, &str)| {
        (*name, serde_json::to_value(run(text, Preset::Adaptive)).unwrap())
    };
    let runs: Vec<_> = Scenario::BUILT_IN.iter().map(own).collect();
    let pairs = |policy: &str, key: &str| -> Vec<(f64, f64)> {
        let pair = |(name, own): &(&str, Value)| {
            (own[key].as_f64().unwrap(), reference[name][policy][key].as_f64().unwrap())
        };
        runs.iter().map(pair).collect()
    };
    let ratios = |policy, key| pairs(policy, key).iter().map(|(a, b)| a / b).collect::<Vec<_>>();
    for (policy, key, bound) in [
        ("starrocks-3.1", "mean_score", 0.60),
        ("starrocks-3.1", "p99_score", 0.70),
        ("starrocks-3.1", "bytes_rewritten", 1.10),
        ("tuned", "mean_score", 0.78),
        ("tuned", "p99_score", 0.85),
        ("tuned", "bytes_rewritten", 1.00),
    ] {
        let ratio = geometric_mean(&ratios(policy, key));
        assert!(ratio <= bound, "{key} is {ratio} times that of {policy}");
    }
    let (own, exact): (Vec<_>, Vec<_>) = pairs("starrocks-3.1", "bytes_wasted").into_iter().unzip();
    assert!(own.iter().sum::<f64>() <= 0.5 * exact.iter().sum::<f64>());
    assert!(ratios("tuned", "mean_score").iter().all(|ratio| *ratio <= 1.03));
    assert!(ratios("starrocks-3.1", "p99_score").iter().all(|ratio| *ratio <= 1.15));
}

#[test]
fn it_holds_on_scenarios_that_it_was_not_tuned_on() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/held-out");
    let mut means = Vec::new();
    for file in std::fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let (own, exact) = (run(&text, Preset::Adaptive), run(&text, Preset::StarRocks31));
        assert!(own.mean_score < exact.mean_score, "{path:?}");
        assert!(f64::from(own.p99_score) <= 1.15 * f64::from(exact.p99_score), "{path:?}");
        means.push(own.mean_score / exact.mean_score);
    }
    assert!(geometric_mean(&means) <= 0.7, "{means:?}");
}

#[test]
fn partitions_on_a_few_hot_nodes_are_not_starved_by_wider_ones() {
    let text = include_str!("../scenarios/hot-nodes.toml");
    let (own, exact) = (run(text, Preset::Adaptive), run(text, Preset::StarRocks31));
    assert!(own.mean_score < exact.mean_score);
    assert!(f64::from(own.p99_score) <= 1.15 * f64::from(exact.p99_score), "{own:?}");
}
