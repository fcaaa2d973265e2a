//! What lies behind a standing, and the first remedy for it.

use crate::support::*;
use lakepress_core::policy::{Candidate, Rank, Selection};

fn why(cluster: Value, id: u64) -> Explanation {
    Explainer::new(&snapshot(cluster)).partition(PartitionId(id)).unwrap()
}

/// Partitions 1 to 9 are due with a score of 30, and 20 holds every slot.
fn crowded(limit: u64, own: Value) -> Value {
    let tasks = [json!({"node": 1, "tablets": (0..limit).collect::<Vec<_>>()})];
    let partitions: Vec<_> =
        (1..=9).map(|id| partition(id, 30)).chain([own, partition(20, 30)]).collect();
    let jobs = [json!({"partition": 20, "txn": 5, "started_ms": 599_000, "tasks": tasks})];
    json!({"now_ms": 600_000, "settings": {"lake_compaction_max_tasks": limit}, "partitions": partitions, "jobs": jobs})
}

#[test]
fn one_hot_tablet_is_told_of_the_order_and_not_of_the_limit() {
    let it = why(
        crowded(
            16,
            with(
                partition(10, [600, 1, 1, 1]),
                json!({"scores": {"max": 600, "avg": 13}, "waiting_since_ms": 0}),
            ),
        ),
        10,
    );
    assert_eq!((it.cause, it.waited_ms), (Reason::RANKED_BY_AVERAGE, Some(600_000)));
    assert_eq!(it.unblock.unwrap(), "Set score_order to max_first.");
    assert!(
        it.remedies.iter().all(|it| it.setting.as_deref() != Some("lake_compaction_max_tasks"))
    );
    assert!(
        it.summary.ends_with("By highest score it would be number 1. It has been due for 10 min."),
        "{}",
        it.summary
    );
}

#[test]
fn a_request_that_the_preset_ignores_is_named() {
    let requested = with(partition(1, 3), json!({"manual": true}));
    let it = why(json!({"partitions": [requested]}), 1);
    assert_eq!(it.unblock.unwrap(), "Set manual_requests to true.");
}

#[test]
fn more_slots_are_advised_only_while_threads_are_idle() {
    let own = with(partition(10, 20), json!({"waiting_since_ms": 0}));
    let few = why(crowded(2, own.clone()), 10);
    assert_eq!(
        (few.cause, few.unblock.unwrap().as_str()),
        (Reason::LIMIT_TOO_LOW, "Set lake_compaction_max_tasks to 16.")
    );
    let enough = why(crowded(16, own.clone()), 10);
    assert!(
        enough.cause == Reason::OVERLOADED && enough.summary.contains("more slots will not help")
    );
    let large_node = with(crowded(16, own), json!({"nodes": [{"id": 1, "threads": 32}]}));
    assert_eq!(why(large_node, 10).cause, Reason::LIMIT_TOO_LOW);
}

#[test]
fn failures_are_named_whether_it_waits_is_delayed_or_runs() {
    let failure = json!({"count": 7, "reason": "task_failed", "error": "S3 said 403"});
    let own =
        |more| with(with(partition(10, 20), json!({"failures": 7, "failure": failure})), more);
    let running =
        json!({"partitions": [own(json!({}))], "jobs": [job(10, "running", &["pending"])]});
    let starting = json!({"partitions": [own(json!({}))]});
    for cluster in [
        crowded(16, own(json!({}))),
        crowded(16, own(json!({"not_before_ms": 601_000}))),
        running,
        starting,
    ] {
        let it = why(cluster, 10);
        assert!(
            it.cause == Reason::FAILING
                && it.summary.contains("Its last 7 jobs failed: S3 said 403."),
            "{it:?}"
        );
    }
}

#[test]
fn a_delay_that_an_obstacle_renews_names_the_obstacle() {
    for preset in [Preset::StarRocks31, Preset::Adaptive] {
        let delayed = [with(partition(1, 1_450), json!({"not_before_ms": 1_000}))];
        let cluster = json!({"settings": {"preset": preset.name()}, "partitions": delayed});
        for (more, cause) in [
            (json!({"tables": [{"id": 0, "state": "schema_change"}]}), Reason::SCHEMA_CHANGE),
            (json!({"nodes": [{"id": 2}]}), Reason::UNKNOWN_NODE),
        ] {
            let it = why(with(cluster.clone(), more), 1);
            assert!(
                it.cause == cause && it.remedies.iter().all(|remedy| remedy.act != "wait"),
                "{it:?}"
            );
        }
    }
}

