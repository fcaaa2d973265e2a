//! Comparing what happened with what was recorded.

use crate::vector::Release;
use crate::world::World;
use anyhow::{Result, bail};
use lakepress_core::{JobState, Ring, SnapshotData};
use serde_json::{Map, Value, json};

/// Fails with the first difference, named by its path under `path`.
pub fn same(path: &str, expected: &Value, actual: &Value) -> Result<()> {
    let missing = json!("(nothing)");
    match (expected, actual) {
        _ if expected == actual => return Ok(()),
        (Value::Array(left), Value::Array(right)) => {
            for index in 0..left.len().max(right.len()) {
                let [left, right] = [left, right].map(|list| list.get(index).unwrap_or(&missing));
                same(&format!("{path}[{index}]"), left, right)?;
            }
        }
        // Two different actions are clearest whole.
        (Value::Object(left), Value::Object(right)) if left.get("op") == right.get("op") => {
            for key in left.keys().chain(right.keys()) {
                let [left, right] = [left, right].map(|map| map.get(key).unwrap_or(&missing));
                same(&format!("{path}.{key}"), left, right)?;
            }
        }
        _ => {}
    }
    bail!("{path}: StarRocks had {expected}, lakepress has {actual}")
}

/// The state in the form of a cycle's `after`.
pub fn state(data: &SnapshotData, world: &World) -> Value {
    let running = data.jobs.iter().map(|job| {
        let committed = matches!(job.state, JobState::Committed | JobState::Visible);
        (job.partition.to_string(), json!([job.txn, job.slots(), committed]))
    });
    let tracked = data.partitions.iter().filter(|partition| partition.tracked);
    let next = tracked.map(|partition| (partition.id.to_string(), json!(partition.not_before_ms)));
    let pins = world.pins.iter().filter(|(id, _)| world.catalog.partitions.contains_key(id));
    let mut state = json!({
        "running": running.collect::<Map<_, _>>(),
        "next": next.collect::<Map<_, _>>(),
        "min_retain": pins.map(|(id, version)| (id.to_string(), json!(version))).collect::<Map<_, _>>(),
    });
    let mut add_ring = |name: &str, ring: &Ring| {
        state[name] = ring.records.len().into();
        state[format!("{name}_oldest")] =
            ring.records.front().map(|record| record.finished_ms).into();
    };
    add_ring("history", &data.history.finished);
    if world.release == Release::V31 || !data.history.failures.records.is_empty() {
        add_ring("fail_history", &data.history.failures);
    }
    state
}
