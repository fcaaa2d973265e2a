//! What must not lose rows or stop a lake: backups, copies, stalled peers and low limits.

use crate::operate::{EAGER, job, serve};
use crate::*;
use lakepress_native::sample;
use std::io::Write;
use std::net::TcpStream;

fn rows(lake: &Path) -> u64 {
    let partitions = json(lake, "lakepress admin partitions")["partitions"].take();
    partitions.as_array().unwrap().iter().map(|it| it["rows"].as_u64().unwrap()).sum()
}

fn until_metric(lake: &Path, metric: &str) {
    let line = format!("lakepress_{metric}\n");
    until(metric, || run(lake, "lakepress admin metrics").ok().filter(|it| it.contains(&line)));
}

#[test]
fn every_backup_taken_under_load_is_a_whole_lake() {
    let (dir, backups) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let lake = dir.path();
    let _node = Running::start(lake, "lakepress node --lake . --id 1");
    let _host = serve(lake, &format!("{EAGER} --set lake_min_compaction_interval_ms_on_success=0"));
    let _writer = Running::start(lake, "lakepress write --lake .");
    job(lake, "history", |it| it["reason"] == "succeeded");
    for round in 0..8 {
        let (copy, acknowledged) = (backups.path().join(round.to_string()), rows(lake));
        run(lake, &format!("lakepress admin backup {}", copy.display())).unwrap();
        run(lake, "lakepress admin check").unwrap();
        let restored = serve(&copy, "");
        let found = rows(&copy);
        assert!(restored.signal("TERM") && found >= acknowledged);
        sample::check(&copy, found / sample::ROWS_PER_LOAD).unwrap().verdict().unwrap();
    }
}

#[test]
fn a_missing_segment_shows_in_the_metrics_and_the_check() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let host = serve(lake, "");
    run(lake, "lakepress write --lake . --loads 2 && mv data/1/1004.seg aside").unwrap();
    until_metric(lake, "missing_segments 1");
    let listed = run(lake, "lakepress admin check || echo failed").unwrap();
    assert!(listed.contains("data/1/1004.seg") && listed.ends_with("failed\n"), "{listed}");
    assert!(host.signal("TERM"));
    assert!(run(lake, "lakepress serve --lake .").unwrap_err().contains("1004.seg (missing)"));
    run(lake, "mv aside data/1/1004.seg && lakepress admin check").unwrap();
}

#[test]
fn stalled_connections_do_not_use_up_the_files_of_the_host_or_a_node() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let _node = Running::start(lake, "ulimit -n 128; lakepress node --lake . --id 1");
    let stall = |file: &str, half: &'static [u8]| -> Vec<_> {
        let address = until(file, || fs::read_to_string(lake.join(file)).ok());
        let mut streams: Vec<_> =
            (0..140).map(|_| TcpStream::connect(address.trim()).unwrap()).collect();
        streams.iter_mut().for_each(|stream| drop(stream.write_all(half)));
        streams
    };
    let _frames = stall("nodes/1", b"PRPC\0\0\0\x40\0\0\0\x10half");
    let line = format!("ulimit -n 128; lakepress serve --lake . {EAGER} 2> host.log");
    let _host = Running::start(lake, &line);
    let _bodies = stall("admin.address", b"GET /metrics HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf");
    run(lake, "timeout 120 lakepress write --lake . --loads 3").unwrap();
    job(lake, "history", |it| it["reason"] == "succeeded");
    until("vacuum", || (!lake.join("data/1").exists()).then_some(()));
    assert!(!fs::read_to_string(lake.join("host.log")).unwrap().contains("Too many open files"));
}

#[test]
fn a_second_node_with_the_same_id_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let first = Running::start(lake, "lakepress node --lake . --id 1");
    let address = until("the node", || fs::read_to_string(lake.join("nodes/1")).ok());
    let error = run(lake, "timeout 60 lakepress node --lake . --id 1").unwrap_err();
    assert!(error.contains("cannot run as node 1"), "{error}");
    assert_eq!(fs::read_to_string(lake.join("nodes/1")).unwrap(), address);
    first.signal("KILL");
    let _second = Running::start(lake, "lakepress node --lake . --id 1");
    let _host = serve(lake, "");
    until_metric(lake, "nodes_alive 1");
}

#[test]
fn a_copied_lake_reaches_neither_the_host_nor_the_nodes_of_the_original() {
    let dir = tempfile::tempdir().unwrap();
    let (lake, copy) = (&dir.path().join("lake"), &dir.path().join("copy"));
    fs::create_dir(lake).unwrap();
    let _node = Running::start(lake, "lakepress node --lake . --id 1");
    let _host = serve(lake, "");
    until_metric(lake, "nodes_alive 1");
    run(dir.path(), "cp -a lake copy").unwrap();
    let error = run(copy, "lakepress admin set lake_compaction_max_tasks=0").unwrap_err();
    assert!(error.contains("another copy"), "{error}");

    let _copys_host = serve(copy, "");
    until_metric(copy, "nodes_dead 1");
    let _copys_node = Running::start(copy, "lakepress node --lake . --id 1");
    until_metric(copy, "nodes_alive 1");
}

#[test]
fn a_node_with_many_threads_merges_a_backlog_within_its_limit_of_files() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let _host = serve(lake, "--set lake_compaction_max_tasks=0");
    // The busiest partition gets 40 segments a tablet, more than one merge may open below.
    run(lake, "lakepress write --lake . --loads 100 --rate 1000").unwrap();
    let _node = Running::start(lake, "ulimit -n 48; lakepress node --lake . --id 1 --threads 16");
    until_metric(lake, "nodes_alive 1");
    run(lake, "lakepress admin set lake_compaction_max_tasks=-1").unwrap();
    assert_eq!(job(lake, "history", |it| it["name"] == "shop.orders.today")["reason"], "succeeded");
}

#[test]
fn a_writer_obeys_a_signal_while_the_host_is_suspended() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let host = serve(lake, "");
    let loading = Running::start(lake, "lakepress write --lake . 2>> writers.log");
    until("a load", || (rows(lake) > 0).then_some(()));
    run(lake, &format!("kill -s STOP {}", host.0.id())).unwrap();
    let connecting = Running::start(lake, "lakepress write --lake . 2>> writers.log");
    std::thread::sleep(Duration::from_millis(500));
    connecting.signal("TERM");
    assert!(!loading.signal("TERM"), "the fate of its last load is unknown");
    // Neither waited for its request to time out, which it would have logged.
    let log = fs::read_to_string(lake.join("writers.log")).unwrap();
    assert_eq!(log, "error: stopped before the host acknowledged the last load\n");
}
