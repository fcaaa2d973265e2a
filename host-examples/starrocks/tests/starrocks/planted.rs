//! Faults planted in simulated clusters are named, and healthy clusters get no warning.

use crate::printer::Cluster;
use crate::*;
use lakepress_starrocks::report::Severity;

const RELEASES: [&str; 4] = ["3.1.17", "3.5.0", "3.5.9", "4.1.5"];

fn scenario(seed: u64, nodes: u32, groups: &[(&str, u32, u32, &str)]) -> String {
    let groups = groups.iter().map(|(name, partitions, tablets, rest)| {
        let size = if rest.contains("segment_mb") { "" } else { "segment_mb = 1" };
        format!("[[group]]\nname = '{name}'\npartitions = {partitions}\ntablets = {tablets}\n{rest}\n{size}\n")
    });
    format!("seed = {seed}\nduration_s = 3600\nnodes = {nodes}\n{}", groups.collect::<String>())
}

fn diagnosis(cluster: &Cluster) -> Report {
    Files::default().with("cluster.txt", cluster.print()).report()
}

#[test]
fn healthy_clusters_get_no_warning_at_any_moment() {
    let shapes = [
        ("quiet", 3, vec![("a", 20, 4, "load_interval_s = [20, 200]")]),
        ("streaming", 4, vec![("a", 6, 8, "load_interval_s = [1, 2]")]),
        ("long jobs", 4, vec![("a", 4, 4, "load_interval_s = [8, 12]\nsegment_mb = 200")]),
        ("busy", 2, vec![("a", 60, 8, "load_interval_s = [8, 30]\ntables = 6")]),
        (
            "mixed",
            4,
            vec![
                ("wide", 2, 96, "load_interval_s = [10, 20]"),
                ("skewed", 10, 8, "load_interval_s = [5, 10]\nhot_tablets = 1"),
                ("tiny", 40, 1, "load_interval_s = [3, 60]\ntables = 40"),
            ],
        ),
    ];
    let mut full = 0;
    for (release, seed) in RELEASES.into_iter().zip(1..) {
        for (name, nodes, groups) in &shapes {
            let mut cluster = Cluster::new(&scenario(seed, *nodes, groups), release);
            for seconds in (60..900).step_by(17) {
                cluster.run_until(seconds);
                let report = diagnosis(&cluster);
                full += usize::from(finding(&report, "slots_exhausted").is_some());
                let trouble = (&report.findings, &report.warnings);
                assert_eq!(
                    report.verdict,
                    Verdict::Healthy,
                    "{name} on {release} at {seconds} s: {trouble:?}"
                );
            }
        }
    }
    assert!(full > 50, "the slots were full at only {full} moments, so no cluster was busy");
}

/// Plants a fault after 5 minutes, and at three moments from `after_s` later expects one of the
/// codes. If the fault strikes the group `sick`, no other partition may be named.
fn assert_named(fault: &str, releases: &[&str], after_s: u64, wanted: &[&str]) {
    let groups = [
        ("well", 12, 4, "load_interval_s = [5, 20]\ntables = 3"),
        ("sick", 1, 8, "load_interval_s = [4, 5]"),
    ];
    for (release, seed) in releases.iter().zip(1..) {
        let text = format!("{}[[fault]]\nstart_s = 300\n{fault}", scenario(seed, 4, &groups));
        let mut cluster = Cluster::new(&text, release);
        let sick = cluster.run.partitions().find(|it| it.group == "sick").unwrap().id;
        for moment in [0, 37, 71] {
            cluster.run_until(300 + after_s + moment);
            let report = diagnosis(&cluster);
            let mut serious = report.findings.iter().filter(|it| it.severity > Severity::Note);
            let context = format!("{fault} on {release}, moment {moment}: {:?}", report.findings);
            assert!(serious.clone().any(|it| wanted.contains(&it.code)), "{context}");
            let only_sick = serious.all(|it| ids(&it.partitions) == [Cluster::shown_id(sick)]);
            assert!(only_sick || !fault.contains("'sick'"), "{context}");
        }
    }
}

#[test]
fn a_failing_partition() {
    let fault = "kind = 'failing_partitions'\ngroup = 'sick'";
    assert_named(fault, &["3.1.17"], 120, &["failure_loop"]);
    assert_named(fault, &["3.3.14", "3.5.0"], 200, &["failure_loop", "job_failed"]);
    assert_named(fault, &["4.1.5"], 200, &["partial_success"]);
    // Here a partial success looks like any other, so only its doubled delay shows.
    assert_named(fault, &["3.5.9"], 420, &["due_but_idle"]);
}

#[test]
fn failures_across_the_cluster() {
    assert_named("kind = 'failing_partitions'", &RELEASES[..2], 240, &["cluster_failing"]);
    assert_named("kind = 'failing_commits'", &RELEASES, 240, &["cluster_failing"]);
    assert_named("kind = 'failing_sends'\nnode = 1", &RELEASES, 240, &["cluster_failing"]);
}

#[test]
fn a_commit_that_is_not_published() {
    assert_named("kind = 'stuck_publish'\ngroup = 'sick'", &RELEASES, 120, &["unpublished_commit"]);
}

#[test]
fn jobs_that_lower_no_score() {
    let fault = "kind = 'useless_compactions'\ngroup = 'sick'";
    assert_named(fault, &["3.1.17", "3.5.9", "4.1.5"], 300, &["useless_success"]);
    // Here the delay doubles, and the jobs leave the list.
    assert_named(fault, &["3.5.0"], 420, &["due_but_idle"]);
}

#[test]
fn transactions_that_cannot_begin() {
    assert_named("kind = 'refused_begins'", &RELEASES, 240, &["due_but_idle"]);
}

#[test]
fn a_transaction_left_by_a_restart() {
    // The slow node makes sure that jobs are running when the leader dies.
    let fault = "kind = 'slow_node'\nnode = 1\nfactor = 100\nstop_s = 400\n\
                 [[fault]]\nkind = 'leader_restart'\nstart_s = 390\nstop_s = 400\nleftovers_last_s = 3000";
    assert_named(fault, &RELEASES, 400, &["due_but_idle"]);
}

#[test]
fn nodes_that_are_dead_slow_or_silent() {
    assert_named("kind = 'node_outage'\nnode = 2", &RELEASES, 30, &["node_dead"]);
    assert_named("kind = 'slow_node'\nnode = 2\nfactor = 1000", &RELEASES, 240, &["slow_node"]);
    assert_named("kind = 'silent_node'\nnode = 2", &RELEASES, 240, &["silent_node"]);
}

#[test]
fn more_loads_than_the_nodes_can_compact() {
    let groups = [("a", 60, 8, "load_interval_s = [2, 6]\nsegment_mb = 30")];
    for release in RELEASES {
        let mut cluster = Cluster::new(&scenario(1, 2, &groups), release);
        cluster.run_until(900);
        let report = diagnosis(&cluster);
        assert_eq!(finding(&report, "slots_exhausted").unwrap().severity, Severity::Warning);
        assert_eq!(finding(&report, "due_but_idle"), None, "{release}");
    }
}
