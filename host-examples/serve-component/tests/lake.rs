//! The program compacts a real lake, and decides as the linked core does.

use lakepress_core::trace::{Line, Replay};
use lakepress_core::{NodeId, PartitionId, json};
use lakepress_native::admin::Client;
use lakepress_native::node;
use lakepress_native::sample::{self, Writer};
use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

struct Host(Child);

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Host {
    async fn until(&mut self, what: &str, happened: impl AsyncFn() -> bool) {
        let began = Instant::now();
        while !happened().await {
            assert_eq!(self.0.try_wait().unwrap(), None, "the host ended before {what}");
            // An unoptimised Wasmtime is slow to compile the component.
            assert!(began.elapsed() < Duration::from_secs(600), "waited in vain for {what}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
}

#[tokio::test]
async fn the_component_compacts_a_lake_and_its_trace_replays_on_the_linked_core() {
    let dir = tempfile::tempdir().unwrap();
    let (lake, client) = (dir.path(), Client::new(dir.path()));
    fs::write(lake.join("fe.conf"), "lake_compaction_score_selector_min_score = 2").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_lakepress-serve-component"));
    command.args([
        "--lake",
        ".",
        "--fe-conf",
        "fe.conf",
        "--policy",
        "max-first",
        "--set",
        "lake_min_compaction_interval_ms_on_success=0",
        "--trace",
        "trace",
    ]);
    command.arg("--component").arg(conformance::built::component().unwrap());
    let mut host = Host(command.current_dir(lake).stdin(Stdio::null()).spawn().unwrap());
    host.until("its first answer", async || client.jobs().await.is_ok()).await;
    for id in 1..=2 {
        tokio::spawn(node::run(node::Options::new(lake, NodeId(id)), std::future::pending()));
    }
    let mut writer = Writer::connect(lake).await.unwrap();
    for _ in 0..20 {
        writer.load().await.unwrap();
    }
    let merged = async || {
        client.partitions().await.unwrap().partitions.iter().all(|it| it.scores.max == 1.0)
    };
    host.until("every tablet to be one file", merged).await;
    let recorded = async || {
        fs::read_to_string(lake.join("trace")).unwrap().matches("\"published\"").count() >= 5
    };
    host.until("the trace", recorded).await;
    assert!(client.explain(PartitionId(1)).await.is_err());
    let partition = client.partitions().await.unwrap().partitions[0].id;
    assert_eq!(client.explain(partition).await.unwrap().min_score, 2.0);
    drop(host);

    let found = sample::check(lake, 20).unwrap();
    assert_eq!((found.rows_found, found.segments, found.verdict().is_ok()), (2_000, 18, true));
    let (mut replay, mut commits) = (Replay::default(), 0);
    for line in fs::read_to_string(lake.join("trace")).unwrap().lines() {
        let line = json::read(line).unwrap();
        if let (Line::Poll(recorded), Some(replayed)) = (&line, replay.step(&line).unwrap()) {
            assert_eq!(**recorded, replayed);
            commits += replayed.commits.len();
        }
    }
    assert!(commits >= 5);
}

#[test]
fn settings_are_read_and_checked_as_by_the_command_before_the_component_is_loaded() {
    let dir = tempfile::tempdir().unwrap();
    let conf = "\u{feff}http_port = 8030\r\nlake_compaction_max_tasks = many\r\n";
    let utf16: Vec<u8> = conf.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(dir.path().join("fe.conf"), utf16).unwrap();
    fs::write(dir.path().join("settings.json"), r#"{"nope": 1}"#).unwrap();
    for (flag, cause) in [
        ("--fe-conf=fe.conf", "fe.conf: line 2: lake_compaction_max_tasks"),
        ("--settings=settings.json", "nope: no such setting"),
        ("--set=max_task=1", "did you mean `lake_compaction_max_tasks`?"),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lakepress-serve-component"));
        let output = command.current_dir(&dir).args(["--lake", ".", flag]).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && error.contains(cause), "{flag}: {error}");
    }
}
