//! The optional facts, and what tables and clusters may ask for.

use crate::support::*;

/// Monday 5 January 2026, 00:00 UTC.
const MONDAY_MS: u64 = 1_767_571_200_000;
const HOUR_MS: u64 = 3_600_000;

fn in_table(id: u64, score: u64) -> Value {
    with(partition(id, score), json!({"table": id}))
}

fn reason_of(scheduler: &Scheduler, now_ms: u64, id: u64) -> String {
    scheduler.explain(now_ms).partition(PartitionId(id)).unwrap().reason.to_string()
}

#[test]
fn windows_are_read_as_people_write_them() {
    let open_hours = |text: &str| {
        let windows: Windows = text.parse().unwrap();
        (0..168).filter(|hour| windows.is_open(MONDAY_MS + hour * HOUR_MS)).collect::<Vec<_>>()
    };
    assert_eq!(open_hours("mon 01:00-03:00"), [1, 2]);
    assert_eq!(open_hours("Sunday 23:00 \u{2013} 1:00"), [0, 167]);
    assert_eq!(
        open_hours("sun-mon 1-2 UTC+2; tue 00:00-01:00,05:00-06:00 -01:00;"),
        [25, 30, 143, 167]
    );
    assert_eq!(open_hours("sat").len(), 24);
    assert_eq!((open_hours("").len(), open_hours("00:00-24:00").len()), (168, 168));
    for bad in [
        "25:00-26:00",
        "1:60-2",
        "3-3",
        "mon 1-2 Europe/Paris",
        "+02:00",
        "1-2;;3-4",
        "1-2 +1 +2",
        "\u{e9}",
    ] {
        assert!(bad.parse::<Windows>().unwrap_err().message.contains("expected windows"), "{bad}");
    }
}

#[test]
fn jobs_start_only_in_the_clusters_and_their_tables_windows() {
    let mut scheduler = scheduler(json!({
        "now_ms": MONDAY_MS,
        "settings": {"windows": "01:00-05:00"},
        "tables": [{"id": 2, "options": {"windows": "03:00-09:00"}}],
        "partitions": [in_table(1, 20), in_table(2, 20)],
    }));
    assert_eq!([1, 2].map(|id| reason_of(&scheduler, MONDAY_MS, id)), ["outside_window"; 2]);
    assert_eq!(scheduler.poll(MONDAY_MS).next_poll_ms, Some(MONDAY_MS + HOUR_MS));
    let at = |hours: u64, less_ms: u64| {
        started(&scheduler.clone().poll(MONDAY_MS + hours * HOUR_MS - less_ms))
    };
    assert_eq!(
        [at(1, 1), at(1, 0), at(3, 1), at(3, 0), at(5, 0)],
        [vec![], vec![1], vec![1], vec![1, 2], vec![]]
    );
}

#[test]
fn a_table_has_its_own_priority_threshold_and_pause() {
    let with_options = |options: Value| {
        let mut scheduler = scheduler(
            json!({"settings": {"lake_compaction_max_tasks": 0}, "partitions": [in_table(1, 90), in_table(2, 20), in_table(3, 4)]}),
        );
        drop(scheduler.poll(0));
        report(&mut scheduler, json!({"configure": {"lake_compaction_max_tasks": 9}}));
        for table in [2, 3] {
            report(&mut scheduler, json!({"table_options": {"table": table, "options": options}}));
        }
        started(&scheduler.poll(1))
    };
    assert_eq!(with_options(json!({})), [1, 2]);
    assert_eq!(with_options(json!({"priority": 1})), [2, 1]);
    assert_eq!(with_options(json!({"min_score": 4})), [1, 2, 3]);
    assert_eq!(with_options(json!({"paused": true})), [1]);
}

#[test]
fn a_table_may_ask_for_time_between_jobs_at_any_time() {
    let compacted = with(partition(1, 20), json!({"compacted_ms": 1_000}));
    let new = with(partition(2, 20), json!({"compacted_ms": 1_000, "never_compacted": true}));
    let mut scheduler = scheduler(json!({"partitions": [compacted, new]}));
    report(
        &mut scheduler,
        json!({"table_options": {"table": 0, "options": {"min_interval_ms": 90_000}}}),
    );
    assert_eq!(reason_of(&scheduler, 5_000, 1), "min_interval");
    assert_eq!(
        [90_999, 91_000].map(|at| started(&scheduler.clone().poll(at))),
        [vec![2], vec![1, 2]]
    );
    report(&mut scheduler, json!({"table_options": {"table": 0, "options": {}}}));
    assert_eq!(started(&scheduler.poll(5_000)), [1, 2]);
}

