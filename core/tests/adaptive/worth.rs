//! When a score below 10 gets a job.

use crate::support::*;

/// Recent jobs gained this much for each thread-second. With two live threads, 72 s are added to
/// their work for the time that the cluster idled.
fn at_rate(rate: f64, partitions: &[Value]) -> Value {
    let learned = json!({"started_ms": at(-1_000), "gain": 100.0 * rate, "work_s": 28});
    let nodes = json!([{"id": 1, "threads": 2}, {"id": 2, "alive": false, "threads": 50}]);
    json!({"nodes": nodes, "learned": learned, "partitions": partitions})
}

fn low(id: u64) -> Value {
    timed(1.0, partition(id, 8, &[1]))
}

#[test]
fn its_urgency_must_reach_three_fifths_of_the_going_rate() {
    let plain = 8.0 * 8.0 * (1.0 + 0.8f64.powi(3)) * 16f64.sqrt() / 2.6;
    for (more, urgency) in [
        (json!({}), plain),
        (json!({"reads_per_s": 2}), 3.0 * plain),
        (json!({"failures": 3}), plain / 4.0),
        (json!({"failures": 200}), plain / 4_096.0),
    ] {
        let at =
            |share: f64| fate(at_rate(share * urgency / 0.6, &[with(low(1), more.clone())]), 1);
        assert_eq!([at(0.999), at(1.001)], ["starts", "not_worth_it"], "{more}");
    }
}

#[test]
fn after_a_quiet_minute_or_a_step_back_of_the_clock_any_gain_is_enough() {
    let since = |started_ms: u64| {
        let mut cluster = at_rate(1e9, &[low(1)]);
        cluster["learned"]["started_ms"] = started_ms.into();
        (fate(cluster.clone(), 1), decide(&snapshot(cluster)).next_poll_ms)
    };
    assert_eq!(since(at(-59_999)), ("not_worth_it".into(), Some(at(200))));
    assert_eq!([since(at(-60_000)).0, since(at(1)).0], ["starts", "starts"]);
}

#[test]
fn a_job_that_somebody_asked_for_need_not_pay() {
    let dear = |partition, more| fate(with(at_rate(1e9, &[partition]), more), 1);
    let table = |options| json!({"tables": [{"id": 0, "options": options}]});
    let simple = json!({"settings": {"lake_compaction_selector": "SimpleSelector"}});
    for (partition, more) in [
        (with(low(1), json!({"scores": 10})), json!({})),
        (with(low(1), json!({"manual": true})), json!({})),
        (low(1), table(json!({"priority": 1}))),
        (low(1), table(json!({"min_score": 5}))),
        (with(low(1), json!({"version": 100})), simple),
        (low(1), json!({"settings": {"score_order": "max_first"}})),
    ] {
        assert_eq!(dear(partition.clone(), more.clone()), "starts", "{partition} {more}");
    }
    assert_eq!(dear(low(1), table(json!({"priority": -1}))), "not_worth_it");
}

#[test]
fn one_that_does_not_pay_holds_back_only_the_low_scores_of_its_priority() {
    let costly = timed(1_000.0, partition(1, 8, &[1]));
    let other_priority = with(low(2), json!({"table": 1}));
    let high = timed(1e5, partition(3, 10, &[1]));
    let tables = json!({"tables": [{"id": 1, "options": {"priority": -1}}]});
    assert_eq!(started(with(at_rate(10.0, &[costly, other_priority, high]), tables)), [3, 2]);
}

#[test]
fn no_number_of_low_scores_hides_the_rest_of_the_queue() {
    let starts = |count| started(at_rate(1e9, &(1..=count).map(low).collect::<Vec<_>>()));
    assert_eq!([starts(2_048), starts(2_049)], [vec![], vec![2_049]]);
}

/// Nodes have four threads, and a tablet is long if it takes over 10 s.
fn among_long_jobs(running_ms: u64, partitions: &[Value]) -> Vec<u64> {
    let running = |node| task(node, json!({"tablet_ms": running_ms, "ends_ms": [at(5_000)]}));
    started(json!({
        "nodes": nodes(&[4, 4]),
        "learned": {"typical_tablet_s": 1},
        "jobs": [job(9, 0, &[running(1), running(2)])],
        "partitions": partitions,
    }))
}

fn taking(seconds: f64, id: u64, nodes: &[u64]) -> Value {
    timed(seconds / 2.0, partition(id, 5, nodes))
}

#[test]
fn long_jobs_for_low_scores_share_half_of_a_nodes_threads() {
    assert_eq!(among_long_jobs(10_001, &[taking(11.0, 1, &[1, 2])]), [1]);
    assert_eq!(among_long_jobs(10_001, &[taking(11.0, 1, &[1, 2, 1])]), [0; 0]);
    assert_eq!(among_long_jobs(10_001, &[taking(10.0, 1, &[1, 1])]), [1]);
    assert_eq!(among_long_jobs(10_000, &[taking(11.0, 1, &[1, 1, 1])]), [1]);
}

#[test]
fn long_jobs_of_the_same_poll_count_too() {
    let after = |seconds| among_long_jobs(0, &[taking(seconds, 1, &[1, 1]), taking(50.0, 2, &[1])]);
    assert_eq!([after(10.0), after(11.0)], [vec![1, 2], vec![1]]);
}

#[test]
fn no_job_is_long_before_one_was_timed() {
    let partitions = [taking(500.0, 1, &[1, 1]), taking(500.0, 2, &[1, 1])];
    assert_eq!(started(json!({"nodes": nodes(&[4]), "partitions": partitions})), [1, 2]);
}
