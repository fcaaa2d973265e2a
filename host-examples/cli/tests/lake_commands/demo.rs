use crate::*;

fn assert_every_row_found(report: &Value) {
    assert!(report["rows_written"].as_u64().unwrap() > 0, "{report}");
    assert_eq!(report["rows_written"], report["rows_found"], "{report}");
    for fault in ["rows_lost", "rows_doubled", "rows_wrong"] {
        assert_eq!(report[fault], 0, "{report}");
    }
}

/// The demo's children all name its lake.
fn children(lake: &Path) -> usize {
    let all = run(Path::new("."), "ps -A -ww -o args").unwrap();
    all.lines()
        .filter(|line| line.contains(&format!("--supervised --lake {}", lake.display())))
        .count()
}

#[test]
fn the_demo_compacts_finds_every_row_and_records_a_trace_that_replays() {
    let dir = tempfile::tempdir().unwrap();
    let report =
        json(dir.path(), "TMPDIR=. lakepress demo --seconds 1 --until-compacted --trace t");
    assert_every_row_found(&report);
    assert!(report["commits"].as_u64().unwrap() >= 5, "{report}");
    assert_eq!(report["stray_files"], 0);
    assert_eq!(json(dir.path(), "lakepress replay t")["commits"], report["commits"]);
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1, "the lake was left behind");
}

#[test]
fn the_demo_shows_its_work_and_survives_each_named_fault() {
    let dir = tempfile::tempdir().unwrap();
    let faults = "--kill-node --slow-node --restart-leader --until-compacted";
    let shown = run(dir.path(), &format!("lakepress demo --seconds 3 {faults}")).unwrap();
    for text in ["shop.orders.today", "Jobs running", "2 processes were killed", "exactly once"] {
        assert!(shown.contains(text), "{text} is not in {shown}");
    }
}

/// `LAKEPRESS_KILLS=200` makes this the long run.
#[test]
fn random_kills_lose_no_row_and_give_no_partition_two_jobs() {
    let kills: u64 = std::env::var("LAKEPRESS_KILLS").map_or(12, |count| count.parse().unwrap());
    for (seed, policy) in [(1, "starrocks-3.1"), (2, "starrocks-3.5")] {
        let dir = tempfile::tempdir().unwrap();
        let busy = "--set lake_compaction_score_selector_min_score=2 \
            --set lake_min_compaction_interval_ms_on_success=0 \
            --set lake_min_compaction_interval_ms_on_failure=50";
        let demo =
            format!("lakepress demo --seconds 0 --kills {kills} --seed {seed} --policy {policy}");
        let report = json(dir.path(), &format!("{demo} {busy} --lake lake --trace t"));
        assert_every_row_found(&report);
        assert_eq!(report["kills"], kills);
        assert!(json(dir.path(), "lakepress replay t")["snapshots"].as_u64().unwrap() > 1);

        // The store refuses a second job, so with no refusal the scheduler never even tried one.
        let log = json_lines(&dir.path().join("lake/logs/host.log"));
        let count = |message: &str| log.iter().filter(|line| line["message"] == message).count();
        assert_eq!(count("begin refused"), 0);
        println!("{policy}: {report}, {} leftovers", count("found a leftover"));
    }
}

#[test]
fn no_child_outlives_a_demo_that_is_interrupted_or_killed() {
    for (signal, succeeds) in [("INT", true), ("KILL", false)] {
        let dir = tempfile::tempdir().unwrap();
        let lake = dir.path().join("lake");
        let line =
            format!("lakepress demo --seconds 3600 --json --lake '{}' > report", lake.display());
        let demo = Running::start(dir.path(), &line);
        until("a load", || {
            let listed = run(dir.path(), "lakepress admin --lake lake partitions --json").ok()?;
            (serde_json::from_str::<Value>(&listed).unwrap()["partitions"][0]["rows"].as_u64()? > 0)
                .then_some(())
        });
        assert_eq!(children(&lake), 5);
        assert_eq!(demo.signal(signal), succeeds);
        if succeeds {
            assert_eq!(children(&lake), 0);
            assert_every_row_found(
                &serde_json::from_slice(&fs::read(dir.path().join("report")).unwrap()).unwrap(),
            );
        }
        until("the children to end", || (children(&lake) == 0).then_some(()));
    }
}

#[test]
fn the_demo_refuses_a_folder_in_use_and_names_a_child_that_fails() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("notes"), "mine").unwrap();
    assert!(run(dir.path(), "lakepress demo --lake .").unwrap_err().contains("not empty"));
    let error = run(dir.path(), "lakepress demo --trace notes").unwrap_err();
    assert!(error.contains("the host ended") && error.contains("not a trace"), "{error}");
}
