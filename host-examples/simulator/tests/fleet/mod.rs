//! `adaptive` on a set of clusters, against the best of StarRocks that hindsight found for each.

use lakepress_core::Preset;
use lakepress_simulator::study::{LOSS, MEAN_SCORE, Measure, P99_SCORE, REWRITTEN, SLOWDOWN};
use lakepress_simulator::{Metrics, Reporting, Scenario, Simulation};
use serde_json::Value;
use std::fs::read_to_string;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/fleet");

pub struct Cluster {
    pub name: String,
    pub scenario: Scenario,
    /// At StarRocks' default threshold.
    pub baseline: Metrics,
    /// At the best threshold too, where that is known.
    pub tuned: Option<Metrics>,
}

pub struct Row<'a> {
    pub cluster: &'a Cluster,
    pub own: Metrics,
}

/// All are geometric means of ratios to the baseline, unless their names say otherwise.
#[derive(Debug)]
pub struct Summary {
    pub mean: f64,
    pub losses: usize,
    pub worst: f64,
    pub p99: f64,
    pub bytes: f64,
    pub total_time_above_100: f64,
    pub mean_against_tuned: f64,
}

/// The fleet, with the results that are stored beside it.
pub fn stored() -> Vec<Cluster> {
    let read = |name: &str| read_to_string(format!("{FOLDER}/{name}")).unwrap();
    let [baseline, tuned] = ["baseline.json", "tuned.json"]
        .map(|name| serde_json::from_str::<Value>(&read(name)).unwrap());
    let cluster = |name: &String| {
        let scenario = Scenario::parse(&read(&format!("{name}.toml"))).unwrap();
        let of = |all: &Value| serde_json::from_value(all[name]["metrics"].clone()).unwrap();
        Cluster { name: name.clone(), scenario, baseline: of(&baseline), tuned: Some(of(&tuned)) }
    };
    baseline.as_object().unwrap().keys().map(cluster).collect()
}

impl Cluster {
    pub fn run(&self, host: Reporting) -> Row<'_> {
        let mut scenario = self.scenario.clone();
        scenario.host = host;
        let own = Simulation::new(&scenario, Preset::Adaptive.into()).unwrap().run().unwrap();
        Row { cluster: self, own }
    }
}

impl Row<'_> {
    pub fn ratio(&self, measure: Measure) -> f64 {
        measure(&self.own) / measure(&self.cluster.baseline)
    }
}

pub fn summary(rows: &[Row]) -> Summary {
    let mean_of = |ratio: &dyn Fn(&Row) -> f64| {
        (rows.iter().map(|row| ratio(row).ln()).sum::<f64>() / rows.len() as f64).exp()
    };
    let total = |of: fn(&Row) -> Metrics| rows.iter().map(|row| SLOWDOWN(&of(row))).sum::<f64>();
    let means = || rows.iter().map(|row| row.ratio(MEAN_SCORE));
    Summary {
        mean: mean_of(&|row| row.ratio(MEAN_SCORE)),
        losses: means().filter(|ratio| *ratio > LOSS).count(),
        worst: means().fold(0.0, f64::max),
        p99: mean_of(&|row| row.ratio(P99_SCORE)),
        bytes: mean_of(&|row| row.ratio(REWRITTEN)),
        total_time_above_100: total(|row| row.own) / total(|row| row.cluster.baseline),
        mean_against_tuned: mean_of(&|row| {
            row.cluster.tuned.map_or(f64::NAN, |it| row.own.mean_score / it.mean_score)
        }),
    }
}
