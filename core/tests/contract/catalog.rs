use crate::support::*;

#[test]
fn news_of_an_older_version_is_ignored() {
    let it = with(partition(1, 20), json!({"version": 8, "compacted_version": 6}));
    let mut scheduler =
        scheduler(json!({"settings": {"preset": "starrocks-3.5"}, "partitions": [it]}));
    changes_nothing(
        &mut scheduler,
        json!({"loaded": {"partition": 1, "version": 7, "scores": 90, "at_ms": 0}}),
    );
    changes_nothing(
        &mut scheduler,
        json!({"published": {"txn": 1, "partition": 1, "version": 6, "scores": 20, "at_ms": 5}}),
    );
    changes_nothing(
        &mut scheduler,
        json!({"partition": {"partition": 1, "version": 2, "tablets": [{"id": 1, "node": 1}]}}),
    );

    report(
        &mut scheduler,
        json!({"published": {"txn": 2, "partition": 1, "version": 7, "scores": 1, "at_ms": 5}}),
    );
    let it = known(&scheduler, 1);
    assert_eq!(
        (it.version.0, it.compacted_version.0, it.scores),
        (8, 7, Some(Scores::uniform(20.0)))
    );
}

#[test]
fn a_repeated_publish_is_not_punished() {
    let mut scheduler = scheduler(
        json!({"settings": {"preset": "starrocks-3.5"}, "partitions": [partition(1, 20)]}),
    );
    let published =
        json!({"published": {"txn": 1, "partition": 1, "version": 2, "scores": 3, "at_ms": 0}});
    report(&mut scheduler, published.clone());
    changes_nothing(&mut scheduler, published);
}

#[test]
fn events_about_unknown_things_change_nothing() {
    let mut scheduler = scheduler(
        json!({"settings": {"preset": "starrocks-3.5"}, "partitions": [partition(1, 20)]}),
    );
    for event in [
        json!({"loaded": {"partition": 9, "version": 7, "scores": 90, "at_ms": 0}}),
        json!({"manual": {"partition": 9}}),
        json!({"tablet_moved": {"partition": 1, "tablet": 9, "node": 2}}),
        json!({"node_dropped": {"node": 9}}),
        json!({"partition_dropped": {"partition": 9}}),
        json!({"db_dropped": {"db": 9}}),
        json!({"schema_change": {"table": 9, "active": false}}),
    ] {
        changes_nothing(&mut scheduler, event);
    }
}

#[test]
fn what_is_dropped_stays_dropped() {
    let mut scheduler = scheduler(json!({
        "tables": [{"id": 2, "state": "dropped"}],
        "partitions": [with(partition(1, 2), json!({"dropped": true})), with(partition(2, 2), json!({"table": 2}))],
    }));
    for id in [1, 2] {
        changes_nothing(
            &mut scheduler,
            json!({"loaded": {"partition": id, "version": 7, "scores": 90, "at_ms": 0}}),
        );
        changes_nothing(&mut scheduler, json!({"partition": {"partition": id, "tablets": []}}));
    }
    changes_nothing(&mut scheduler, json!({"schema_change": {"table": 2, "active": true}}));
}

#[test]
fn a_sweep_leaves_nothing_of_a_dropped_table_but_what_a_job_needs() {
    let of_table = |id, table: u64| with(partition(id, 2), json!({"table": table, "name": "n"}));
    let mut scheduler = scheduler(json!({
        "partitions": [of_table(4, 7), of_table(3, 7), of_table(2, 8), of_table(1, 9)],
        "jobs": [job(2, "running", &["pending"])],
    }));
    report(&mut scheduler, json!({"table_dropped": {"table": 7}}));
    report(&mut scheduler, json!({"table_dropped": {"table": 8}}));
    assert_eq!(scheduler.poll(30_000).forgets, [PartitionId(3), PartitionId(4)]);
    let left = scheduler.snapshot();
    assert_eq!(left.to_data().tables.iter().map(|table| table.id.0).collect::<Vec<_>>(), [8, 9]);
    assert_eq!([1, 3].map(|id| left.name(PartitionId(id))), [Some("n"), None]);
}

