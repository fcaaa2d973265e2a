//! Both sides of each boundary in `adaptive`'s admission by node, where a node is busy from 6.

use crate::support::*;

fn on(id: u64, score: u64, nodes: &[u64]) -> Value {
    let tablets = nodes.iter().zip(1..).map(|(node, id): (_, u64)| json!({"id": id, "node": node}));
    json!({"id": id, "table": id, "scores": score, "tablets": tablets.collect::<Vec<_>>()})
}

/// Node `n` has one unanswered task for each width in `tasks[n - 1]`. Node 9 is dead and idle.
fn with_tasks(tasks: &[Vec<u64>], mut partitions: Vec<Value>) -> Value {
    let (mut nodes, mut jobs) = (vec![json!({"id": 9, "alive": false})], Vec::new());
    for (widths, node) in tasks.iter().zip(1u64..) {
        nodes.push(json!({"id": node}));
        for width in widths {
            let id = 10_000 + jobs.len();
            let task = json!({"node": node, "tablets": (0..*width).collect::<Vec<_>>()});
            partitions.push(json!({"id": id}));
            jobs.push(json!({"partition": id, "txn": id, "tasks": [task]}));
        }
    }
    let settings = json!({"preset": "adaptive", "lake_compaction_max_tasks": 1000});
    json!({"settings": settings, "nodes": nodes, "partitions": partitions, "jobs": jobs})
}

fn loaded(loads: &[usize], partitions: Vec<Value>) -> Value {
    with_tasks(&loads.iter().map(|load| vec![1; *load]).collect::<Vec<_>>(), partitions)
}

fn explained(document: Value, partition: u64) -> Explanation {
    Explainer::new(&snapshot(document)).partition(PartitionId(partition)).unwrap()
}

/// `count` urgent partitions on node 1, and behind them partition 1 on node 2.
fn behind(count: u64) -> Vec<Value> {
    (0..count).map(|at| on(100 + at, 50, &[1])).chain([on(1, 20, &[2])]).collect()
}

#[test]
fn the_first_in_the_queue_waits_while_its_nodes_are_busy_on_average() {
    let first = |loads| loaded(loads, vec![on(1, 20, &[1, 2])]);
    assert_eq!(starts_of(first(&[4, 7])), [1]);
    let held = explained(first(&[5, 7]), 1);
    assert!(held.reason == Reason::NODES_BUSY && held.summary.contains("ode 2"), "{held:?}");
}

#[test]
fn one_full_or_dead_node_holds_a_partition_whatever_the_average() {
    let mostly_idle = |load, node| loaded(&[load, 0], vec![on(1, 20, &[node, 2, 2, 2])]);
    assert_eq!(starts_of(mostly_idle(11, 1)), [1]);
    assert_eq!(explained(mostly_idle(12, 1), 1).reason, Reason::NODE_FULL);
    assert_eq!(explained(mostly_idle(0, 9), 1).reason, Reason::NODE_DEAD);
}

#[test]
fn a_wide_task_counts_as_half_of_a_busy_node() {
    let after = |widths: &[u64]| starts_of(with_tasks(&[widths.into()], vec![on(1, 20, &[1])]));
    assert_eq!(after(&[50, 2]), [1]);
    assert!(after(&[50, 3]).is_empty());
}

#[test]
fn one_that_overtakes_leaves_a_margin() {
    assert_eq!(starts_of(loaded(&[6, 4, 0], behind(1))), [1]);
    assert!(starts_of(loaded(&[6, 5, 0], behind(1))).is_empty());
}

#[test]
fn a_busy_node_is_kept_for_one_that_waits_with_over_twice_the_score() {
    let second = |score| loaded(&[6, 0], vec![on(1, 100, &[1]), on(2, score, &[1, 2, 2, 2])]);
    assert_eq!(starts_of(second(50)), [2]);
    assert!(starts_of(second(49)).is_empty());
}

#[test]
fn the_walk_passes_more_than_63_only_for_an_idle_thread() {
    assert_eq!(starts_of(loaded(&[6, 4], behind(63))), [1]);
    assert!(starts_of(loaded(&[6, 4], behind(64))).is_empty());
    assert_eq!(starts_of(loaded(&[6, 3], behind(64))), [1]);
}

#[test]
fn half_of_a_full_walk_steps_aside_only_for_an_idle_node() {
    let put_off = |count, load| decide(&snapshot(loaded(&[6, load], behind(count)))).delays.len();
    assert_eq!([put_off(512, 0), put_off(512, 1), put_off(511, 0)], [256, 0, 0]);
}

#[test]
fn a_turn_passes_over_a_full_node_and_takes_a_busy_one() {
    let waiting = |id| with(on(id, 20, &[id]), json!({"waiting_since_ms": 0}));
    let cluster = loaded(&[12, 11], vec![waiting(1), waiting(2)]);
    let mut scheduler = scheduler(with(cluster, json!({"now_ms": 119_999, "last_turn_ms": 0})));
    let early = scheduler.poll(119_999);
    assert_eq!((early.starts.len(), early.next_poll_ms), (0, Some(120_000)));
    let turn = scheduler.poll(120_000);
    assert_eq!((started(&turn), &turn.starts[0].reason), (vec![2], &Reason::TABLE_TURN));
}

#[test]
fn those_that_are_passed_over_are_polled_for_at_the_next_turn() {
    let wake_ms = |table_turn_ms: u64, now_ms: u64| {
        let mut cluster = loaded(&[12], vec![on(1, 20, &[1])]);
        let quiet =
            json!({"table_turn_ms": table_turn_ms, "alert_after_ms": 0, "job_timeout_ms": 0});
        cluster["settings"] = with(cluster["settings"].take(), quiet);
        decide(&snapshot(with(cluster, json!({"now_ms": now_ms, "last_turn_ms": 0})))).next_poll_ms
    };
    assert_eq!([wake_ms(700, 699), wake_ms(700, 700)], [Some(700), Some(1_400)]);
    assert_eq!(wake_ms(0, 700), None);
}
