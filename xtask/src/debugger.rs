//! The visual debugger.

use crate::{node, rust, wasm};
use anyhow::Result;
use xshell::{Shell, cmd};

const PAGE: &str = "host-examples/browser";

/// Builds `dist/debugger/`.
pub fn dist(shell: &Shell) -> Result<()> {
    let module = wasm::build(shell, &["--locked", "-p", "lakepress-debugger"])?;
    node::install(shell, PAGE)?;
    let _inside = shell.push_dir(PAGE);
    wasm::bind(&module, &shell.current_dir().join("generated"), "engine")?;
    Ok(cmd!(shell, "npm run --silent build").run()?)
}

/// Builds the page, and serves it to this machine until interrupted.
pub fn serve(shell: &Shell, port: u16) -> Result<()> {
    dist(shell)?;
    let (_inside, port) = (shell.push_dir(PAGE), port.to_string());
    Ok(cmd!(shell, "npm run --silent serve -- --port {port}").run()?)
}

/// Lints the page, and tests what is released in Chromium against the `lakepress` command.
pub fn test(shell: &Shell) -> Result<()> {
    dist(shell)?;
    let command = rust::program(shell, "lakepress")?;
    let chromium = node::chromium(shell)?;
    let _inside = shell.push_dir(PAGE);
    cmd!(shell, "npm run --silent lint").run()?;
    let test = cmd!(shell, "npm test --silent");
    Ok(test.env("CHROMIUM", chromium).env("LAKEPRESS", command).run()?)
}
