//! What loads and answers teach the scheduler.

use crate::support::*;

/// What is known of a partition at 20 after a load, 30 s after its last, has left it at `score`.
fn after_load(partition: Value, score: u64) -> PartitionLearned {
    let tables = [json!({"id": 0, "speed": speed(3.0)})];
    let mut scheduler =
        Scheduler::restore(snapshot(json!({"tables": tables, "partitions": [partition]})));
    let load =
        json!({"loaded": {"partition": 1, "version": 2, "scores": score, "at_ms": at(30_000)}});
    report(&mut scheduler, load);
    scheduler.to_data().partitions[0].learned.unwrap()
}

#[test]
fn a_load_that_raises_the_score_counts_for_more_than_earlier_ones() {
    let known = || with(partition(1, 20, &[1]), json!({"learned": loads_every(10.0)}));
    let raised = after_load(known(), 23);
    assert_close(raised.gaps_s, 0.9 * 95.0 + 30.0);
    assert_close(raised.rises, 0.9 * 9.5 + 3.0);
    assert_eq!((raised.loaded_ms, after_load(known(), 20).loaded_ms), (at(30_000), NOW_MS));
}

#[test]
fn loads_are_learned_from_only_where_a_rule_needs_that() {
    let learns = |admit_by_load: bool, score_order: &str| {
        let settings = json!({"admit_by_load": admit_by_load, "score_order": score_order});
        let cluster = json!({"settings": settings, "partitions": [partition(1, 20, &[1])]});
        let mut scheduler = Scheduler::restore(snapshot(cluster));
        let load = json!({"loaded": {"partition": 1, "version": 2, "scores": 30, "at_ms": NOW_MS}});
        report(&mut scheduler, load);
        scheduler.to_data().partitions[0].learned.is_some()
    };
    assert!(learns(true, "max_first") && learns(false, "urgency") && !learns(false, "max_first"));
}

#[test]
fn a_load_brings_the_tables_speed_to_a_partition_that_was_never_timed() {
    let ratio = |partition| after_load(partition, 23).speed.unwrap().ratio;
    assert_eq!([partition(1, 20, &[1]), timed(2.0, partition(1, 20, &[1]))].map(ratio), [3.0, 2.0]);
}

#[test]
fn starts_add_to_the_going_rate_as_if_no_score_were_above_ten() {
    let after = |since_ms: u64| {
        let learned = json!({"started_ms": NOW_MS - since_ms, "gain": 5_000, "work_s": 70});
        let read = with(timed(1.0, partition(1, 8, &[1])), json!({"reads_per_s": 2}));
        let partitions = [read, timed(1.0, partition(2, 20, &[1]))];
        after_poll(json!({"learned": learned, "partitions": partitions})).learned
    };
    let (gain, work_s) = (64.0 * 4.0 * 3.0 + 100.0 * 4.0, 2.6 + 5.0);
    for (since_ms, kept) in [(30_000, (-30.0f64 / 1_200.0).exp()), (60_000, 0.0)] {
        assert_close(after(since_ms).gain, 5_000.0 * kept + gain);
        assert_close(after(since_ms).work_s, 70.0 * kept + work_s);
        assert_eq!(after(since_ms).started_ms, NOW_MS);
    }
}