#[test]
fn a_time_out_names_the_node_and_the_setting() {
    let cluster = json!({"now_ms": 5_000, "settings": {"job_timeout_ms": 5_000}, "partitions": [partition(1, 20)], "jobs": [job(1, "running", &["pending"])]});
    let it = why(cluster, 1);
    assert!(
        it.summary.contains("node 1 did not answer in time, which job_timeout_ms sets at 5 s"),
        "{}",
        it.summary
    );
    assert_eq!(it.remedies[1].text, "Set job_timeout_ms to 20000.");
}

#[test]
fn it_says_when_nothing_can_start() {
    let delayed = json!({"partitions": [with(partition(1, 20), json!({"not_before_ms": 9}))]});
    assert_eq!(Explainer::new(&snapshot(delayed.clone())).stopped(), None);
    for (more, reason) in [
        (json!({"settings": {"lake_compaction_max_tasks": 0}}), Reason::SWITCHED_OFF),
        (json!({"nodes": [{"id": 1, "alive": false}]}), Reason::NO_LIVE_NODES),
        (
            json!({"nodes": [{"id": 1, "alive": false}], "settings": {"lake_compaction_max_tasks": 8, "admit_by_load": true}}),
            Reason::NO_LIVE_NODES,
        ),
    ] {
        let cluster = with(delayed.clone(), more);
        assert_eq!(Explainer::new(&snapshot(cluster.clone())).stopped(), Some(reason.clone()));
        assert_eq!(why(cluster, 1).cause, reason);
    }
}

#[test]
fn two_hung_nodes_of_three_and_a_dropped_one_are_named() {
    let cluster = |nodes: Value| {
        let jobs = [job(1, "running", &["succeeded", "pending", "pending"])];
        json!({"now_ms": 90_000, "settings": {"preset": "adaptive"}, "nodes": nodes, "partitions": [partition(1, 20)], "jobs": jobs})
    };
    for (nodes, third, words) in [
        (json!([{"id": 1}, {"id": 2}, {"id": 3}]), "slow_node", "Nodes 2, 3 answer far later"),
        (
            json!([{"id": 1}, {"id": 2}]),
            "unknown_node",
            "Node 3 is not registered, and node 2 answers",
        ),
    ] {
        let alerts = decide(&snapshot(cluster(nodes.clone()))).alerts;
        let alerts: Vec<_> =
            alerts.iter().map(|it| (it.node.unwrap().0, it.reason.as_str())).collect();
        assert_eq!(alerts, [(2, "slow_node"), (3, third)]);
        assert!(why(cluster(nodes), 1).summary.contains(words));
    }
}

struct Nightly(&'static str);

impl Policy for Nightly {
    fn select(&self, _: &Candidate) -> Selection {
        Selection::NotDue(Reason::new(self.0))
    }

    fn rank(&self, _: &Candidate, _: u64) -> Rank {
        Rank::new([0.0; 3])
    }
}

#[test]
fn a_users_own_reason_is_explained_as_theirs_even_if_it_borrows_a_code() {
    let snapshot = snapshot(json!({"partitions": [partition(1, 50)]}));
    for code in ["daytime", "score_too_low", "disabled"] {
        let it =
            Explainer::with_policy(&snapshot, &Nightly(code)).partition(PartitionId(1)).unwrap();
        assert_eq!(
            it.summary,
            format!("The policy Nightly does not select it, and gives the reason `{code}`.")
        );
    }
}

#[test]
fn a_long_job_a_slow_begin_and_an_old_failure_are_not_mistaken_for_each_other() {
    let behind = |job: Value| {
        let partitions = [partition(1, 50), with(partition(2, 50), json!({"waiting_since_ms": 0}))];
        let settings = json!({"lake_compaction_max_tasks": 2});
        why(json!({"now_ms": 59_000, "settings": settings, "partitions": partitions, "jobs": [job]}), 2).cause
    };
    assert_eq!(behind(job(1, "running", &["pending"])), Reason::LIMIT_TOO_LOW);
    assert_eq!(behind(job(1, "running", &["pending", "succeeded"])), Reason::SLOW_NODE);
    assert_eq!(behind(job(1, "starting", &["pending"])), Reason::SLOW_BEGINS);

    let failed = json!({"partition": 1, "txn": 5, "finished_ms": 10, "reason": "task_failed", "error": "disk full"});
    let recovered = [with(partition(1, 50), json!({"compacted_ms": 800}))];
    let cluster = json!({"partitions": recovered, "history": {"failures": {"records": [failed]}}});
    assert_eq!(why(cluster, 1).cause, Reason::SELECTED);
}
