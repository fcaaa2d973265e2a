//! Publishes and aborts that do not get through.

use crate::support::*;

fn first(ending: Ending) -> Retry {
    Retry::first(ending, TxnId(101), PartitionId(1))
}

fn with_job(state: &str) -> Scheduler {
    scheduler(json!({"partitions": [partition(1, 1)], "jobs": [job(1, state, &["succeeded"])]}))
}

#[test]
fn each_failure_is_followed_by_one_retry_after_a_growing_pause() {
    for (mut scheduler, ending) in
        [(with_job("committed"), Ending::Publish), (scheduler(json!({})), Ending::Abort)]
    {
        let (mut attempt, mut now_ms, mut pauses_ms) = (first(ending), 0, Vec::new());
        for _ in 0..300 {
            assert_eq!(scheduler.apply(&attempt.failed("disk full")), Ok(None));
            let due_ms = scheduler.poll(now_ms).next_poll_ms.unwrap();
            assert!(scheduler.poll(due_ms - 1).is_empty());
            scheduler = Scheduler::restore(scheduler.snapshot());
            attempt = scheduler.poll(due_ms).retries[0];
            assert!(scheduler.poll(due_ms).is_empty());
            pauses_ms.push(due_ms - std::mem::replace(&mut now_ms, due_ms));
        }
        assert_eq!((attempt.ending, attempt.txn.0, attempt.partition.0), (ending, 101, 1));
        assert_eq!(pauses_ms[..6], [100, 200, 400, 800, 1_600, 3_200]);
        assert_eq!(pauses_ms[6..], [5_000; 294]);
    }
}

#[test]
fn a_transaction_has_one_retry_however_often_its_failure_is_reported() {
    let mut scheduler = scheduler(json!({}));
    for txn in [5, 9, 3, 7, 9, 3] {
        let failed = Retry::first(Ending::Abort, TxnId(txn), PartitionId(txn)).failed("timeout");
        scheduler.apply(&failed).unwrap();
    }
    let retries = scheduler.poll(100).retries;
    assert_eq!(retries.iter().map(|it| it.txn.0).collect::<Vec<_>>(), [3, 5, 7, 9]);
}

#[test]
fn the_restart_gate_does_not_hold_a_retry_back_but_the_loss_of_leadership_does() {
    let retries = |more: Value| {
        let mut scheduler = scheduler(more);
        scheduler.apply(&first(Ending::Abort).failed("timeout")).unwrap();
        let decisions = scheduler.poll(1_000);
        (decisions.gate.unwrap(), decisions.retries.len())
    };
    let leftovers = json!({"leftovers": [{"txn": 101, "table": 0, "partition": 1}]});
    assert_eq!(retries(leftovers), (Reason::RESTART_GATE, 1));
    assert_eq!(retries(json!({"leader": false})), (Reason::NOT_LEADER, 0));
}

#[test]
fn a_transaction_that_ends_meanwhile_is_not_retried() {
    let published = json!({"published": {"txn": 101, "partition": 1, "version": 2, "at_ms": 0}});
    let aborted = || json!({"txn_aborted": {"txn": 101}});
    for (ending, end) in
        [(Ending::Publish, published), (Ending::Publish, aborted()), (Ending::Abort, aborted())]
    {
        let mut scheduler = scheduler(json!({"partitions": [partition(1, 1)]}));
        scheduler.apply(&first(ending).failed("timeout")).unwrap();
        report(&mut scheduler, end);
        assert_eq!(scheduler.poll(9_000).retries, []);
    }
}

#[test]
fn a_stray_abort_does_not_withdraw_the_publish_that_alone_can_end_a_transaction() {
    let leftovers = json!([{"txn": 101, "table": 0, "partition": 1}]);
    let held = scheduler(json!({"settings": {"preset": "starrocks-3.5"}, "leftovers": leftovers}));
    for mut scheduler in [with_job("committed"), held] {
        scheduler.apply(&first(Ending::Publish).failed("timeout")).unwrap();
        assert!(notice(&mut scheduler, json!({"txn_aborted": {"txn": 101}})).1);
        assert_eq!(scheduler.poll(9_000).retries.len(), 1);
    }
}

#[test]
fn no_retry_aborts_a_live_job_or_publishes_one_that_is_not_committed() {
    for (state, ending) in [("committed", "abort"), ("running", "abort"), ("running", "publish")] {
        let failed = json!({"ending_failed": {"ending": ending, "txn": 101, "partition": 1}});
        changes_nothing(&mut with_job(state), failed);
    }
}
