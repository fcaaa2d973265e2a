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

#[test]
fn a_busy_node_is_passed_over_and_named() {
    let mut partitions: Vec<_> = (1..=7).map(|id| partition(id, 50, &[1])).collect();
    partitions.push(partition(8, 6, &[2]));
    let snapshot = snapshot(json!({"partitions": partitions}));
    assert_eq!(started(&snapshot), [1, 2, 3, 4, 5, 6, 8]);
    assert_eq!(why(&snapshot, 7), ("nodes_busy".into(), Some(1)));
}

#[test]
fn idle_nodes_do_not_make_up_for_a_full_one() {
    let partitions: Vec<_> = (1..=13).map(|id| partition(id, 50, &[0, id, id + 20])).collect();
    let snapshot = snapshot(json!({"partitions": partitions}));
    assert_eq!(started(&snapshot).len(), 12);
    assert_eq!(why(&snapshot, 13), ("node_full".into(), Some(0)));
}

#[test]
fn a_far_lower_score_does_not_take_a_busy_node_from_one_that_waits_for_it() {
    let eighth_starts = |score: u64| {
        let mut partitions: Vec<_> = (1..=7).map(|id| partition(id, 50, &[1])).collect();
        partitions.push(partition(8, score, &[1, 2, 3]));
        started(&snapshot(json!({"partitions": partitions}))).contains(&8)
    };
    assert_eq!((eighth_starts(24), eighth_starts(25)), (false, true));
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
fn only_one_oversized_job_runs_on_top_of_the_limit() {
    let snapshot = snapshot(json!({
        "settings": {"lake_compaction_max_tasks": 2},
        "partitions": [partition(1, 50, &[1; 3]), partition(2, 50, &[1; 3]), partition(3, 6, &[1])],
    }));
    assert_eq!(started(&snapshot), [1, 3]);
    let slots = decide(&snapshot).slots;
    assert_eq!((slots.used, slots.limit), (4, 5));
    assert_eq!(why(&snapshot, 2).0, "oversized_waits");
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
