//! The npm package.

use crate::{component, node, tools, wasm};
use anyhow::Result;
use std::sync::atomic::{AtomicBool, Ordering};
use xshell::{Shell, cmd};

const PACKAGE: &str = "bindings/js";

/// Compiles the package into `bindings/js/lib`, once in a run.
pub fn build(shell: &Shell) -> Result<()> {
    static BUILT: AtomicBool = AtomicBool::new(false);
    if BUILT.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let module = wasm::build(shell, &["--locked", "-p", "lakepress-js"])?;
    let schemas = cmd!(shell, "cargo run -q --locked -p lakepress-js --example schemas").read()?;
    let _alone = tools::lock(&shell.current_dir().join("target/wasm/npm.lock"))?;
    node::install(shell, PACKAGE)?;
    let _inside = shell.push_dir(PACKAGE);
    wasm::bind(&module, &shell.current_dir().join("ts/generated"), "module")?;
    let types = cmd!(shell, "node scripts/types.js").stdin(schemas).read()?;
    shell.write_file("ts/generated/types.d.ts", types)?;
    shell.remove_path("lib")?;
    shell.create_dir("lib/generated")?;
    for file in ["module.js", "types.d.ts"] {
        shell.copy_file(format!("ts/generated/{file}"), "lib/generated")?;
    }
    let [bound, shrunk] =
        ["ts", "lib"].map(|it| shell.current_dir().join(it).join("generated/module_bg.wasm"));
    wasm::shrink(shell, &bound, &shrunk)?;
    Ok(cmd!(shell, "npx --no tsc").run()?)
}

/// Builds `dist/lakepress-VERSION.tgz`.
pub fn dist(shell: &Shell) -> Result<()> {
    build(shell)?;
    let dist = shell.create_dir("dist")?;
    shell.copy_file("LICENSE", PACKAGE)?;
    shell.copy_file("docs/javascript.md", format!("{PACKAGE}/README.md"))?;
    let _inside = shell.push_dir(PACKAGE);
    Ok(cmd!(shell, "npm pack --loglevel=warn --pack-destination {dist}").run()?)
}

/// Tests the tarball as installed, and the component in jco.
pub fn test(shell: &Shell) -> Result<()> {
    component::dist(shell)?;
    dist(shell)?;
    let chromium = node::chromium(shell)?;
    let _inside = shell.push_dir(PACKAGE);
    cmd!(shell, "npm run --silent lint").run()?;
    Ok(cmd!(shell, "npm test --silent").env("CHROMIUM", chromium).run()?)
}
