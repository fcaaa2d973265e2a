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
