//! The whole host in one process, with real sockets and files.

use crate::client::accept;
use crate::codec::captured_frame;
use crate::until;
use futures_util::{SinkExt, StreamExt};
use lakepress_core::{FinishedJob, NodeId, PartitionId, Scheduler, Settings, SettingsData, json};
use lakepress_native::admin::Client;
use lakepress_native::driver::Failure;
use lakepress_native::sample::{self, Writer};
use lakepress_native::{node, service};
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

const EAGER: &str = r#"{"lake_compaction_score_selector_min_score": 2}"#;

struct Host(oneshot::Sender<()>, JoinHandle<anyhow::Result<()>>);

impl Host {
    fn spawn(options: service::Options, settings: &str) -> Self {
        let scheduler = Scheduler::new(Settings::new(&json::read(settings).unwrap()).unwrap(), 0);
        let (stop, stopped) = oneshot::channel();
        Self(stop, tokio::spawn(service::run(options, scheduler, async { drop(stopped.await) })))
    }

    async fn start(lake: &Path, settings: &str) -> Self {
        let host = Self::spawn(service::Options::new(lake), settings);
        until("the host", async || Client::new(lake).jobs().await.ok()).await;
        host
    }

    async fn stop(self) {
        drop(self.0);
        self.1.await.unwrap().unwrap();
    }
}

async fn load(lake: &Path, loads: u64) {
    let mut writer = Writer::connect(lake).await.unwrap();
    for _ in 0..loads {
        writer.load().await.unwrap();
    }
}

async fn first_finished(lake: &Path) -> FinishedJob {
    until("a job to end", async || Client::new(lake).jobs().await.unwrap().history.pop()).await
}

