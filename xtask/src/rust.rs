//! Checks and tests of the Rust workspace.

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message};
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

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

/// Builds one of the workspace's programs, or the example `schemas`, and gives its file.
pub fn program(shell: &Shell, name: &str) -> Result<PathBuf> {
    // With the whole workspace and an example, cargo picks the features of `cargo test`, and so
    // builds no dependency a second time.
    let program = (name != "schemas").then_some(["--bin", name]).into_iter().flatten();
    let selection = ["--workspace", "--example", "schemas"].into_iter().chain(program);
    let artifacts = artifacts(cmd!(shell, "cargo build --locked {selection...}"))?;
    let mut named = artifacts.into_iter().filter(|artifact| artifact.target.name == name);
    let program = named.find_map(|artifact| artifact.executable).map(PathBuf::from);
    program.with_context(|| format!("the program {name} was not built"))
}

/// The crate's manifest, with links resolved so that cargo finds the workspace above it.
pub fn manifest(folder: &Path) -> Result<PathBuf> {
    let manifest = folder.join("Cargo.toml").canonicalize();
    manifest.with_context(|| format!("{} holds no Cargo.toml", folder.display()))
}

/// Runs a `cargo build`, and gives all that it built or found up to date.
pub fn artifacts(build: Cmd<'_>) -> Result<Vec<Artifact>> {
    let messages = build.arg("--message-format=json-render-diagnostics").read()?;
    let mut artifacts = Vec::new();
    for message in Message::parse_stream(messages.as_bytes()) {
        if let Message::CompilerArtifact(artifact) = message? {
            artifacts.push(artifact);
        }
    }
    Ok(artifacts)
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
