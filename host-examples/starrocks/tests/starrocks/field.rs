//! The cases after operators' reports, and the advice that each kind of evidence gets.

use crate::*;
use serde_json::Value;

/// All that a report says in words.
fn words(report: &Report) -> String {
    let findings = report.findings.iter().flat_map(|it| {
        [&it.title, &it.advice].into_iter().chain(&it.evidence).chain(&it.sql).chain(&it.fe_conf)
    });
    findings.chain(&report.warnings).cloned().collect::<Vec<_>>().join("\n")
}

#[test]
fn every_case_gives_its_findings_and_no_others() {
    let mut cases = Files::of("field").0;
    let expected: BTreeMap<String, Value> =
        serde_json::from_str(&cases.remove("expected.json").unwrap()).unwrap();
    assert_eq!(cases.len(), expected.len());
    for (case, expected) in expected {
        let mut options = Options::default();
        options.release = expected["version"].as_str().map(|it| it.parse().unwrap());
        let report = Files::field(&case).diagnose(&options).unwrap().report;
        let found: BTreeMap<_, _> =
            report.findings.iter().map(|it| (it.code, &it.partitions)).collect();
        assert_eq!(serde_json::json!(found), expected["findings"], "{case}");
        assert_eq!(serde_json::json!(report.verdict), expected["verdict"], "{case}");
        let said = words(&report);
        for (key, wanted) in [("says", true), ("never", false)] {
            for text in expected[key].as_array().into_iter().flatten() {
                assert_eq!(
                    said.contains(text.as_str().unwrap()),
                    wanted,
                    "{case}: {text} in {said}"
                );
            }
        }
        for (id, status) in expected["statuses"].as_object().into_iter().flatten() {
            assert_eq!(statuses(&report)[&id.parse().unwrap()], *status, "{case}");
        }
    }
}

fn failing(errors: &[(u64, &str)]) -> Report {
    let rows = errors.iter().zip(10..).map(|((partition, error), second)| {
        format!("d.t.{partition}\t{second}\t2026-02-03 10:00:{second}\tNULL\t2026-02-03 10:00:{second}\t{error}\t\n")
    });
    let header = "Partition\tTxnID\tStartTime\tCommitTime\tFinishTime\tError\tProfile\n";
    Files::default().with("jobs", header.to_string() + &rows.collect::<String>()).report()
}

#[test]
fn advice_follows_the_error_and_not_the_names_in_it() {
    for (error, advice) in [
        (
            "[StatusCode=403]Put object (s3://out of memory/1.dat) error: AccessDenied",
            "denies access",
        ),
        ("[StatusCode=503]Get object (s3://accessdenied/1.dat): SlowDown", "throttling"),
        ("Not found: s3://checksum/db1/2/3/meta/1.meta", "is missing"),
        ("Memory limit exceeded: Memory of process exceed limit", "out of memory"),
        ("Corruption: bad page checksum in s3://timeout/1.dat", "could not be decoded"),
        (
            "fail to compact tablet 7 of session_timeout_events on memory-1",
            "does not give the cause",
        ),
        ("RpcException: Connection refused: timeout.example.com", "did not answer"),
    ] {
        let report = failing(&[(1, error), (1, error)]);
        assert!(
            report.findings[0].advice.contains(advice),
            "{error}: {}",
            report.findings[0].advice
        );
    }
}

#[test]
fn two_loops_get_their_own_advice() {
    let (memory, store) = ("Memory limit exceeded", "[StatusCode=403]");
    let report = failing(&[(1, memory), (1, memory), (1, memory), (2, store), (2, store)]);
    let found: Vec<_> = report
        .findings
        .iter()
        .map(|it| (ids(&it.partitions), it.advice.contains("memory")))
        .collect();
    assert_eq!(found, [(vec![1], true), (vec![2], false)]);
}

#[test]
fn one_failure_on_each_of_many_partitions_is_the_clusters() {
    let errors: Vec<_> = (1..=8).map(|partition| (partition, "[StatusCode=503]")).collect();
    let report = failing(&errors);
    assert_eq!((codes(&report), report.verdict), (vec!["cluster_failing"], Verdict::Critical));
}

#[test]
fn a_long_wait_for_threads_asks_for_threads_and_not_for_slots() {
    let waits = |seconds: &str| {
        let local = Files::field("slow-profile").replaced(":8800,\"in_queue_sec\":0}", seconds);
        finding(&local.report(), "node_queueing").map(|it| it.advice.contains("compact_threads"))
    };
    assert_eq!(waits(":0,\"in_queue_sec\":366}"), Some(true));
    assert_eq!(waits(":0,\"in_queue_sec\":360}"), None);
}

#[test]
fn a_full_success_that_lowers_nothing_is_useless() {
    let report =
        Files::field("useless-success").replaced("_success\":true", "_success\":false").report();
    assert_eq!(codes(&report), ["useless_success"]);
    assert!(report.findings[0].advice.contains("forces a base compaction"));
}

#[test]
fn the_version_gap_is_judged_by_its_size_and_age() {
    let verdict = |time, next| {
        Files::field("version-gap")
            .replaced("07:30:00", time)
            .replaced("5421", next)
            .report()
            .verdict
    };
    assert_eq!(verdict("09:59:58", "5004"), Verdict::Healthy);
    assert_eq!(verdict("09:59:58", "5421"), Verdict::Warning);
    assert_eq!(verdict("07:30:00", "5004"), Verdict::Warning);
}

#[test]
fn a_held_table_that_would_fill_the_slots_does_not_ask_for_more() {
    let wide = Files::field("due-but-idle").replaced("| 8       |", "| 96      |");
    assert_eq!(codes(&wide.report()), ["due_but_idle"]);
}
