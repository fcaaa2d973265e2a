use crate::support::*;
use lakepress_core::policy::{Candidate, Rank, Selection};
use std::collections::BTreeSet;

fn versioned(id: u64, scores: impl Into<Value>, new_versions: u64) -> Value {
    with(
        partition(id, scores),
        json!({"version": 50 + new_versions, "compacted_version": 50, "compacted_ms": 1000}),
    )
}

#[test]
fn full_ties_go_to_the_lower_id() {
    assert_eq!(
        starts_of(json!({"partitions": [partition(3, 20), partition(1, 20), partition(2, 20)]})),
        [1, 2, 3]
    );
}

#[test]
fn max_first_orders_by_max_then_avg_then_median() {
    let partitions = [
        partition(1, json!({"max": 30, "avg": 30, "p50": 30})),
        partition(2, json!({"max": 90, "avg": 11, "p50": 1})),
        partition(3, json!({"max": 90, "avg": 11, "p50": 2})),
        partition(4, json!({"max": 90, "avg": 12, "p50": 0})),
    ];
    let order =
        |preset| starts_of(json!({"settings": {"preset": preset}, "partitions": partitions}));
    assert_eq!(order("max-first"), [4, 3, 2, 1]);
    assert_eq!(order("starrocks-3.5"), [1, 4, 3, 2]);
}

#[test]
fn the_simple_selector_needs_ten_versions_or_three_and_five_minutes() {
    let partitions =
        [versioned(1, 1, 2), versioned(2, 1, 3), versioned(3, 1, 9), versioned(4, 1, 10)];
    let settings = json!({"lake_compaction_selector": "SimpleSelector"});
    let cluster = snapshot(json!({"settings": settings, "partitions": partitions}));
    assert_eq!(started(&decide(&cluster.clone().at(300_999))), [4]);
    assert_eq!(started(&decide(&cluster.at(301_000))), [2, 3, 4]);
    let waiting = snapshot(json!({"settings": settings, "partitions": [versioned(2, 1, 3)]}));
    assert_eq!(decide(&waiting).next_poll_ms, Some(301_000));
}

#[test]
fn only_3_1_with_a_shuffle_selects_by_versions_without_a_score() {
    let starts = |preset, sorter| {
        let settings = json!({"preset": preset, "lake_compaction_selector": "SimpleSelector", "lake_compaction_sorter": sorter});
        starts_of(json!({"settings": settings, "partitions": [versioned(1, Value::Null, 10)]}))
            .len()
    };
    assert_eq!(starts("starrocks-3.1", "RandomSorter"), 1);
    assert_eq!(starts("starrocks-3.1", "ScoreSorter"), 0);
    assert_eq!(starts("starrocks-3.5", "RandomSorter"), 0);
}

#[test]
fn a_manual_request_does_not_bypass_the_simple_selector() {
    let manual = |partition| with(partition, json!({"manual": true}));
    let partitions = [
        manual(versioned(1, 50, 2)),
        versioned(2, 50, 10),
        manual(versioned(3, 1, 10)),
        with(manual(versioned(4, 50, 10)), json!({"not_before_ms": 1})),
    ];
    let settings = json!({"preset": "starrocks-3.5", "lake_compaction_selector": "SimpleSelector"});
    assert_eq!(starts_of(json!({"settings": settings, "partitions": partitions})), [3, 2]);
}

#[test]
fn versions_are_counted_from_the_first_report_in_3_1_and_from_zero_in_3_5() {
    for (preset, baseline) in [("starrocks-3.1", 39), ("starrocks-3.5", 0)] {
        let mut scheduler = scheduler(json!({"settings": {"preset": preset}}));
        report(&mut scheduler, json!({"partition": {"partition": 1, "tablets": []}}));
        report(&mut scheduler, json!({"loaded": {"partition": 1, "version": 40, "at_ms": 7}}));
        report(&mut scheduler, json!({"loaded": {"partition": 1, "version": 41, "at_ms": 9}}));
        let it = known(&scheduler, 1);
        assert_eq!((it.version.0, it.compacted_version.0, it.compacted_ms), (41, baseline, 7));
    }
}