#[test]
fn starts_are_spread_from_the_opening_of_a_window() {
    let partitions: Vec<_> = (1..=300).map(|id| partition(id, 20)).collect();
    let settings = json!({"start_spread_ms": 60_000, "windows": "01:00-02:00", "lake_compaction_max_tasks": 300});
    let mut scheduler =
        scheduler(json!({"now_ms": MONDAY_MS, "settings": settings, "partitions": partitions}));
    assert!(scheduler.poll(MONDAY_MS + HOUR_MS - 1).starts.is_empty());
    let starts = [1_000, 60_000].map(|ms| scheduler.poll(MONDAY_MS + HOUR_MS + ms).starts.len());
    assert!(starts[0] < 20 && starts[0] + starts[1] == 300, "{starts:?}");
}

#[test]
fn windows_that_are_never_open_together_are_named() {
    let tables = json!([{"id": 0, "options": {"windows": "sat"}}]);
    let scheduler = scheduler(
        json!({"settings": {"windows": "mon"}, "tables": tables, "partitions": [partition(1, 20)]}),
    );
    let it = scheduler.explain(0).partition(PartitionId(1)).unwrap();
    assert!(
        it.summary.contains("never open together") && it.remedies[0].act == "change_table",
        "{it:?}"
    );
}

#[test]
fn a_budget_paces_starts_and_a_refused_one_costs_nothing() {
    let heavy = |id| {
        with(partition(id, 20), json!({"tablet_stats": [{"id": 1, "score": 20, "bytes": 100}]}))
    };
    let partitions: Vec<_> = (1..=40).map(heavy).collect();
    let settings =
        json!({"bytes_per_hour": 1_000, "lake_compaction_max_tasks": 99, "begin_timeout_ms": 0});
    let mut scheduler = scheduler(json!({"settings": settings, "partitions": partitions}));
    let refused = scheduler.poll(0).starts.remove(0);
    assert_eq!((refused.bytes, reason_of(&scheduler, 0, 2).as_str()), (Some(100), "over_budget"));
    scheduler.apply(&refused.refused("no")).unwrap();
    let (mut now_ms, mut starts_ms) = (0, Vec::new());
    while now_ms < 3 * HOUR_MS {
        let decisions = scheduler.poll(now_ms);
        starts_ms.extend(decisions.starts.iter().map(|_| now_ms));
        now_ms = decisions.next_poll_ms.unwrap();
    }
    assert_eq!((starts_ms[0], starts_ms.len()), (0, 30));
    assert!(starts_ms.windows(12).all(|eleven_more| eleven_more[11] - eleven_more[0] > HOUR_MS));
}

#[test]
fn starts_are_spread_over_the_time_asked_for() {
    let partitions: Vec<_> = (1..=1_000).map(|id| partition(id, 20)).collect();
    let settings = json!({"start_spread_ms": 60_000, "lake_compaction_max_tasks": 1_000});
    let mut scheduler = scheduler(json!({"settings": settings, "partitions": partitions}));
    assert_eq!(reason_of(&scheduler, 0, 1), "spread");
    let starts: Vec<_> =
        (0..=60).map(|second| scheduler.poll(second * 1_000).starts.len()).collect();
    assert!(
        starts.iter().sum::<usize>() == 1_000 && starts.iter().all(|count| *count < 40),
        "{starts:?}"
    );
}

#[test]
fn tablets_without_a_node_go_to_free_threads_if_the_host_allows() {
    let tablets: Vec<_> = (1..=6).map(|id| json!({"id": id})).collect();
    let nodes =
        json!([{"id": 1, "threads": 2}, {"id": 2, "threads": 4}, {"id": 3, "alive": false}]);
    for preset in [Preset::StarRocks31, Preset::Adaptive] {
        let cluster = json!({"settings": {"preset": preset.name()}, "nodes": nodes, "partitions": [{"id": 1, "scores": 20, "tablets": tablets}]});
        assert!(starts_of(cluster.clone()).is_empty());
        let start =
            decide(&snapshot(with(cluster, json!({"host": {"any_node": true}})))).starts.remove(0);
        assert_eq!(
            start.tasks.iter().map(|it| (it.node.0, it.tablets.len())).collect::<Vec<_>>(),
            [(1, 2), (2, 4)]
        );
    }
}

#[test]
fn a_job_leaves_tablets_out_only_on_the_hosts_word_and_with_current_scores() {
    let listed = |some_tablets: bool, stats_version: u64| {
        let tablets: Vec<_> = (1..=3).map(|id| json!({"id": id, "node": 1})).collect();
        let partitions = [json!({"id": 1, "version": 4, "scores": [20, 1, 1], "tablets": tablets})];
        let mut scheduler =
            scheduler(json!({"settings": {"preset": "adaptive"}, "partitions": partitions}));
        report(&mut scheduler, json!({"host": {"some_tablets": some_tablets}}));
        let stats = json!([{"id": 2, "score": 1}, {"id": 1, "score": 20}]);
        report(
            &mut scheduler,
            json!({"tablet_stats": {"partition": 1, "version": stats_version, "tablets": stats}}),
        );
        scheduler.poll(0).starts[0].tasks[0].tablets.iter().map(|id| id.0).collect::<Vec<_>>()
    };
    assert_eq!(
        [listed(true, 4), listed(true, 3), listed(false, 4)],
        [vec![1, 3], vec![1, 2, 3], vec![1, 2, 3]]
    );
}

