//! Both sides of each boundary in `adaptive`'s alerts, timeouts and delays.

use crate::support::*;

fn adaptive(settings: Value, partition_fields: Value, jobs: &[Value], now_ms: u64) -> Value {
    let settings = with(json!({"preset": "adaptive"}), settings);
    let one = |id| with(partition(id, 0), partition_fields.clone());
    let partitions: Vec<_> = (1..=jobs.len().max(1) as u64).map(one).collect();
    json!({"settings": settings, "partitions": partitions, "jobs": jobs, "now_ms": now_ms})
}

/// The nodes that are reported when node `n` has kept a task waiting for `ages_s[n - 1]`.
fn slow_nodes(ages_s: &[u64]) -> Vec<u64> {
    let waiting = |(age_s, id): (&u64, u64)| {
        let tasks = [json!({"node": id, "tablets": [1]})];
        json!({"partition": id, "txn": id, "started_ms": (800 - age_s) * 1_000, "tasks": tasks})
    };
    let jobs: Vec<_> = ages_s.iter().zip(1..).map(waiting).collect();
    let alerts = decide(&snapshot(adaptive(json!({}), json!({}), &jobs, 800_000))).alerts;
    alerts.iter().map(|alert| alert.node.unwrap().0).collect()
}

#[test]
fn with_no_forecast_a_node_is_slow_from_four_times_the_quickest_nodes_wait() {
    assert_eq!(slow_nodes(&[100, 150, 400]), [3]);
    assert!(slow_nodes(&[100, 150, 399]).is_empty());
    assert_eq!(slow_nodes(&[400, 100]), [1]);
    assert_eq!([slow_nodes(&[60]), slow_nodes(&[59])], [vec![1], vec![]]);
}

#[test]
fn a_host_is_woken_to_hear_of_what_hangs() {
    for job in [job(1, "running", &["pending"]), job(1, "committed", &["succeeded"])] {
        let jobs = [job];
        let at = |now_ms| decide(&snapshot(adaptive(json!({}), json!({}), &jobs, now_ms)));
        assert_eq!((at(59_999).alerts.len(), at(59_999).next_poll_ms), (0, Some(60_000)));
        assert_eq!((at(60_000).alerts.len(), at(60_000).next_poll_ms), (1, Some(120_000)));
    }
}

/// When a job that started at 0 with this one task is aborted, if that is within a month.
fn timeout_s(task: Value) -> Option<u64> {
    let mut running = job(1, "running", &["pending"]);
    running["tasks"][0] = with(running["tasks"][0].take(), task);
    let mut scheduler = scheduler(adaptive(json!({"alert_after_ms": 0}), json!({}), &[running], 0));
    let mut decisions = scheduler.poll(0);
    while decisions.aborts.is_empty() {
        decisions = scheduler.poll(decisions.next_poll_ms.filter(|ms| *ms < 2_592_000_000)?);
    }
    Some(decisions.now_ms / 1_000)
}

#[test]
fn a_task_times_out_only_on_evidence() {
    let predicted = |seconds: u64, more: Value| {
        let known = json!({"tablet_ms": seconds * 1_000, "measured": true, "work_is_located": true, "running_ms": 7_000});
        timeout_s(json!({"forecast": with(known, more)}))
    };
    assert_eq!([predicted(10, json!({})), predicted(100, json!({}))], [Some(907), Some(2_007)]);
    assert_eq!(predicted(10, json!({"measured": false})), None);
    assert_eq!(predicted(10, json!({"work_is_located": false})), None);
    assert_eq!(
        timeout_s(json!({"forecast": {}, "progress": {"done": 0.5, "at_ms": 5_000}})),
        Some(905)
    );
}

#[test]
fn a_doubled_timeout_is_waited_for() {
    let (settings, jobs) =
        (json!({"job_timeout_ms": 1_000, "alert_after_ms": 0}), [job(1, "running", &["pending"])]);
    let doubled = json!({"timeout_doublings": 2});
    let at = |now_ms| decide(&snapshot(adaptive(settings.clone(), doubled.clone(), &jobs, now_ms)));
    assert_eq!((at(3_999).aborts.len(), at(3_999).next_poll_ms), (0, Some(4_000)));
    assert_eq!(at(4_000).aborts[0].reason, Reason::JOB_TIMED_OUT);
}

#[test]
fn a_timeout_is_halved_while_a_success_took_at_most_half_of_the_result() {
    let doublings_after = |took_ms: u64| {
        let done = with(job(1, "visible", &["succeeded"]), json!({"committed_ms": took_ms}));
        let (settings, slow) = (json!({"job_timeout_ms": 1_000}), json!({"timeout_doublings": 3}));
        let mut scheduler = scheduler(adaptive(settings, slow, &[done], took_ms));
        assert_eq!(scheduler.poll(took_ms).finished.len(), 1);
        known(&scheduler, 1).timeout_doublings
    };
    assert_eq!([2_001, 2_000, 1_001, 1_000, 501, 500].map(doublings_after), [3, 2, 2, 1, 1, 0]);
}

#[test]
fn a_delay_is_called_backing_off_or_no_progress_only_when_it_has_grown() {
    let reason = |settings: Value, fields: Value| {
        let fields = with(json!({"scores": 50, "not_before_ms": 1_000}), fields);
        let snapshot = snapshot(adaptive(settings, fields, &[], 0));
        Explainer::new(&snapshot).partition(PartitionId(1)).unwrap().reason
    };
    let no_growth = json!({"failure_delay_max_ms": 2_000});
    assert_eq!(reason(json!({}), json!({"failures": 2})), Reason::BACKING_OFF);
    assert_eq!(reason(json!({}), json!({"failures": 1})), Reason::DELAYED);
    assert_eq!(reason(no_growth, json!({"failures": 2})), Reason::DELAYED);
    assert_eq!(reason(json!({}), json!({"punish_factor": 2})), Reason::NO_PROGRESS);
    assert_eq!(reason(json!({}), json!({"punish_factor": 1})), Reason::DELAYED);
}

#[test]
fn a_wait_begins_with_the_load_that_reaches_the_threshold() {
    for (old_score, since_ms) in [(9.5, 500), (10.0, 0), (10.5, 0)] {
        let mut scheduler = scheduler(json!({"partitions": [partition(1, old_score)]}));
        let load = json!({"partition": 1, "version": 2, "scores": 20, "at_ms": 500});
        report(&mut scheduler, json!({"loaded": load}));
        assert_eq!(known(&scheduler, 1).waiting_since_ms, Some(since_ms), "{old_score}");
    }
}
