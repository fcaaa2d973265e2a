//! The lines of JSON that run the workload in another process.

use crate::workload::Cycle;
use lakepress_core::{DbId, Event, Partition, SnapshotData};
use serde_json::{Value, json};

const PARTITIONS_A_LINE: usize = 5_000;

/// The cluster arrives as events, since its snapshot may be longer than a string can be.
pub fn set_up(data: &SnapshotData) -> impl Iterator<Item = Value> {
    let nodes = data.nodes.iter().flatten().map(|it| Event::Node { node: it.id, alive: it.alive });
    let create = json!({"create": [data.settings, data.now_ms], "facts": Vec::from_iter(nodes)});
    let partitions = data.partitions.chunks(PARTITIONS_A_LINE).map(|partitions| {
        let facts = partitions.iter().flat_map(|partition| facts(partition, data.now_ms));
        json!({"facts": Vec::from_iter(facts)})
    });
    [create].into_iter().chain(partitions)
}

pub fn cycles(cycles: &[Cycle]) -> Value {
    let cycles = cycles.iter().map(|it| json!({"events": it.events, "now_ms": it.now_ms}));
    json!({"cycles": Vec::from_iter(cycles)})
}

fn facts(it: &Partition, at_ms: u64) -> [Event; 2] {
    let (partition, table, version, tablets) = (it.id, it.table, it.version, it.tablets.clone());
    [
        Event::Partition { partition, table, db: DbId(0), name: None, version, tablets },
        Event::Loaded { partition, version, scores: it.scores, at_ms },
    ]
}
