//! Node, npm packages and Chromium.

use crate::tools;
use anyhow::{Context, Result, ensure};
use std::env;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const CHROMIUM_NAMES: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/// Installs the locked dependencies of the package in `folder`, unless they are current. If the
/// machine has no Node, this first puts one on the shell's `PATH`.
pub fn install(shell: &Shell, folder: impl AsRef<Path>) -> Result<()> {
    if tools::find(&["npm"]).is_none() {
        let programs = tools::conda(shell, "node-22", &["nodejs=22"]).context("Node is missing")?;
        let path = shell.var_os("PATH").unwrap_or_default();
        shell.set_var("PATH", env::join_paths(env::split_paths(&path).chain([programs]))?);
    }
    let _inside = shell.push_dir(folder);
    let (wanted, installed) = ("package-lock.json", "node_modules/.installed-lock.json");
    if shell.read_file(installed).ok() != Some(shell.read_file(wanted)?) {
        cmd!(shell, "npm ci --no-audit --no-fund").run()?;
        shell.copy_file(wanted, installed)?;
    }
    Ok(())
}

/// The browser that `CHROMIUM` names, one on the `PATH`, or else Debian's, installed now.
pub fn chromium(shell: &Shell) -> Result<PathBuf> {
    const ADVICE: &str = "install Chromium, or set CHROMIUM to its program";
    if let Some(found) = shell.var_os("CHROMIUM").map(Into::into).or(tools::find(CHROMIUM_NAMES)) {
        return Ok(found);
    }
    ensure!(tools::find(&["apt-get"]).is_some(), ADVICE);
    let sudo: &[&str] = if cmd!(shell, "id -u").read()? == "0" { &[] } else { &["sudo"] };
    let apt = |task: &[&str]| {
        cmd!(shell, "env {sudo...} env DEBIAN_FRONTEND=noninteractive apt-get -q {task...}").run()
    };
    apt(&["update"]).context(ADVICE)?;
    apt(&["install", "-y", "--no-install-recommends", "chromium"]).context(ADVICE)?;
    tools::find(CHROMIUM_NAMES).context(ADVICE)
}