/// Runs partition 1's job, in which node `n` answers after `took_ms[n - 1]`. Gives the speed learned.
fn speed_after(scores: Value, took_ms: [u64; 2]) -> Speed {
    let mut scheduler =
        Scheduler::restore(snapshot(json!({"partitions": [partition(1, scores, &[1, 2])]})));
    let start = scheduler.poll(NOW_MS).starts.remove(0);
    scheduler.apply(&start.began(TxnId(7))).unwrap();
    for (took_ms, node) in took_ms.into_iter().zip(1..) {
        let reply = json!({"task_replied": {"txn": 7, "node": node}});
        report(&mut scheduler, reply);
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

/// A task that was estimated at 5 s, and whose answer the next poll is the first to see.
fn answered(node: u64, forecast: Value) -> Value {
    let forecast = with(json!({"estimate_ms": 5_000, "work_is_located": true}), forecast);
    with(task(node, forecast), json!({"state": "succeeded"}))
}

#[test]
fn a_speed_leaves_out_the_predicted_wait_but_no_more_than_half_the_time() {
    let after_a_minute = |forecast| {
        let speed =
            after_poll(json!({"jobs": [job(1, 60_000, &[answered(1, forecast)])]})).tables[0].speed;
        speed.map(|it| (it.ratio, it.best))
    };
    assert_eq!(after_a_minute(json!({"wait_ms": 20_000, "rounds": 4})), Some((2.0, 12.0)));
    assert_eq!(after_a_minute(json!({"wait_ms": 59_000})), Some((6.0, 12.0)));
    let last_thread = json!({"ends_ms": [at(-45_000)], "tablet_ms": 5_000});
    assert_eq!(after_a_minute(last_thread), Some((10.0, 12.0)));
    assert_eq!(after_a_minute(json!({"hot_tablets": 0})), None);
}

#[test]
fn a_failed_task_gives_no_speed() {
    let failed = with(answered(1, json!({})), json!({"state": "failed"}));
    let mut partial = job(1, 60_000, &[failed, answered(2, json!({"answered_ms": at(-50_000)}))]);
    partial["tasks"][0]["forecast"]["work_is_located"] = false.into();
    partial["tasks"][1]["forecast"]["work_is_located"] = false.into();
    partial["allow_partial"] = true.into();
    let settings = json!({"lake_compaction_allow_partial_success": true});
    let data = after_poll(json!({"settings": settings, "jobs": [partial]}));
    assert_eq!(data.tables[0].speed.unwrap().ratio, 2.0);
}

#[test]
fn a_speed_moves_halfway_but_the_best_rises_only_slowly() {
    let after = |took_ms, typical_s: f64| {
        let data = after_poll(json!({
            "learned": {"typical_tablet_s": typical_s},
            "partitions": [timed(4.0, partition(1, 0, &[1]))],
            "jobs": [job(1, took_ms, &[answered(1, json!({}))])],
        }));
        (data.partitions[0].learned.unwrap().speed.unwrap(), data.learned.typical_tablet_s)
    };
    let ((slower, typical_s), (quicker, first_s)) = (after(50_000, 2.0), after(10_000, 0.0));
    assert_eq!((slower.ratio, quicker.ratio, quicker.best, first_s), (7.0, 3.0, 2.0, 10.0));
    assert_close(slower.best, 4.0 + 0.01 * 6.0);
    assert_close(typical_s, 2.0 * (50.0f64 / 2.0).powf(0.02));
}

#[test]
fn tasks_that_a_later_one_overtook_have_threads_of_their_own() {
    let pending = |id, age_ms| job(id, age_ms, &[task(1, json!({}))]);
    let unbegun = with(pending(4, 7_000), json!({"txn": null, "state": "starting"}));
    let done = job(6, 5_000, &[answered(1, json!({}))]);
    let jobs =
        [pending(1, 9_000), pending(2, 8_000), pending(3, 8_000), unbegun, pending(5, 5_000), done];
    let data = after_poll(json!({"jobs": jobs}));
    let seen = data.jobs.iter().map(|job| job.tasks[0].forecast.as_ref().unwrap());
    let seen: Vec<_> = seen.map(|it| (it.overtaken, it.running_ms)).collect();
    assert_eq!(seen[..3], [(true, Some(NOW_MS)); 3]);
    assert_eq!((&seen[3..], data.learned.threads_seen), (&[(false, None); 3][..], 4));
    assert_eq!(after_poll(json!({"nodes": nodes(&[8]), "jobs": jobs})).learned.threads_seen, 0);
}

#[test]
fn a_nodes_oldest_task_runs_from_the_first_poll_after_its_begin() {
    let oldest = job(1, 5_000, &[task(1, json!({}))]);
    let unbegun = with(oldest.clone(), json!({"txn": null, "state": "starting"}));
    let running_ms = |job: Value| forecast(json!({"jobs": [job]}), 1).running_ms;
    assert_eq!([oldest, unbegun].map(running_ms), [Some(NOW_MS), None]);
}

/// One of two nodes answers a task of five hot tablets, of a kind that has taken 10 s at best. From
/// an estimate of ten threads, that is a quarter of the cluster.
fn estimate_after(took_ms: u64, forecast: Value, learned: Value, more: Value) -> ClusterLearned {
    let task = answered(1, with(json!({"hot_tablets": 5}), forecast));
    let cluster = json!({
        "nodes": [{"id": 1}, {"id": 2}],
        "learned": with(json!({"threads": 10, "overshoots": 3}), learned),
        "tables": [{"id": 0, "speed": speed(2.0)}],
        "jobs": [job(1, took_ms, &[task])],
    });
    after_poll(with(cluster, more)).learned
}

fn step() -> f64 {
    ((0.2 + (-1.5f64).exp()) / 4.0).exp()
}

#[test]
fn the_estimate_of_threads_rises_when_a_full_node_is_on_time() {
    let full = || json!({"fills_node": true, "wait_ms": 3_000});
    let after = |took_ms, forecast| estimate_after(took_ms, forecast, json!({}), json!({})).threads;
    // On time is within a tenth more than the wait and the best, and one cycle.
    assert_close(after(14_500, full()), 10.0 * step());
    assert_eq!([after(14_501, full()), after(5_000, json!({}))], [10.0, 10.0]);

    let own = json!({"partitions": [timed(4.0, partition(1, 0, &[1]))]});
    assert_close(estimate_after(25_000, full(), json!({}), own).threads, 10.0 * step());
}

#[test]
fn being_on_time_proves_less_for_work_that_is_untimed_or_unlocated() {
    let rises = |forecast: Value, threads: f64, threads_seen: u16, more: Value| {
        let forecast = with(json!({"fills_node": true}), forecast);
        let learned = json!({"threads": threads, "threads_seen": threads_seen});
        estimate_after(5_000, forecast, learned, more).threads > threads
    };
    let untimed = |threads| rises(json!({}), threads, 1, json!({"tables": []}));
    assert!(untimed(15.9) && !untimed(16.0) && rises(json!({}), 16.0, 1, json!({})));
    let unlocated = |threads| rises(json!({"work_is_located": false}), threads, 4, json!({}));
    assert!(unlocated(11.9) && !unlocated(12.0));
}

#[test]
fn the_estimate_falls_when_a_task_queued_but_not_below_the_pace_that_it_shows() {
    let queued = |owed: u32| json!({"shares_node": true, "tablets_owed": owed});
    let after = |forecast, learned| estimate_after(20_000, forecast, learned, json!({}));
    let fallen = after(queued(8), json!({}));
    assert_close(fallen.threads, 10.0 / step());
    assert_close(fallen.overshoots, 3.25);
    // Nineteen tablets of 10 s in 20 s take 9.5 threads.
    assert_close(after(queued(19), json!({})).threads, 9.5);
    assert_eq!(after(queued(40), json!({})).threads, 10.0);
    assert_eq!(after(queued(2), json!({"threads": 4})).threads, 4.0);

    assert_eq!(after(queued(8), json!({"threads_seen": 8})).threads, 10.0);
    assert_eq!(after(json!({"tablets_owed": 8}), json!({})).threads, 10.0);
    assert_eq!(estimate_after(10_000, queued(8), json!({}), json!({})).threads, 10.0);
}
