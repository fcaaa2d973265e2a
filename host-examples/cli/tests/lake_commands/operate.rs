//! Each test's lake is its working folder, which is where `admin` looks by default.

use crate::*;

pub const EAGER: &str = "--set lake_compaction_score_selector_min_score=2";

pub fn serve(lake: &Path, flags: &str) -> Running {
    let host = Running::start(lake, &format!("lakepress serve --lake . {flags} 2>> host.log"));
    until("the host", || run(lake, "lakepress admin jobs").ok());
    host
}

pub fn job(lake: &Path, list: &str, wanted: impl Fn(&Value) -> bool) -> Value {
    until(&format!("a job in `{list}`"), || {
        json(lake, "lakepress admin jobs")[list]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| wanted(it))
            .cloned()
    })
}

fn running_txn(lake: &Path) -> Value {
    job(lake, "running", |it| it["job"]["state"] == "running")["job"]["txn"].clone()
}

#[test]
fn the_manuals_commands_work() {
    let page = include_str!("../../../../docs/native-host.md");
    let dir = tempfile::tempdir().unwrap();
    let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let (mut background, mut commands) = (Vec::new(), 0);
    for line in blocks.flat_map(str::lines) {
        match line.strip_suffix(" &") {
            Some(line) => background.push(Running::start(dir.path(), line)),
            None => drop(run(dir.path(), line).unwrap_or_else(|error| panic!("{line}: {error}"))),
        }
        commands += 1;
    }
    assert!(commands > 10);
    job(&dir.path().join("lake"), "history", |it| it["reason"] == "succeeded");
    assert!(background.into_iter().all(|process| process.signal("TERM")));
}

#[test]
fn fe_conf_sets_and_admin_set_lasts_until_a_restart() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let conf = |value| {
        format!("\u{feff}# ours\r\nhttp_port = 8030\r\nlake_compaction_max_tasks = {value}\r\n")
    };
    fs::write(lake.join("fe.conf"), conf("many")).unwrap();
    let error = run(lake, "lakepress serve --lake . --fe-conf fe.conf").unwrap_err();
    assert!(error.contains("fe.conf: line 3: lake_compaction_max_tasks"), "{error}");

    fs::write(lake.join("fe.conf"), conf("7")).unwrap();
    let host = serve(lake, "--fe-conf fe.conf");
    let limit =
        || json(lake, "lakepress admin snapshot")["settings"]["lake_compaction_max_tasks"].clone();
    let set =
        |pairs| run(lake, &format!("lakepress admin sql 'admin set frontend config ({pairs})'"));
    assert_eq!(limit(), 7);
    assert!(set(r#""lake_compaction_max_tasks" = "9""#).unwrap().contains("a restart loses it"));
    let half_bad = r#""lake_compaction_max_tasks" = "3", "lake_compaction_history_size" = "0""#;
    assert!(set(half_bad).unwrap_err().contains("lake_compaction_history_size"));
    assert!(run(lake, "lakepress admin set lake_compaction_max_tasks=3 nope=1").is_err());
    assert_eq!(limit(), 9);

    assert!(
        run(lake, "lakepress serve --lake .").unwrap_err().contains("another host is the leader")
    );
    assert!(host.signal("TERM"));
    assert!(run(lake, "lakepress admin jobs").unwrap_err().contains("no host answers"));
    let _host = serve(lake, "--fe-conf fe.conf");
    assert_eq!(limit(), 7);
}

#[test]
fn a_job_is_asked_for_explained_and_cancelled() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let _node = Running::start(lake, "lakepress node --lake . --id 1 --delay-ms 3600000");
    let _host = serve(lake, "--policy starrocks-3.5");
    run(lake, "lakepress write --lake . --loads 3").unwrap();
    let status = || json(lake, "lakepress admin explain orders.today")["status"].clone();
    assert_eq!(status(), "below_threshold");
    run(lake, "lakepress admin compact orders.today").unwrap();
    let txn = running_txn(lake);
    assert_eq!(status(), "running");
    assert!(run(lake, "lakepress admin jobs").unwrap().contains("running on node 1"));
    run(lake, &format!("lakepress admin cancel {txn}")).unwrap();
    assert!(
        job(lake, "history", |it| it["txn"] == txn)["error"]
            .as_str()
            .unwrap()
            .contains("cancelled")
    );
    until("vacuum", || (!lake.join(format!("data/{txn}")).exists()).then_some(()));
}

#[test]
fn a_killed_host_leaves_its_job_to_the_restart_gate_and_a_stopped_one_leaves_none() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let _node = Running::start(lake, "lakepress node --lake . --id 1 --delay-ms 3600000");
    let flags = format!("{EAGER} --trace trace");
    let host = serve(lake, &flags);
    run(lake, "lakepress write --lake . --loads 3").unwrap();
    let first = running_txn(lake);
    host.signal("KILL");
    let host = serve(lake, &flags);
    assert_ne!(running_txn(lake), first);
    assert!(host.signal("INT"));
    assert!(serve(lake, &flags).signal("TERM"));

    let trace = json_lines(&lake.join("trace"));
    let starts: Vec<_> = trace.iter().filter_map(|line| line.get("snapshot")).collect();
    let [.., after_kill, after_stop] = starts[..] else { panic!("{starts:?}") };
    assert_eq!(after_kill["leftovers"][0]["txn"], first);
    assert_eq!(after_stop["leftovers"], serde_json::json!([]));
    assert!(trace.iter().any(|line| line["event"]["txn_aborted"]["txn"] == first));
    run(lake, "lakepress replay trace").unwrap();
}

#[test]
fn a_node_whose_writes_fail_costs_no_row_and_compaction_resumes_after_it() {
    let dir = tempfile::tempdir().unwrap();
    let lake = dir.path();
    let host = serve(lake, &format!("{EAGER} --set lake_compaction_max_tasks=0"));
    run(lake, "lakepress write --lake . --loads 30 --rate 1000").unwrap();
    // No file of this node can grow past one block.
    let node = Running::start(lake, "trap '' XFSZ; ulimit -f 1; lakepress node --lake . --id 1");
    run(lake, "lakepress admin set lake_compaction_max_tasks=-1").unwrap();
    job(lake, "history", |it| it["error"].as_str().is_some_and(|it| it.contains("too large")));
    drop(node);
    let _node = Running::start(lake, "lakepress node --lake . --id 1");
    job(lake, "history", |it| it["reason"] == "succeeded" && it["name"] == "shop.orders.today");
    assert!(host.signal("TERM"));
    let found = lakepress_native::sample::check(lake, 30).unwrap();
    assert_eq!((found.rows_found, found.verdict().is_ok()), (3_000, true));
}
