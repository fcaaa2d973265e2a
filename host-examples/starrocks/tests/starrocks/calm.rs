//! A cluster is called healthy only if all of it was seen, and nothing is unexplained.

use crate::*;

fn healthy() -> Files {
    Files::field("version-gap").replaced("07:30:00", "09:59:59").replaced("5421", "5001")
}

fn with_more(text: &str) -> Report {
    healthy().edited(|all| format!("{all}\n{text}")).report()
}

fn before_partitions(all: &str) -> &str {
    all.split("mysql> SELECT * FROM information_schema.partitions_meta").next().unwrap()
}

#[test]
fn a_whole_healthy_capture_is_calm_and_remarks_around_it_are_named() {
    assert_eq!(healthy().report().conclusion, "Nothing is wrong.");
    let report = with_more("Thanks for looking, we upgraded 2 days ago\n");
    assert_eq!(report.verdict, Verdict::Healthy);
    assert!(report.assumptions.iter().any(|it| it.starts_with("Passed over as no export")));
}

#[test]
fn an_account_without_table_privileges_is_not_told_that_all_is_well() {
    let statement = "mysql> SELECT * FROM information_schema.partitions_meta;\nEmpty set\n";
    let none = healthy().edited(|all| format!("{}{statement}", before_partitions(all)));
    let some = healthy().edited(|all| all.replace("fleet.pings.410", "fleet.other.910"));
    for report in [none.report(), some.report()] {
        assert_eq!(report.verdict, Verdict::Incomplete);
        assert!(report.warnings[0].contains("no privilege"), "{:?}", report.warnings);
    }
}

#[test]
fn what_was_not_read_is_named_and_never_repeated() {
    for text in [
        "mysql> SHOW PARTITIONS FROM a.b;\nERROR 1064 (HY000): Unknown table DO-NOT-ECHO\n",
        "mysql> SHOW BACKENDS;\nERROR 5203 (42000): Access denied; DO-NOT-ECHO\n",
        "7001  DO-NOT-ECHO  4  900.00  900.00  950.00\n",
        "{\"DO-NOT-ECHO\": 7001, \"MAX_CS\": 950}\n",
        "| DO-NOT-ECHO | 7001 | 950 |\n",
        "mysql> SELECT count(*) FROM partitions_meta;\n+---+\n| n |\n+---+\n| 7 |\n+---+\n",
    ] {
        let report = with_more(text);
        assert_eq!(report.verdict, Verdict::Incomplete, "{text}");
        assert!(report.warnings[0].contains(", line "), "{text}");
        assert!(!serde_json::to_string(&report).unwrap().contains("ECHO"), "{text}");
    }
}

#[test]
fn another_tables_emptiness_does_not_stand_for_the_job_list() {
    let report = Files::default()
        .with("it", "mysql> SELECT * FROM information_schema.be_compactions;\nEmpty set\nnow()\n2026-02-03 10:00:00\n")
        .report();
    assert!(report.missing.iter().any(|it| it.sql.contains("/compactions")));
}

#[test]
fn a_high_score_is_reported_where_loads_are_never_slowed() {
    let high = healthy().replaced("| 3      | s3", "| 400    | s3");
    let report = high.with("fe.conf", "lake_enable_ingest_slowdown = 0").report();
    assert_eq!((report.verdict, codes(&report)), (Verdict::Warning, vec!["high_score"]));
}

#[test]
fn a_score_half_way_to_unhealthy_gets_a_note_and_no_all_clear() {
    let report = Files::field("slow-profile").replaced(":8800", ":0").report();
    assert_eq!((report.verdict, codes(&report)), (Verdict::Healthy, vec!["high_score"]));
    assert_ne!(report.conclusion, "Nothing is wrong.");
}