#[test]
fn a_sweep_comes_before_the_walk() {
    let cluster = snapshot(json!({
        "last_sweep_ms": 0,
        "tables": [{"id": 0, "state": "schema_change"}],
        "partitions": [with(partition(1, 20), json!({"dropped": true}))],
    }));
    assert_eq!(delays(&decide(&cluster.clone().at(29_999))), [(1, 31_999, "schema_change")]);
    let swept = decide(&cluster.at(30_000));
    assert_eq!((swept.forgets, swept.delays), (vec![PartitionId(1)], vec![]));
}

#[test]
fn a_dropped_partition_freed_during_a_sweep_is_forgotten_by_the_walk() {
    let decisions = decide(&snapshot(json!({
        "now_ms": 30_000, "last_sweep_ms": 0,
        "settings": {"lake_min_compaction_interval_ms_on_success": 0},
        "partitions": [with(partition(1, 20), json!({"dropped": true}))],
        "jobs": [job(1, "visible", &["succeeded"])],
    })));
    assert_eq!(decisions.forgets, [PartitionId(1)]);
}

#[test]
fn a_schema_change_may_be_reported_before_the_table_has_partitions() {
    let mut scheduler = scheduler(json!({"nodes": [{"id": 1}]}));
    report(&mut scheduler, json!({"schema_change": {"table": 7, "active": true}}));
    report(
        &mut scheduler,
        json!({"partition": {"partition": 1, "table": 7, "db": 3, "tablets": [{"id": 1, "node": 1}]}}),
    );
    report(
        &mut scheduler,
        json!({"loaded": {"partition": 1, "version": 2, "scores": 90, "at_ms": 0}}),
    );
    assert_eq!(delays(&scheduler.poll(0)), [(1, 2000, "schema_change")]);
    report(&mut scheduler, json!({"schema_change": {"table": 7, "active": false}}));
    assert_eq!(scheduler.poll(2000).starts[0].label, "COMPACTION_3-7-1-2000");
}

#[test]
fn nodes_left_out_are_those_that_tablets_and_tasks_name() {
    let cluster = json!({"partitions": [partition(1, 2)], "jobs": [job(1, "running", &["pending", "pending", "pending"])]});
    assert_eq!(decide(&snapshot(cluster.clone())).slots.limit, 48);
    assert_eq!(decide(&snapshot(with(cluster, json!({"nodes": []})))).slots.limit, 0);
}

#[test]
fn a_scheduler_that_is_rarely_polled_misses_nothing() {
    let mut scheduler = scheduler(json!({"partitions": [partition(1, 1), partition(2, 1)]}));
    assert!(scheduler.poll(0).is_empty());
    for version in 2..3000 {
        report(
            &mut scheduler,
            json!({"loaded": {"partition": 1 + version % 2, "version": version, "scores": version, "at_ms": 0}}),
        );
    }
    assert_eq!(started(&scheduler.poll(1)), [2, 1]);
}

#[test]
fn the_size_of_a_decision_does_not_follow_the_cluster() {
    let size = |count| {
        let partitions: Vec<_> = (1..=count).map(|id| partition(id, 20)).collect();
        json::to_string(&decide(&snapshot(json!({"partitions": partitions})))).len()
    };
    assert_eq!(size(20), size(2000));
}

#[test]
fn scores_and_names_are_listed_in_order_of_id() {
    let named = with(partition(7, 20), json!({"name": "shop.orders.p7"}));
    let scheduler = scheduler(json!({"partitions": [named, {"id": 3}]}));
    let listed: Vec<_> =
        scheduler.scores().map(|(id, scores)| (id.0, scheduler.name(id), scores)).collect();
    assert_eq!(listed, [(3, None, None), (7, Some("shop.orders.p7"), Some(Scores::uniform(20.0)))]);
}

#[test]
fn versions_may_start_at_zero() {
    let mut scheduler = scheduler(json!({"nodes": [{"id": 1}]}));
    let tablets = json!([{"id": 1, "node": 1}]);
    report(&mut scheduler, json!({"partition": {"partition": 1, "tablets": tablets}}));
    let load = json!({"partition": 1, "version": 0, "scores": 90, "at_ms": 0});
    report(&mut scheduler, json!({"loaded": load}));
    assert_eq!(scheduler.poll(0).starts[0].version, Version(0));
}
