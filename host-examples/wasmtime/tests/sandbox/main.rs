mod faults;
mod manual;
mod program;
mod timers;

use conformance::built;
use lakepress_core::{Event, PartitionId, Scores, Snapshot, Version, json};
use lakepress_wasmtime::{Component, Limits};
use std::sync::LazyLock;
use std::time::Duration;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const CLUSTER: &str = include_str!("../../../cli/examples/cluster.json");
const MEMORY: usize = 16 << 20;
/// The scores at which the faulty policy misbehaves.
const PANIC: f64 = 1001.0;
const LOOP: f64 = 1002.0;
const EAT: f64 = 1003.0;

static BUILT_IN: LazyLock<Component> =
    LazyLock::new(|| Component::load(built::component().unwrap()).unwrap());
static OWN: LazyLock<Component> =
    LazyLock::new(|| Component::load(built::policy("host-examples/own-policy").unwrap()).unwrap());
static FAULTY: LazyLock<Component> = LazyLock::new(|| {
    let component = Component::load(built::policy("tests/faulty-policy").unwrap()).unwrap();
    component.with_limits(Limits::new(MEMORY, Duration::from_secs(120)))
});

fn cluster() -> Snapshot {
    json::snapshot(CLUSTER).unwrap()
}

fn load(partition: u64, version: u64, score: f64) -> Event {
    let (partition, version) = (PartitionId(partition), Version(version));
    Event::Loaded { partition, version, scores: Some(Scores::uniform(score)), at_ms: 60_000 }
}
