pub use crate::common::{report, with};
pub use lakepress_core::*;
pub use serde_json::{Value, json};

pub const NOW_MS: u64 = 1_700_000_000_000;

/// Each job's partition is added, with no score, unless the document has it.
pub fn snapshot(mut document: Value) -> Snapshot {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut partitions = list(&document["partitions"]);
    for job in list(&document["jobs"]) {
        if partitions.iter().all(|partition| partition["id"] != job["partition"]) {
            partitions.push(json!({"id": job["partition"]}));
        }
    }
    document["partitions"] = partitions.into();
    document["now_ms"] = NOW_MS.into();
    document["settings"]["preset"] = "adaptive".into();
    json::snapshot(document.to_string()).unwrap()
}

pub fn at(offset_ms: i64) -> u64 {
    NOW_MS.strict_add_signed(offset_ms)
}

/// Nodes 1, 2 and so on, with these threads.
pub fn nodes(threads: &[u16]) -> Value {
    threads.iter().zip(1..).map(|(threads, id)| json!({"id": id, "threads": threads})).collect()
}

/// With a tablet on each of these nodes. A tablet is estimated at 1 s, and 0.2 s for each point.
pub fn partition(id: u64, scores: impl Into<Value>, nodes: &[u64]) -> Value {
    let tablets = nodes.iter().zip(1..).map(|(node, id)| json!({"id": id, "node": node}));
    json!({"id": id, "scores": scores.into(), "tablets": tablets.collect::<Vec<_>>()})
}

/// Loads have raised the score by one in this many seconds.
pub fn loads_every(seconds: f64) -> Value {
    json!({"loaded_ms": NOW_MS, "gaps_s": 10.0 * seconds - 5.0, "rises": 9.5})
}

pub fn speed(ratio: f64) -> Value {
    json!({"ratio": ratio, "best": ratio})
}

/// Its jobs have taken `ratio` times the estimate, and loads add a point every 16 s.
pub fn timed(ratio: f64, partition: Value) -> Value {
    let learned = with(loads_every(16.0), json!({"measured": true, "speed": speed(ratio)}));
    with(partition, json!({"learned": learned}))
}

/// A timed partition whose tablets have these nodes and scores.
pub fn with_tablet_scores(id: u64, tablets: &[(u64, f64)]) -> Value {
    let (nodes, scores): (Vec<_>, Vec<_>) = tablets.iter().copied().unzip();
    let stats = scores.iter().zip(1..).map(|(score, id)| json!({"id": id, "score": score}));
    let stats = json!({"tablet_stats": stats.collect::<Value>()});
    with(timed(1.0, partition(id, scores, &nodes)), stats)
}

pub fn task(node: u64, forecast: Value) -> Value {
    json!({"node": node, "tablets": [node], "forecast": with(json!({"hot_tablets": 1}), forecast)})
}

/// Its transaction has the same id as its partition.
pub fn job(id: u64, age_ms: u64, tasks: &[Value]) -> Value {
    json!({"partition": id, "txn": id, "started_ms": NOW_MS - age_ms, "tasks": tasks})
}

/// A job that holds one of the node's threads for this long yet.
pub fn busy(node: u64, for_ms: u64) -> Value {
    job(9_000 + node, 0, &[task(node, json!({"ends_ms": [NOW_MS + for_ms]}))])
}

pub fn started(document: Value) -> Vec<u64> {
    decide(&snapshot(document)).starts.iter().map(|start| start.partition.0).collect()
}

/// Such as `starts`, `not_worth_it` or `node_full 2`.
pub fn fate(document: Value, id: u64) -> String {
    if started(document.clone()).contains(&id) {
        return "starts".into();
    }
    let it = Explainer::new(&snapshot(document)).partition(PartitionId(id)).unwrap();
    it.node.map_or(it.reason.to_string(), |node| format!("{} {node}", it.reason))
}

pub fn after_poll(document: Value) -> SnapshotData {
    let mut scheduler = Scheduler::restore(snapshot(document));
    drop(scheduler.poll(NOW_MS));
    scheduler.to_data()
}

/// What is known of the first task of this partition's job after a poll.
pub fn forecast(document: Value, id: u64) -> Forecast {
    let mut jobs = after_poll(document).jobs.into_iter();
    jobs.find(|job| job.partition.0 == id).unwrap().tasks.remove(0).forecast.unwrap()
}

#[track_caller]
pub fn assert_close(found: impl Into<f64>, expected: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= 1e-6 * expected, "found {found}, expected {expected}");
}
