//! Both sides of each boundary in `adaptive`'s admission by predicted load.

use crate::support::*;

const NOW_MS: u64 = 10_000_000;
/// How long before a thread is free its node is sent work.
const LEAD_MS: u64 = 800;

/// Its table is its id. Loads raise its score by one in 10 s, so at 20 it may queue for 10 s.
fn on(id: u64, score: u64, nodes: &[u64]) -> Value {
    let tablets = nodes.iter().zip(1..).map(|(node, id): (_, u64)| json!({"id": id, "node": node}));
    let learned = json!({"loaded_ms": NOW_MS, "gaps_s": 100, "rises": 10, "measured": true, "speed": {"ratio": 1, "best": 1}});
    json!({"id": id, "table": id, "scores": score, "tablets": tablets.collect::<Vec<_>>(), "learned": learned})
}

/// Node `n` has `threads` and these tasks. Node 9 is dead and idle.
fn with_tasks(threads: u64, tasks: &[Vec<Value>], mut partitions: Vec<Value>) -> Value {
    let (mut nodes, mut jobs) = (vec![json!({"id": 9, "alive": false})], Vec::new());
    for (forecasts, node) in tasks.iter().zip(1u64..) {
        nodes.push(json!({"id": node, "threads": threads}));
        for forecast in forecasts {
            let id = 10_000 + jobs.len();
            let task = json!({"node": node, "tablets": [1], "forecast": forecast});
            partitions.push(json!({"id": id}));
            jobs.push(json!({"partition": id, "txn": id, "started_ms": NOW_MS - 100_000, "tasks": [task]}));
        }
    }
    let settings = json!({"preset": "adaptive", "alert_after_ms": 0, "job_timeout_ms": 0});
    json!({"settings": settings, "now_ms": NOW_MS, "nodes": nodes, "partitions": partitions, "jobs": jobs})
}

fn ending(at_ms: u64) -> Value {
    json!({"ends_ms": [at_ms], "hot_tablets": 1})
}

/// The one thread of node `n` is free in `waits_ms[n - 1]`.
fn loaded(waits_ms: &[u64], partitions: Vec<Value>) -> Value {
    let tasks =
        |wait_ms: &u64| (*wait_ms > 0).then(|| ending(NOW_MS + wait_ms)).into_iter().collect();
    with_tasks(1, &waits_ms.iter().map(tasks).collect::<Vec<_>>(), partitions)
}

fn why(document: Value, partition: u64) -> (Reason, Option<u64>) {
    let it = Explainer::new(&snapshot(document)).partition(PartitionId(partition)).unwrap();
    (it.reason, it.node.map(|node| node.0))
}

/// Jobs have lately gained this much for each second of one thread.
fn at_rate(rate: f64, cluster: Value) -> Value {
    with(
        cluster,
        json!({"learned": {"started_ms": NOW_MS - 1_000, "gain": rate * 1e9, "work_s": 1e9}}),
    )
}

#[test]
fn a_job_starts_when_one_of_its_nodes_is_about_to_have_a_thread() {
    let first = |waits_ms| loaded(waits_ms, vec![on(1, 20, &[1, 2])]);
    assert_eq!(starts_of(first(&[5_000, LEAD_MS, 0])), [1]);
    assert_eq!(why(first(&[5_000, LEAD_MS + 1, 0]), 1), (Reason::NODES_BUSY, Some(2)));
}

#[test]
fn a_node_that_would_keep_it_waiting_or_is_dead_holds_a_partition() {
    let cluster = |wait_ms, node| loaded(&[wait_ms, 0], vec![on(1, 20, &[node, 2])]);
    assert_eq!(starts_of(cluster(LEAD_MS + 10_000, 1)), [1]);
    assert_eq!(why(cluster(LEAD_MS + 10_001, 1), 1), (Reason::NODE_FULL, Some(1)));
    assert_eq!(why(cluster(0, 9), 1), (Reason::NODE_DEAD, Some(9)));
}

