//! `simulate`, `compare`, `tune` and `stress`, run as a user runs them.

use assert_cmd::cargo::cargo_bin_cmd;
use lakepress_core::Preset;
use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SMALL: &str = r#"
name = "<b>small</b>"
duration_s = 200
nodes = 2
group = [{ name = "t", partitions = 20, tablets = 2, segment_mb = 1, load_interval_s = [4, 20] }]
"#;

/// Gives standard output, or on failure standard error. `-` reads `scenario`.
fn lakepress_on(scenario: &str, arguments: &str) -> Result<String, String> {
    let mut command = cargo_bin_cmd!("lakepress");
    command.current_dir(ROOT).args(arguments.split_whitespace()).write_stdin(scenario);
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    assert!(matches!(output.status.code(), Some(0..=2)), "{arguments} crashed");
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn lakepress(arguments: &str) -> Result<String, String> {
    lakepress_on(SMALL, arguments)
}

fn json_of(arguments: &str) -> Value {
    serde_json::from_str(&lakepress(&format!("{arguments} --json")).unwrap()).unwrap()
}

#[test]
fn simulate_depends_on_the_seed_and_the_policy_alone() {
    let metrics = |flags| json_of(&format!("simulate - {flags}"))["metrics"].clone();
    assert_eq!(metrics(""), metrics("--seed 0 --policy starrocks-3.1 --check-laws"));
    assert_ne!(metrics(""), metrics("--seed 1"));
    assert_ne!(metrics(""), metrics("--policy adaptive"));
    let from_windows = format!("\u{feff}{}", SMALL.replace('\n', "\r\n"));
    assert_eq!(lakepress_on(&from_windows, "simulate -"), lakepress("simulate -"));
}

#[test]
fn simulate_writes_a_trace_that_replays() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("run.jsonl").display().to_string();
    lakepress(&format!("simulate steady --seconds 20 --policy adaptive --trace {trace}")).unwrap();
    assert_eq!(json_of(&format!("replay {trace}"))["polls"], 100);
}

#[test]
fn simulate_from_a_snapshot_states_what_it_assumes() {
    let command = "simulate --from host-examples/cli/examples/cluster.json --seconds 60";
    assert!(lakepress(command).unwrap().contains("Assumed: no new loads"));
    assert!(lakepress(&format!("{command} --load-every 5")).unwrap().contains("every 5 s"));
}

#[test]
fn compare_shows_the_runs_of_simulate_on_any_number_of_threads() {
    let command = "compare - --seeds 2 --policy starrocks-3.5,adaptive+table_turn_ms=3000";
    let compared = json_of(&format!("{command} --threads 1"));
    assert_eq!(compared, json_of(&format!("{command} --threads 3")));
    let alone = json_of("simulate - --seed 1 --policy adaptive --set table_turn_ms=3000");
    assert_eq!(compared["results"][1]["runs"][1], alone["metrics"]);
    let mean = |policy: usize, seed: usize| {
        compared["results"][policy]["runs"][seed]["mean_score"].as_f64().unwrap()
    };
    let expected = (mean(1, 0) / mean(0, 0) + mean(1, 1) / mean(0, 1)) / 2.0;
    let ratio = compared["ratios"][0]["mean_score"]["mean"].as_f64().unwrap();
    assert!((ratio - expected).abs() < 1e-9);
}

#[test]
fn simulate_writes_a_snapshot_to_explain() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("end.json").display().to_string();
    for (flags, tells) in [("", true), ("--blind --all-tablets", false)] {
        lakepress(&format!("simulate - --policy adaptive --seconds 50 --snapshot {path} {flags}"))
            .unwrap();
        let snapshot: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        assert_eq!(snapshot["now_ms"], 50_000);
        assert_eq!(snapshot["nodes"][0]["threads"] == 4, tells);
        assert_eq!(snapshot["partitions"][0].get("tablet_stats").is_some(), tells);
        assert!(lakepress(&format!("explain {path} 3")).unwrap().contains("t.p3"));
        assert!(lakepress(&format!("simulate --from {path} --seconds 50 --check-laws")).is_ok());
    }
}

