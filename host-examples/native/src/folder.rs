//! The shared folder: where each file lies, and how one appears whole or not at all.

use anyhow::{Context, Result, ensure};
use lakepress_core::{NodeId, TabletId, TxnId, Version};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const INPUT_FORMAT: u32 = 1;
const SEGMENT_EXTENSION: &str = "seg";

#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

/// One file of a tablet, named by the transaction that wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    pub txn: TxnId,
    pub rows: u64,
    pub bytes: u64,
}

/// A partition's files at one version. A node reads this to learn what its tablets hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub version: Version,
    pub tablets: BTreeMap<TabletId, Vec<Segment>>,
}

impl Manifest {
    pub fn new(version: Version, tablets: BTreeMap<TabletId, Vec<Segment>>) -> Self {
        Self { format: INPUT_FORMAT, version, tablets }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let manifest: Self = serde_json::from_slice(&fs::read(path)?)?;
            ensure!(manifest.format == INPUT_FORMAT, "format {} is unknown", manifest.format);
            Ok(manifest)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

impl Folder {
    pub fn catalog(&self) -> PathBuf {
        self.0.join("catalog.db")
    }

    pub fn leader_lock(&self) -> PathBuf {
        self.0.join("leader.lock")
    }

    /// Vacuum locks this for each pass. A backup or a check shares it, to keep vacuum out.
    pub fn vacuum_lock(&self) -> PathBuf {
        self.0.join("vacuum.lock")
    }

    pub fn admin_address(&self) -> PathBuf {
        self.0.join("admin.address")
    }

    pub fn admin_token(&self) -> PathBuf {
        self.0.join("admin.token")
    }

    pub fn nodes(&self) -> PathBuf {
        self.0.join("nodes")
    }

    pub fn node(&self, node: NodeId) -> PathBuf {
        self.nodes().join(node.to_string())
    }

    pub fn node_threads(&self, node: NodeId) -> PathBuf {
        self.node(node).with_added_extension("threads")
    }

    pub fn data(&self) -> PathBuf {
        self.0.join("data")
    }

    /// Only the host makes this, so a node cannot write for a transaction that was cleaned up.
    pub fn txn(&self, txn: TxnId) -> PathBuf {
        self.data().join(txn.to_string())
    }

    pub fn input(&self, txn: TxnId) -> PathBuf {
        self.txn(txn).join("input.json")
    }

    pub fn segment(&self, txn: TxnId, tablet: TabletId) -> PathBuf {
        self.txn(txn).join(format!("{tablet}.{SEGMENT_EXTENSION}"))
    }
}

/// Who may read a new file.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    Owner,
    /// Whoever the umask allows.
    Anyone,
}

/// A file beside `path` that is deleted unless it is persisted.
pub fn draft(path: &Path, readers: Readers) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if readers == Readers::Anyone {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    builder.tempfile_in(path.parent().unwrap_or(path))
}

pub fn replace(path: &Path, text: &str, readers: Readers) -> Result<()> {
    let write = || {
        let mut file = draft(path, readers)?;
        writeln!(file, "{text}")?;
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Opens an empty file that is there to be locked, and creates it if need be.
pub fn lock_file(path: &Path) -> io::Result<File> {
    let writable = File::options().read(true).append(true).create(true).open(path);
    writable.or_else(|error| File::open(path).map_err(|_| error))
}

/// Puts a folder's list of names on disk, which syncing a file in it does not.
pub fn sync_names(folder: &Path) -> io::Result<()> {
    let synced = if cfg!(unix) { File::open(folder).and_then(|it| it.sync_all()) } else { Ok(()) };
    synced.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", folder.display())))
}

/// The entries of a folder whose names are numbers as this program writes them, so not `007`.
pub fn numbered(folder: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let number = entry
            .file_name()
            .to_str()
            .and_then(|name| name.parse().ok().filter(|number: &u64| number.to_string() == name));
        found.extend(number.map(|number| (number, entry.path())));
    }
    Ok(found)
}

/// Whether a transaction's folder has a finished segment.
pub fn holds_segment(folder: &Path) -> Result<bool> {
    let look = || {
        for entry in fs::read_dir(folder)? {
            if entry?.path().extension().is_some_and(|it| it == SEGMENT_EXTENSION) {
                return Ok(true);
            }
        }
        io::Result::Ok(false)
    };
    look().with_context(|| format!("cannot read {}", folder.display()))
}
