//! The npm package.

use crate::{component, node, rust, tools, wasm};
use anyhow::Result;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const PACKAGE: &str = "bindings/js";
/// Written once all of `lib` is.
const COMPILED: &str = "bindings/js/lib/.compiled";

/// Compiles the package into `bindings/js/lib`.
pub fn build(shell: &Shell) -> Result<()> {
    let module = wasm::build_compact(shell, &["--locked", "-p", "lakepress-js"])?;
    let schemas = rust::program(shell, "schemas")?;
    node::install(shell, PACKAGE)?;
    let sources = ["ts", "scripts/types.js", "package-lock.json", "tsconfig.json"];
    let sources = sources.map(|source| Path::new(PACKAGE).join(source));
    let inputs: Vec<_> = sources.iter().chain([&module, &schemas]).map(PathBuf::as_path).collect();
    tools::make(shell, Path::new(COMPILED), &inputs, || {
        compile(shell, &module, &schemas)?;
        Ok(shell.write_file(COMPILED, "")?)
    })
}

fn compile(shell: &Shell, module: &Path, schemas: &Path) -> Result<()> {
    let schemas = cmd!(shell, "{schemas}").read()?;
    let _inside = shell.push_dir(PACKAGE);
    wasm::bind(module, &shell.current_dir().join("ts/generated"), "module")?;
    let types = cmd!(shell, "node scripts/types.js").stdin(schemas).read()?;
    shell.write_file("ts/generated/types.d.ts", types)?;
    shell.remove_path("lib")?;
    shell.create_dir("lib/generated")?;
    for file in ["module.js", "module_bg.wasm", "types.d.ts"] {
        shell.copy_file(format!("ts/generated/{file}"), "lib/generated")?;
    }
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
    component::test_policies(shell)?;
    dist(shell)?;
    let command = rust::program(shell, "lakepress")?;
    let chromium = node::chromium(shell)?;
    let _inside = shell.push_dir(PACKAGE);
    cmd!(shell, "npm run --silent lint").run()?;
    Ok(cmd!(shell, "npm test --silent")
        .env("CHROMIUM", chromium)
        .env("LAKEPRESS", command)
        .run()?)
}
