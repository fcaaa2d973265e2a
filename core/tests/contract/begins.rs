//! A host whose begins take time, fail or hang, and which always polls at the present time.

use crate::support::*;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
enum Trouble {
    Refused,
    Hangs,
    SendFails,
}

/// Partitions 1 to `broken` each fill the limit and go first. Gives the healthy ones that were
/// compacted within ten minutes, the attempts of the broken ones, and the scheduler.
fn run(preset: Preset, trouble: Trouble, broken: u64, begin_ms: u64) -> (usize, u64, Scheduler) {
    let wide = |id: u64| {
        let tablets: Vec<_> = (0..16).map(|id| json!({"id": id, "node": 1})).collect();
        json!({"id": id, "scores": 900, "tablets": tablets, "manual": id == 1})
    };
    let partitions: Vec<_> =
        (1..=broken).map(wide).chain((10..30).map(|id| partition(id, 20))).collect();
    let settings = json!({"preset": preset.name(), "lake_compaction_max_tasks": 16});
    let mut scheduler = scheduler(json!({"settings": settings, "partitions": partitions}));
    let (mut mail, mut compacted) = (Vec::<(u64, Event)>::new(), BTreeSet::new());
    let (mut now_ms, mut attempts, mut last_txn) = (0, 0, 0);
    while now_ms < 600_000 {
        let arrived: Vec<_> =
            mail.extract_if(.., |(at_ms, _)| *at_ms <= now_ms).map(|it| it.1).collect();
        scheduler.apply_all(&arrived).unwrap();
        let decisions = scheduler.poll(now_ms);
        for start in &decisions.starts {
            last_txn += 1;
            let (txn, node, at_ms) = (TxnId(last_txn), NodeId(1), now_ms + begin_ms);
            attempts += u64::from(start.partition.0 <= broken);
            let replied = Event::TaskReplied { txn, node, failed_tablets: vec![], error: None };
            let unsent = Event::SendFailed { txn, node, error: None };
            mail.extend(match (start.partition.0 <= broken).then_some(trouble) {
                None => vec![(at_ms, start.began(txn)), (at_ms + 50, replied)],
                Some(Trouble::Refused) => vec![(at_ms, start.refused("quota"))],
                Some(Trouble::SendFails) => vec![(at_ms, start.began(txn)), (at_ms, unsent)],
                Some(Trouble::Hangs) => vec![],
            });
        }
        for &Commit { txn, partition, .. } in &decisions.commits {
            let (version, scores) = (Version(2), Some(Scores::uniform(0.0)));
            mail.push((
                now_ms + 1,
                Event::Published { txn, partition, version, scores, at_ms: now_ms },
            ));
            compacted.insert(partition);
        }
        let next = mail.iter().map(|(at_ms, _)| *at_ms).chain(decisions.next_poll_ms).min();
        now_ms = next.unwrap_or(u64::MAX);
    }
    (compacted.len(), attempts, scheduler)
}

#[test]
fn slow_failures_of_three_partitions_that_each_fill_the_limit_starve_nobody() {
    for &preset in Preset::ALL {
        for (begin_ms, broken) in [(20, 1), (20, 3), (300, 2), (2_000, 1), (2_000, 3)] {
            let (compacted, attempts, _) = run(preset, Trouble::Refused, broken, begin_ms);
            assert!(
                compacted == 20 && attempts <= 12 * broken,
                "{preset} {begin_ms} {broken}: {compacted} {attempts}"
            );
            assert_eq!(
                run(preset, Trouble::SendFails, broken, begin_ms).0,
                20,
                "{preset} {begin_ms} {broken}"
            );
        }
        assert_eq!(run(preset, Trouble::Hangs, 3, 20).0, 20, "{preset}");
    }
}

#[test]
fn refusals_and_hangs_show_in_explanations_and_alerts() {
    for (trouble, reason, words) in [
        (Trouble::Refused, Reason::BEGIN_REFUSED, "starts failed: quota."),
        (Trouble::Hangs, Reason::BEGIN_TIMED_OUT, "begin_timeout_ms"),
    ] {
        let scheduler = run(Preset::StarRocks31, trouble, 1, 20).2;
        let explainer = scheduler.explain(599_000);
        let it = explainer.partition(PartitionId(1)).unwrap();
        assert!(it.cause == reason && it.summary.contains(words), "{it:?}");
        let alerts = explainer.decisions().alerts.iter();
        assert_eq!(
            alerts.map(|it| (&it.reason, it.partition.0)).collect::<Vec<_>>(),
            [(&reason, 1)]
        );
    }
}