#[test]
fn version_3_1_ignores_manual_requests() {
    changes_nothing(
        &mut scheduler(json!({"partitions": [partition(1, 2)]})),
        json!({"manual": {"partition": 1}}),
    );
    assert!(
        starts_of(json!({"partitions": [with(partition(1, 2), json!({"manual": true}))]}))
            .is_empty()
    );
}

#[test]
fn a_manual_request_keeps_the_time_of_the_last_compaction() {
    let mut scheduler = scheduler(
        json!({"now_ms": 5000, "settings": {"preset": "starrocks-3.5"}, "partitions": [versioned(1, 1, 3)]}),
    );
    report(&mut scheduler, json!({"manual": {"partition": 1}}));
    assert_eq!(known(&scheduler, 1).compacted_ms, 1000);
}

#[test]
fn the_shuffle_follows_from_the_seed_and_the_time() {
    let order = |seed: u64, now_ms: u64| {
        let settings = json!({"lake_compaction_sorter": "RandomSorter", "random_seed": seed});
        let partitions: Vec<_> = (1..=4).map(|id| partition(id, 10 * id)).collect();
        starts_of(json!({"now_ms": now_ms, "settings": settings, "partitions": partitions}))
    };
    // Stored traces replay only while these stay; worked out apart from the core, from SplitMix64.
    assert_eq!(
        [order(7, 1000), order(8, 1000), order(7, 1001)],
        [[3, 1, 4, 2], [3, 1, 2, 4], [3, 4, 2, 1]]
    );
    assert_eq!((0..400).map(|now_ms| order(7, now_ms)).collect::<BTreeSet<_>>().len(), 24);
}

#[test]
fn ranks_sort_as_their_numbers_do() {
    let rising = [f64::NAN, f64::NEG_INFINITY, -2.0, -1e-300, 0.0, 1e-300, 2.0, f64::INFINITY];
    assert!(rising.map(|number| Rank::new([number, 0.0, 0.0])).is_sorted_by(|a, b| a < b));
    assert_eq!(Rank::new([-0.0; 3]), Rank::new([0.0; 3]));
}

/// Takes tables 1 and 2 at any score: wide partitions first in even seconds, last in odd ones.
struct Tides(Option<u64>);

impl Policy for Tides {
    fn select(&self, candidate: &Candidate) -> Selection {
        match candidate.table().0 {
            1 | 2 if candidate.settings().min_score() == 10.0 => Selection::Due,
            _ => Selection::NotDue(Reason::new("wrong_table")),
        }
    }

    fn rank(&self, candidate: &Candidate, at_ms: u64) -> Rank {
        let sign = if at_ms.is_multiple_of(2000) { 1.0 } else { -1.0 };
        Rank::new([sign * candidate.tablets().len() as f64, 0.0, 0.0])
    }

    fn rerank_every_ms(&self, _: &Settings) -> Option<u64> {
        self.0
    }
}

/// Wants the partitions that have exactly these facts.
struct Knowing;

impl Policy for Knowing {
    fn select(&self, it: &Candidate) -> Selection {
        let threads = [1, 2].map(|node| it.threads(NodeId(node)));
        match (threads, it.bytes(), it.reads_per_s(), it.compacted_ms()) {
            ([Some(8), None], Some(700), Some(2.5), 40) => Selection::Due,
            _ => Selection::NotDue(Reason::new("other_facts")),
        }
    }

    fn rank(&self, _: &Candidate, _: u64) -> Rank {
        Rank::new([0.0; 3])
    }
}

#[test]
fn a_policy_of_your_own_sees_the_optional_facts() {
    let tablets = json!([{"id": 1, "node": 1}, {"id": 2, "node": 2}]);
    let stats = json!([{"id": 1, "score": 20, "bytes": 300}, {"id": 2, "score": 20, "bytes": 400}]);
    let facts =
        json!({"tablets": tablets, "tablet_stats": stats, "reads_per_s": 2.5, "compacted_ms": 40});
    let cluster = snapshot(json!({
        "nodes": [{"id": 1, "threads": 8}, {"id": 2}],
        "partitions": [partition(1, 20), with(partition(2, 20), facts)],
    }));
    assert_eq!(started(&decide_with(&cluster, &Knowing)), [2]);
}

