//! `diagnose` and `import`, run as an operator runs them.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Map, Value};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/exports");

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

/// Runs in the folder of the samples.
fn lakepress(arguments: &str, stdin: &str) -> Run {
    let mut command = cargo_bin_cmd!("lakepress");
    command.current_dir(SAMPLES).args(arguments.split_whitespace()).write_stdin(stdin);
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(!(stdout.clone() + &stderr).contains("DO-NOT-ECHO"), "{arguments}");
    Run { status: output.status.code().unwrap(), stdout, stderr }
}

fn json(arguments: &str, stdin: &str) -> Value {
    let run = lakepress(&format!("{arguments} --json"), stdin);
    assert_eq!(run.status, 0, "{arguments}: {}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

fn statuses(document: &Value, id: &str) -> Value {
    let partitions = document["partitions"].as_array().unwrap().iter();
    partitions.map(|it| (it[id].to_string(), it["status"].clone())).collect::<Map<_, _>>().into()
}

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{SAMPLES}/{path}")).unwrap()
}

fn expected(version: &str) -> Value {
    serde_json::from_str(&read(&format!("{version}/expected.json"))).unwrap()
}

#[test]
fn files_folders_and_standard_input_give_the_expected_statuses() {
    let paste = read("3.5/one-paste.txt");
    for (version, paths) in [
        ("3.5", "3.5/csv 3.5/fe.conf"),
        ("3.5", "3.5/mysql-table 3.5/mysql-vertical 3.5/mysql-batch"),
        ("3.5", "3.5"),
        ("3.5", "- 3.5/fe.conf"),
        ("3.5", ""),
        ("3.1", "3.1/mysql-table"),
        ("3.1", "3.1"),
    ] {
        let report = json(&format!("diagnose {paths}"), &paste);
        assert_eq!(statuses(&report, "id"), expected(version), "{paths}");
    }
}

#[test]
fn policy_flags_show_what_would_start_instead() {
    let starts =
        |flags| json(&format!("diagnose 3.5/csv {flags}"), "")["what_if"]["starts"].to_string();
    assert_eq!(starts("--set lake_compaction_max_tasks=64"), "[59547,48001,74303,26835]");
    assert_eq!(starts("--policy max-first"), "[59547,48001,23798]");
    assert_eq!(
        json("diagnose 3.5/csv --starrocks-version 3.1.7", "")["cluster"]["preset"],
        "starrocks-3.1"
    );
}

#[test]
fn only_check_makes_the_exit_status_reflect_the_findings() {
    let no_partitions = "3.5/csv/now.csv 3.5/csv/frontend_config.csv 3.5/csv/show_backends.csv";
    let rest = "PartitionId,Buckets,AvgCS,P50CS,MaxCS,STORAGE_PATH\n1,4,2,2,3,/db5/6/1\n\
                mysql> SHOW COMPUTE NODES; SHOW PROC '/compactions';\nEmpty set\nEmpty set\n\
                mysql> SELECT * FROM be_cloud_native_compactions;\nEmpty set\n";
    for (arguments, status) in [
        ("3.5/csv".to_string(), 0),
        ("3.5/csv --check".into(), 4),
        (format!("{no_partitions} --check"), 3),
        (format!("{no_partitions} - --check"), 0),
        ("3.5/expected.json --check".into(), 1),
    ] {
        assert_eq!(lakepress(&format!("diagnose {arguments}"), rest).status, status, "{arguments}");
    }
}

#[test]
fn bad_input_is_placed_and_prints_nothing_else() {
    let cut = lakepress("diagnose -", &read("3.5/one-paste.txt")[..1_000]);
    assert_eq!((cut.status, &*cut.stdout), (1, ""));
    assert!(cut.stderr.starts_with("error: standard input: line 1"), "{}", cut.stderr);
    assert!(lakepress("diagnose nowhere", "").stderr.starts_with("error: cannot read nowhere"));
    assert!(lakepress("diagnose .", "").stderr.contains("folders inside it are not read"));
}

#[test]
fn names_cannot_drive_the_terminal() {
    let paste = read("3.5/one-paste.txt").replace("orders", "\u{1b}[2J\u{202e}x");
    let run = lakepress("diagnose - --all", &paste);
    assert!(run.stdout.contains("\\u{1b}[2J") && !run.stdout.contains(['\u{1b}', '\u{202e}']));
}

#[test]
fn an_imported_snapshot_is_explained_decided_and_simulated() {
    for version in ["3.1", "3.5"] {
        for flags in ["", "--anonymize"] {
            let import =
                lakepress(&format!("import {version}/one-paste.txt {version}/fe.conf {flags}"), "");
            assert!(import.stderr.starts_with("assumed: "));
            assert_eq!(
                statuses(&json("explain -", &import.stdout), "partition"),
                expected(version)
            );
            assert_eq!(json("decide -", &import.stdout)["starts"].as_array().unwrap().len(), 3);
        }
        let snapshot = lakepress(&format!("import {version}/one-paste.txt"), "").stdout;
        let run = json("simulate --from - --load-every 10 --seconds 300 --check-laws", &snapshot);
        assert_eq!(run["assumptions"]["load_interval_s"], 10.0);
        assert!(run["metrics"]["jobs_started"].as_u64().unwrap() > 3, "{run}");
    }
}

#[test]
fn an_anonymous_snapshot_holds_no_name_or_address() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("snapshot.json");
    for (flags, holds_them) in [("", true), ("--anonymize", false)] {
        assert_eq!(
            lakepress(&format!("import 3.5/csv {flags} -o {}", path.display()), "").status,
            0
        );
        let snapshot = std::fs::read_to_string(&path).unwrap();
        for word in ["shop", "orders", "p2025", "p_emea", "192.0.2."] {
            assert_eq!(snapshot.contains(word), holds_them, "{word}");
        }
    }
}

