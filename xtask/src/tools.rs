//! Programs that tasks need, found on the machine or installed for this user.

use anyhow::{Context, Result, ensure};
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// Written last, so that an interrupted installation is done again.
const COMPLETE: &str = ".complete";

/// The first of these programs that is on the `PATH`.
pub fn find(names: &[&str]) -> Option<PathBuf> {
    names.iter().find_map(|name| which::which(name).ok())
}

/// Installs conda-forge packages under `name` in the user's cache, once for all checkouts, and
/// gives the folder of their programs. Give another name when the packages change.
pub fn conda(shell: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let cache = cache()?;
    let prefix = cache.join(name);
    let complete = prefix.join(COMPLETE);
    let _alone = lock(&cache.join(format!("{name}.lock")))?;
    if !complete.exists() {
        ensure!(
            find(&["micromamba"]).is_some(),
            "micromamba is needed to install {}: see https://mamba.readthedocs.io",
            packages.join(" ")
        );
        shell.remove_path(&prefix)?;
        let channel = ["--override-channels", "-c", "conda-forge"];
        cmd!(shell, "micromamba create -q -y -p {prefix} {channel...} {packages...}").run()?;
        shell.write_file(&complete, "")?;
    }
    Ok(prefix.join("bin"))
}

/// Whether [`conda`] has installed `name` already.
pub fn has_conda(name: &str) -> bool {
    cache().is_ok_and(|cache| cache.join(name).join(COMPLETE).exists())
}

/// Keeps other runs of xtask out until it is dropped.
pub fn lock(path: &Path) -> Result<File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let file = File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
    file.lock()?;
    Ok(file)
}

fn cache() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let base = base.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(base.context("set XDG_CACHE_HOME to a folder for tools")?.join("lakepress"))
}
