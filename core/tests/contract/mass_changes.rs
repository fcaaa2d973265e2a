//! So much changes at once that the scheduler builds its index anew, and must still equal `decide`.

use crate::support::*;
use lakepress_core::policy::{BuiltIn, Candidate, Rank, Selection};
use std::cell::Cell;

const PARTITIONS: u64 = 3_000;

fn crowded(preset: Preset, not_before_ms: u64) -> Scheduler {
    let one = |id| {
        with(partition(id, 20 + id % 50), json!({"table": id % 7, "not_before_ms": not_before_ms}))
    };
    let partitions: Vec<_> = (1..=PARTITIONS).map(one).collect();
    let jobs = [job(1, "running", &["pending"])];
    let mut scheduler = scheduler(
        json!({"settings": {"preset": preset.name()}, "partitions": partitions, "jobs": jobs}),
    );
    checked_poll(&mut scheduler, 0);
    scheduler
}

fn checked_poll(scheduler: &mut Scheduler, now_ms: u64) -> Decisions {
    let expected = decide(&scheduler.snapshot().at(now_ms));
    assert_eq!(scheduler.poll(now_ms), expected);
    expected
}

#[test]
fn every_deadline_passes_at_once() {
    for &preset in Preset::ALL {
        let mut scheduler = crowded(preset, 5_000);
        report(&mut scheduler, json!({"task_replied": {"txn": 101, "node": 1}}));
        let decisions = checked_poll(&mut scheduler, 5_000);
        assert_eq!((started(&decisions)[0] % 50, decisions.commits.len()), (49, 1));
        checked_poll(&mut scheduler, 5_200);
    }
}

#[test]
fn news_of_a_job_outlives_a_flood_of_loads() {
    for &preset in Preset::ALL {
        let mut scheduler = crowded(preset, 0);
        report(&mut scheduler, json!({"task_replied": {"txn": 101, "node": 1}}));
        for id in 1..=PARTITIONS {
            let load = json!({"partition": id, "version": 2, "scores": id, "at_ms": 100});
            report(&mut scheduler, json!({"loaded": load}));
        }
        assert_eq!(checked_poll(&mut scheduler, 200).commits.len(), 1);
    }
}

#[test]
fn most_tables_are_dropped_and_the_rest_carry_on() {
    for &preset in Preset::ALL {
        let mut scheduler = crowded(preset, 90_000);
        for table in 2..7 {
            report(&mut scheduler, json!({"table_dropped": {"table": table}}));
        }
        assert!(checked_poll(&mut scheduler, 60_000).forgets.len() > 2_000);
        let started = started(&checked_poll(&mut scheduler, 90_000));
        assert!(!started.is_empty() && started.iter().all(|id| id % 7 < 2));
    }
}

#[test]
fn tablets_of_a_wide_partition_move_in_whatever_order_they_are_listed() {
    let mut scheduler = scheduler(json!({}));
    for step in [7, 11] {
        let ids = || (0..500).map(|at| at * step % 500);
        let tablets: Vec<_> = ids().map(|id| json!({"id": id, "node": 0})).collect();
        report(&mut scheduler, json!({"partition": {"partition": 1, "tablets": tablets}}));
        for id in 0..=500 {
            let moved = json!({"partition": 1, "tablet": id, "node": id + step});
            report(&mut scheduler, json!({"tablet_moved": moved}));
        }
        let tablets = scheduler.to_data().partitions.remove(0).tablets;
        let placed = tablets.iter().map(|it| (it.id.0, it.node.unwrap().0));
        assert!(placed.eq(ids().map(|id| (id, id + step))));
    }
}

