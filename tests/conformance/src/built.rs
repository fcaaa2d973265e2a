//! What `cargo xtask` builds in the checkout that this was compiled from. Whatever is missing is
//! built first; `cargo xtask test` builds it all afresh.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, io};

/// The released component.
pub fn component() -> Result<PathBuf> {
    find_or_build("dist/lakepress.component.wasm", &["dist", "component"])
}

/// The entry of the npm package for Node.
pub fn npm_entry() -> Result<PathBuf> {
    find_or_build("bindings/js/lib/node.js", &["dist", "npm"])
}

/// A Python that has the wheel installed.
pub fn python() -> Result<PathBuf> {
    let command = find_or_build("target/python/bin/lakepress-lance", &["dist", "wheel"])?;
    Ok(command.with_file_name("python"))
}

/// A command that runs this class of the jar's tests against the released jar.
pub fn java(class: &str) -> Result<Command> {
    let jar = find_or_build("target/jvm/lakepress.jar", &["dist", "jar"])?;
    let tests = jar.with_file_name("built-in/test-classes");
    let home = env::var_os("JAVA_HOME").map(PathBuf::from);
    let mut java = Command::new(home.map_or("java".into(), |home| home.join("bin/java")));
    java.arg("-cp").arg(env::join_paths([jar, tests])?).arg(format!("lakepress.{class}"));
    Ok(java)
}

/// The component of the policy crate in this folder of the checkout.
pub fn policy(folder: &str) -> Result<PathBuf> {
    let file = format!("target/wasm/{}.wasm", folder.replace('/', "-"));
    find_or_build(&file, &["component", folder, "--output", &file])
}

fn find_or_build(file: &str, task: &[&str]) -> Result<PathBuf> {
    static BUILDING: Mutex<()> = Mutex::new(());
    let _alone = BUILDING.lock().unwrap_or_else(PoisonError::into_inner);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).context("no checkout")?;
    let path = root.join(file);
    if !path.exists() {
        let advice = format!("run `cargo xtask {}` in {}", task.join(" "), root.display());
        eprintln!("{file} is missing, so it is built now");
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        let status = cargo.arg("xtask").args(task).current_dir(root).stdout(io::stderr()).status();
        ensure!(status.is_ok_and(|it| it.success()), "could not build {file}: {advice}");
    }
    Ok(path)
}
