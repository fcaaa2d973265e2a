//! Programs that tasks need, found on the machine or installed for this user, and steps that run
//! only when their inputs have changed.

use anyhow::{Context, Result, ensure};
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;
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

/// Runs `step` unless `output` is newer than xtask's own source and all that is in `inputs`, as make
/// does. The step must write `output` last. Tests ask for their products from many processes at
/// once, so only one at a time gets here for each output.
pub fn make(
    shell: &Shell,
    output: &Path,
    inputs: &[&Path],
    step: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let name = output.file_name().context("the output has no name")?;
    let _alone = lock(&shell.current_dir().join("target/locks").join(name))?;
    let mut changed = SystemTime::UNIX_EPOCH;
    for input in inputs.iter().chain([&Path::new("xtask/src")]) {
        for entry in WalkDir::new(shell.current_dir().join(input)) {
            changed = changed.max(entry?.metadata()?.modified()?);
        }
    }
    let made = shell.current_dir().join(output).metadata().and_then(|file| file.modified());
    if made.is_ok_and(|made| made >= changed) { Ok(()) } else { step() }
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
