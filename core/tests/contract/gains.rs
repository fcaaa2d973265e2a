//! Compactions that gain nothing, by the scores or on the host's word.

use crate::support::*;

/// A job takes a partition from 20 to `score` as version 2, and these events follow.
fn after_job(settings: Value, score: u64, events: &[Value]) -> Explanation {
    let jobs = [job(1, "committed", &["succeeded"])];
    let mut scheduler =
        scheduler(json!({"settings": settings, "partitions": [partition(1, 20)], "jobs": jobs}));
    let published = json!({"txn": 101, "partition": 1, "version": 2, "scores": score, "at_ms": 0});
    report(&mut scheduler, json!({"published": published}));
    events.iter().for_each(|event| report(&mut scheduler, event.clone()));
    drop(scheduler.poll(0));
    scheduler.explain(20_000).partition(PartitionId(1)).unwrap()
}

fn gain(version: u64, gained: bool) -> Value {
    json!({"gain": {"partition": 1, "version": version, "gained": gained}})
}

#[test]
fn the_hosts_word_on_its_latest_compaction_counts_in_place_of_the_scores() {
    let is_delayed = |score, events: &[Value]| {
        after_job(json!({"preset": "adaptive"}), score, events).reason == Reason::NO_PROGRESS
    };
    assert!(is_delayed(20, &[]) && !is_delayed(20, &[gain(2, true)]));
    assert!(!is_delayed(15, &[]) && is_delayed(15, &[gain(2, false)]));
    assert!(is_delayed(20, &[gain(1, true)]) && !is_delayed(15, &[gain(3, false)]));
}

#[test]
fn a_partition_that_gained_nothing_can_be_given_up_under_every_preset() {
    for preset in Preset::ALL {
        let settings = || json!({"preset": preset.name(), "give_up_without_gain": true});
        let it = after_job(settings(), 15, &[gain(2, false)]);
        assert_eq!((it.status, &it.reason), (Status::Blocked, &Reason::NO_GAIN), "{preset}");
        assert!(it.summary.contains("gained nothing") && !it.remedies.is_empty(), "{it:?}");

        let load = json!({"loaded": {"partition": 1, "version": 3, "scores": 90, "at_ms": 0}});
        let reason = |score, events: &[Value]| after_job(settings(), score, events).reason;
        assert_eq!(reason(15, &[gain(2, false), load.clone()]), Reason::NO_GAIN);
        assert_eq!([reason(20, &[]), reason(25, &[])], [Reason::NO_GAIN; 2]);
        assert_ne!(reason(19, &[]), Reason::NO_GAIN);
        assert_ne!(reason(20, &[gain(2, true)]), Reason::NO_GAIN);
        assert_ne!(reason(4, &[gain(2, false), load]), Reason::NO_GAIN);
    }
}
