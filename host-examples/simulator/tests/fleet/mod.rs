//! `adaptive` on a folder of clusters, against the best of StarRocks that hindsight found for each.

use lakepress_core::Preset;
use lakepress_simulator::study::{LOSS, MEAN_SCORE, Measure, P99_SCORE, REWRITTEN, SLOWDOWN};
use lakepress_simulator::{Metrics, Reporting, Scenario, Simulation};
use serde_json::Value;
use std::fs::read_to_string;

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/fleet");

pub struct Row {
    pub name: String,
    pub own: Metrics,
    /// At StarRocks' default threshold.
    pub baseline: Metrics,
    /// At the best threshold too, if the folder has `tuned.json`.
    pub tuned: Option<Metrics>,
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

pub fn run(folder: &str, host: Reporting, chosen: impl Fn(&str) -> bool) -> Vec<Row> {
    let results = |name| -> Option<Value> {
        serde_json::from_str(&read_to_string(format!("{folder}/{name}.json")).ok()?).ok()
    };
    let (baseline, tuned) = (results("baseline").expect("a baseline.json"), results("tuned"));
    let row = |name: &String| {
        let text = read_to_string(format!("{folder}/{name}.toml")).unwrap();
        let mut scenario = Scenario::parse(&text).unwrap();
        scenario.host = host;
        let own = Simulation::new(&scenario, Preset::Adaptive.into()).unwrap().run().unwrap();
        let of = |all: &Value| serde_json::from_value(all[name]["metrics"].clone()).unwrap();
        Row { name: name.clone(), own, baseline: of(&baseline), tuned: tuned.as_ref().map(of) }
    };
    baseline.as_object().unwrap().keys().filter(|name| chosen(name)).map(row).collect()
}

impl Row {
    pub fn ratio(&self, measure: Measure) -> f64 {
        measure(&self.own) / measure(&self.baseline)
    }
}

pub fn summary(rows: &[Row]) -> Summary {
    let mean_of = |ratio: &dyn Fn(&Row) -> f64| {
        (rows.iter().map(|row| ratio(row).ln()).sum::<f64>() / rows.len() as f64).exp()
    };
    let total = |of: fn(&Row) -> &Metrics| rows.iter().map(of).map(SLOWDOWN).sum::<f64>();
    let means = || rows.iter().map(|row| row.ratio(MEAN_SCORE));
    Summary {
        mean: mean_of(&|row| row.ratio(MEAN_SCORE)),
        losses: means().filter(|ratio| *ratio > LOSS).count(),
        worst: means().fold(0.0, f64::max),
        p99: mean_of(&|row| row.ratio(P99_SCORE)),
        bytes: mean_of(&|row| row.ratio(REWRITTEN)),
        total_time_above_100: total(|row| &row.own) / total(|row| &row.baseline),
        mean_against_tuned: mean_of(&|row| {
            row.tuned.map_or(f64::NAN, |it| row.own.mean_score / it.mean_score)
        }),
    }
}
