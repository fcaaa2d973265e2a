use assert_cmd::cargo::cargo_bin_cmd;
use std::fs;
use std::path::Path;

const VECTORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../vectors");

/// Gives whether it succeeded, and standard error followed by standard output.
fn conformance(path: impl AsRef<Path>) -> (bool, String) {
    let output = cargo_bin_cmd!("conformance").arg(path.as_ref()).output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

fn edited(vector: &str, from: &str, to: &str) -> (bool, String) {
    let text = fs::read_to_string(format!("{VECTORS}/{vector}.jsonl")).unwrap();
    assert!(text.contains(from), "{from} is not in {vector}");
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text.replacen(from, to, 1)).unwrap();
    conformance(&file)
}

#[test]
fn every_vector_passes() {
    assert_eq!(conformance(VECTORS), (true, "163 passed, 0 failed\n".into()));
}

fn every_vector_passes_on(host: &str) {
    let mut command = cargo_bin_cmd!("conformance");
    let run = command.current_dir(std::env::temp_dir()).args(["--host", host, VECTORS]).assert();
    run.success().stdout("163 passed, 0 failed\n");
}

#[test]
fn every_vector_passes_in_javascript() {
    every_vector_passes_on("js");
}

#[test]
#[cfg(feature = "wasmtime")]
fn every_vector_passes_in_wasmtime() {
    every_vector_passes_on("wasmtime");
}

#[test]
fn one_changed_value_fails_and_is_named() {
    for (from, to, named) in [
        (r#""timeout_s":86400"#, r#""timeout_s":86401"#, "line 8: expect[0].timeout_s"),
        (r#""ok":false"#, r#""ok":true"#, "expect[0].ok"),
        (r#"{"op":"abort_txn","txn":1001},"#, "", "expect[1]"),
        (r#""101":[1001,2,false]"#, r#""101":[1001,1,false]"#, "after.running.101[1]"),
        (r#""101":1700000002400"#, r#""101":1700000002401"#, "after.next.101"),
        (r#""min_retain":{"101":2,"#, r#""min_retain":{"#, "after.min_retain.101"),
        (r#""fail_history":1"#, r#""fail_history":2"#, "after.fail_history"),
        (r#""history_oldest":1700000002800"#, r#""history_oldest":null"#, "after.history_oldest"),
    ] {
        let (passed, output) = edited("3.1.7/commit_failure", from, to);
        assert!(!passed && output.contains(named), "{from}: {output}");
        assert!(output.ends_with("0 passed, 1 failed\n"));
    }
}

#[test]
fn a_changed_cancel_fails() {
    let (passed, output) = edited("3.5/cancel", r#""txn":1002,"expect""#, r#""txn":1003,"expect""#);
    assert!(!passed && output.contains("abort_task"), "{output}");
}

#[test]
fn an_unknown_event_fails() {
    let (passed, output) = edited("3.5/cancel", r#""event":"reply""#, r#""event":"eclipse""#);
    assert!(!passed && output.contains("unknown variant `eclipse`"), "{output}");
}

#[test]
fn a_path_with_no_vectors_fails() {
    let folder = tempfile::tempdir().unwrap();
    let (passed, output) = conformance(&folder);
    assert!(!passed && output.contains("no vectors"), "{output}");
    assert!(!conformance(folder.path().join("missing")).0);
    fs::write(folder.path().join("empty.jsonl"), "").unwrap();
    assert!(!conformance(&folder).0);
}
