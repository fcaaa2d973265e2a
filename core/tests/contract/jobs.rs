use crate::support::*;

fn with_job(settings: Value, job: Value) -> Value {
    json!({"now_ms": 1000, "settings": settings, "partitions": [with(partition(1, 20), json!({"name": "a.b.c"}))], "jobs": [job]})
}

fn state(scheduler: &Scheduler) -> JobState {
    scheduler.jobs().next().unwrap().state
}

#[test]
fn a_job_is_recorded_with_its_name_and_times() {
    let mut scheduler =
        scheduler(json!({"partitions": [with(partition(1, 20), json!({"name": "a.b.c"}))]}));
    let start = scheduler.poll(10).starts.remove(0);
    scheduler.apply(&start.began(TxnId(5))).unwrap();
    report(&mut scheduler, json!({"task_replied": {"txn": 5, "node": 1}}));
    assert_eq!(scheduler.poll(20).releases, [PartitionId(1)]);
    report(&mut scheduler, json!({"committed": {"txn": 5}}));
    assert!(scheduler.poll(25).is_empty());
    report(
        &mut scheduler,
        json!({"published": {"txn": 5, "partition": 1, "version": 2, "scores": 1, "at_ms": 27}}),
    );
    let finished = scheduler.poll(30).finished;
    assert_eq!(
        json!(finished),
        json!([{"partition": 1, "name": "a.b.c", "txn": 5, "started_ms": 10, "committed_ms": 20, "finished_ms": 30, "reason": "succeeded", "error": null}])
    );
    assert!(scheduler.history().iter().eq(&finished));
}

#[test]
fn an_abort_quotes_the_first_failure() {
    let error = |event| {
        let mut scheduler =
            scheduler(with_job(json!({}), job(1, "running", &["succeeded", "pending"])));
        report(&mut scheduler, event);
        scheduler.poll(1000).aborts.remove(0).error
    };
    assert_eq!(
        error(
            json!({"task_replied": {"txn": 101, "node": 2, "failed_tablets": [21, 20], "error": "no memory"}})
        ),
        "no memory"
    );
    assert_eq!(
        error(json!({"task_replied": {"txn": 101, "node": 2, "failed_tablets": [21]}})),
        "tablet 21 failed on node 2"
    );
    assert_eq!(error(json!({"task_failed": {"txn": 101, "node": 2}})), "the task failed on node 2");
    assert_eq!(error(json!({"send_failed": {"txn": 101, "node": 2}})), "node 2 was not reached");
    assert_eq!(
        error(json!({"task_failed": {"txn": 101, "node": 2, "error": "€".repeat(999)}})),
        "€".repeat(341)
    );
}

#[test]
fn a_failed_commit_has_no_commit_time() {
    let failed = with(job(1, "commit_failed", &["succeeded"]), json!({"committed_ms": 900}));
    let record = decide(&snapshot(with_job(json!({}), failed))).finished.remove(0);
    assert_eq!((record.reason, record.committed_ms), (Reason::COMMIT_FAILED, None));
}

#[test]
fn failing_fast_waits_while_a_partial_result_would_do() {
    let settings = json!({"fail_fast": true, "lake_compaction_allow_partial_success": true});
    let aborts = |allowed: bool| {
        let job =
            with(job(1, "running", &["failed", "pending"]), json!({"allow_partial": allowed}));
        decide(&snapshot(with_job(settings.clone(), job))).aborts.len()
    };
    assert_eq!((aborts(true), aborts(false)), (0, 1));
}

#[test]
fn the_punish_factor_obeys_a_lower_cap_at_once() {
    let punished = with(partition(1, 1), json!({"punish_factor": 8}));
    let cluster = |settings| json!({"settings": settings, "partitions": [punished], "jobs": [job(1, "visible", &["succeeded"])]});
    assert_eq!(
        delays(&decide(&snapshot(cluster(json!({"preset": "starrocks-3.5"}))))),
        [(1, 80_000, "succeeded")]
    );
    assert_eq!(delays(&decide(&snapshot(cluster(json!({}))))), [(1, 400, "succeeded")]);
}

#[test]
fn only_the_first_answer_to_a_task_counts() {
    let mut scheduler =
        scheduler(with_job(json!({}), job(1, "running", &["succeeded", "pending"])));
    for event in [
        json!({"task_failed": {"txn": 101, "node": 1}}),
        json!({"send_failed": {"txn": 101, "node": 1}}),
        json!({"task_replied": {"txn": 101, "node": 1, "failed_tablets": [10]}}),
        json!({"task_replied": {"txn": 101, "node": 9}}),
        json!({"task_replied": {"txn": 999, "node": 2}}),
        json!({"committed": {"txn": 101}}),
        json!({"commit_failed": {"txn": 101}}),
        json!({"txn_aborted": {"txn": 101}}),
        json!({"began": {"partition": 1, "started_ms": 0, "txn": 555}}),
        json!({"begin_refused": {"partition": 1, "started_ms": 0}}),
    ] {
        changes_nothing(&mut scheduler, event);
    }
}

