//! Building plain modules: the one that is released, and those with other policies.

use crate::{node, rust, tools, wasm};
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use wasmparser::{Parser, Payload};
use xshell::{Shell, cmd};

pub const OWN_POLICY: &str = "bindings/module/own-policy";

/// Builds `dist/lakepress.wasm`, and gives its path.
pub fn dist(shell: &Shell) -> Result<PathBuf> {
    let selection = ["--locked", "-p", "lakepress-module", "--example", "built_in_module"];
    let built = wasm::build_small_functions(shell, &selection)?;
    let module = shell.create_dir("dist")?.join("lakepress.wasm");
    tools::make(shell, &module, &[&built], || {
        check(&built)?;
        Ok(shell.write_file(&module, shell.read_binary_file(&built)?)?)
    })?;
    Ok(module)
}

/// Builds the policy crate in `folder`, and gives the path of its module.
pub fn policy(shell: &Shell, folder: &Path) -> Result<PathBuf> {
    let manifest = rust::manifest(folder)?;
    let module =
        wasm::build_small_functions(shell, &["--manifest-path", &manifest.to_string_lossy()])?;
    check(&module)?;
    Ok(module)
}

/// Tests the ABI and the manual's example in Node, with no package between them and the module.
pub fn test(shell: &Shell) -> Result<()> {
    dist(shell)?;
    let own = policy(shell, &shell.current_dir().join(OWN_POLICY))?;
    // This finds Node, or installs it.
    node::install(shell, "bindings/js")?;
    Ok(cmd!(shell, "node --test bindings/module/test/abi.test.mjs").env("OWN_POLICY", own).run()?)
}

fn check(module: &Path) -> Result<()> {
    let mut exports_call = false;
    for payload in Parser::new(0).parse_all(&fs::read(module)?) {
        match payload? {
            Payload::ImportSection(imports) => ensure!(
                imports.count() == 0,
                "the module has imports: `lakepress_module::export!` must be its crate's only export"
            ),
            Payload::ExportSection(exports) => {
                exports_call = exports.into_iter().flatten().any(|it| it.name == "lakepress_call");
            }
            _ => {}
        }
    }
    ensure!(exports_call, "the crate must call `lakepress_module::export!(YourPolicy)`");
    Ok(())
}
