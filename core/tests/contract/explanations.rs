use crate::support::*;
use lakepress_core::explain::Span;

fn why(cluster: &Value, id: u64) -> Explanation {
    Explainer::new(&snapshot(cluster.clone())).partition(PartitionId(id)).unwrap()
}

#[test]
fn each_standing_has_its_status_reason_and_words() {
    let due = |more| json!({"partitions": [with(partition(1, 20), more)]});
    let around = |more| with(due(json!({})), more);
    let busy = |job| around(json!({"now_ms": 65_000, "jobs": [job]}));
    let v35 = json!({"settings": {"preset": "starrocks-3.5"}});
    let simple = |version: u64| {
        with(
            due(json!({"version": version})),
            json!({"settings": {"lake_compaction_selector": "SimpleSelector"}}),
        )
    };
    let leftovers = json!({"leftovers": [{"txn": 5, "partition": 1}]});
    let cases = [
        (
            due(json!({})),
            "would_start selected: It starts in this cycle, number 1 of 1 in the queue, and takes 1 slot.",
        ),
        (
            with(due(json!({"manual": true})), v35.clone()),
            "would_start manual: It starts in this cycle on request,",
        ),
        (
            due(json!({"scores": 9.5})),
            "below_threshold score_too_low: Its highest tablet score is 9.5, below the threshold of 10.",
        ),
        (due(json!({"scores": null})), "below_threshold no_score: No load has reported a score."),
        (
            simple(2),
            "below_threshold too_few_versions: It has 2 new versions since its last compaction, and needs 3.",
        ),
        (simple(3), "below_threshold not_due_yet: The policy selects it in 5 min."),
        (
            due(json!({"not_before_ms": 1500})),
            "cooling_down delayed: It waits another 1.5 s for its deadline.",
        ),
        (around(json!({"last_poll": {"tried": [1]}})), "cooling_down already_tried:"),
        (due(json!({"dropped": true})), "dropped dropped:"),
        (due(json!({"tablets": []})), "blocked no_tablets:"),
        (due(json!({"tablets": [{"id": 1}]})), "blocked tablet_without_node:"),
        (with(around(json!({"nodes": [{"id": 2}]})), v35.clone()), "blocked unknown_node:"),
        (
            around(json!({"tables": [{"id": 0, "state": "schema_change"}]})),
            "blocked schema_change:",
        ),
        (around(json!({"leader": false})), "blocked not_leader:"),
        (
            around(leftovers.clone()),
            "blocked restart_gate: Transaction 5 from before the restart holds it back.",
        ),
        (with(around(leftovers), v35), "blocked restart_gate: Transaction 5"),
        (around(json!({"settings": {"lake_compaction_disable_ids": [0]}})), "disabled disabled:"),
        (
            around(json!({"settings": {"lake_compaction_max_tasks": 0}})),
            "waiting_for_slots switched_off: lake_compaction_max_tasks is 0",
        ),
        (around(json!({"nodes": [{"id": 1, "alive": false}]})), "waiting_for_slots no_live_nodes:"),
        (
            busy(with(job(1, "starting", &["pending"]), json!({"started_ms": 60_000}))),
            "running starting:",
        ),
        (
            busy(job(1, "running", &["succeeded", "pending"])),
            "running tasks_running: Transaction 101 has run for 1 min 5 s and waits for 2 tablets on node 2.",
        ),
        (
            busy(job(1, "running", &["pending"; 6])),
            "running tasks_running: Transaction 101 has run for 1 min 5 s and waits for 12 tablets on nodes 1, 2, 3, 4 and 2 more.",
        ),
        (busy(job(1, "running", &["succeeded"])), "running committing:"),
        (
            busy(with(job(1, "committed", &["succeeded"]), json!({"committed_ms": 5000}))),
            "running awaiting_publish: Transaction 101 was committed 1 min ago",
        ),
        (
            busy(job(1, "running", &["failed"])),
            "cooling_down delayed: Its job fails in this cycle, so it waits 2 s. Its last job failed: the task failed on node 1.",
        ),
        (
            busy(job(1, "visible", &["succeeded"])),
            "cooling_down delayed: Its job succeeds in this cycle, so it waits 400 ms.",
        ),
    ];
    for (cluster, expected) in cases {
        let it = why(&cluster, 1);
        let said = format!("{} {}: {}", it.status, it.reason, it.summary);
        assert!(said.starts_with(expected), "{said}\n{cluster}");
        assert_eq!(
            it.unblock.is_none(),
            matches!(it.status, Status::WouldStart | Status::Dropped),
            "{said}"
        );
        assert_eq!(json!(it.status), it.status.as_str());
    }
}

#[test]
fn a_waiting_partition_learns_who_holds_the_slots_and_how_many_it_is_short() {
    let mut partitions: Vec<_> = (1..=9).map(|id| partition(id, 100 - id)).collect();
    partitions[6]["tablets"] = json!([]);
    let mut jobs: Vec<_> = (1..=6).map(|id| job(id, "running", &["pending"])).collect();
    jobs[3] = job(4, "running", &["pending", "pending"]);
    let limited = |limit: u64| json!({"settings": {"lake_compaction_max_tasks": limit}, "partitions": partitions, "jobs": jobs});

    let it = why(&limited(10), 9);
    assert_eq!(json!(it.queue), json!({"position": 3, "length": 3, "slots_short": 6}));
    assert_eq!(
        it.holders.iter().map(|holder| (holder.partition.0, holder.slots)).collect::<Vec<_>>(),
        [(4, 4), (1, 2), (2, 2), (3, 2), (5, 2)]
    );
    assert_eq!(why(&limited(15), 9).status, Status::WaitingForSlots);
    assert_eq!(why(&limited(16), 9).status, Status::WouldStart);
}

#[test]
fn the_last_failure_is_quoted_while_it_cools_down() {
    let record = |finished_ms: u64, error: Value| json!({"partition": 1, "txn": 5, "finished_ms": finished_ms, "reason": "x", "error": error});
    let it = why(
        &json!({
            "now_ms": 1000,
            "partitions": [with(partition(1, 20), json!({"not_before_ms": 2900}))],
            "history": {"finished": {"records": [record(100, Value::Null)]}, "failures": {"records": [record(900, json!("no memory"))]}},
        }),
        1,
    );
    assert_eq!(
        it.summary,
        "It waits another 1.9 s for its deadline. Its last job failed: no memory."
    );
}

#[test]
fn spans_read_as_people_say_them() {
    let spans = [0, 999, 1_000, 1_099, 59_999, 60_000, 376_000, 3_600_000, 5_400_000, 90_000_000];
    let said = [
        "0 ms",
        "999 ms",
        "1 s",
        "1 s",
        "59.9 s",
        "1 min",
        "6 min 16 s",
        "1 h",
        "1 h 30 min",
        "1 d 1 h",
    ];
    assert_eq!(spans.map(|ms| Span(ms).to_string()), said);
}

#[test]
fn a_partition_that_steps_aside_learns_until_when() {
    let partitions: Vec<_> = (1..=600).map(|id| partition(id, 20)).collect();
    let nodes = json!([{"id": 1, "alive": false}, {"id": 2}]);
    let cluster =
        json!({"settings": {"preset": "adaptive"}, "nodes": nodes, "partitions": partitions});
    assert_eq!([1, 200].map(|id| why(&cluster, id).until_ms), [None, Some(30_000)]);
}
