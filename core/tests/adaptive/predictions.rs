//! How long a new task is expected to take.

use crate::support::*;

fn predicted(partition: Value, table: Value) -> Forecast {
    let tables = [with(json!({"id": 0}), table)];
    forecast(json!({"nodes": nodes(&[8]), "tables": tables, "partitions": [partition]}), 1)
}

fn single(more: Value) -> Value {
    with(partition(1, 20, &[1]), more)
}

fn with_bytes() -> Value {
    single(json!({"tablet_stats": [{"id": 1, "score": 20, "bytes": 120_000_000}]}))
}

#[test]
fn the_estimate_rests_on_bytes_or_else_on_the_score() {
    let mut larger = with_bytes();
    larger["tablet_stats"][0]["score"] = 60.into();
    let by_bytes = predicted(larger, json!({}));
    assert_eq!((by_bytes.estimate_ms, by_bytes.tablet_ms), (1_000 + 3_000 + 3_000, 7_000));
    let by_score = predicted(single(json!({})), json!({}));
    assert_eq!(by_score.estimate_ms, 1_000 + 4_000);
    assert!(by_bytes.from_bytes && !by_score.from_bytes);
}

#[test]
fn with_nothing_measured_rare_loads_are_taken_to_be_large() {
    let ratio =
        |learned| predicted(single(json!({"learned": learned})), json!({})).tablet_ms / 5_000;
    assert_eq!([1.0, 10.0, 1_000.0].map(loads_every).map(ratio), [1, 5, 250]);
    assert_eq!([json!(null), json!({"rises": 0})].map(ratio), [60, 60]);
}

#[test]
fn a_partitions_own_speed_comes_before_its_tables() {
    let table = || json!({"speed": speed(3.0)});
    let outline = |it: Forecast| (it.tablet_ms, it.measured);
    assert_eq!(outline(predicted(timed(2.0, single(json!({}))), table())), (10_000, true));
    assert_eq!(outline(predicted(with_bytes(), table())), (15_000, true));
    // Without bytes, the table's other partitions may be nothing like this one.
    assert_eq!(outline(predicted(single(json!({})), table())), (15_000, false));
    assert_eq!(outline(predicted(with_bytes(), json!({}))), (5_000, false));
}

/// The predicted thread-seconds of a job of eight tablets, and whether its work is located.
fn work_s(avg: f64, p50: f64) -> (f64, bool) {
    let skewed = timed(1.0, partition(1, json!({"avg": avg, "p50": p50, "max": 90}), &[1; 8]));
    let data = after_poll(json!({"nodes": nodes(&[8]), "partitions": [skewed]}));
    (data.learned.work_s, data.jobs[0].tasks[0].forecast.as_ref().unwrap().work_is_located)
}

#[test]
fn a_skewed_partition_has_as_many_hot_tablets_as_explain_its_mean() {
    // A tablet takes 19 s at 90, 3 s at 10, 2 s at 5, and 0.1 s with too little to merge.
    assert_close(work_s(30.0, 10.0).0, 2.0 * 19.0 + 6.0 * 3.0);
    assert_close(work_s(5.0, 5.0).0, 19.0 + 7.0 * 2.0);
    assert_close(work_s(5.0, 4.0).0, 19.0 + 7.0 * 0.1);
    assert_eq!((work_s(45.0, 10.0), work_s(44.9, 10.0).1), ((8.0 * 10.0, true), false));
}

#[test]
fn unlocated_work_counts_by_its_chance_but_is_timed_at_its_worst() {
    let skewed = timed(1.0, partition(1, json!({"avg": 30, "p50": 10, "max": 90}), &[1; 8]));
    let it = predicted(skewed, json!({}));
    // Each tablet is expected to take 7 s, so the eight are as much as 2.9 hot ones.
    assert_eq!((it.hot_tablets, it.tablet_ms, it.end_ms()), (3, 19_000, at(7_000)));
}

#[test]
fn a_tablet_is_hot_from_half_the_highest_score() {
    let it =
        predicted(with_tablet_scores(1, &[(1, 10.0), (1, 90.0), (1, 45.0), (1, 44.0)]), json!({}));
    assert_eq!((it.hot_tablets, it.tablet_ms, it.work_is_located), (2, 19_000, true));
    assert_eq!(predicted(with_tablet_scores(1, &[(1, 8.0), (1, 4.0)]), json!({})).hot_tablets, 1);
}

#[test]
fn tablets_are_dealt_to_the_threads_that_are_free_first() {
    let earlier = task(1, json!({"ends_ms": [at(500), at(2_000)], "hot_tablets": 2}));
    let three = timed(1.0, partition(1, 20, &[1; 3]));
    let it = forecast(
        json!({"nodes": nodes(&[2]), "jobs": [job(9, 0, &[earlier])], "partitions": [three]}),
        1,
    );
    assert_eq!((it.wait_ms, it.rounds, it.tablets_owed), (500, 2, 5));
    assert_eq!((it.duration_ms(), it.ends_ms), (10_000, vec![at(7_000), at(10_500)]));
}

#[test]
fn a_task_shares_its_node_for_over_a_tenth_of_its_time_or_not_at_all() {
    let beside = |threads, for_ms| {
        let (jobs, partitions) = ([busy(1, for_ms)], [timed(1.0, single(json!({})))]);
        let cluster = json!({"nodes": nodes(&[threads]), "jobs": jobs, "partitions": partitions});
        let it = forecast(cluster, 1);
        (it.shares_node, it.fills_node)
    };
    assert_eq!([beside(2, 500), beside(3, 501)], [(false, true), (true, false)]);
}
