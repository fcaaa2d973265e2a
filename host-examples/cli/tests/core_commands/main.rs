//! `decide`, `explain`, `replay`, `config` and `schema`, run as a user runs them.

mod bad_input;
mod commands;
mod frozen;
mod manual;
mod replay;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const EXAMPLE: &str = "host-examples/cli/examples/cluster.json";

/// Runs from the top of the repository. Gives standard output, or on failure standard error.
fn lakepress(arguments: &str, stdin: impl Into<Vec<u8>>) -> Result<String, String> {
    let mut command = cargo_bin_cmd!("lakepress");
    let output = command
        .current_dir(ROOT)
        .args(arguments.split_whitespace())
        .write_stdin(stdin)
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(matches!(output.status.code(), Some(0..=2)), "{arguments} crashed: {stderr}");
    if output.status.success() { Ok(stdout) } else { Err(stderr) }
}

fn json_of(arguments: &str, stdin: impl Into<Vec<u8>>) -> Value {
    serde_json::from_str(&lakepress(&format!("{arguments} --json"), stdin).unwrap()).unwrap()
}

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap()
}
