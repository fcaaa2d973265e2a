//! What a host may get wrong: each takes its safe reading, or the host is told.

use crate::support::*;

fn told(reason: &str, ignored: bool) -> (String, bool) {
    (reason.into(), ignored)
}

/// Partition 1, at version 5, was started at 1,000 ms with one task on node 1.
fn starting(preset: Preset) -> Scheduler {
    let partitions = [with(partition(1, 20), json!({"version": 5}))];
    let mut scheduler =
        scheduler(json!({"settings": {"preset": preset.name()}, "partitions": partitions}));
    assert_eq!(started(&scheduler.poll(1_000)), [1]);
    scheduler
}

fn running(preset: Preset) -> Scheduler {
    let mut scheduler = starting(preset);
    report(&mut scheduler, json!({"began": {"partition": 1, "started_ms": 1_000, "txn": 9}}));
    scheduler
}

fn committing(preset: Preset) -> Scheduler {
    let mut scheduler = running(preset);
    report(&mut scheduler, json!({"task_replied": {"txn": 9, "node": 1, "error": ""}}));
    assert_eq!(scheduler.poll(1_001).commits.len(), 1);
    scheduler
}

#[test]
fn a_reply_with_an_error_but_no_failed_tablet_fails() {
    for &preset in Preset::ALL {
        let mut scheduler = running(preset);
        let reply = json!({"task_replied": {"txn": 9, "node": 1, "error": "disk full"}});
        assert_eq!(notice(&mut scheduler, reply), told("error_in_reply", false));
        let decisions = scheduler.poll(1_001);
        assert_eq!((decisions.commits.len(), decisions.aborts[0].error.as_str()), (0, "disk full"));
    }
}

#[test]
fn a_late_leftover_holds_and_stops_the_job_that_started_beside_it() {
    for &preset in Preset::ALL {
        let mut scheduler = running(preset);
        let leftover = json!({"leftover": {"txn": 3, "partition": 1}});
        assert_eq!(notice(&mut scheduler, leftover.clone()), told("late_leftover", false));
        report(&mut scheduler, json!({"task_replied": {"txn": 9, "node": 1}}));
        for now_ms in [1_001, 500_000] {
            let decisions = scheduler.poll(now_ms);
            assert!(decisions.commits.is_empty() && decisions.starts.is_empty(), "{preset}");
        }
        report(
            &mut scheduler,
            json!({"published": {"txn": 3, "partition": 1, "version": 6, "scores": 20, "at_ms": 0}}),
        );
        assert_eq!(notice(&mut scheduler, leftover), told("late", true));
        assert!(scheduler.poll(900_000).commits.is_empty(), "{preset}");
        assert!(
            scheduler.history().iter().any(|job| job.reason == Reason::RESTART_GATE),
            "{preset}"
        );
    }
}

#[test]
fn a_begin_with_the_hosts_own_time_is_taken_and_an_earlier_one_cannot_hold_for_ever() {
    let began =
        |started_ms: u64| json!({"began": {"partition": 1, "started_ms": started_ms, "txn": 9}});
    let mut scheduler = starting(Preset::default());
    assert_eq!(notice(&mut scheduler, began(1_020)), told("wrong_start", false));
    assert_eq!(scheduler.jobs().next().unwrap().state, JobState::Running);

    let mut scheduler = starting(Preset::default());
    assert_eq!(notice(&mut scheduler, began(1)), told("wrong_start", true));
    assert_eq!(scheduler.poll(61_000).skips[0].reason, Reason::BEGIN_TIMED_OUT);
}

#[test]
fn a_reply_before_its_begin_is_kept_for_it_even_through_a_restore() {
    let mut scheduler = starting(Preset::default());
    assert_eq!(
        notice(&mut scheduler, json!({"task_replied": {"txn": 9, "node": 1}})),
        told("early", false)
    );
    assert!(scheduler.poll(1_001).is_empty());
    let mut scheduler =
        Scheduler::restore(json::snapshot(json::to_string(&scheduler.to_data())).unwrap());
    report(&mut scheduler, json!({"began": {"partition": 1, "started_ms": 1_000, "txn": 9}}));
    assert_eq!(scheduler.poll(1_002).commits.len(), 1);
}

