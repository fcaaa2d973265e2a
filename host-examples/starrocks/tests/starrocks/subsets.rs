//! Some of the exports, and other versions.

use crate::*;

fn missing(report: &Report) -> String {
    report.missing.iter().map(|it| it.sql).collect()
}

#[test]
fn what_can_be_done_without_gives_the_same_statuses_and_is_named() {
    for (left_out, statement) in [
        ("show_partitions", ""),
        ("be_cloud", "SELECT * FROM information_schema.be_cloud_native_compactions;"),
        ("now", "SELECT now();"),
        ("show_backends", "SHOW BACKENDS;"),
    ] {
        let report = Files::of("3.5/csv").without(&[left_out]).report();
        assert_eq!((statuses(&report), missing(&report)), (expected("3.5"), statement.into()));
    }
    assert_eq!(Files::of("3.5/csv").without(&["be_cloud"]).report().cluster.slots_used, 32);
}

#[test]
fn only_partitions_meta_can_show_a_table_as_disabled() {
    let report = Files::of("3.5/csv").without(&["partitions_meta"]).report();
    assert_eq!(
        (&*statuses(&report)[&70483], &*statuses(&report)[&90155]),
        ("disabled", "below_threshold")
    );
    assert!(
        missing(&report).contains("partitions_meta") && report.missing[0].effect.contains("90150")
    );
}

#[test]
fn fe_conf_stands_in_for_the_live_config() {
    let report = Files::of("3.5/csv").without(&["config"]).with_conf("3.5").report();
    assert_eq!(report.cluster.slots_limit, 24);
    assert!(missing(&report).starts_with("ADMIN SHOW FRONTEND CONFIG"));
}

#[test]
fn jobs_hold_slots_even_if_their_partitions_or_they_themselves_are_not_listed() {
    let no_jobs = Files::of("3.5/csv").without(&["proc"]).report();
    assert_eq!((no_jobs.cluster.slots_used, no_jobs.partitions.len()), (28, 24));
    let one_table = Files::of("3.1/mysql-table").without(&["readings"]).report();
    assert_eq!((one_table.cluster.slots_used, one_table.partitions.len()), (12, 3));
    assert!(one_table.warnings[0].contains("iot.readings.p20240318"));
}

#[test]
fn the_jobs_alone_show_a_failure_loop_and_a_stuck_commit() {
    for form in ["3.5/csv", "3.1/mysql-table"] {
        let report = Files::of(form).without(&["show", "meta", "be_", "now", "config"]).report();
        let codes: Vec<_> = report.findings.iter().map(|it| it.code).collect();
        assert_eq!(codes, ["failure_loop", "unpublished_commit", "job_failed"], "{form}");
        assert_eq!(report.missing.len(), 6);
    }
}

#[test]
fn with_no_nodes_the_columns_give_the_version() {
    for (form, version) in [("3.5/csv", "3.5.0"), ("3.1/mysql-table", "3.1.7")] {
        let report = Files::of(form).without(&["backends", "nodes"]).report();
        assert_eq!((&*report.cluster.version, statuses(&report)), (version, expected(form)));
    }
}

#[test]
fn in_3_3_the_disable_list_takes_only_tables_and_the_rules_are_said_to_be_unrecorded() {
    let files = Files::of("3.5/mysql-batch").replaced("3.5.0-", "3.3.14-");
    let report = files
        .replaced("disable_ids\t[lake_compaction_disable_tables]", "disable_tables\t[]")
        .report();
    assert_eq!(
        (&*statuses(&report)[&70483], &*statuses(&report)[&91473]),
        ("would_start", "disabled")
    );
    assert!(report.assumptions[0].contains("3.3.14 are read from StarRocks' source"));
    assert!(
        finding(&report, "disabled").unwrap().sql[0].contains("lake_compaction_disable_tables")
    );
    assert_eq!(ids(&finding(&report, "disabled_in_vain").unwrap().partitions), [70483]);
}

#[test]
fn a_given_version_beats_the_nodes() {
    for (version, preset, status) in [
        ("3.2.8", "starrocks-3.1", "waiting_for_slots"),
        ("3.2.9", "starrocks-3.5", "cooling_down"),
        ("3.3.0", "starrocks-3.1", "waiting_for_slots"),
        ("v3.4", "starrocks-3.5", "cooling_down"),
    ] {
        let mut options = Options::default();
        options.release = Some(version.parse().unwrap());
        let report = Files::of("3.1/mysql-table").diagnose(&options).unwrap().report;
        assert_eq!(
            (report.cluster.preset, &*statuses(&report)[&13898]),
            (preset, status),
            "{version}"
        );
    }
}

#[test]
fn only_live_nodes_of_the_compacting_warehouse_add_slots() {
    let batch = || Files::of("3.5/mysql-batch");
    let revived = batch().replaced("11:55:18\tfalse", "11:55:18\ttrue").report();
    assert_eq!(ids(&revived.cluster.starts), [59547, 48001, 74303, 26835]);
    let moved = batch().replaced("3\tdefault_warehouse", "3\tetl");
    assert_eq!(moved.report().cluster.slots_limit, 32);
    assert_eq!(moved.replaced("[]\tdefault_warehouse", "[]\tetl").report().cluster.slots_limit, 16);
}
