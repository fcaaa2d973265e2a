//! When a table may start a job out of order.

use crate::support::*;

/// On four threads, with the last turn two minutes ago.
fn waited(for_ms: u64, partition: Value) -> Value {
    let partitions = [with(partition, json!({"waiting_since_ms": NOW_MS - for_ms}))];
    json!({"nodes": nodes(&[1, 3]), "last_turn_ms": at(-120_000), "partitions": partitions})
}

fn takes_a_turn(cluster: Value) -> bool {
    decide(&snapshot(cluster)).starts.iter().any(|start| start.reason == Reason::TABLE_TURN)
}

fn light() -> Value {
    timed(1.0, partition(1, 20, &[1]))
}

#[test]
fn a_turn_comes_every_period_for_a_partition_that_has_waited_as_long() {
    assert!(takes_a_turn(waited(120_000, light())));
    assert!(!takes_a_turn(waited(119_999, light())));
    assert!(!takes_a_turn(with(waited(120_000, light()), json!({"last_turn_ms": at(-119_999)}))));
}

#[test]
fn the_turns_partition_starts_once_and_the_queue_follows() {
    let mut cluster = waited(120_000, timed(1.0, partition(1, 20, &[2])));
    cluster["partitions"].as_array_mut().unwrap().push(timed(1.0, partition(2, 90, &[2])));
    assert_eq!(started(cluster), [1, 2]);
}

#[test]
fn no_turn_is_taken_while_every_slot_is() {
    let full = json!({"settings": {"lake_compaction_max_tasks": 1}, "jobs": [busy(2, 100)]});
    assert_eq!(started(with(waited(120_000, light()), full)), [0; 0]);
}

#[test]
fn turns_can_be_switched_on_and_off_alone() {
    let under = |every_ms: u64| {
        let settings =
            json!({"admit_by_load": false, "score_order": "avg_first", "table_turn_ms": every_ms});
        takes_a_turn(with(waited(120_000, light()), json!({"settings": settings})))
    };
    assert!(under(120_000) && !under(0));
    let off = json!({"settings": {"table_turn_ms": 0}});
    assert!(!takes_a_turn(with(waited(120_000, light()), off)));
}

#[test]
fn a_heavy_job_waits_twenty_times_its_share_and_puts_off_the_next_turn() {
    // It is 60 s of work, or 15 s for each thread.
    let heavy = || timed(12.0, partition(1, 20, &[1]));
    assert!(!takes_a_turn(waited(299_000, heavy())) && takes_a_turn(waited(301_000, heavy())));
    let next_after = |cluster| after_poll(cluster).last_turn_ms.unwrap();
    assert_eq!(next_after(waited(120_000, light())), NOW_MS);
    assert_eq!(next_after(waited(301_000, heavy())), at(180_000));
    let huge = timed(1_000.0, partition(1, 20, &[1]));
    assert_eq!(next_after(waited(30_000_000, huge)), at(3_600_000));
}

#[test]
fn a_job_is_guessed_to_be_heavy_only_if_its_loads_were_seen_to_be_rare() {
    let having = |learned| {
        takes_a_turn(waited(120_000, with(partition(1, 20, &[1]), json!({"learned": learned}))))
    };
    assert_eq!(
        [json!(null), json!({"rises": 0}), loads_every(120.0)].map(having),
        [true, true, false]
    );
}

#[test]
fn a_turn_passes_a_busy_node_but_not_a_full_one() {
    let beside = |for_ms| with(waited(120_000, light()), json!({"jobs": [busy(1, for_ms)]}));
    assert!(takes_a_turn(beside(16_800)) && !takes_a_turn(beside(16_801)));
}