#[test]
fn a_reply_from_another_node_is_named_as_a_mistake() {
    let mut scheduler = running(Preset::default());
    let events =
        json!([{"role": {"leader": true, "ready": true}}, {"task_replied": {"txn": 9, "node": 2}}]);
    let notices =
        scheduler.apply_all(&json::read::<Vec<Event>>(events.to_string()).unwrap()).unwrap();
    let [notice] = &notices[..] else { panic!("{notices:?}") };
    assert_eq!(notice.to_string(), "wrong_node: node 2 has no task of transaction 9");
    assert!(notice.index == 1 && notice.ignored && notice.is_mistake());
}

#[test]
fn an_abort_during_the_commit_ends_the_job() {
    let mut scheduler = committing(Preset::default());
    assert_eq!(notice(&mut scheduler, json!({"txn_aborted": {"txn": 9}})), told("none", false));
    assert_eq!(scheduler.poll(1_002).aborts[0].reason, Reason::COMMIT_FAILED);
}

#[test]
fn a_load_before_its_partition_is_kept_for_ten_sweeps() {
    for (sweeps, expected) in [(0, vec![1]), (9, vec![1]), (10, vec![])] {
        let mut scheduler = scheduler(json!({"nodes": [{"id": 1}]}));
        let load = json!({"loaded": {"partition": 1, "version": 2, "scores": 50, "at_ms": 0}});
        assert_eq!(notice(&mut scheduler, load), told("early", false));
        (1..=sweeps).for_each(|sweep| assert!(scheduler.poll(sweep * 30_000).housekeeping));
        report(
            &mut scheduler,
            json!({"partition": {"partition": 1, "version": 7, "tablets": [{"id": 1, "node": 1}]}}),
        );
        assert_eq!(started(&scheduler.poll(300_001)), expected);
    }
}

#[test]
fn versions_that_do_not_rise_and_missing_scores_are_told() {
    let published = |version: u64, scores: Value| json!({"published": {"txn": 9, "partition": 1, "version": version, "scores": scores, "at_ms": 1_001}});
    let mut scheduler = committing(Preset::default());
    report(
        &mut scheduler,
        json!({"loaded": {"partition": 1, "version": 6, "scores": 21, "at_ms": 0}}),
    );
    assert_eq!(notice(&mut scheduler, published(5, json!(1))), told("version_not_risen", false));
    assert_eq!(
        (known(&scheduler, 1).scores, known(&scheduler, 1).version.0),
        (Some(Scores::uniform(1.0)), 6)
    );
    assert_eq!(notice(&mut scheduler, published(5, json!(1))), told("late", true));
    let old = json!({"loaded": {"partition": 1, "version": 2, "scores": 90, "at_ms": 0}});
    assert_eq!(notice(&mut scheduler, old), told("old_version", true));

    let mut scheduler = committing(Preset::default());
    assert_eq!(notice(&mut scheduler, published(6, Value::Null)), told("scores_missing", false));
}

#[test]
fn a_table_and_a_partition_with_one_id_can_be_disabled_apart() {
    let partitions =
        [with(partition(7, 20), json!({"table": 1})), with(partition(8, 20), json!({"table": 7}))];
    for (key, reason, starts) in [
        ("lake_compaction_disable_ids", "ambiguous_id", vec![]),
        ("disabled_tables", "none", vec![7]),
        ("disabled_partitions", "none", vec![8]),
    ] {
        let mut scheduler = scheduler(json!({"partitions": partitions}));
        assert_eq!(notice(&mut scheduler, json!({"configure": {key: [7]}})), told(reason, false));
        assert_eq!(started(&scheduler.poll(0)), starts);
    }
}

