//! Each release is read with its own names, defaults and abilities.

use crate::*;

const NEW_DELAY: &str = "lake_compaction_interval_ms_on_failure";
const OLD_DELAY: &str = "lake_min_compaction_interval_ms_on_failure";

fn of_release(version: &str) -> Files {
    Files::of("3.5/mysql-batch").replaced("3.5.0-", &format!("{version}-"))
}

fn next_try(files: Files) -> String {
    let report = files.report();
    let evidence = &finding(&report, "failure_loop").unwrap().evidence[0];
    evidence.split("next try in ").nth(1).unwrap().split(';').next().unwrap().into()
}

#[test]
fn the_delays_go_by_the_names_that_the_release_reads() {
    let live = format!("Key\tValue\n{NEW_DELAY}\t3600000\n");
    assert_eq!(next_try(of_release("3.5.9").with("more", &live)), "59 min 39 s");
    let (new, old) = (format!("{NEW_DELAY} = 31000\n"), format!("{OLD_DELAY} = 41000\n"));
    for (version, conf, wait) in [
        ("3.5.9", old.clone(), "20 s"),
        ("3.5.9", format!("{old}{new}"), "10 s"),
        ("3.5.9", format!("{new}{old}"), "10 s"),
        ("3.5.0", format!("{old}{new}"), "20 s"),
        ("3.5.0", new.clone(), "39 s"),
        ("3.3.14", old.clone(), "39 s"),
    ] {
        assert_eq!(next_try(of_release(version).with("fe.conf", &conf)), wait, "{version}: {conf}");
    }
}

#[test]
fn a_long_delay_is_shortened_under_the_clusters_own_name() {
    for (version, name) in [("3.5.0", OLD_DELAY), ("4.0.6", NEW_DELAY)] {
        let report = of_release(version).with("fe.conf", format!("{name} = 3600000")).report();
        let sql = format!(r#"ADMIN SET FRONTEND CONFIG ("{name}" = "60000");"#);
        assert_eq!(finding(&report, "long_delay").unwrap().sql, [sql]);
    }
}

#[test]
fn a_releases_own_default_is_no_disagreement_with_fe_conf() {
    for (version, disagrees) in [("3.5.1", true), ("3.5.2", false)] {
        let files = of_release(version).replaced("success\t[]\tfalse", "success\t[]\ttrue");
        let report = files.with("fe.conf", "lake_compaction_disable_ids = 90150;70483").report();
        assert_eq!(finding(&report, "conf_disagrees").is_some(), disagrees, "{version}");
    }
}

#[test]
fn late_3_2_has_manual_compaction_and_partitions_meta() {
    for (version, has_them) in [("3.2.3", false), ("3.2.16", true)] {
        let hot = finding(&of_release(version).report(), "hot_tablet").unwrap().clone();
        assert_eq!(!hot.sql.is_empty(), has_them, "{version}");
        assert!(!hot.advice.contains("base compaction"));
        let script = lakepress_starrocks::statements(version.parse().ok());
        assert_eq!(script.contains("partitions_meta"), has_them, "{version}");
    }
}

#[test]
fn jobs_on_compute_nodes_hold_slots_where_their_tablets_are_not_listed() {
    let files = Files::of("3.1/mysql-table")
        .without(&["nodes"])
        .replaced("BackendId", "ComputeNodeId")
        .with("show_backends.txt.empty", "")
        .with("be_cloud_native_compactions.txt", "");
    let report = files.report();
    assert_eq!((report.cluster.slots_used, statuses(&report)), (12, expected("3.1")));
    assert_eq!(report.warnings, [""; 0]);
}

#[test]
fn a_bundled_job_holds_the_slots_of_nodes_that_are_done() {
    assert_eq!(of_release("3.5.9").report().cluster.slots_used, 28);
    assert_eq!(of_release("4.1.0").report().cluster.slots_used, 32);
}

#[test]
fn subtasks_take_no_slots_and_hide_no_error() {
    let subtask = "BE_ID\tTXN_ID\tTABLET_ID\tSTATUS\n10004\t884771\t93369\tCorruption: bad page\n";
    for name in ["a.tsv", "z.tsv"] {
        let report = of_release("4.1.0").with(name, subtask).report();
        assert_eq!(report.cluster.slots_used, 32);
        assert_eq!(ids(&finding(&report, "tablet_error").unwrap().partitions), [93367]);
    }
}

#[test]
fn an_old_storage_path_still_gives_the_table() {
    let report = Files::of("3.5/csv").replaced("/db10071/", "/").report();
    assert_eq!((statuses(&report), report.missing), (expected("3.5"), vec![]));
}

#[test]
fn from_4_1_5_a_hot_tablet_is_not_ranked_low() {
    let starts = |version| ids(&of_release(version).report().cluster.starts);
    assert_eq!(
        (starts("4.1.4"), starts("4.1.5")),
        (vec![59547, 48001, 74303], vec![59547, 48001, 23798])
    );
}