#[test]
fn each_thread_takes_one_tablet_and_a_wide_task_takes_them_all() {
    let singles = (1..=5).map(|id| on(id, 20, &[1])).collect();
    assert_eq!(starts_of(with_tasks(3, &[vec![]], singles)), [1, 2, 3]);
    assert_eq!(starts_of(with_tasks(3, &[vec![]], vec![on(1, 90, &[1; 3]), on(2, 20, &[1])])), [1]);
}

#[test]
fn a_busy_node_is_kept_for_one_that_waits_for_it() {
    let behind = |node| loaded(&[2_000, 0, 2_000], vec![on(1, 90, &[node]), on(2, 20, &[1, 2])]);
    assert_eq!(why(behind(1), 2), (Reason::NODE_CLAIMED, Some(1)));
    assert_eq!([starts_of(behind(3)), starts_of(behind(9))], [[2], [2]]);
}

#[test]
fn an_overdue_task_holds_its_threads_for_as_long_again() {
    let overdue = |by_ms: u64, hot: u64| {
        let task = with(ending(NOW_MS - by_ms), json!({"hot_tablets": hot}));
        starts_of(with_tasks(2, &[vec![task]], vec![on(1, 20, &[1])])).len()
    };
    assert_eq!([overdue(LEAD_MS, 2), overdue(LEAD_MS + 1, 2), overdue(LEAD_MS + 1, 1)], [1, 0, 1]);
}

#[test]
fn overdue_tasks_leave_one_thread_once_they_are_overtaken_or_their_node_is_due_a_probe() {
    let starts = |overtaken: bool, later_ms: u64| {
        let task = with(ending(NOW_MS - 50_000), json!({"overtaken": overtaken}));
        let cluster = with_tasks(2, &[vec![task; 3]], vec![on(1, 20, &[1]), on(2, 20, &[1])]);
        starts_of(with(cluster, json!({"now_ms": NOW_MS + later_ms}))).len()
    };
    assert_eq!([starts(true, 0), starts(false, 799_999), starts(false, 800_000)], [1, 0, 1]);
}

#[test]
fn a_score_below_10_must_be_worth_its_work() {
    // At 9 its urgency is 81 x 1.729 x sqrt(10) / 2.8 s, which is 0.6 of 263.6.
    let cluster = |rate, score| at_rate(rate, loaded(&[0], vec![on(1, score, &[1])]));
    assert_eq!(starts_of(cluster(263.0, 9)), [1]);
    assert_eq!(why(cluster(264.0, 9), 1).0, Reason::NOT_WORTH_IT);
    assert_eq!(starts_of(cluster(1e9, 10)), [1]);
}

#[test]
fn long_jobs_for_low_scores_leave_half_of_a_node_to_short_ones() {
    // A tablet at 9 takes 2.8 s.
    let starts = |typical_s: f64, score, tablets| {
        let partitions = (1..=4).map(|id| on(id, score, &vec![1; tablets])).collect();
        let learned = json!({"learned": {"typical_tablet_s": typical_s}});
        starts_of(with(with_tasks(4, &[vec![]], partitions), learned)).len()
    };
    assert_eq!([starts(0.29, 9, 1), starts(0.27, 9, 1), starts(0.27, 9, 3)], [4, 2, 1]);
    assert_eq!(starts(0.27, 10, 1), 4);
}

#[test]
fn any_job_is_worth_it_after_a_quiet_minute() {
    let mut scheduler = scheduler(at_rate(1e9, loaded(&[0], vec![on(1, 9, &[1])])));
    assert_eq!(scheduler.poll(NOW_MS).next_poll_ms, Some(NOW_MS + 200));
    assert!(scheduler.poll(NOW_MS + 58_999).starts.is_empty());
    assert_eq!(started(&scheduler.poll(NOW_MS + 59_000)), [1]);
    assert!(scheduler.to_data().learned.gain < 1_000.0);
}

