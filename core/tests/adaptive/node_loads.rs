//! How the tasks that a node owes count as its load.

use crate::support::*;

/// How long a new task waits on a node of two threads with these jobs, if it is sent at all.
fn wait_ms(jobs: &[Value]) -> Option<u64> {
    let cluster =
        json!({"nodes": nodes(&[2]), "jobs": jobs, "partitions": [partition(1, 20, &[1])]});
    (started(cluster.clone()) == [1]).then(|| forecast(cluster, 1).wait_ms)
}

fn overdue(id: u64, by_ms: u64, more: Value) -> Value {
    job(id, 10_000, &[task(1, with(json!({"ends_ms": [NOW_MS - by_ms], "hot_tablets": 2}), more))])
}

#[test]
fn an_overdue_task_holds_its_hot_tablets_threads_for_as_long_again() {
    let late = |by_ms| wait_ms(&[overdue(8, by_ms, json!({}))]);
    assert_eq!([0, 800, 801].map(late), [Some(1), Some(800), None]);
    assert_eq!(wait_ms(&[overdue(8, 5_000, json!({"hot_tablets": 1}))]), Some(0));
}

#[test]
fn a_task_that_was_never_predicted_is_overdue_from_its_start() {
    assert_eq!(wait_ms(&[job(8, 700, &[json!({"node": 1, "tablets": [1, 2]})])]), Some(700));
}

#[test]
fn overtaken_tasks_hold_a_thread_each_but_never_the_last() {
    let overtaken = |id| overdue(id, 5_000, json!({"overtaken": true}));
    assert_eq!(wait_ms(&[overtaken(7), overtaken(8)]), Some(0));
    assert_eq!(wait_ms(&[overtaken(7), busy(1, 600)]), Some(600));
}

#[test]
fn a_silent_node_is_offered_a_job_a_quarter_of_an_hour_after_its_last() {
    let silent =
        |age_ms| with(overdue(8, 5_000, json!({})), json!({"started_ms": NOW_MS - age_ms}));
    assert_eq!([wait_ms(&[silent(899_999)]), wait_ms(&[silent(900_000)])], [None, Some(0)]);
}

#[test]
fn a_job_that_is_aborted_frees_its_threads_in_the_same_poll() {
    let pending = task(1, json!({"ends_ms": [at(5_000), at(5_000)]}));
    let failed = json!({"node": 2, "tablets": [2], "state": "failed"});
    assert_eq!(wait_ms(&[job(8, 0, std::slice::from_ref(&pending))]), None);
    assert_eq!(wait_ms(&[job(8, 0, &[pending, failed])]), Some(0));
}

#[test]
fn a_node_that_reports_no_threads_gets_the_estimate() {
    let jobs_started = |learned: Value| {
        let partitions: Value = (1..=20).map(|id| timed(1.0, partition(id, 20, &[1]))).collect();
        started(json!({"learned": learned, "partitions": partitions})).len()
    };
    let learned = [json!({}), json!({"threads": 8.6}), json!({"threads": 4, "threads_seen": 7})];
    assert_eq!(learned.map(jobs_started), [6, 9, 7]);
}

/// The tablets that each node gets of six that any node can take.
fn placed(nodes: Value, jobs: &[Value]) -> Vec<(u64, usize)> {
    let tablets: Value = (1..=6).map(|id| json!({"id": id})).collect();
    let partitions = [json!({"id": 1, "scores": 20, "tablets": tablets})];
    let cluster =
        json!({"host": {"any_node": true}, "nodes": nodes, "jobs": jobs, "partitions": partitions});
    let tasks = decide(&snapshot(cluster)).starts.remove(0).tasks;
    tasks.iter().map(|task| (task.node.0, task.tablets.len())).collect()
}

#[test]
fn a_partitions_placed_tablets_count_before_the_rest_are_given_to_the_least_full_node() {
    let tasks = |threads: &[u16], tablets: Value| {
        let partitions = [json!({"id": 1, "scores": 20, "tablets": tablets})];
        let cluster =
            json!({"host": {"any_node": true}, "nodes": nodes(threads), "partitions": partitions});
        let tasks = decide(&snapshot(cluster)).starts.remove(0).tasks;
        tasks.iter().map(|task| task.node.0).collect::<Vec<_>>()
    };
    assert_eq!(tasks(&[2, 2], json!([{"id": 1, "node": 1}, {"id": 2}])), [1, 2]);
    assert_eq!(tasks(&[1, 4], json!([{"id": 1}])), [2]);
}

#[test]
fn tablets_that_any_node_can_take_go_where_threads_are_free() {
    let owing = |ends_ms: &[u64]| {
        let task = with(task(1, json!({"ends_ms": ends_ms})), json!({"tablets": [1, 2, 3, 4]}));
        placed(nodes(&[2, 2]), &[job(8, 0, &[task])])
    };
    assert_eq!(placed(nodes(&[1, 2]), &[]), [(1, 2), (2, 4)]);
    assert_eq!(placed(json!([{"id": 1, "alive": false}, {"id": 2}]), &[]), [(2, 6)]);
    assert_eq!(owing(&[at(800), at(800)]), [(1, 3), (2, 3)]);
    assert_eq!(owing(&[at(800), at(801)]), [(1, 3), (2, 3)]);
    assert_eq!(owing(&[at(801), at(801)]), [(1, 1), (2, 5)]);
}