#[test]
fn a_dropped_database_takes_only_the_tables_that_it_has_now() {
    let mut scheduler = scheduler(json!({"tables": [{"id": 1, "db": 5}, {"id": 2, "db": 5}]}));
    for (table, db) in [(1, 6), (2, 5), (3, 4), (u64::MAX, 5)] {
        let new = json!({"partition": table, "table": table, "db": db, "tablets": []});
        report(&mut scheduler, json!({"partition": new}));
    }
    report(&mut scheduler, json!({"db_dropped": {"db": 5}}));
    let tables = scheduler.to_data().tables;
    let dropped = tables.iter().filter(|it| it.state == TableState::DbDropped);
    assert!(dropped.map(|it| it.id.0).eq([2, u64::MAX]));
}

/// The built-in policy, which counts the partitions that it is asked about.
struct Counting<'a>(&'a Cell<u64>);

impl Policy for Counting<'_> {
    fn select(&self, candidate: &Candidate) -> Selection {
        self.0.set(self.0.get() + 1);
        BuiltIn.select(candidate)
    }

    fn rank(&self, candidate: &Candidate, at_ms: u64) -> Rank {
        BuiltIn.rank(candidate, at_ms)
    }
}

#[test]
fn leftovers_that_come_and_go_one_a_poll_cost_only_what_they_hold() {
    // Tables of 300 partitions with ten leftovers each. Only a table's last partition is past its
    // deadline, so its start shows when the gate opened.
    let one = |id| {
        let not_before_ms = if id % 300 == 299 { 0 } else { 9_000 };
        with(partition(id, 20), json!({"table": id / 300, "not_before_ms": not_before_ms}))
    };
    for (scope, opens_at) in [
        ("cluster", [99; 10]),
        ("table", [9, 19, 29, 39, 49, 59, 69, 79, 89, 99]),
        ("partition", [0, 10, 20, 30, 40, 50, 60, 70, 80, 90]),
    ] {
        let asked = Cell::new(0);
        let partitions: Vec<_> = (0..PARTITIONS).map(one).collect();
        let settings = json!({"restart_gate": scope, "lake_compaction_max_tasks": 100});
        let cluster = json!({"settings": settings, "ready": false, "partitions": partitions});
        let mut scheduler = scheduler(cluster).with_policy(Counting(&asked));
        let mut poll_after = |event: Value, now_ms| {
            scheduler.apply(&json::read(event.to_string()).unwrap()).unwrap();
            started(&scheduler.poll(now_ms))
        };
        for txn in 0..100 {
            let (table, partition) = (txn / 10, txn / 10 * 300 + 299 - txn % 10);
            let leftover = json!({"txn": txn, "table": table, "partition": partition});
            assert!(poll_after(json!({"leftover": leftover}), txn).is_empty());
        }
        assert!(poll_after(json!({"role": {"leader": true, "ready": true}}), 100).is_empty());
        let mut opened_at = Vec::new();
        for txn in 0..100 {
            let started = poll_after(json!({"txn_aborted": {"txn": txn}}), 101 + txn);
            opened_at.extend(started.iter().map(|_| txn));
        }
        assert_eq!(opened_at, opens_at, "{scope}");
        assert!(asked.get() < 3 * PARTITIONS, "{scope}: {} selections", asked.get());
    }
}

#[test]
fn an_event_that_changes_nothing_does_not_rebuild_the_index() {
    let asked = Cell::new(0);
    let mut scheduler = crowded(Preset::StarRocks35, 5_000).with_policy(Counting(&asked));
    drop(scheduler.poll(0));
    for (event, rebuilds) in [
        (r#"{"configure": {"preset": "starrocks-3.5"}}"#, false),
        (r#"{"leftover": {"txn": 101, "partition": 1}}"#, false),
        (r#"{"table_options": {"table": 1, "options": {}}}"#, false),
        (r#"{"table_options": {"table": 99, "options": {"priority": 1}}}"#, false),
        (r#"{"configure": {"preset": "max-first"}}"#, true),
    ] {
        asked.set(0);
        scheduler.apply(&json::read(event).unwrap()).unwrap();
        drop(scheduler.poll(0));
        assert_eq!(asked.get() > PARTITIONS / 2, rebuilds, "{event}");
    }
}
