use crate::support::*;
use lakepress_core::limits::MAX_TIME_MS;

fn delayed(id: u64, until_ms: u64) -> Value {
    with(partition(id, 20), json!({"not_before_ms": until_ms}))
}

#[test]
fn an_idle_cluster_asks_for_no_poll() {
    let quiet = with(partition(1, 2), json!({"not_before_ms": 500}));
    assert_eq!(decide(&snapshot(json!({"partitions": [quiet]}))).next_poll_ms, None);
}

#[test]
fn the_next_poll_is_the_first_deadline_sweep_or_retry() {
    let next = |now_ms: u64, partitions: &[Value]| {
        decide(&snapshot(json!({"now_ms": now_ms, "last_sweep_ms": 0, "partitions": partitions})))
            .next_poll_ms
    };
    let dropped = with(partition(9, 2), json!({"dropped": true}));
    assert_eq!(next(0, &[delayed(1, 900), delayed(2, 700), dropped.clone()]), Some(700));
    assert_eq!(next(0, &[delayed(1, 90_000), dropped.clone()]), Some(30_000));
    assert_eq!(next(31_000, &[dropped]), Some(61_000));
    assert_eq!(next(0, &[delayed(1, 900), partition(2, 20)]), Some(200));
}

#[test]
fn a_job_that_ends_asks_for_a_poll_at_its_deadline() {
    let cluster = json!({"partitions": [partition(1, 20), delayed(2, 9000)], "jobs": [job(1, "running", &["failed"])]});
    assert_eq!(decide(&snapshot(cluster)).next_poll_ms, Some(2000));
}

#[test]
fn a_refused_partition_is_offered_again_at_any_other_time() {
    for other_ms in [4, 6] {
        let mut scheduler = scheduler(json!({"partitions": [partition(1, 20)]}));
        let start = scheduler.poll(5).starts.remove(0);
        scheduler.apply(&start.refused("safe mode")).unwrap();
        let again = scheduler.poll(5);
        assert_eq!(
            (again.starts.len(), again.releases.len(), again.next_poll_ms),
            (0, 1, Some(205))
        );
        assert_eq!(started(&scheduler.poll(other_ms)), [1]);
    }
}

#[test]
fn after_a_step_back_a_passed_deadline_lies_ahead_again() {
    let mut scheduler = scheduler(json!({"leader": false, "partitions": [delayed(1, 500)]}));
    assert!(scheduler.poll(600).is_empty());
    report(&mut scheduler, json!({"role": {"leader": true, "ready": true}}));
    let early = scheduler.poll(499);
    assert_eq!((early.starts.len(), early.next_poll_ms), (0, Some(500)));
    assert_eq!(started(&scheduler.poll(500)), [1]);
}

#[test]
fn deadlines_and_the_clock_stop_at_the_latest_time() {
    let settings = json!({"lake_min_compaction_interval_ms_on_failure": MAX_TIME_MS});
    let cluster = json!({"settings": settings, "partitions": [partition(1, 20)], "jobs": [job(1, "running", &["failed"])]});
    let mut scheduler = scheduler(cluster);
    assert_eq!(delays(&scheduler.poll(5)), [(1, (1 << 53) - 1, "task_failed")]);
    let last = scheduler.poll(u64::MAX);
    assert_eq!((last.now_ms, last.starts.len(), last.next_poll_ms), (MAX_TIME_MS, 1, None));
    assert!(Snapshot::new(scheduler.snapshot().to_data()).is_ok());
}

#[test]
fn the_latest_time_never_asks_for_itself() {
    let dropped = with(partition(1, 2), json!({"dropped": true}));
    let cluster = snapshot(json!({"now_ms": MAX_TIME_MS, "partitions": [dropped]}));
    assert_eq!(decide(&cluster).next_poll_ms, None);
}

#[test]
fn a_new_scheduler_sweeps_thirty_seconds_after_its_start() {
    let data = Scheduler::new(Settings::default(), 7).snapshot().to_data();
    assert_eq!((data.now_ms, data.last_sweep_ms), (7, Some(7)));
}

#[test]
fn only_what_was_tried_at_this_very_time_asks_for_a_retry() {
    let next = |at_ms: u64, tried: &[u64]| {
        let last_poll = json!({"at_ms": at_ms, "tried": tried});
        decide(&snapshot(json!({"now_ms": 5, "last_poll": last_poll}))).next_poll_ms
    };
    assert_eq!([next(5, &[1]), next(5, &[]), next(4, &[1])], [Some(205), None, None]);
}

#[test]
fn a_shuffle_that_passed_a_partition_over_is_tried_again_a_cycle_later() {
    let settings = json!({"admit_by_load": true, "lake_compaction_sorter": "RandomSorter"});
    let nodes = json!([{"id": 1, "alive": false}, {"id": 2}]);
    let cluster = json!({"settings": settings, "nodes": nodes, "partitions": [partition(1, 20)]});
    assert_eq!(decide(&snapshot(cluster)).next_poll_ms, Some(200));
}