/// Each line under a command stands in its output, in that order.
#[test]
fn the_runbook_shows_what_the_commands_print() {
    let page = read("../../docs/diagnose.md");
    let examples: Vec<_> = page.split("```console\n$ lakepress ").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (command, shown) = example.split("```").next().unwrap().split_once('\n').unwrap();
        let output = lakepress(&command.replace("tests/exports/", ""), "").stdout;
        let mut printed = output.lines();
        for line in shown.lines().filter(|line| *line != "...") {
            assert!(printed.any(|it| it == line), "{command} does not print {line}");
        }
    }
}

#[test]
fn an_import_keeps_its_release_until_another_policy_is_chosen() {
    let paste = read("3.5/one-paste.txt").replace("3.5.0-", "4.1.5-");
    let snapshot = lakepress("import", &paste).stdout;
    let starts = |flags: &str| {
        let decisions = json(&format!("decide - {flags}"), &snapshot);
        Vec::from_iter(
            decisions["starts"].as_array().unwrap().iter().map(|it| it["partition"].clone()),
        )
    };
    assert_eq!(starts(""), [59547, 48001, 23798]);
    assert_eq!(starts("--policy starrocks-4.1"), [59547, 48001, 74303]);
    assert_eq!(starts("--starrocks-version 4.1.4"), [59547, 48001, 74303]);
    let run = json("simulate --from - --load-every 10 --seconds 300 --check-laws", &snapshot);
    assert!(run["metrics"]["jobs_started"].as_u64().unwrap() > 3, "{run}");
}

#[test]
fn the_script_holds_only_statements_and_its_instructions_go_elsewhere() {
    let run = lakepress("diagnose --sql --starrocks-version 3.1.7", "");
    let is_statement = |line: &str| line.starts_with(char::is_uppercase) && line.ends_with(';');
    assert!(run.stdout.lines().all(is_statement) && !run.stdout.contains("partitions_meta"));
    assert!(run.stderr.contains("OPERATE") && run.stderr.contains("SHOW PARTITIONS"));
}
