use lakepress_core::driver::Engine;
use lakepress_core::{Status, TxnId};
use lakepress_wasmtime::{Component, Limits, Scheduler};
use std::time::Duration;

pub fn main() -> anyhow::Result<()> {
    let limits = Limits::new(64 << 20, Duration::from_secs(2));
    let component = Component::load("dist/lakepress.component.wasm")?.with_limits(limits);
    let facts = r#"{"partitions": [{"id": 7, "scores": 42, "tablets": [{"id": 1, "node": 1}]}]}"#;
    let mut scheduler = Scheduler::restore_json(&component, facts)?;

    let start = scheduler.poll(0)?.starts.remove(0);
    scheduler.apply_all(&[start.began(TxnId(9001))])?;

    scheduler.swap(&component)?;
    assert_eq!(scheduler.explain(200, start.partition)?.status, Status::Running);
    Ok(())
}
