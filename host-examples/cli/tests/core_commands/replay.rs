use crate::*;
use lakepress_core::{Scheduler, Settings};
use serde_json::json;

fn trace_of(vector: &str) -> String {
    let vector = read(&format!("tests/vectors/{vector}.jsonl"));
    let (result, trace) = conformance::run_traced(&vector, Scheduler::new(Settings::default(), 0));
    result.unwrap();
    trace
}

#[test]
fn a_recorded_starrocks_run_replays_to_its_end() {
    for vector in ["3.1.7/random_01", "3.5/random_02", "3.5/gate_restart_waits_for_committed"] {
        let recorded = read(&format!("tests/vectors/{vector}.jsonl"));
        let report = json_of("replay -", trace_of(vector));
        assert_eq!(report["starts"], recorded.matches(r#""op":"begin""#).count());
        assert_eq!(report["commits"], recorded.matches(r#""op":"commit""#).count());
        assert_eq!(report["aborts"], recorded.matches(r#""op":"abort_txn""#).count());
    }
}

#[test]
fn a_changed_decision_fails_with_its_line_and_field() {
    let trace = trace_of("3.1.7/commit_failure").replacen(
        r#""until_ms":1700000002400"#,
        r#""until_ms":5"#,
        1,
    );
    let line = trace.lines().position(|line| line.contains(r#""until_ms":5"#)).unwrap() + 1;
    let error = lakepress("replay -", trace).unwrap_err();
    assert!(error.contains(&format!("line {line}: ")), "{error}");
    assert!(
        error.contains("poll.delays[0].until_ms was recorded as 5, and is now 1700000002400"),
        "{error}"
    );
}

#[test]
fn another_policy_shows_where_it_would_differ() {
    let trace = trace_of("3.1.7/commit_failure");
    assert_eq!(json_of("replay - --policy starrocks-3.1", trace.clone())["differing_polls"], 0);
    let report = json_of("replay - --set lake_compaction_score_selector_min_score=16", trace);
    let first = &report["differences"][0];
    assert_eq!(
        (&first["only_recorded"], &first["only_other"]),
        (&json!(["start 102"]), &json!([]))
    );
}

#[test]
fn a_trace_must_start_with_a_snapshot() {
    let trace = trace_of("3.1.7/commit_failure");
    let error = lakepress("replay -", trace.split_once('\n').unwrap().1).unwrap_err();
    assert!(error.contains("line 1: a trace starts with a `snapshot` line"), "{error}");
}

/// A host that reports the reply under the wrong node, and so leaves its job open.
const CONFUSED: &str = r#"{"snapshot": {"rules": 2, "now_ms": 100, "partitions": [{"id": 1, "scores": 20}], "jobs": [{"partition": 1, "txn": 9, "tasks": [{"node": 1, "tablets": [1]}]}]}}
{"event": {"task_replied": {"txn": 9, "node": 2}}}
{"poll": {"now_ms": 200, "slots": {"used": 1, "limit": 16}}}
"#;

#[test]
fn ignored_events_and_open_jobs_are_listed() {
    let output = lakepress("replay -", CONFUSED).unwrap();
    assert!(output.contains("line 2: node 2 has no task of transaction 9"), "{output}");
    assert!(output.contains("Jobs left open: 1"), "{output}");
}

#[test]
fn check_fails_a_confused_host_and_passes_starrocks() {
    assert!(lakepress("check -", CONFUSED).unwrap_err().contains("the trace has faults: 1"));
    assert_eq!(json_of("check -", trace_of("3.1.7/commit_failure"))["findings"], json!([]));
}

#[test]
fn check_does_not_pass_a_host_that_never_polled() {
    let trace = CONFUSED.lines().next().unwrap();
    assert!(lakepress("check -", trace).unwrap_err().contains("the trace has no poll"));
}

#[test]
fn explain_takes_a_moment_of_a_trace() {
    let trace = trace_of("3.1.7/commit_failure");
    let polls = trace
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).unwrap().get("poll").cloned());
    let start = polls.filter_map(|poll| poll["starts"].get(0).cloned()).next().unwrap();
    let (partition, at_ms) = (&start["partition"], start["started_ms"].as_u64().unwrap());
    let status = |at_ms: u64| {
        json_of(&format!("explain - {partition} --at {at_ms}"), trace.clone())["status"].clone()
    };
    assert_eq!([status(at_ms), status(at_ms + 1)], ["would_start", "running"]);
    assert!(json_of("explain - --at end", trace.clone())["partitions"].is_array());
    assert!(lakepress("explain - --at 5", trace.clone()).unwrap_err().contains("runs from"));
    assert!(lakepress("explain -", trace).unwrap_err().contains("is a trace"));
}
