//! Each law is broken on purpose in a sound trace, to show that the checker can fail.

use lakepress_core::laws::{Law, Laws};
use lakepress_core::trace::Line;
use lakepress_core::*;

/// Partition 1 commits, 2 aborts, 3 runs on, 4 starts, 5 is delayed and 6 finds no slot.
const CLUSTER: &str = r#"{
  "now_ms": 1000, "settings": {"lake_compaction_max_tasks": 2},
  "partitions": [
    {"id": 1}, {"id": 2}, {"id": 3, "tablets": [{"id": 30, "node": 1}]},
    {"id": 4, "scores": 50, "tablets": [{"id": 40, "node": 1}, {"id": 41, "node": 2}]},
    {"id": 5, "scores": 50, "tablets": [{"id": 50, "node": 1}], "not_before_ms": 1001},
    {"id": 6, "scores": 20, "tablets": [{"id": 60, "node": 1}]}
  ],
  "jobs": [
    {"partition": 1, "txn": 11, "tasks": [{"node": 1, "tablets": [10], "state": "succeeded"}]},
    {"partition": 2, "txn": 12, "tasks": [{"node": 1, "tablets": [20], "state": "failed"}]},
    {"partition": 3, "txn": 13, "tasks": [{"node": 1, "tablets": [30]}]}
  ]
}"#;

fn broken(plant: impl FnOnce(&mut SnapshotData, &mut Decisions)) -> Option<Law> {
    let snapshot = json::snapshot(CLUSTER).unwrap();
    let (mut data, mut decisions) = (snapshot.to_data(), decide(&snapshot));
    plant(&mut data, &mut decisions);
    let mut laws = Laws::default();
    laws.observe(&Line::Snapshot(data.into())).unwrap();
    laws.observe(&Line::Poll(decisions.into())).err().map(|violation| violation.law)
}

fn start_of(partition: u64, decisions: &Decisions) -> Start {
    let mut start = decisions.starts[0].clone();
    start.partition = PartitionId(partition);
    start.tasks = vec![Task::new(NodeId(1), vec![TabletId(partition * 10)])];
    start
}

#[test]
fn sound_decisions_break_nothing() {
    assert_eq!(broken(|_, _| {}), None);
}

#[test]
fn a_second_job_is_caught() {
    assert_eq!(broken(|_, d| d.starts[0] = start_of(3, d)), Some(Law::OneJob));
}

#[test]
fn deciding_behind_a_closed_gate_is_caught() {
    assert_eq!(broken(|data, _| data.leader = false), Some(Law::Gate));
    assert_eq!(broken(|data, _| data.ready = false), Some(Law::Gate));
    let leftover = Leftover::new(TxnId(1), TableId(9), PartitionId(9));
    assert_eq!(broken(|data, _| data.leftovers.push(leftover)), Some(Law::Gate));
}

#[test]
fn a_wrong_outcome_is_caught() {
    let abort_too = |_: &mut _, d: &mut Decisions| {
        (d.aborts[0].txn, d.aborts[0].partition) = (TxnId(11), PartitionId(1))
    };
    assert_eq!(broken(abort_too), Some(Law::Outcome));
    for state in [TaskState::Pending, TaskState::Partial, TaskState::Failed] {
        assert_eq!(broken(|data, _| data.jobs[0].tasks[0].state = state), Some(Law::Outcome));
    }
}

#[test]
fn a_wrong_tablet_list_is_caught() {
    assert_eq!(broken(|_, d| d.starts[0].tasks.truncate(1)), Some(Law::Tablets));
    assert_eq!(broken(|_, d| d.starts[0].tasks[1].node = NodeId(3)), Some(Law::Tablets));
}

#[test]
fn an_early_start_is_caught() {
    assert_eq!(broken(|_, d| d.starts[0] = start_of(5, d)), Some(Law::Deadline));
}

#[test]
fn a_start_past_the_limit_is_caught() {
    assert_eq!(broken(|_, d| d.starts.push(start_of(6, d))), Some(Law::Limit));
}

#[test]
fn a_lost_or_missing_pin_is_caught() {
    assert_eq!(broken(|_, d| d.releases.truncate(1)), Some(Law::Pins));
    assert_eq!(broken(|_, d| d.pins.clear()), Some(Law::Pins));
}