#[test]
fn a_begin_that_comes_after_its_start_was_given_up_is_aborted_once() {
    let mut scheduler = scheduler(json!({"partitions": [partition(1, 20)]}));
    let start = scheduler.poll(0).starts.remove(0);
    assert!(scheduler.poll(59_999).is_empty());
    let given_up = scheduler.poll(60_000);
    assert_eq!((given_up.releases.len(), given_up.slots.used), (1, 0));
    assert_eq!(delays(&given_up), [(1, 300_000, "begin_timed_out")]);

    let second = scheduler.poll(300_000).starts.remove(0);
    assert!(scheduler.apply(&start.began(TxnId(7))).unwrap().unwrap().ignored);
    assert_eq!(scheduler.apply(&second.began(TxnId(8))), Ok(None));
    let aborts = scheduler.poll(300_001).aborts;
    assert_eq!(
        aborts.iter().map(|it| (it.txn.0, it.cancel_nodes.len())).collect::<Vec<_>>(),
        [(7, 1)]
    );
    let later = scheduler.poll(300_002);
    assert!(later.is_empty() && later.alerts.is_empty());
    assert_eq!(scheduler.jobs().map(|job| job.txn).collect::<Vec<_>>(), [Some(TxnId(8))]);
}

#[test]
fn such_a_begin_is_aborted_too_if_it_has_the_hosts_own_time() {
    let aborted = |txn: u64, started_ms: u64, poll_ms: u64| {
        let cluster =
            json!({"partitions": [partition(1, 20)], "jobs": [job(1, "running", &["failed"])]});
        let mut scheduler = scheduler(cluster);
        for now_ms in [0, 2_000, 62_000, poll_ms] {
            drop(scheduler.poll(now_ms));
        }
        let began = json!({"began": {"partition": 1, "started_ms": started_ms, "txn": txn}});
        report(&mut scheduler, began);
        scheduler.poll(poll_ms).aborts.iter().map(|it| it.txn.0).collect::<Vec<_>>()
    };
    assert_eq!(aborted(7, 70_000, 70_000), [7]);
    // These could be answers to the job before it, or to the start after it.
    assert!(aborted(7, 1_999, 70_000).is_empty() && aborted(101, 70_000, 70_000).is_empty());
    assert!(aborted(7, 400_000, 400_000).is_empty());
}

#[test]
fn the_hosts_own_time_picks_the_given_up_start_of_the_right_partition() {
    let mut scheduler = scheduler(json!({"partitions": [partition(1, 20), partition(2, 20)]}));
    for now_ms in [0, 60_000] {
        drop(scheduler.poll(now_ms));
    }
    for _repeated in 0..2 {
        report(&mut scheduler, json!({"began": {"partition": 1, "started_ms": 5, "txn": 7}}));
    }
    let aborts = scheduler.poll(60_001).aborts;
    assert_eq!(aborts.iter().map(|it| (it.partition.0, it.txn.0)).collect::<Vec<_>>(), [(1, 7)]);
}

#[test]
fn a_commit_with_an_unknown_outcome_is_asked_for_again_and_never_aborted() {
    let cluster =
        json!({"partitions": [partition(1, 20)], "jobs": [job(1, "running", &["succeeded"])]});
    let mut scheduler = scheduler(cluster);
    let first = scheduler.poll(1_000);
    report(&mut scheduler, json!({"commit_unknown": {"txn": 101, "error": "timeout"}}));
    let paused = scheduler.poll(1_001);
    assert_eq!((paused.is_empty(), paused.next_poll_ms), (true, Some(3_000)));
    let again = scheduler.poll(3_000);
    assert_eq!((again.commits, again.releases), (first.commits, vec![]));
    assert!(scheduler.poll(9_000).is_empty());
}

#[test]
fn a_partition_is_given_up_after_enough_failures_until_it_is_requested() {
    let settings = json!({"preset": "starrocks-3.5", "give_up_after_failures": 3});
    let after = |more| {
        starts_of(json!({"settings": settings, "partitions": [with(partition(1, 20), more)]}))
    };
    assert_eq!(after(json!({"failures": 2})), [1]);
    assert!(
        after(json!({"failures": 3})).is_empty() && after(json!({"failed_starts": 3})).is_empty()
    );
    assert_eq!(after(json!({"failures": 3, "manual": true})), [1]);
}