#[test]
fn dropping_an_unknown_table_does_not_stop_its_later_partitions() {
    let mut scheduler = scheduler(json!({"nodes": [{"id": 1}]}));
    assert_eq!(
        notice(&mut scheduler, json!({"table_dropped": {"table": 4}})),
        told("unknown_id", true)
    );
    report(
        &mut scheduler,
        json!({"partition": {"partition": 1, "table": 4, "tablets": [{"id": 1, "node": 1}]}}),
    );
    report(
        &mut scheduler,
        json!({"loaded": {"partition": 1, "version": 2, "scores": 50, "at_ms": 0}}),
    );
    assert_eq!(started(&scheduler.poll(0)), [1]);
}

#[test]
fn a_retired_setting_is_kept_with_a_note() {
    let mut scheduler = scheduler(json!({}));
    assert_eq!(
        notice(&mut scheduler, json!({"configure": {"node_busy_tablets": 12}})),
        told("setting_unused", false)
    );
    assert_eq!(json!(scheduler.to_data().settings)["node_busy_tablets"], 12);
}

#[test]
fn stale_replies_do_not_pile_up_while_some_job_is_always_starting() {
    let mut scheduler = scheduler(
        json!({"partitions": [partition(1, 20), with(partition(2, 20), json!({"not_before_ms": 9}))]}),
    );
    let first = scheduler.poll(5).starts.remove(0);
    report(&mut scheduler, json!({"task_failed": {"txn": 3, "node": 1}}));
    assert_eq!((started(&scheduler.poll(9)), scheduler.to_data().early.len()), (vec![2], 1));
    scheduler.apply(&first.began(TxnId(4))).unwrap();
    assert!(scheduler.poll(10).is_empty() && scheduler.to_data().early.is_empty());
}

#[test]
fn a_compaction_that_a_load_has_overtaken_counts_but_for_its_scores() {
    let after = |version: u64| {
        let loaded = with(partition(1, 20), json!({"version": 5}));
        let mut scheduler = scheduler(json!({"partitions": [loaded]}));
        let published =
            json!({"txn": 9, "partition": 1, "version": version, "scores": 1, "at_ms": 0});
        let (reason, ignored) = notice(&mut scheduler, json!({"published": published}));
        (reason, ignored, known(&scheduler, 1).scores.unwrap().max)
    };
    assert_eq!(
        [after(4), after(5)],
        [("old_version".into(), false, 20.0), ("none".into(), false, 1.0)]
    );
}

#[test]
fn a_leftover_that_is_reported_after_its_own_end_holds_nothing() {
    let published = json!({"txn": 9, "partition": 2, "version": 2, "scores": 1, "at_ms": 0});
    for end in [json!({"published": published}), json!({"txn_aborted": {"txn": 9}})] {
        let mut scheduler = scheduler(json!({"partitions": [partition(1, 20), partition(2, 1)]}));
        report(&mut scheduler, end);
        report(&mut scheduler, json!({"leftover": {"txn": 9, "partition": 2}}));
        assert_eq!(started(&scheduler.poll(0)), [1]);
    }
}

#[test]
fn the_catalog_raises_the_version_and_a_load_of_that_version_brings_its_scores() {
    let mut scheduler = scheduler(json!({"partitions": [partition(1, 1)]}));
    let listed = json!({"partition": 1, "version": 7, "tablets": [{"id": 1, "node": 1}]});
    report(&mut scheduler, json!({"partition": listed}));
    assert_eq!(known(&scheduler, 1).version, Version(7));
    report(
        &mut scheduler,
        json!({"loaded": {"partition": 1, "version": 7, "scores": 20, "at_ms": 0}}),
    );
    assert_eq!(started(&scheduler.poll(0)), [1]);
}

#[test]
fn a_repeated_begin_of_a_start_that_was_given_up_is_not_taken_for_the_next() {
    let mut scheduler = scheduler(json!({"partitions": [partition(1, 20)]}));
    for now_ms in [0, 60_000, 300_000] {
        drop(scheduler.poll(now_ms));
    }
    for started_ms in [0, 300_001] {
        report(
            &mut scheduler,
            json!({"began": {"partition": 1, "started_ms": started_ms, "txn": 7}}),
        );
    }
    assert_eq!(scheduler.jobs().map(|job| job.txn).collect::<Vec<_>>(), [None]);
}
