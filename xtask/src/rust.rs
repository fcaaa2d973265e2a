//! Checks and tests of the Rust workspace.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::PathBuf;
use xshell::{Shell, cmd};

pub fn lint(shell: &Shell) -> Result<()> {
    for (command, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if cmd!(shell, "cargo {command} --version").quiet().ignore_stderr().read().is_err() {
            cmd!(shell, "rustup component add {component}").run()?;
        }
    }
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets -- -D warnings").run()?;
    no_std(shell)
}

pub fn test(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo test --locked --workspace --no-fail-fast").run()?)
}

/// Builds one of the workspace's programs for a test, and gives its file.
pub fn program(shell: &Shell, name: &str) -> Result<PathBuf> {
    // With the whole workspace and an example, cargo picks the features of `cargo test`, and so
    // builds no dependency a second time.
    let selection = ["--workspace", "--example", "embed", "--bin", name];
    let format = "--message-format=json-render-diagnostics";
    let messages = cmd!(shell, "cargo build --locked {selection...} {format}").read()?;
    let program = messages.lines().find_map(|line| {
        let message: Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().filter(|_| message["target"]["name"] == name).map(Into::into)
    });
    program.with_context(|| format!("the program {name} was not built"))
}

fn no_std(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo clippy --locked -p lakepress-core -- -D warnings").run()?;
    let check = ["check", "--locked", "-p", "lakepress-no-std", "--features"];
    cmd!(shell, "cargo {check...} check").run()?;
    // The check must fail when a dependency of the core does link std.
    let planted = cmd!(shell, "cargo {check...} check,plant-std").ignore_status().output()?;
    let caught = String::from_utf8_lossy(&planted.stderr).contains("duplicate lang item");
    ensure!(caught, "the no_std check did not notice a dependency that links std");
    Ok(())
}
