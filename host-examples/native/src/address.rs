//! The files in which the host and the nodes leave their addresses.
//!
//! A file outlives its process, and a copy of the lake has it too, so the address in it may belong
//! to another lake's process. A lock does neither: each process keeps its file locked, and an
//! unlocked file is ignored. A marker beside the file, `NAME.lock`, says that its writer follows
//! this rule. Without the marker, as for a node written by someone else, the address is trusted.

use crate::folder::{self, Readers};
use anyhow::{Context, Result, bail};
use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long a new process waits for the one that it replaces to end.
const HANDOVER: Duration = Duration::from_secs(1);
const HANDOVER_TRIES: u32 = 20;

/// Writes the address, which counts until the returned file is closed.
pub fn announce(path: &Path, address: SocketAddr) -> Result<File> {
    let write = || {
        folder::lock_file(&marker(path))?;
        let mut draft = folder::draft(path, Readers::Anyone)?;
        writeln!(draft, "{address}")?;
        // On Windows a lock would keep others from reading the file.
        if cfg!(unix) {
            draft.as_file().lock()?;
        }
        anyhow::Ok(draft.persist(path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Keeps any other process from claiming this address file until the returned file is closed.
pub async fn claim(path: &Path) -> Result<File> {
    let marker = marker(path);
    let cannot = || format!("cannot lock {}", marker.display());
    let file = folder::lock_file(&marker).with_context(cannot)?;
    for _ in 0..HANDOVER_TRIES {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(HANDOVER / HANDOVER_TRIES).await,
            Err(TryLockError::Error(error)) => return Err(error).with_context(cannot),
        }
    }
    bail!("another process holds {}", marker.display())
}

/// The address, or `None` if the process that wrote it does not run in this lake.
pub fn read(path: &Path) -> io::Result<Option<String>> {
    let mut file = File::open(path)?;
    if cfg!(unix) && marker(path).try_exists()? {
        match file.try_lock_shared() {
            Ok(()) => return Ok(None),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    let mut address = String::new();
    file.read_to_string(&mut address)?;
    Ok(Some(address.trim().into()))
}

fn marker(path: &Path) -> PathBuf {
    path.with_added_extension("lock")
}