/// Gives the status and the body. `TOKEN` in `headers` stands for the lake's.
async fn http(lake: &Path, request: &str, headers: &str, body: &str) -> (u16, String) {
    let read = |name| fs::read_to_string(lake.join(name)).unwrap().trim().to_owned();
    let (headers, length) = (headers.replace("TOKEN", &read("admin.token")), body.len());
    let mut stream = TcpStream::connect(read("admin.address")).await.unwrap();
    let head = format!("{request} HTTP/1.1\r\nConnection: close\r\nContent-Length: {length}\r\n");
    stream.write_all(format!("{head}{headers}\r\n{body}").as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
}

const OPERATOR: &str = "Authorization: Bearer TOKEN\r\n";

async fn document(lake: &Path, request: &str, body: &str) -> (u16, Value) {
    let (status, answer) = http(lake, request, OPERATOR, body).await;
    (status, serde_json::from_str(&answer).unwrap())
}

#[tokio::test]
async fn a_node_that_reports_an_error_or_writes_nothing_commits_nothing() {
    let cases = [
        ("bad_status_no_failed_tablets.response", "task_failed", "node is shutting down"),
        ("failed_tablets.response", "task_failed", "object store read failed"),
        ("overload.response", "task_failed", "brpc error 2004"),
        ("success.response", "commit_failed", ".seg"),
    ];
    for (reply, reason, cause) in cases {
        let lake = tempfile::tempdir().unwrap();
        let host = Host::start(lake.path(), EAGER).await;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        fs::write(lake.path().join("nodes/1"), listener.local_addr().unwrap().to_string()).unwrap();
        let mock = tokio::spawn(async move {
            loop {
                let mut peer = accept(&listener).await;
                while let Some(Ok(request)) = peer.next().await {
                    let compact = request.meta.request.unwrap().method_name == "compact";
                    let mut answer = captured_frame(if compact { reply } else { "abort.response" });
                    answer.meta.correlation_id = request.meta.correlation_id;
                    let _ = peer.send(answer).await;
                }
            }
        });
        load(lake.path(), 3).await;
        let job = first_finished(lake.path()).await;
        assert_eq!(job.reason.as_str(), reason);
        assert!(job.error.as_ref().unwrap().contains(cause), "{job:?}");
        host.stop().await;
        mock.abort();
        let found = sample::check(lake.path(), 3).unwrap();
        assert_eq!((found.commits, found.rows_found, found.stray_files), (0, 300, 0));
    }
}

#[tokio::test]
async fn the_check_notices_lost_surplus_and_damaged_rows() {
    let lake = tempfile::tempdir().unwrap();
    let host = Host::start(lake.path(), "{}").await;
    load(lake.path(), 3).await;
    host.stop().await;
    let faults = |loads| {
        let found = sample::check(lake.path(), loads).unwrap();
        assert_eq!(
            found.verdict().is_ok(),
            found.rows_lost + found.rows_doubled + found.rows_wrong == 0
        );
        (found.rows_lost, found.rows_doubled, found.rows_wrong)
    };
    assert_eq!([faults(3), faults(4), faults(2)], [(0, 0, 0), (100, 0, 0), (0, 0, 100)]);
    let file = |txn| lake.path().join(format!("data/{txn}/1006.seg"));
    fs::copy(file(1), file(3)).unwrap();
    assert_eq!(faults(3), (17, 17, 0));
    fs::write(file(3), "LPSG").unwrap();
    assert!(sample::check(lake.path(), 3).is_err());
}

#[tokio::test]
async fn a_standby_takes_over_only_when_the_leader_has_gone() {
    let lake = tempfile::tempdir().unwrap();
    let leader = Host::start(lake.path(), "{}").await;
    let mut options = service::Options::new(lake.path());
    let second = Host::spawn(options.clone(), "{}");
    let refusal = second.1.await.unwrap().unwrap_err();
    assert!(format!("{refusal:#}").contains("another host is the leader"));

    options.standby = true;
    let standby = Host::spawn(options, r#"{"preset": "max-first"}"#);
    let preset =
        async || Some(Client::new(lake.path()).snapshot().await.ok()?.settings().preset().name());
    load(lake.path(), 2).await;
    assert_eq!(preset().await, Some("starrocks-3.1"));
    leader.stop().await;
    assert_eq!(until("the standby", preset).await, "max-first");
    load(lake.path(), 2).await;
    standby.stop().await;
    sample::check(lake.path(), 4).unwrap().verdict().unwrap();
}

#[tokio::test]
async fn tablets_leave_a_dead_node_and_vacuum_clears_the_inputs() {
    let lake = tempfile::tempdir().unwrap();
    let node = |id| {
        tokio::spawn(node::run(node::Options::new(lake.path(), NodeId(id)), std::future::pending()))
    };
    let (doomed, _survivor) = (node(1), node(2));
    let host = Host::start(lake.path(), EAGER).await;
    let client = Client::new(lake.path());
    let has = async |metric| client.metrics().await.unwrap().contains(metric).then_some(());
    until("both nodes", async || has("lakepress_nodes_alive 2").await).await;
    load(lake.path(), 1).await;
    doomed.abort();
    until("the death", async || has("lakepress_nodes_dead 1").await).await;
    load(lake.path(), 2).await;
    assert_eq!(first_finished(lake.path()).await.error, None);
    until("vacuum", async || (!lake.path().join("data/1").exists()).then_some(())).await;
    fs::remove_file(lake.path().join("nodes/1")).unwrap();
    until("the drop", async || has("lakepress_nodes_dead 0").await).await;
    host.stop().await;
    sample::check(lake.path(), 3).unwrap().verdict().unwrap();
}

#[tokio::test]
async fn nothing_that_a_web_page_can_send_changes_a_setting() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let _host = Host::start(lake, "{}").await;
    assert!(fs::read_to_string(lake.join("admin.address")).unwrap().starts_with("127.0.0.1:"));
    let sql = r#"ADMIN SET FRONTEND CONFIG ("lake_compaction_max_tasks" = "0")"#;
    let attempts = [
        ("Origin: https://example.com\r\nContent-Type: text/plain\r\n", 403),
        ("Origin: null\r\nAuthorization: Bearer TOKEN\r\n", 403),
        ("Host: rebound.example.com\r\n", 401),
        ("Authorization: Bearer \r\n", 401),
        ("Authorization: Bearer TOKEN0\r\n", 401),
    ];
    for (headers, status) in attempts {
        let code = if status == 403 { r#""forbidden""# } else { r#""unauthorized""# };
        let answer = http(lake, "POST /sql", headers, sql).await;
        assert!(answer.0 == status && answer.1.contains(code), "{headers}: {answer:?}");
    }
    assert_eq!(http(lake, "GET /snapshot", "", "").await.0, 401);
    assert_eq!(http(lake, "GET /metrics", "", "").await.0, 200);
    let limit =
        async || document(lake, "GET /settings", "").await.1["lake_compaction_max_tasks"].take();
    assert_eq!(limit().await, -1);
    assert_eq!(http(lake, "POST /sql", OPERATOR, sql).await.0, 200);
    assert_eq!(limit().await, 0);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(lake.join("admin.token")).unwrap())
            & 0o077,
        0
    );
}

