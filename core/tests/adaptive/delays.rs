//! The delays after jobs that were useless or timed out.

use crate::support::*;

/// Its job has just left it at 20 again, after others that raised its factor to this.
fn after_useless_job(punish_factor: u16) -> Scheduler {
    let done = with(task(1, json!({})), json!({"state": "succeeded"}));
    let mut scheduler = Scheduler::restore(snapshot(json!({
        "partitions": [with(partition(1, 20, &[1]), json!({"punish_factor": punish_factor}))],
        "jobs": [with(job(1, 1_000, &[done]), json!({"state": "committed"}))],
    })));
    let published = json!({"txn": 1, "partition": 1, "version": 2, "scores": 20, "at_ms": NOW_MS});
    report(&mut scheduler, json!({"published": published}));
    scheduler
}

#[test]
fn the_delay_doubles_with_each_useless_job_up_to_sixteen_minutes() {
    let delay_s =
        |factor| (after_useless_job(factor).poll(NOW_MS).delays[0].until_ms - NOW_MS) / 1_000;
    assert_eq!([1, 2, 4, 32, 64].map(delay_s), [30, 60, 120, 960, 960]);
}

fn starts_after_loads(mut scheduler: Scheduler, scores: &[f64]) -> bool {
    drop(scheduler.poll(NOW_MS));
    for (scores, version) in scores.iter().zip(3..) {
        let load = json!({"partition": 1, "version": version, "scores": scores, "at_ms": at(1)});
        report(&mut scheduler, json!({"loaded": load}));
    }
    !scheduler.poll(at(1)).starts.is_empty()
}

#[test]
fn it_ends_once_loads_have_added_the_threshold_to_the_score() {
    let after = |scores: &[f64]| starts_after_loads(after_useless_job(1), scores);
    assert!(after(&[25.0]) && after(&[22.0, 24.0, 25.0]) && !after(&[22.0, 24.9]));
}

#[test]
fn no_load_ends_the_delay_after_a_failure() {
    for failed in [json!({"failures": 1}), json!({"failed_starts": 1})] {
        let delayed = with(failed, json!({"punish_factor": 2, "not_before_ms": at(9_000)}));
        let cluster = snapshot(json!({"partitions": [with(partition(1, 20, &[1]), delayed)]}));
        assert!(!starts_after_loads(Scheduler::restore(cluster), &[90.0]));
    }
}

#[test]
fn only_a_timeout_doubles_the_time_for_the_next_job() {
    let doublings = |state: &str| {
        let tasks = [json!({"node": 1, "tablets": [1], "state": state})];
        after_poll(json!({"jobs": [job(1, 900_000, &tasks)]})).partitions[0].timeout_doublings
    };
    assert_eq!(["pending", "failed"].map(doublings), [1, 0]);
}
