//! The arguments that name a cluster's exports, for `diagnose` and `import`.

use crate::input;
use crate::policy::PolicyFlags;
use anyhow::{Context, Result, ensure};
use lakepress_starrocks::{Diagnosis, Exports, Options, Release};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

/// What lies beside exports and is not one: notes, scripts, and lakepress's own output.
const NOT_EXPORTS: [&str; 4] = ["json", "md", "sh", "sql"];

#[derive(clap::Args)]
pub struct ExportFlags {
    /// Saved results and fe.conf, folders of them, or - for standard input (the default)
    paths: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl ExportFlags {
    pub fn release(&self) -> Option<Release> {
        self.policy.starrocks_version
    }

    pub fn diagnose(&self) -> Result<Diagnosis> {
        let mut options = Options::default();
        options.release = self.release();
        // Here the version describes the cluster, and is no change to try.
        let changes = PolicyFlags { starrocks_version: None, ..self.policy.clone() };
        options.changes = changes.layers()?.0.into_iter().map(|(_, changes)| changes).collect();
        ensure!(
            !self.paths.is_empty() || !io::stdin().is_terminal(),
            "give the cluster's exports; `lakepress diagnose --sql` prints the statements that make them"
        );
        let stdin = [PathBuf::from("-")];
        let mut exports = Exports::default();
        let mut subfolders = Vec::new();
        for path in if self.paths.is_empty() { &stdin[..] } else { &self.paths } {
            if !path.is_dir() {
                exports = exports.read(&input::name(path), input::bytes(path)?)?;
                continue;
            }
            let entries =
                entries(path).with_context(|| format!("cannot read {}", path.display()))?;
            let (folders, files): (Vec<_>, Vec<_>) =
                entries.into_iter().partition(|it| it.is_dir());
            ensure!(
                !files.is_empty(),
                "{} holds no exports; folders inside it are not read",
                path.display()
            );
            for file in files {
                exports = exports.read_if_known(&input::name(&file), input::bytes(&file)?)?;
            }
            subfolders.extend(folders.into_iter().filter(|folder| !self.paths.contains(folder)));
        }
        let mut diagnosis = exports.diagnose(&options)?;
        // They may hold another day's exports, or another cluster's.
        if !subfolders.is_empty() {
            let names = crate::output::list(subfolders.iter().map(|folder| folder.display()));
            diagnosis.report.warn(format!("Folders inside a folder were not read: {names}."));
        }
        Ok(diagnosis)
    }
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let other = path
            .extension()
            .is_some_and(|it| NOT_EXPORTS.iter().any(|known| it.eq_ignore_ascii_case(known)));
        !hidden && (path.is_dir() || path.is_file() && !other)
    });
    paths.sort();
    Ok(paths)
}
