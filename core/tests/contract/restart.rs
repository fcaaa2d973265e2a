use crate::support::*;

/// Partitions 1 and 2 are in table 7, partition 3 in table 8. Transaction 5 was compacting 1.
fn restarted(settings: Value) -> Scheduler {
    let of_table = |id, table: u64| with(partition(id, 20), json!({"table": table}));
    scheduler(json!({
        "settings": settings,
        "partitions": [of_table(1, 7), of_table(2, 7), of_table(3, 8)],
        "leftovers": [{"txn": 5, "table": 7, "partition": 1}],
    }))
}

#[test]
fn the_gate_holds_the_cluster_the_table_or_the_partition() {
    for (scope, first, then) in [
        ("cluster", vec![], vec![1, 2, 3]),
        ("table", vec![3], vec![1, 2]),
        ("partition", vec![2, 3], vec![1]),
    ] {
        let mut scheduler = restarted(json!({"restart_gate": scope}));
        assert_eq!(started(&scheduler.poll(1)), first);
        report(&mut scheduler, json!({"txn_aborted": {"txn": 5}}));
        assert_eq!(started(&scheduler.poll(2)), then);
    }
}

#[test]
fn in_3_5_an_abort_or_a_drop_leaves_the_table_blocked() {
    let mut scheduler = restarted(json!({"preset": "starrocks-3.5"}));
    changes_nothing(&mut scheduler, json!({"txn_aborted": {"txn": 5}}));
    report(&mut scheduler, json!({"partition_dropped": {"partition": 1}}));
    changes_nothing(
        &mut scheduler,
        json!({"published": {"txn": 5, "partition": 1, "version": 2, "at_ms": 0}}),
    );
    assert_eq!(started(&scheduler.poll(1)), [3]);
}

#[test]
fn in_3_1_publishing_a_dropped_partition_opens_the_gate() {
    let mut scheduler = restarted(json!({}));
    report(&mut scheduler, json!({"partition_dropped": {"partition": 1}}));
    report(
        &mut scheduler,
        json!({"published": {"txn": 5, "partition": 1, "version": 2, "at_ms": 0}}),
    );
    assert_eq!(started(&scheduler.poll(1)), [2, 3]);
}

#[test]
fn a_leftover_holds_in_a_later_term_too() {
    let leftover = json!({"leftover": {"txn": 5, "partition": 1}});
    let role = |leader, ready| json!({"role": {"leader": leader, "ready": ready}});
    for scope in ["cluster", "table"] {
        let mut scheduler = scheduler(
            json!({"settings": {"restart_gate": scope}, "partitions": [partition(1, 2)]}),
        );
        assert_eq!(scheduler.poll(1).gate, None);

        report(&mut scheduler, role(false, true));
        report(
            &mut scheduler,
            json!({"loaded": {"partition": 1, "version": 2, "scores": 50, "at_ms": 0}}),
        );
        assert_eq!(scheduler.poll(2).gate, Some(Reason::NOT_LEADER));
        report(&mut scheduler, role(true, false));
        assert_eq!(scheduler.poll(3).gate, Some(Reason::NOT_READY));
        report(&mut scheduler, leftover.clone());
        changes_nothing(&mut scheduler, json!({"leftover": {"txn": 5, "partition": 2}}));
        report(&mut scheduler, role(true, true));
        assert!(scheduler.poll(4).starts.is_empty());
    }
}

#[test]
fn a_running_job_is_not_a_leftover() {
    let mut scheduler = scheduler(
        json!({"partitions": [partition(1, 2)], "jobs": [job(1, "running", &["pending"])]}),
    );
    changes_nothing(&mut scheduler, json!({"leftover": {"txn": 101, "partition": 1}}));
}

#[test]
fn a_leftover_without_its_table_still_holds_its_partition() {
    let cluster = json!({
        "settings": {"preset": "starrocks-3.5"},
        "partitions": [with(partition(7, 20), json!({"table": 5}))],
        "leftovers": [{"txn": 9, "partition": 7}],
    });
    assert!(starts_of(cluster).is_empty());
}