#[test]
fn the_begin_of_an_earlier_attempt_is_ignored() {
    let mut scheduler = scheduler(with_job(
        json!({}),
        with(job(1, "starting", &["pending"]), json!({"started_ms": 1000})),
    ));
    changes_nothing(
        &mut scheduler,
        json!({"began": {"partition": 1, "started_ms": 800, "txn": 5}}),
    );
    changes_nothing(&mut scheduler, json!({"begin_refused": {"partition": 1, "started_ms": 800}}));
    assert_eq!(scheduler.cancel(TxnId(5)), None);
}

#[test]
fn a_reply_for_an_aborted_job_does_not_reach_the_next_one() {
    let mut scheduler = scheduler(with_job(json!({}), job(1, "running", &["pending", "failed"])));
    assert_eq!(scheduler.poll(1000).aborts.len(), 1);
    let start = scheduler.poll(3000).starts.remove(0);
    scheduler.apply(&start.began(TxnId(102))).unwrap();
    changes_nothing(&mut scheduler, json!({"task_replied": {"txn": 101, "node": 1}}));
}

#[test]
fn a_publish_proves_the_commit_and_nothing_undoes_it() {
    let published =
        json!({"published": {"txn": 101, "partition": 1, "version": 2, "scores": 1, "at_ms": 0}});
    for before in ["committing", "committed", "commit_failed"] {
        let mut scheduler = scheduler(with_job(json!({}), job(1, before, &["succeeded"])));
        report(&mut scheduler, published.clone());
        changes_nothing(&mut scheduler, json!({"commit_failed": {"txn": 101}}));
        assert_eq!(state(&scheduler), JobState::Visible);
    }
    let mut uncommitted = scheduler(with_job(json!({}), job(1, "running", &["pending"])));
    report(&mut uncommitted, published);
    assert_eq!(state(&uncommitted), JobState::Running);
}

#[test]
fn with_no_failure_delay_starts_wait_for_the_commits() {
    let cluster = |delay_ms: u64| {
        let settings = json!({"lake_min_compaction_interval_ms_on_failure": delay_ms, "lake_compaction_max_tasks": 1});
        let jobs = [job(1, "running", &["succeeded"])];
        scheduler(
            json!({"settings": settings, "partitions": [partition(1, 50), partition(2, 20)], "jobs": jobs}),
        )
    };
    assert_eq!(started(&cluster(1).poll(5)), [2]);

    let mut scheduler = cluster(0);
    let first = scheduler.poll(5);
    assert_eq!((first.commits.len(), first.starts.len(), first.next_poll_ms), (1, 0, Some(5)));
    report(&mut scheduler, json!({"commit_failed": {"txn": 101}}));
    assert_eq!(started(&scheduler.poll(5)), [1]);
}

#[test]
fn a_partition_freed_with_no_delay_takes_its_place_in_the_same_cycle() {
    let settings = json!({"lake_min_compaction_interval_ms_on_success": 0});
    let partitions = [partition(1, 40), partition(2, 30), partition(3, 20), partition(4, 10)];
    let jobs = [job(2, "visible", &["succeeded"]), job(4, "visible", &["succeeded"])];
    assert_eq!(
        starts_of(json!({"settings": settings, "partitions": partitions, "jobs": jobs})),
        [1, 2, 3, 4]
    );
}

#[test]
fn a_history_grows_only_after_the_whole_cycle() {
    let jobs = [
        job(1, "visible", &["succeeded"]),
        job(2, "committed", &["succeeded"]),
        job(3, "committed", &["succeeded"]),
    ];
    let partitions = [partition(1, 1), partition(2, 1), partition(3, 1)];
    let mut scheduler = scheduler(
        json!({"settings": {"lake_compaction_history_size": 1}, "partitions": partitions, "jobs": jobs}),
    );
    report(&mut scheduler, json!({"configure": {"lake_compaction_history_size": 5}}));
    let mut kept_after = |txn: u64, now_ms| {
        report(
            &mut scheduler,
            json!({"published": {"txn": txn, "partition": txn - 100, "version": 2, "at_ms": 0}}),
        );
        let _ = scheduler.poll(now_ms);
        scheduler.history().iter().map(|record| record.txn.0).collect::<Vec<_>>()
    };
    assert_eq!(kept_after(101, 5), [101]);
    assert_eq!(kept_after(102, 5), [102]);
    assert_eq!(kept_after(103, 6), [102, 103]);
}

#[test]
fn a_node_is_not_called_slow_for_a_job_that_was_never_sent() {
    let alerts = |state| {
        let cluster = with_job(json!({"preset": "adaptive"}), job(1, state, &["pending"]));
        decide(&snapshot(cluster).at(100_000)).alerts.len()
    };
    assert_eq!((alerts("running"), alerts("starting")), (1, 0));
}
