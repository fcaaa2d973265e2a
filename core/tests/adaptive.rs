//! The edges of `adaptive`'s rules, on single snapshots.

use lakepress_core::*;
use serde_json::{Value, json};

const NOW_MS: u64 = 1_700_000_000_000;

fn snapshot(mut document: Value) -> Snapshot {
    document["now_ms"] = NOW_MS.into();
    document["settings"]["preset"] = "adaptive".into();
    json::snapshot(document.to_string()).unwrap()
}

/// With a tablet on each of these nodes.
fn partition(id: u64, scores: impl Into<Value>, nodes: &[u64]) -> Value {
    let tablets = nodes.iter().zip(1..).map(|(node, id)| json!({"id": id, "node": node}));
    json!({"id": id, "scores": scores.into(), "tablets": tablets.collect::<Vec<_>>()})
}

fn started(snapshot: &Snapshot) -> Vec<u64> {
    decide(snapshot).starts.iter().map(|start| start.partition.0).collect()
}

fn why(snapshot: &Snapshot, id: u64) -> (String, Option<u64>) {
    let it = Explainer::new(snapshot).partition(PartitionId(id)).unwrap();
    (it.reason.to_string(), it.node.map(|node| node.0))
}

#[test]
fn of_equal_scores_the_cheaper_job_goes_first() {
    let wide = partition(1, 20, &[1, 2, 3, 4]);
    let one_hot_tablet = partition(2, [20, 1, 1, 1], &[1, 2, 3, 4]);
    let single = partition(3, 20, &[1]);
    assert_eq!(
        started(&snapshot(json!({"partitions": [wide, one_hot_tablet, single]}))),
        [3, 2, 1]
    );
}

#[test]
fn each_ageing_period_counts_as_a_doubling() {
    let order = |waited_ms: u64| {
        let mut old = partition(2, 10, &[1]);
        old["waiting_since_ms"] = (NOW_MS - waited_ms).into();
        let settings = json!({"score_order": "max_first", "ageing_ms": 60_000});
        started(&snapshot(
            json!({"settings": settings, "partitions": [partition(1, 40, &[1]), old]}),
        ))
    };
    assert_eq!((order(119_000), order(121_000)), (vec![1, 2], vec![2, 1]));
}

/// Loads have raised its score by one in this many seconds.
fn loaded_every(seconds: f64, mut partition: Value) -> Value {
    let speed = json!({"ratio": 1, "best": 1});
    partition["learned"] = json!({"loaded_ms": NOW_MS, "gaps_s": 10.0 * seconds, "rises": 10, "measured": true, "speed": speed});
    partition
}

#[test]
fn reads_rare_loads_and_fewer_bytes_each_put_a_partition_first_and_failures_last() {
    let first_of =
        |one: Value, two: Value| started(&snapshot(json!({"partitions": [one, two]})))[0];
    let with = |id: u64, key: &str, value: Value| {
        let mut partition = partition(id, 20, &[id]);
        partition[key] = value;
        partition
    };
    let (one, two) = (partition(1, 20, &[1]), partition(2, 20, &[2]));
    let bytes =
        |id, bytes: u64| with(id, "tablet_stats", json!([{"id": 1, "score": 20, "bytes": bytes}]));
    assert_eq!(first_of(one.clone(), two.clone()), 1);
    assert_eq!(first_of(one.clone(), with(2, "reads_per_s", json!(0.1))), 2);
    assert_eq!(first_of(loaded_every(10.0, one), loaded_every(11.0, two.clone())), 2);
    assert_eq!(first_of(bytes(1, 2_000_000), bytes(2, 1_000_000)), 2);
    assert_eq!(first_of(with(1, "failures", json!(1)), two.clone()), 1);
    assert_eq!(first_of(with(1, "failures", json!(2)), two), 2);
}

#[test]
fn only_a_host_that_says_so_gets_a_job_of_some_tablets() {
    let listed = |some_tablets: bool| {
        let mut skewed = partition(1, [20, 5, 4], &[1, 1, 1]);
        skewed["tablet_stats"] =
            json!([{"id": 1, "score": 20}, {"id": 2, "score": 5}, {"id": 3, "score": 4}]);
        let cluster =
            snapshot(json!({"host": {"some_tablets": some_tablets}, "partitions": [skewed]}));
        decide(&cluster).starts[0].tasks[0].tablets.len()
    };
    assert_eq!([listed(true), listed(false)], [2, 3]);
}

