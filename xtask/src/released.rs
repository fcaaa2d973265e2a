//! Checks that what the released manual shows still works. `tests/released` holds its examples.

use crate::{component, js, python, rust};
use anyhow::{Context, Result};
use std::env;
use wit_parser::Resolve;
use xshell::{Shell, cmd};

pub fn test(shell: &Shell) -> Result<()> {
    let component = shell.read_binary_file(component::dist(shell)?)?;
    links(&shell.read_file("tests/released/lakepress.wit")?, &component)
        .context("a host that was generated from the released WIT no longer links")?;

    js::dist(shell)?;
    let python = python::with_test_packages(shell)?;
    cmd!(shell, "cargo build --locked --workspace --bins --examples").run()?;
    let command = rust::program(shell, "lakepress")?;
    let folders =
        [command.with_file_name(""), command.with_file_name("examples"), python.with_file_name("")];
    let path = shell.var_os("PATH").unwrap_or_default();
    let path = env::join_paths(folders.into_iter().chain(env::split_paths(&path)))?;

    let (checkout, empty) = (shell.current_dir(), shell.create_temp_dir()?);
    let _inside = shell.push_dir(empty.path());
    let script = cmd!(shell, "bash {checkout}/tests/released/commands.sh");
    Ok(script.env("PATH", path).env("CHECKOUT", &checkout).run()?)
}

/// Whether the component offers all that this WIT describes, with the same types.
fn links(wit: &str, component: &[u8]) -> Result<()> {
    let mut resolve = Resolve::default();
    let package = resolve.push_str("lakepress.wit", wit)?;
    wit_component::targets(&resolve, resolve.select_world(&[package], None)?, component)
}