#[test]
fn compare_writes_out_the_worst_generated_clusters_which_run_the_same_again() {
    let folder = tempfile::tempdir().unwrap();
    let (at, policies) = (
        folder.path().display(),
        "--policy starrocks-3.5,starrocks-4.1+lake_compaction_max_tasks=1",
    );
    let compared = json_of(&format!("compare --clusters 2 --seed 14 {policies} --worst {at}"));
    let worst = &compared["ratios"][0]["worst"][0];
    assert!(worst["ratio"].as_f64() > compared["ratios"][0]["worst"][1]["ratio"].as_f64());
    let name = worst["scenario"].as_str().unwrap();
    let again = json_of(&format!("compare {at}/{name}.toml --seeds 1 {policies}"));
    assert_eq!(again["ratios"][0]["worst"][0], *worst);
}

#[test]
fn a_chart_keeps_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    for (name, opening) in [("chart.svg", "<svg"), ("chart.html", "<!doctype html>")] {
        let path = folder.path().join(name);
        let table = lakepress(&format!("compare - --seeds 1 --chart {}", path.display())).unwrap();
        assert!(table.contains("not calibrated"));
        let chart = std::fs::read_to_string(path).unwrap();
        assert!(chart.starts_with(opening) && chart.contains("&lt;b&gt;small"));
        assert_eq!(chart.matches("height=\"13\"").count(), 4 * (Preset::ALL.len() + 1));
    }
}

#[test]
fn tune_finds_real_gains_among_the_settings_that_the_version_has() {
    for preset in [Preset::StarRocks31, Preset::StarRocks35] {
        let tuned = json_of(&format!("tune - --seeds 1 --policy {preset}"));
        let best = tuned["gains"].as_array().unwrap().last().unwrap();
        let mut flags = String::new();
        for (key, value) in best["changes"].as_object().unwrap() {
            assert!(lakepress_core::Settings::from(preset).get(key).unwrap().in_starrocks);
            flags += &format!(" --set {key}={value}");
        }
        let again = json_of(&format!("simulate - --policy {preset}{flags}"));
        assert_eq!(best["runs"][0], again["metrics"]);
        let mean = |trial: &Value| trial["runs"][0]["mean_score"].as_f64().unwrap();
        assert!(mean(best) < mean(&tuned["start"]));
    }
    assert!(lakepress("tune - --seeds 1").unwrap().contains("ADMIN SET FRONTEND CONFIG"));
}

#[test]
fn stress_ends_with_its_count() {
    assert_eq!(lakepress("stress --seed 5000 --runs 20").unwrap(), "20 passed, 0 failed\n");
}

#[test]
fn mistakes_are_named() {
    for (arguments, expected) in [
        ("simulate stedy", "neither a file nor one of steady"),
        ("simulate host-examples/cli/examples/cluster.json", "use `simulate --from`"),
        ("simulate README.md", "README.md: line 3"),
        ("simulate steady --seconds 0", "duration_s"),
        ("compare - --policy fast", "no such file or preset"),
        ("compare - --policy adaptive+table_turn_m=3", "did you mean `table_turn_ms`"),
        ("compare - --clusters 2", "cannot be used with"),
        ("compare --worst out", "--clusters"),
        ("simulate --from host-examples/cli/examples/cluster.json --blind", "the snapshot says"),
        ("compare - --seeds 0", "--seeds"),
    ] {
        let error = lakepress(arguments).unwrap_err();
        assert!(error.contains(expected), "{arguments}: {error}");
    }
}

#[test]
fn the_manuals_scenario_runs() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/simulator.md")).unwrap();
    let scenario = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(lakepress_on(scenario, "simulate -").unwrap().contains("mean score"));
}

#[test]
fn an_output_never_replaces_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path().display();
    let exports =
        std::fs::read_to_string(format!("{ROOT}/tests/exports/3.5/one-paste.txt")).unwrap();
    for (text, command) in [
        (SMALL, format!("simulate {at}/in --trace {at}/./in")),
        (SMALL, format!("compare {at}/in --chart {at}/in")),
        ("{}", format!("simulate - --settings {at}/in --trace {at}/in")),
        (&exports, format!("import {at} -o {at}/in")),
    ] {
        std::fs::write(folder.path().join("in"), text).unwrap();
        assert!(lakepress(&command).unwrap_err().contains("it is an input"), "{command}");
        assert_eq!(std::fs::read_to_string(folder.path().join("in")).unwrap(), text);
    }
    lakepress(&format!("simulate - --trace {at}/in")).unwrap();
}
