//! What `cargo xtask` builds in the checkout that this was compiled from. Each process asks xtask
//! once for each product, and xtask builds again whatever is older than its source.

use anyhow::{Context, Result, ensure};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

/// The released component.
pub fn component() -> Result<PathBuf> {
    build("dist/lakepress.component.wasm", &["dist", "component"])
}

/// The entry of the npm package for Node.
pub fn npm_entry() -> Result<PathBuf> {
    build("bindings/js/lib/node.js", &["dist", "npm"])
}

/// A Python that has the wheel installed.
pub fn python() -> Result<PathBuf> {
    build("target/python/bin/python", &["dist", "wheel"])
}

/// A command that runs this class of the jar's tests against the released jar.
pub fn java(class: &str) -> Result<Command> {
    let jar = build("target/jvm/lakepress.jar", &["dist", "jar"])?;
    let tests = jar.with_file_name("built-in/test-classes");
    let home = env::var_os("JAVA_HOME").map(PathBuf::from);
    let mut java = Command::new(home.map_or("java".into(), |home| home.join("bin/java")));
    java.arg("-cp").arg(env::join_paths([jar, tests])?).arg(format!("lakepress.{class}"));
    Ok(java)
}

/// The component of the policy crate in this folder of the checkout.
pub fn policy(folder: &str) -> Result<PathBuf> {
    let file = format!("target/wasm/{}.wasm", folder.replace('/', "-"));
    build(&file, &["component", folder, "--output", &file])
}

fn build(file: &str, task: &[&str]) -> Result<PathBuf> {
    static CURRENT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).context("no checkout")?;
    let path = root.join(file);
    if !current.contains(&path) {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        let output = cargo.arg("xtask").args(task).current_dir(root).output();
        let output = output.context("cannot run cargo")?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`cargo xtask {}` failed:\n{said}", task.join(" "));
        current.push(path.clone());
    }
    Ok(path)
}