#[test]
fn a_policy_of_your_own_selects_and_orders_but_keeps_deadlines() {
    let cluster = snapshot(json!({"partitions": [
        with(partition(1, 0), json!({"table": 1})),
        {"id": 2, "table": 2, "tablets": [{"id": 1, "node": 1}, {"id": 2, "node": 1}]},
        with(partition(3, 99), json!({"table": 3})),
        with(partition(4, 99), json!({"table": 1, "not_before_ms": 9000})),
        with(partition(5, 99), json!({"table": 1, "tracked": false})),
    ]}));
    let order = |policy, now_ms| started(&decide_with(&cluster.clone().at(now_ms), &policy));
    assert_eq!(order(Tides(Some(1000)), 2999), [2, 1]);
    assert_eq!(order(Tides(Some(1000)), 3000), [1, 2]);
    assert_eq!(order(Tides(None), 3000), [2, 1]);
    assert_eq!(order(Tides(Some(0)), 3000), [2, 1]);
    let why = Explainer::with_policy(&cluster, &Tides(None)).partition(PartitionId(3)).unwrap();
    assert_eq!((why.status, why.reason.as_str()), (Status::BelowThreshold, "wrong_table"));
}

#[test]
fn a_policy_is_ranked_at_time_zero_unless_it_asks_for_more() {
    struct Timeless;
    impl Policy for Timeless {
        fn select(&self, _: &Candidate) -> Selection {
            Selection::Due
        }
        fn rank(&self, _: &Candidate, at_ms: u64) -> Rank {
            Rank::new([at_ms.checked_neg().expect("time 0") as f64; 3])
        }
    }
    let cluster = snapshot(json!({"now_ms": 5, "partitions": [partition(1, 0)]}));
    assert_eq!(started(&decide_with(&cluster, &Timeless)), [1]);
}

#[test]
fn a_policy_sees_a_partition_s_wait_and_failures() {
    struct Patient;
    impl Policy for Patient {
        fn select(&self, it: &Candidate) -> Selection {
            Selection::DueAt(it.waiting_since_ms() + u64::from(it.failures()) * 1_000)
        }
        fn rank(&self, _: &Candidate, _: u64) -> Rank {
            Rank::new([0.0; 3])
        }
    }
    let waiting = with(partition(1, 20), json!({"waiting_since_ms": 70, "failures": 3}));
    let cluster = snapshot(json!({"now_ms": 100, "partitions": [waiting]}));
    assert_eq!(decide_with(&cluster, &Patient).next_poll_ms, Some(3_070));
}

#[test]
fn a_long_queue_is_walked_in_order_to_its_end() {
    for count in [127, 128, 129, 3_000] {
        let score = |id: u64| 9.5 + (id * 7 % 601) as f64 / 2.0;
        let partitions: Vec<_> = (1..=count).map(|id| partition(id, score(id))).collect();
        let settings = json!({"lake_compaction_max_tasks": 9_999});
        let mut expected: Vec<_> = (1..=count).filter(|id| score(*id) >= 10.0).collect();
        expected.sort_by(|a, b| score(*b).total_cmp(&score(*a)));
        assert_eq!(starts_of(json!({"settings": settings, "partitions": partitions})), expected);
    }
}

#[test]
fn any_threshold_is_exact() {
    for min_score in [0.0, 0.5, 10.5, 255.0, 255.5, 1e9] {
        let partitions = [partition(1, min_score), partition(2, (min_score - 0.25f64).abs())];
        let settings = json!({"lake_compaction_score_selector_min_score": min_score});
        let expected: &[u64] = if min_score == 0.0 { &[2, 1] } else { &[1] };
        assert_eq!(starts_of(json!({"settings": settings, "partitions": partitions})), expected);
    }
}
