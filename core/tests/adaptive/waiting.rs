//! When a task that has not been answered is reported, and when it is given up.

use crate::support::*;

#[test]
fn a_host_that_hears_nothing_is_woken_for_the_alert_and_the_timeout() {
    let mut scheduler = Scheduler::restore(snapshot(json!({
        "partitions": [partition(1, 50, &[1, 2])],
        "jobs": [job(1, 0, &[json!({"node": 1, "tablets": [1]})])],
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
    let late = |id: u64| job(id, 120_000, &[json!({"node": id, "tablets": [1]})]);
    assert!(decide(&snapshot(json!({"jobs": [late(1), late(2)]}))).alerts.is_empty());
}

/// It was predicted to take 100 s, and has run since it was sent, `age_ms` ago.
fn running(age_ms: u64, more: Value) -> Value {
    let forecast =
        json!({"tablet_ms": 100_000, "work_is_located": true, "running_ms": NOW_MS - age_ms});
    task(1, with(forecast, more))
}

/// A task of the same job that was predicted to take 10 s, and took 30 s.
fn sibling(age_ms: u64, more: Value) -> Value {
    let forecast = json!({"tablet_ms": 10_000, "answered_ms": NOW_MS - age_ms + 30_000});
    with(task(2, with(forecast, more)), json!({"state": "succeeded"}))
}

fn is_aborted(age_ms: u64, tasks: &[Value], more: Value) -> bool {
    let cluster = with(json!({"jobs": [job(1, age_ms, tasks)]}), more);
    !decide(&snapshot(cluster)).aborts.is_empty()
}

#[test]
fn the_other_tasks_of_a_job_are_a_measure_if_they_had_work() {
    let beside = |age_ms, more| {
        is_aborted(age_ms, &[running(age_ms, json!({})), sibling(age_ms, more)], json!({}))
    };
    assert!(beside(20 * 300_000, json!({})) && !beside(20 * 300_000 - 1, json!({})));
    assert!(!beside(20 * 300_000, json!({"hot_tablets": 0})));
}

#[test]
fn each_timeout_doubles_how_far_beyond_its_measure_a_task_may_run() {
    let after = |age_ms| {
        let twice = json!({"partitions": [{"id": 1, "timeout_doublings": 2}]});
        is_aborted(age_ms, &[running(age_ms, json!({"measured": true}))], twice)
    };
    assert!(after(80 * 100_000) && !after(80 * 100_000 - 1));
}

#[test]
fn a_task_on_a_dead_node_needs_no_measure_to_time_out() {
    let after = |age_ms, more| is_aborted(age_ms, &[running(age_ms, json!({}))], more);
    let dead = || json!({"nodes": [{"id": 1, "alive": false}]});
    assert!(after(900_000, dead()) && !after(899_999, dead()) && !after(900_000, json!({})));
    assert!(!after(900_000, with(dead(), json!({"settings": {"job_timeout_ms": 0}}))));
}

fn alerts(age_ms: u64, task: Value, nodes: Value) -> Vec<Reason> {
    let cluster = json!({"nodes": nodes, "jobs": [job(1, age_ms, &[task])]});
    decide(&snapshot(cluster)).alerts.into_iter().map(|alert| alert.reason).collect()
}

#[test]
fn a_node_is_slow_from_four_times_the_prediction_or_when_its_progress_stops() {
    let after = |age_ms| alerts(age_ms, running(age_ms, json!({})), nodes(&[4]));
    assert_eq!([after(400_000), after(399_999)], [vec![Reason::SLOW_NODE], vec![]]);
    let stopped = |for_ms: u64| {
        let progress = json!({"progress": {"done": 0.5, "at_ms": NOW_MS - for_ms}});
        alerts(500_000, with(running(500_000, json!({})), progress), nodes(&[4]))
    };
    assert_eq!([stopped(60_000), stopped(59_999)], [vec![Reason::SLOW_NODE], vec![]]);
}

#[test]
fn a_long_queue_is_a_nodes_fault_only_where_its_threads_and_the_work_are_known() {
    let queued = |measured: bool, nodes| {
        let task = running(0, json!({"measured": measured, "ends_ms": [at(-300_000)]}));
        alerts(500_000, task, nodes).len()
    };
    let unknown = json!([{"id": 1}]);
    assert_eq!(
        [queued(true, nodes(&[4])), queued(false, nodes(&[4])), queued(true, unknown)],
        [1, 0, 0]
    );
}

#[test]
fn a_node_that_is_dead_or_gone_is_named_as_such() {
    let on = |nodes| alerts(60_000, running(60_000, json!({})), nodes);
    assert_eq!(on(json!([{"id": 1, "alive": false}])), [Reason::NODE_DEAD]);
    assert_eq!(on(json!([{"id": 2}])), [Reason::UNKNOWN_NODE]);
}