#[tokio::test]
async fn bad_requests_are_refused_with_their_cause() {
    let lake = tempfile::tempdir().unwrap();
    let _host = Host::start(lake.path(), "{}").await;
    load(lake.path(), 1).await;
    // The request and its body; the status, code and path; a part of the message.
    let cases = r#"
        POST /partitions | {"name": "orders", "tablets": 1} | 400 invalid_value name | such as shop.orders.p1
        POST /partitions | {"name": "a.b.c", "tablets": 0} | 400 invalid_value tablets | 1 to 10000 tablets
        POST /partitions | {"name": "shop.stock.all", "tablets": 9} | 400 refused | exists, with 2
        POST /partitions | { | 400 syntax | cut off
        POST /partitions/18446744073709551615/loads | {"label": "x"} | 404 unknown_id partition | no partition
        POST /partitions/1010/loads | {"label": "sample-0"} | 400 refused | belongs to partition 1003
        POST /partitions/1010/loads | {"label": ""} | 400 invalid_value label | 1 to 128 bytes
        GET /partitions/x/explain | | 400 invalid_value partition | not an id
        GET /partitions/5/explain | | 404 unknown_id partition | no partition 5
        POST /partitions/5/compact | | 404 unknown_id partition | no partition 5
        POST /partitions/5/reads | | 404 unknown_id partition | no partition 5
        POST /partitions/1003/compact | | 400 refused | manual_requests
        POST /txns/18446744073709551615/commit | {"tablets": []} | 404 unknown_id txn | no transaction
        POST /txns/1/abort | | 400 refused | is committed
        POST /jobs/1/cancel | | 400 refused | no node is working
        POST /trace | {"seconds": 0} | 400 invalid_value seconds | 1 to 3600 seconds
        POST /settings | {"nope": 1} | 400 unknown_setting nope | no such setting
        POST /sql | DROP TABLE orders | 400 invalid_statement | expected `ADMIN`
        GET / | | 404 unknown_route | no route"#;
    for case in cases.trim().lines() {
        let cells: Vec<_> = case.split('|').map(str::trim).collect();
        let (status, answer) = document(lake.path(), cells[0], cells[1]).await;
        let [code, path, error] =
            ["code", "path", "message"].map(|it| answer[it].as_str().unwrap());
        assert_eq!(format!("{status} {code} {path}").trim(), cells[2], "{case}");
        assert!(error.contains(cells[3]), "{case}: {error}");
    }
    let unknown = Client::new(lake.path()).explain(PartitionId(5)).await.unwrap_err();
    assert!(matches!(unknown.downcast(), Ok(Failure::Refused(_))));
    let (_, read) = document(lake.path(), "POST /partitions/1003/reads", "").await;
    assert_eq!((&read["version"], &read["tablets"]["1004"][0]["rows"]), (&2.into(), &17.into()));
}

#[tokio::test]
async fn loads_are_refused_above_the_upper_bound() {
    let lake = tempfile::tempdir().unwrap();
    let settings = r#"{"preset": "starrocks-3.5", "lake_compaction_score_upper_bound": 1,
        "lake_compaction_score_selector_min_score": 1}"#;
    let _host = Host::start(lake.path(), settings).await;
    load(lake.path(), 5).await;
    let mut writer = Writer::connect(lake.path()).await.unwrap();
    assert!(writer.load().await.unwrap_err().to_string().contains("score is 2"));
    until("its abort", async || (!lake.path().join("data/6").exists()).then_some(())).await;
    let off = SettingsData::default().with("lake_enable_ingest_slowdown", false);
    Client::new(lake.path()).configure(&off).await.unwrap();
    assert_eq!(writer.load().await.unwrap(), 6);
}

