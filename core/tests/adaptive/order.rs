//! Which job goes first, and which tablets it lists.

use crate::support::*;

#[test]
fn of_equal_scores_the_cheaper_job_goes_first() {
    let wide = partition(1, 20, &[1, 2, 3, 4]);
    let one_hot_tablet = partition(2, [20, 1, 1, 1], &[1, 2, 3, 4]);
    let single = partition(3, 20, &[1]);
    assert_eq!(started(json!({"partitions": [wide, one_hot_tablet, single]})), [3, 2, 1]);
}

#[test]
fn each_ageing_period_counts_as_a_doubling() {
    let order = |waited_ms: u64| {
        let old = with(partition(2, 10, &[1]), json!({"waiting_since_ms": NOW_MS - waited_ms}));
        let settings = json!({"score_order": "max_first", "ageing_ms": 60_000});
        started(json!({"settings": settings, "partitions": [partition(1, 40, &[1]), old]}))
    };
    assert_eq!((order(119_000), order(121_000)), (vec![1, 2], vec![2, 1]));
    assert_eq!(order(180_000), [2, 1]);
}

#[test]
fn reads_rare_loads_and_fewer_bytes_each_put_a_partition_first_and_failures_last() {
    let first_of = |one: Value, two: Value| {
        let partitions = [with(partition(1, 20, &[1]), one), with(partition(2, 20, &[2]), two)];
        started(json!({"partitions": partitions}))[0]
    };
    let bytes = |bytes: u64| json!({"tablet_stats": [{"id": 1, "score": 20, "bytes": bytes}]});
    let loaded = |seconds| json!({"learned": with(loads_every(seconds), json!({"measured": true, "speed": speed(1.0)}))});
    assert_eq!(first_of(json!({}), json!({})), 1);
    assert_eq!(first_of(json!({}), json!({"reads_per_s": 0.1})), 2);
    assert_eq!(first_of(loaded(10.0), loaded(11.0)), 2);
    assert_eq!(first_of(bytes(2_000_000), bytes(1_000_000)), 2);
    assert_eq!(first_of(json!({"failures": 1}), json!({})), 1);
    assert_eq!(first_of(json!({"failures": 2}), json!({})), 2);
}

#[test]
fn a_start_is_called_most_urgent_only_under_that_order() {
    let reason = |settings: Value| {
        let cluster = json!({"settings": settings, "partitions": [partition(1, 20, &[1])]});
        decide(&snapshot(cluster)).starts.remove(0).reason
    };
    assert_eq!(reason(json!({})), Reason::MOST_URGENT);
    assert_eq!(reason(json!({"admit_by_load": false, "table_turn_ms": 0})), Reason::MOST_URGENT);
    assert_eq!(reason(json!({"score_order": "max_first"})), Reason::SELECTED);
}

#[test]
fn only_a_host_that_says_so_gets_a_job_of_some_tablets() {
    let listed = |some_tablets: bool| {
        let skewed = with_tablet_scores(1, &[(1, 20.0), (1, 5.0), (1, 4.0)]);
        let cluster = json!({"host": {"some_tablets": some_tablets}, "partitions": [skewed]});
        decide(&snapshot(cluster)).starts[0].tasks[0].tablets.len()
    };
    assert_eq!([listed(true), listed(false)], [2, 3]);
}

#[test]
fn a_manual_request_waits_for_the_deadline() {
    let requested = with(partition(1, 1, &[1]), json!({"manual": true, "not_before_ms": at(1)}));
    let snapshot = snapshot(json!({"partitions": [requested]}));
    assert!(decide(&snapshot).starts.is_empty());
    assert_eq!(decide(&snapshot.at(at(1))).starts.len(), 1);
}
