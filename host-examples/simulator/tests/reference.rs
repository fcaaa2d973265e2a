//! The exact presets against the results of an independent model of the same cluster.

use lakepress_core::Preset;
use lakepress_simulator::{Scenario, Simulation};

fn matches_the_reference(preset: Preset) {
    let reference: serde_json::Value =
        serde_json::from_str(include_str!("reference.json")).unwrap();
    for (name, text) in Scenario::BUILT_IN {
        let scenario = Scenario::parse(text).unwrap();
        let metrics = Simulation::new(&scenario, preset.into()).unwrap().run().unwrap();
        let metrics = serde_json::to_value(metrics).unwrap();
        for key in ["mean_score", "bytes_rewritten"] {
            let expected = reference[name][preset.name()][key].as_f64().unwrap();
            let ratio = metrics[key].as_f64().unwrap() / expected;
            println!("{preset} {name} {key}: {ratio:.4}");
            assert!((ratio - 1.0).abs() < 0.03, "{name}: {key} is {ratio} times the reference");
        }
    }
}

#[test]
fn starrocks_3_1_matches_the_reference() {
    matches_the_reference(Preset::StarRocks31);
}

#[test]
fn starrocks_3_5_matches_the_reference() {
    matches_the_reference(Preset::StarRocks35);
}

#[test]
fn max_first_matches_the_reference() {
    matches_the_reference(Preset::MaxFirst);
}
