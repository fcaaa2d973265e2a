//! When a partition is passed over for its nodes. Every node here has one thread.

use crate::support::*;

fn cluster(jobs: &[Value], partitions: &[Value]) -> Value {
    json!({"nodes": nodes(&[1, 1, 1]), "jobs": jobs, "partitions": partitions})
}

fn on(id: u64, score: u64, nodes: &[u64]) -> Value {
    timed(1.0, partition(id, score, nodes))
}

#[test]
fn a_busy_node_is_passed_over_and_named() {
    let partitions = [on(1, 50, &[1]), on(2, 50, &[1]), on(3, 50, &[1]), partition(8, 6, &[2])];
    let cluster = json!({"nodes": [{"id": 1, "threads": 2}, {"id": 2}], "partitions": partitions});
    assert_eq!(started(cluster.clone()), [1, 2, 8]);
    assert_eq!(fate(cluster, 3), "nodes_busy 1");
}

#[test]
fn a_node_is_sent_work_shortly_before_it_has_a_thread_free() {
    let after = |cycle_ms: u64, for_ms| {
        let settings = json!({"settings": {"cycle_interval_ms": cycle_ms}});
        fate(with(cluster(&[busy(1, for_ms)], &[on(1, 20, &[1])]), settings), 1)
    };
    assert_eq!([after(200, 800), after(200, 801)], ["starts", "nodes_busy 1"]);
    assert_eq!([after(1_000, 2_000), after(1_000, 2_001)], ["starts", "nodes_busy 1"]);
}

#[test]
fn the_busy_node_that_is_free_first_is_named() {
    let jobs = [busy(1, 3_000), busy(2, 2_000), busy(3, 4_000)];
    assert_eq!(fate(cluster(&jobs, &[on(1, 20, &[1, 2, 3])]), 1), "nodes_busy 2");
}

#[test]
fn a_job_may_queue_while_loads_add_a_twentieth_to_its_score() {
    // That is one point here, which takes 16 s, or 17 s after ten seconds without a load.
    let queueing = |idle_ms: u64, for_ms| {
        let mut wide = on(1, 20, &[1, 2]);
        wide["learned"]["loaded_ms"] = (NOW_MS - idle_ms).into();
        fate(cluster(&[busy(2, for_ms)], &[wide]), 1)
    };
    assert_eq!([queueing(0, 16_800), queueing(0, 16_801)], ["starts", "node_full 2"]);
    assert_eq!([queueing(10_000, 17_800), queueing(10_000, 17_801)], ["starts", "node_full 2"]);
}

#[test]
fn only_a_node_with_a_hot_tablet_counts_as_free_for_the_job() {
    let beside = |score| {
        fate(cluster(&[busy(1, 5_000)], &[with_tablet_scores(1, &[(1, 20.0), (2, score)])]), 1)
    };
    assert_eq!([beside(10.0), beside(9.0)], ["starts", "nodes_busy 1"]);
}

#[test]
fn a_tablet_that_any_node_can_take_needs_one_to_be_free() {
    let mut partly_placed = on(1, 20, &[1]);
    partly_placed["tablets"] = json!([{"id": 1, "node": 1}, {"id": 2}]);
    let beside = |jobs: &[Value], partition: &Value| {
        let cluster = cluster(jobs, std::slice::from_ref(partition));
        fate(with(cluster, json!({"host": {"any_node": true}})), 1)
    };
    let all_busy = [busy(1, 5_000), busy(2, 5_000), busy(3, 5_000)];
    assert_eq!(beside(&all_busy[..2], &partly_placed), "starts");
    assert_eq!(beside(&all_busy, &partly_placed), "nodes_busy 1");
    assert_eq!(
        beside(&all_busy, &with(partly_placed, json!({"tablets": [{"id": 1}]}))),
        "nodes_busy"
    );
}

#[test]
fn no_job_is_sent_to_a_dead_node_and_it_claims_none() {
    let partitions = [on(1, 50, &[1, 2]), on(2, 10, &[2, 3])];
    let nodes = json!([{"id": 1, "alive": false}, {"id": 2, "threads": 1}, {"id": 3}]);
    let cluster = with(cluster(&[busy(2, 5_000)], &partitions), json!({"nodes": nodes}));
    assert_eq!([fate(cluster.clone(), 1), fate(cluster, 2)], ["node_dead 1", "starts"]);
}

#[test]
fn there_is_no_limit_on_slots_while_any_node_lives() {
    let limit =
        |alive: bool| decide(&snapshot(json!({"nodes": [{"id": 1, "alive": alive}]}))).slots.limit;
    assert_eq!([limit(true), limit(false)], [limits::NO_LIMIT, 0]);
}

#[test]
fn a_passed_over_partition_keeps_its_busy_nodes_from_the_hot_tablets_behind_it() {
    let behind = |second: Value| fate(cluster(&[busy(1, 5_000)], &[on(1, 50, &[1]), second]), 2);
    assert_eq!(behind(on(2, 20, &[1, 2])), "node_claimed 1");
    assert_eq!(behind(with_tablet_scores(2, &[(1, 9.0), (2, 20.0)])), "starts");
}

#[test]
fn a_dire_score_keeps_long_jobs_for_low_scores_from_its_idle_nodes() {
    // At 30 it can wait 24 s and two cycles. A tablet at 5 is estimated at 2 s.
    let behind = |score, ratio| {
        let partitions = [on(1, score, &[1, 2]), timed(ratio, partition(2, 5, &[2]))];
        let settings = json!({"settings": {"cycle_interval_ms": 1_000}});
        fate(with(cluster(&[busy(1, 100_000)], &partitions), settings), 2)
    };
    assert_eq!([behind(30, 13.0), behind(30, 13.01)], ["starts", "node_claimed 2"]);
    assert_eq!(behind(29, 100.0), "starts");
}

#[test]
fn whoever_is_left_behind_is_looked_at_in_the_next_cycle() {
    let next_ms = |jobs: &[Value]| {
        let cluster = with(cluster(jobs, &[on(1, 20, &[1])]), json!({"nodes": nodes(&[1, 1])}));
        decide(&snapshot(cluster)).next_poll_ms
    };
    assert_eq!(next_ms(&[busy(1, 5_000)]), Some(at(200)));
    assert_eq!(next_ms(&[busy(1, 5_000), busy(2, 5_000)]), Some(at(200)));
}

#[test]
fn a_long_queue_for_one_node_steps_aside_if_another_is_idle() {
    let poll = |queued: u64, more: Value| {
        let mut partitions: Vec<_> = (1..=queued).map(|id| on(id, 50, &[1])).collect();
        partitions.push(on(999, 20, &[2]));
        let cluster = with(cluster(&[busy(1, 5_000)], &partitions), more);
        let Decisions { starts, delays, .. } = decide(&snapshot(cluster));
        assert!(delays.iter().all(|it| it.until_ms == at(30_000) && it.partition.0 > 128));
        (starts.len(), delays.len())
    };
    assert_eq!([poll(255, json!({})), poll(256, json!({}))], [(1, 0), (0, 128)]);

    let nodes = json!([{"id": 1, "threads": 1}, {"id": 2}, {"id": 3, "alive": false}]);
    assert_eq!(poll(256, json!({"nodes": nodes, "jobs": [busy(1, 5_000), busy(2, 10)]})), (0, 0));
    let first = on(998, 90, &[2]);
    let partitions: Value = (1..=256).map(|id| on(id, 50, &[1])).chain([first]).collect();
    assert_eq!(poll(0, json!({"nodes": nodes, "partitions": partitions})), (1, 0));
}
