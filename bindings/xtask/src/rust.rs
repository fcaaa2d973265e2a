//! Checks and tests of the Rust workspace.

use anyhow::{Result, ensure};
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