#[test]
fn a_busy_node_is_passed_over_and_named() {
    let mut partitions: Vec<_> =
        (1..=3).map(|id| loaded_every(60.0, partition(id, 50, &[1]))).collect();
    partitions.push(partition(8, 6, &[2]));
    let nodes = json!([{"id": 1, "threads": 2}, {"id": 2}]);
    let snapshot = snapshot(json!({"nodes": nodes, "partitions": partitions}));
    assert_eq!(started(&snapshot), [1, 2, 8]);
    assert_eq!(why(&snapshot, 3), ("nodes_busy".into(), Some(1)));
}

/// Runs partition 1's job, in which node `n` answers after `took_ms[n - 1]`. Gives the speed learned.
fn speed_after(scores: Value, took_ms: [u64; 2]) -> Speed {
    let mut scheduler =
        Scheduler::restore(snapshot(json!({"partitions": [partition(1, scores, &[1, 2])]})));
    let start = scheduler.poll(NOW_MS).starts.remove(0);
    scheduler.apply(&start.began(TxnId(7))).unwrap();
    for (took_ms, node) in took_ms.into_iter().zip(1..) {
        let reply = json!({"task_replied": {"txn": 7, "node": node}});
        scheduler.apply(&json::read(reply.to_string()).unwrap()).unwrap();
        drop(scheduler.poll(NOW_MS + took_ms));
    }
    let data = scheduler.to_data();
    assert_eq!(data.tables[0].speed, data.partitions[0].learned.unwrap().speed);
    data.tables[0].speed.unwrap()
}

#[test]
fn the_quickest_node_gives_the_speed_unless_it_may_have_had_no_work() {
    // A tablet at 20 is estimated at 5 s.
    assert_eq!(speed_after(json!(20), [10_000, 50_000]).ratio, 2.0);
    let skewed = json!({"avg": 20, "p50": 1, "max": 90});
    // One at 90 is estimated at 19 s.
    assert_eq!(speed_after(skewed, [100, 57_000]).ratio, 3.0);
}

#[test]
fn no_job_is_sent_to_a_dead_node() {
    let snapshot = snapshot(json!({
        "nodes": [{"id": 1, "alive": false}, {"id": 2}],
        "partitions": [partition(1, 50, &[1, 2]), partition(2, 6, &[2])],
    }));
    assert_eq!(started(&snapshot), [2]);
    assert_eq!(why(&snapshot, 1), ("node_dead".into(), Some(1)));
}

#[test]
fn a_manual_request_waits_for_the_deadline() {
    let mut requested = partition(1, 1, &[1]);
    (requested["manual"], requested["not_before_ms"]) = (true.into(), (NOW_MS + 1).into());
    let snapshot = snapshot(json!({"partitions": [requested]}));
    assert!(started(&snapshot).is_empty());
    assert_eq!(started(&snapshot.at(NOW_MS + 1)), [1]);
}

#[test]
fn a_host_that_hears_nothing_is_woken_for_the_alert_and_the_timeout() {
    let mut scheduler = Scheduler::restore(snapshot(json!({
        "partitions": [partition(1, 50, &[1, 2])],
        "jobs": [{"partition": 1, "txn": 9, "started_ms": NOW_MS, "tasks": [{"node": 1, "tablets": [1]}]}],
    })));
    let first = scheduler.poll(NOW_MS);
    let mut decisions = scheduler.poll(first.next_poll_ms.unwrap());
    assert_eq!((decisions.now_ms - NOW_MS, decisions.alerts[0].node), (60_000, Some(NodeId(1))));
    while decisions.aborts.is_empty() {
        decisions = scheduler.poll(decisions.next_poll_ms.unwrap());
    }
    assert_eq!(decisions.now_ms - NOW_MS, 900_000);
}

#[test]
fn no_node_is_called_slow_while_all_are_equally_late() {
    let job = |id: u64| json!({"partition": id, "txn": id, "started_ms": NOW_MS - 120_000, "tasks": [{"node": id, "tablets": [1]}]});
    let snapshot = snapshot(json!({
        "partitions": [partition(1, 50, &[1]), partition(2, 50, &[2])],
        "jobs": [job(1), job(2)],
    }));
    assert!(decide(&snapshot).alerts.is_empty());
}
