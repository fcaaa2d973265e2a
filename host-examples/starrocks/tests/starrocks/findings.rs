//! The findings that the samples do not show, and the honesty of the advice.

use crate::*;
use lakepress_starrocks::report::Severity;

fn batch() -> Files {
    Files::of("3.5/mysql-batch").without(&["show_partitions"])
}

#[test]
fn a_healthy_cluster_has_no_findings() {
    let partitions = "PartitionId,Buckets,AvgCS,P50CS,MaxCS\n1,4,2,2,3\n2,4,12,12,14\n";
    let files = Files::of("3.5/csv").without(&["partitions", "compactions", "nodes"]);
    assert_eq!(files.with("p.csv", partitions).report().findings, []);
}

#[test]
fn a_limit_of_0_is_compaction_switched_off() {
    let report = batch().replaced("[]\t-1", "[]\t0").report();
    assert_eq!((report.findings[0].code, report.findings[0].partitions.len()), ("switched_off", 7));
    assert_eq!(finding(&report, "slots_exhausted"), None);
    assert!(report.partitions.iter().any(|it| it.summary.contains("switched off")));
}

#[test]
fn with_every_node_dead_candidates_wait() {
    let report = batch().replaced("14:32:08\ttrue", "14:32:08\tfalse").report();
    assert_eq!(
        (report.findings[0].code, &*statuses(&report)[&59547]),
        ("no_live_nodes", "waiting_for_slots")
    );
}

#[test]
fn the_advised_limit_is_the_lowest_that_starts_every_waiting_partition() {
    let advice = finding(&batch().report(), "slots_exhausted").unwrap().clone();
    let change = lakepress_starrocks::admin_set::parse(&advice.sql[0]).unwrap();
    let limit = batch().what_if(change).what_if.unwrap();
    let lower = batch().what_if(
        SettingsData::default().with("lake_compaction_max_tasks", limit.slots_limit as i64 - 1),
    );
    assert_eq!((limit.starts.len(), lower.what_if.unwrap().starts.len()), (7, 6));
}

#[test]
fn more_slots_are_said_to_help_only_where_threads_may_be_idle() {
    let advice = |files: Files| finding(&files.report(), "slots_exhausted").unwrap().advice.clone();
    assert!(advice(batch()).contains("more slots alone will not help"));
    let none_queued = batch().replaced("\t0\t0\tNULL", "\t0\t1\t2025-06-10 14:32:00");
    assert!(advice(none_queued).contains("helps only on nodes with idle threads"));
}

#[test]
fn a_node_far_behind_the_others_is_slow() {
    let behind =
        batch().replaced("NULL\t70\t", "NULL\t2\t").replaced("2025-06-10 14:31:07\t100", "NULL\t5");
    assert_eq!(finding(&behind.report(), "slow_node").unwrap().title, "Node 10022 is slow");
}

#[test]
fn a_job_that_runs_for_hours_can_be_cancelled() {
    let report = batch().replaced("884771\t2025-06-10 14", "884771\t2025-06-10 11").report();
    assert_eq!(
        finding(&report, "long_job").unwrap().sql,
        ["CANCEL COMPACTION WHERE TXN_ID = 884771;"]
    );
}

#[test]
fn a_fresh_commit_is_not_stuck_and_a_success_ends_a_loop() {
    let fresh = batch().replaced("14:24:59\t2025-06-10 14:25:54", "14:24:59\t2025-06-10 14:32:08");
    assert_eq!(finding(&fresh.report(), "unpublished_commit"), None);
    let cured = batch().replaced("shop.inventory.57870\t", "shop.customers.55023\t");
    assert_eq!(finding(&cured.report(), "failure_loop"), None);
}

#[test]
fn scores_near_each_limit_on_loads_are_reported() {
    for (score, code, severity) in [
        (81, "loads_near_slowdown", Severity::Note),
        (101, "loads_slowed", Severity::Warning),
        (2000, "loads_near_refusal", Severity::Critical),
        (2001, "loads_refused", Severity::Critical),
    ] {
        let files = Files::default()
            .with("p", format!("PartitionId,Buckets,AvgCS,P50CS,MaxCS\n1,4,50,50,{score}\n"));
        assert_eq!(finding(&files.report(), code).unwrap().severity, severity);
        let never_slowed = files.with("fe.conf", "lake_enable_ingest_slowdown = false").report();
        assert_eq!(codes(&never_slowed), ["high_score"]);
        assert_eq!(never_slowed.verdict == Verdict::Warning, score > 100);
    }
}

#[test]
fn advice_and_changes_keep_to_what_the_version_has() {
    let old = Files::of("3.1/mysql-table");
    assert_eq!(finding(&old.report(), "hot_tablet").unwrap().sql, [""; 0]);
    let changes = SettingsData::from(lakepress_core::Preset::MaxFirst)
        .with("lake_compaction_disable_ids", "7");
    let report = old.what_if(changes.with("lake_compaction_max_tasks", 99));
    assert_eq!(report.what_if.unwrap().unavailable, ["max-first", "lake_compaction_disable_ids"]);
}

#[test]
fn names_stay_text_in_sql() {
    let sql = |name| {
        finding(&batch().replaced("orders", name).report(), "hot_tablet").unwrap().sql.clone()
    };
    assert_eq!(
        sql("o`; DROP TABLE t; --"),
        ["ALTER TABLE `shop`.`o``; DROP TABLE t; --` COMPACT `p20250607`;"]
    );
    assert_eq!((sql("o\\nDROP"), sql("o\\! rm")), (vec![], vec![]));
}
