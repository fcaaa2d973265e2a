//! Building components: the one that is released, and those with other policies.

use crate::{rust, tools, wasm};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::{fs, process};
use wit_component::ComponentEncoder;
use xshell::Shell;

/// Builds `dist/lakepress.component.wasm`, and gives its path.
pub fn dist(shell: &Shell) -> Result<PathBuf> {
    let selection = ["--locked", "-p", "lakepress-component", "--example", "built_in"];
    let module = wasm::build_compact(shell, &selection)?;
    let dist = shell.create_dir("dist")?;
    shell.copy_file("bindings/component/wit/lakepress.wit", &dist)?;
    let component = dist.join("lakepress.component.wasm");
    tools::make(shell, &component, &[&module], || {
        let shrunk = module.with_extension("shrunk.wasm");
        wasm::shrink(shell, &module, &shrunk)?;
        write(&component, &encode(&shrunk)?).map(drop)
    })?;
    Ok(component)
}

/// Builds the policy crate in `folder`, to `output` or else beside the module that cargo makes.
pub fn policy(shell: &Shell, folder: &Path, output: Option<&Path>) -> Result<PathBuf> {
    let manifest = rust::manifest(folder)?;
    let module = wasm::build_compact(shell, &["--manifest-path", &manifest.to_string_lossy()])?;
    write(output.unwrap_or(&module.with_extension("component.wasm")), &encode(&module)?)
}

/// Builds the policies that the JavaScript and Python tests load, as `target/wasm/FOLDER.wasm`.
pub fn test_policies(shell: &Shell) -> Result<()> {
    for folder in ["host-examples/own-policy", "tests/faulty-policy"] {
        let output = format!("target/wasm/{}.wasm", folder.replace('/', "-"));
        let [folder, output] = [folder, &output].map(|path| shell.current_dir().join(path));
        policy(shell, &folder, Some(&output))?;
    }
    Ok(())
}

fn encode(module: &Path) -> Result<Vec<u8>> {
    let module = fs::read(module)?;
    let (_, contract) = wit_component::metadata::decode(&module)?;
    ensure!(
        !contract.resolve.worlds[contract.world].exports.is_empty(),
        "the crate exports nothing: call `lakepress_component::export!(YourPolicy)` in it"
    );
    ComponentEncoder::default().validate(true).debug_names(false).module(&module)?.encode()
}

/// Renames into place, so that a host that watches the file never reads half of it.
fn write(path: &Path, component: &[u8]) -> Result<PathBuf> {
    let partial = path.with_extension(format!("{}.partial", process::id()));
    let written = fs::write(&partial, component).and_then(|()| fs::rename(&partial, path));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    eprintln!("{}: {} bytes", path.display(), component.len());
    Ok(path.into())
}