#[test]
fn a_job_that_somebody_asked_for_need_not_be_worth_it() {
    let cluster = |partition| at_rate(1e9, loaded(&[0], vec![partition]));
    assert_eq!(starts_of(cluster(with(on(1, 9, &[1]), json!({"manual": true})))), [1]);
    for options in [json!({"priority": 1}), json!({"min_score": 6})] {
        let tables = json!({"tables": [{"id": 1, "options": options}]});
        assert_eq!(starts_of(with(cluster(on(1, 9, &[1])), tables)), [1]);
    }
}

#[test]
fn no_number_of_low_scores_hides_a_high_one() {
    let first_start = |count: u64| {
        let low = (0..count).map(|at| on(100 + at, 9, &[1]));
        starts_of(at_rate(1e9, loaded(&[0, 0], low.chain([on(1, 10, &[2; 50])]).collect())))
    };
    assert_eq!(first_start(2_048), [1]);
    assert_eq!(first_start(2_050), [100 + 2_048, 1]);
}

#[test]
fn half_of_a_full_walk_steps_aside_only_for_an_idle_node() {
    let put_off = |count: u64, wait_ms| {
        let stuck = (0..count).map(|at| on(100 + at, 50, &[1])).chain([on(1, 20, &[2])]);
        let decisions = decide(&snapshot(loaded(&[5_000, wait_ms], stuck.collect())));
        (decisions.delays.len(), decisions.starts.len())
    };
    assert_eq!([put_off(256, 0), put_off(256, 1), put_off(255, 0)], [(128, 0), (0, 0), (0, 1)]);
}

fn has_waited(partition: Value) -> Value {
    with(partition, json!({"waiting_since_ms": 0}))
}

#[test]
fn a_turn_passes_over_a_full_node_and_takes_a_busy_one() {
    let cluster =
        loaded(&[60_000, 5_000], vec![has_waited(on(1, 20, &[1])), has_waited(on(2, 20, &[2]))]);
    let mut scheduler = scheduler(with(cluster, json!({"last_turn_ms": NOW_MS - 119_999})));
    let early = scheduler.poll(NOW_MS);
    assert_eq!((early.starts.len(), early.next_poll_ms), (0, Some(NOW_MS + 200)));
    let turn = scheduler.poll(NOW_MS + 1);
    assert_eq!((started(&turn), &turn.starts[0].reason), (vec![2], &Reason::TABLE_TURN));
}

#[test]
fn a_turn_goes_to_a_high_score_before_a_low_one_that_has_waited_longer() {
    let high = with(on(2, 20, &[1]), json!({"table": 1, "waiting_since_ms": 1_000}));
    let cluster = loaded(&[2_000], vec![has_waited(on(1, 9, &[1])), high]);
    assert_eq!(starts_of(with(cluster, json!({"last_turn_ms": 0}))), [2]);
}

#[test]
fn turns_take_a_twentieth_of_the_threads_time_at_most() {
    // A tablet at 20 takes 5 s, so one thread needs 100 s to make up for it.
    let rest_ms = |tablets: usize| {
        let cluster = loaded(&[0], vec![has_waited(on(1, 20, &vec![1; tablets]))]);
        let mut scheduler = scheduler(with(cluster, json!({"last_turn_ms": 0})));
        assert_eq!(scheduler.poll(NOW_MS).starts[0].reason, Reason::TABLE_TURN);
        scheduler.to_data().last_turn_ms.unwrap() - NOW_MS
    };
    assert_eq!([1, 3, 100].map(rest_ms), [0, 180_000, 3_600_000]);
    let too_heavy = loaded(&[0], vec![has_waited(on(1, 20, &[1; 101]))]);
    let decisions = decide(&snapshot(with(too_heavy, json!({"last_turn_ms": 0}))));
    assert_eq!(decisions.starts[0].reason, Reason::MOST_URGENT);
}
