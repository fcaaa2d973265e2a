use crate::*;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const SNAPSHOT: &str = "host-examples/cli/examples/cluster.json";

fn program() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lakepress-wasmtime"));
    command.current_dir(ROOT);
    command
}

#[test]
fn replacing_the_file_swaps_the_policy_and_the_running_jobs_still_commit() {
    // Compiled here, so that the program finds both in the cache.
    let _ = (&*BUILT_IN, &*OWN);
    let folder = tempfile::tempdir().unwrap();
    let (live, next) = (folder.path().join("live.wasm"), folder.path().join("next.wasm"));
    fs::copy(built::policy("host-examples/own-policy").unwrap(), &live).unwrap();
    let mut program = program();
    program.args([SNAPSHOT, "--seconds", "300", "--task-ms", "3000", "--component"]).arg(&live);
    let mut running = program.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(running.stdout.take().unwrap()).lines().map(Result::unwrap);

    let first = lines.find(|line| line.contains("start "));
    fs::write(&next, fs::read(built::component().unwrap()).unwrap()).unwrap();
    fs::rename(&next, &live).unwrap();
    let mut awaited = vec!["took over", "commit partition 201", "commit partition 202"];
    let all_seen = lines.any(|line| {
        awaited.retain(|text| !line.contains(text));
        awaited.is_empty()
    });
    running.kill().and_then(|()| running.wait()).unwrap();
    assert!(first.unwrap().ends_with("start  partition 201 as txn 9004"));
    assert!(all_seen, "{awaited:?}");
}

#[test]
fn it_ends_on_time_with_a_count() {
    let _ = &*BUILT_IN;
    let output =
        program().args([SNAPSHOT, "--seconds", "1", "--task-ms", "60000"]).output().unwrap();
    let (success, text) = (output.status.success(), String::from_utf8(output.stdout).unwrap());
    assert!(success && text.ends_with(" running, 0 failed calls\n"), "{text}");
}

#[test]
fn a_bad_file_is_named() {
    for (arguments, named) in [
        (&["missing.json"][..], "cannot read missing.json"),
        (&["LICENSE"], "LICENSE: line"),
        (&[SNAPSHOT, "--component", "LICENSE"], "LICENSE: this is not a WebAssembly file"),
    ] {
        let output = program().args(arguments).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && error.contains(named), "{error}");
    }
}

#[test]
fn a_snapshot_saved_as_utf_16_is_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!("\u{feff}{CLUSTER}");
    fs::write(&file, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    let mut program = program();
    program
        .arg(file.path())
        .args(["--seconds", "0", "--component"])
        .arg(built::component().unwrap());
    let output = program.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
