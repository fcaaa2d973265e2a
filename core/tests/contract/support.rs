pub use crate::common::{report, with};
pub use lakepress_core::*;
pub use serde_json::{Value, json};

pub fn snapshot(document: Value) -> Snapshot {
    json::snapshot(document.to_string()).unwrap()
}

pub fn scheduler(document: Value) -> Scheduler {
    Scheduler::restore(snapshot(document))
}

/// A partition with one tablet on node 1.
pub fn partition(id: u64, scores: impl Into<Value>) -> Value {
    json!({"id": id, "scores": scores.into(), "tablets": [{"id": 1, "node": 1}]})
}

/// A job whose transaction is its partition's id plus 100, with a task of two tablets per state.
pub fn job(partition: u64, state: &str, tasks: &[&str]) -> Value {
    let task = |(state, node): (_, u64)| json!({"node": node, "tablets": [node * 10, node * 10 + 1], "state": state});
    let tasks: Vec<_> = tasks.iter().zip(1..).map(task).collect();
    let txn = (!matches!(state, "starting" | "begin_refused")).then_some(partition + 100);
    json!({"partition": partition, "txn": txn, "state": state, "tasks": tasks})
}

/// The reason of the event's notice, and whether it was ignored.
pub fn notice(scheduler: &mut Scheduler, event: Value) -> (String, bool) {
    let notice = scheduler.apply(&json::read(event.to_string()).unwrap()).unwrap();
    notice.map_or(("none".into(), false), |it| (it.reason.to_string(), it.ignored))
}

/// The event may still be remembered, in case what it is about is reported later.
pub fn changes_nothing(scheduler: &mut Scheduler, event: Value) {
    let facts = |scheduler: &Scheduler| {
        let mut data = scheduler.to_data();
        (data.early, data.ended_txns) = Default::default();
        data
    };
    let before = facts(scheduler);
    report(scheduler, event.clone());
    assert_eq!(facts(scheduler), before, "{event}");
}

pub fn started(decisions: &Decisions) -> Vec<u64> {
    decisions.starts.iter().map(|start| start.partition.0).collect()
}

pub fn starts_of(document: Value) -> Vec<u64> {
    started(&decide(&snapshot(document)))
}

pub fn delays(decisions: &Decisions) -> Vec<(u64, u64, &str)> {
    decisions.delays.iter().map(|it| (it.partition.0, it.until_ms, it.reason.as_str())).collect()
}

pub fn known(scheduler: &Scheduler, id: u64) -> Partition {
    let partitions = scheduler.snapshot().to_data().partitions;
    partitions.into_iter().find(|partition| partition.id.0 == id).unwrap()
}
