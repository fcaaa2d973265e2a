//! So much changes at once that the scheduler builds its index anew, and must still equal `decide`.

use crate::support::*;

const PARTITIONS: u64 = 3_000;

fn crowded(preset: Preset, not_before_ms: u64) -> Scheduler {
    let one = |id| {
        with(partition(id, 20 + id % 50), json!({"table": id % 7, "not_before_ms": not_before_ms}))
    };
    let partitions: Vec<_> = (1..=PARTITIONS).map(one).collect();
    let jobs = [job(1, "running", &["pending"])];
    let mut scheduler = scheduler(
        json!({"settings": {"preset": preset.name()}, "partitions": partitions, "jobs": jobs}),
    );
    checked_poll(&mut scheduler, 0);
    scheduler
}

fn checked_poll(scheduler: &mut Scheduler, now_ms: u64) -> Decisions {
    let expected = decide(&scheduler.snapshot().at(now_ms));
    assert_eq!(scheduler.poll(now_ms), expected);
    expected
}

#[test]
fn every_deadline_passes_at_once() {
    for &preset in Preset::ALL {
        let mut scheduler = crowded(preset, 5_000);
        report(&mut scheduler, json!({"task_replied": {"txn": 101, "node": 1}}));
        let decisions = checked_poll(&mut scheduler, 5_000);
        assert_eq!((started(&decisions)[0] % 50, decisions.commits.len()), (49, 1));
        checked_poll(&mut scheduler, 5_200);
    }
}

#[test]
fn news_of_a_job_outlives_a_flood_of_loads() {
    for &preset in Preset::ALL {
        let mut scheduler = crowded(preset, 0);
        report(&mut scheduler, json!({"task_replied": {"txn": 101, "node": 1}}));
        for id in 1..=PARTITIONS {
            let load = json!({"partition": id, "version": 2, "scores": id, "at_ms": 100});
            report(&mut scheduler, json!({"loaded": load}));
        }
        assert_eq!(checked_poll(&mut scheduler, 200).commits.len(), 1);
    }
}

#[test]
fn most_tables_are_dropped_and_the_rest_carry_on() {
    for &preset in Preset::ALL {
        let mut scheduler = crowded(preset, 90_000);
        for table in 2..7 {
            report(&mut scheduler, json!({"table_dropped": {"table": table}}));
        }
        assert!(checked_poll(&mut scheduler, 60_000).forgets.len() > 2_000);
        let started = started(&checked_poll(&mut scheduler, 90_000));
        assert!(!started.is_empty() && started.iter().all(|id| id % 7 < 2));
    }
}