#[test]
fn a_much_read_partition_goes_first_under_urgency() {
    let mut scheduler = scheduler(
        json!({"settings": {"preset": "adaptive"}, "partitions": [partition(1, 21), partition(2, 20)]}),
    );
    report(&mut scheduler, json!({"reads": {"partition": 2, "per_s": 50}}));
    assert_eq!(started(&scheduler.poll(0)), [2, 1]);
}

#[test]
fn a_task_times_out_only_when_its_progress_stops() {
    let cluster = json!({"settings": {"job_timeout_ms": 1_000}, "partitions": [partition(1, 20)], "jobs": [job(1, "running", &["pending"])]});
    let mut scheduler = scheduler(cluster);
    for (at_ms, done) in [(900, 0.1), (1_800, 0.2), (2_700, 0.2)] {
        report(
            &mut scheduler,
            json!({"task_progress": {"txn": 101, "node": 1, "done": done, "at_ms": at_ms}}),
        );
        assert!(scheduler.poll(at_ms + 99).aborts.is_empty());
    }
    assert_eq!(scheduler.poll(2_800).aborts[0].reason, Reason::JOB_TIMED_OUT);
}

#[test]
fn bad_facts_are_refused_with_their_place() {
    let mut scheduler = scheduler(json!({}));
    for (event, path) in [
        (json!({"node_threads": {"node": 1, "threads": 0}}), "node_threads.threads"),
        (json!({"reads": {"partition": 1, "per_s": -1}}), "reads.per_s"),
        (
            json!({"task_progress": {"txn": 1, "node": 1, "done": 40, "at_ms": 0}}),
            "task_progress.done",
        ),
        (
            json!({"table_options": {"table": 1, "options": {"min_score": -1}}}),
            "table_options.options.min_score",
        ),
        (
            json!({"table_options": {"table": 1, "options": {"windows": "soon"}}}),
            "table_options.options.windows",
        ),
        (
            json!({"tablet_stats": {"partition": 1, "version": 1, "tablets": [{"id": 1, "score": -1}]}}),
            "tablet_stats.tablets[0].score",
        ),
        (
            json!({"tablet_stats": {"partition": 1, "version": 1, "tablets": [{"id": 1}]}}),
            "tablet_stats.tablets[0]",
        ),
    ] {
        let applied = json::read(event.to_string()).and_then(|event| scheduler.apply(&event));
        assert_eq!(applied.unwrap_err().path, path);
    }
}

#[test]
fn a_start_from_before_the_budget_is_not_refunded_to_it() {
    let heavy = |id| {
        with(partition(id, 20), json!({"tablet_stats": [{"id": 1, "score": 20, "bytes": 900}]}))
    };
    let later = |id| with(heavy(id), json!({"not_before_ms": 1}));
    let mut scheduler = scheduler(json!({"partitions": [heavy(1), later(2), later(3)]}));
    let uncharged = scheduler.poll(0).starts.remove(0);
    report(&mut scheduler, json!({"configure": {"bytes_per_hour": 100}}));
    assert_eq!(started(&scheduler.poll(1)), [2]);
    scheduler.apply(&uncharged.refused("no")).unwrap();
    assert!(scheduler.poll(2).starts.is_empty());
}

#[test]
fn a_debt_holds_nothing_back_once_the_budget_is_lifted() {
    let budget = json!({"owed_bytes": 1_000_000, "at_ms": 0});
    assert_eq!(starts_of(json!({"budget": budget, "partitions": [partition(1, 20)]})), [1]);
}

#[test]
fn tablet_statistics_are_taken_unless_newer_ones_are_known() {
    let mut scheduler = scheduler(json!({"partitions": [partition(1, 20)]}));
    let mut tell = |version: u64, tablet: u64, bytes: u64| {
        let tablets = [json!({"id": tablet, "score": 20, "bytes": bytes})];
        let stats = json!({"partition": 1, "version": version, "tablets": tablets});
        let (reason, ignored) = notice(&mut scheduler, json!({"tablet_stats": stats}));
        (reason, ignored, known(&scheduler, 1).tablet_stats[0].bytes.unwrap())
    };
    assert_eq!(tell(5, 1, 10), ("none".into(), false, 10));
    assert_eq!(tell(4, 1, 20), ("old_version".into(), true, 10));
    assert_eq!(tell(5, 1, 30), ("none".into(), false, 30));
    assert_eq!(tell(6, 2, 40), ("unknown_id".into(), false, 30));
}

#[test]
fn a_least_time_between_jobs_needs_a_known_time_to_count_from() {
    let tables = json!([{"id": 0, "options": {"min_interval_ms": 5_000}}]);
    let compacted = with(partition(2, 20), json!({"compacted_ms": 1}));
    assert_eq!(
        starts_of(json!({"tables": tables, "partitions": [partition(1, 20), compacted]})),
        [1]
    );
}