#[tokio::test]
async fn a_trace_file_loses_only_its_torn_line_and_another_file_is_left_alone() {
    let lake = tempfile::tempdir().unwrap();
    let path = lake.path().join("trace.jsonl");
    let mut options = service::Options::new(lake.path());
    options.trace = Some(path.clone());
    fs::write(&path, "my notes").unwrap();
    let host = Host::spawn(options.clone(), "{}");
    assert!(format!("{:#}", host.1.await.unwrap().unwrap_err()).contains("not a trace"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "my notes");

    fs::write(&path, format!("{{\"snapshot\":{{}}}}\n{{\"event\":{}", " ".repeat(9_000))).unwrap();
    let host = Host::spawn(options, "{}");
    load_when_up(lake.path()).await;
    host.stop().await;
    let trace = fs::read_to_string(&path).unwrap();
    let lines: Vec<Value> = trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.iter().filter(|line| line.get("snapshot").is_some()).count(), 2);
}

async fn load_when_up(lake: &Path) {
    until("the host", async || Client::new(lake).jobs().await.ok()).await;
    load(lake, 1).await;
}

#[tokio::test]
async fn half_a_request_is_given_up() {
    let lake = tempfile::tempdir().unwrap();
    let _host = Host::start(lake.path(), "{}").await;
    let address = fs::read_to_string(lake.path().join("admin.address")).unwrap();
    tokio::time::pause();
    for half in ["", "GET /metr", "GET /metrics HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf"] {
        let mut stream = TcpStream::connect(address.trim()).await.unwrap();
        stream.write_all(half.as_bytes()).await.unwrap();
        let mut rest = Vec::new();
        let closed = tokio::time::timeout(Duration::from_secs(60), stream.read_to_end(&mut rest));
        assert!(closed.await.is_ok(), "{half}");
    }
}

#[tokio::test]
async fn the_scheduler_is_told_threads_and_bytes_and_keeps_a_budget_with_them() {
    let dir = tempfile::tempdir().unwrap();
    let (lake, client) = (dir.path(), Client::new(dir.path()));
    let mut options = node::Options::new(lake, NodeId(1));
    options.threads = 7.try_into().unwrap();
    tokio::spawn(node::run(options, std::future::pending()));
    let settings = r#"{"preset": "adaptive", "lake_compaction_score_selector_min_score": 2,
        "lake_compaction_max_tasks": 0, "bytes_per_hour": 1000}"#;
    let host = Host::start(lake, settings).await;
    load(lake, 5).await;
    let state = async || client.snapshot().await.unwrap().to_data();
    assert_eq!(until("threads", async || state().await.nodes?.first()?.threads).await, 7);
    let on_disk = |txn| fs::metadata(lake.join(format!("data/{txn}/1004.seg"))).unwrap().len();
    let stats = state().await.partitions[0].tablet_stats[0];
    assert_eq!((stats.score, stats.bytes), (2.0, Some(on_disk(1) + on_disk(3))));

    client.configure(&SettingsData::default().with("lake_compaction_max_tasks", -1)).await.unwrap();
    let first = first_finished(lake).await;
    let other = if first.partition.0 == 1003 { 1015 } else { 1003 };
    assert_eq!(first.error, None);
    assert_eq!(client.explain(PartitionId(other)).await.unwrap().reason.as_str(), "over_budget");
    host.stop().await;
    sample::check(lake, 5).unwrap().verdict().unwrap();
}
