//! Checking and copying a lake from outside its host, whether one runs or not.
//!
//! Both keep vacuum out with a shared lock, so every segment that the catalog lists at their start
//! is still there at their end. Loads and compactions go on meanwhile.

use super::integrity::{self, Fault, Incomplete, LiveSegment};
use crate::folder::{self, Folder};
use crate::wall_clock_ms;
use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags};
use serde::Serialize;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{self, Path};

/// What a lake holds in its visible and committed versions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Contents {
    /// The segments that the catalog needs.
    pub segments: u64,
    /// Their size.
    pub bytes: u64,
    /// Those that are missing or damaged.
    pub faults: Vec<Fault>,
}

/// Reads every segment that the lake's catalog needs, and names those that are missing or damaged.
/// It changes no segment and nothing in the catalog.
pub fn check(lake: &Path) -> Result<Contents> {
    let folder = Folder(lake.into());
    let check = || {
        let (mut db, _no_vacuum) = open_for_reading(&folder)?;
        let newest_writer = integrity::newest_writer(&folder, 0)?;
        let tx = db.transaction()?;
        let verdict: String = tx.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        ensure!(verdict == "ok", "catalog.db is damaged: {verdict}");
        let segments = integrity::live_segments(&tx)?;
        let current = integrity::require_current(&tx, newest_writer);
        // An open read would keep the host from shortening the catalog's log.
        drop(tx);
        let contents = inspect(&segments, &folder);
        if contents.faults.is_empty() { current.map(|()| contents) } else { Ok(contents) }
    };
    check().with_context(|| format!("cannot check the lake in {}", lake.display()))
}

/// Writes the lake as it is at one instant to a new or empty folder, where a host can lead it.
/// The copy is read through and synced before it gets its name, so it appears whole or not at all.
pub fn backup(lake: &Path, target: &Path) -> Result<Contents> {
    let source = Folder(lake.into());
    let write = || {
        let (db, _no_vacuum) = open_for_reading(&source)?;
        let target = match fs::read_dir(target) {
            Ok(mut entries) => {
                ensure!(entries.next().is_none(), "the folder is not empty");
                target.canonicalize()?
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => path::absolute(target)?,
            Err(error) => return Err(error.into()),
        };
        let parent = target.parent().context("it has no parent folder")?;
        fs::create_dir_all(parent)?;
        let inside = parent.canonicalize()?.starts_with(source.data().canonicalize()?);
        ensure!(!inside, "vacuum would delete a backup inside the lake's data folder");

        let draft = tempfile::Builder::new().prefix("unfinished-backup-").tempdir_in(parent)?;
        let copy = Folder(draft.path().into());
        let segments = copy_catalog(&db, &copy)?;
        integrity::require_present(&segments, &source)?;
        copy_segments(&segments, &source, &copy)?;
        let contents = inspect(&segments, &copy);
        ensure!(contents.faults.is_empty(), Incomplete(contents.faults));
        fs::rename(&draft, &target)?;
        folder::sync_names(parent)?;
        Ok(contents)
    };
    write().with_context(|| format!("cannot back up {} to {}", lake.display(), target.display()))
}

fn open_for_reading(folder: &Folder) -> Result<(Connection, File)> {
    ensure!(folder.catalog().try_exists()?, "it has no catalog.db");
    let db = Connection::open_with_flags(folder.catalog(), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    super::require_known_schema(&db)?;
    let lock = folder::lock_file(&folder.vacuum_lock())?;
    lock.lock_shared()?;
    Ok((db, lock))
}

fn inspect(segments: &[LiveSegment], folder: &Folder) -> Contents {
    Contents {
        segments: segments.len() as u64,
        bytes: segments.iter().map(|segment| segment.bytes).sum(),
        faults: segments.iter().filter_map(|segment| segment.fault(folder, true)).collect(),
    }
}

/// Open transactions cannot go on in the copy, so it has them aborted and lacks what they pinned.
fn copy_catalog(source: &Connection, copy: &Folder) -> Result<Vec<LiveSegment>> {
    let path = copy.catalog();
    source.execute("VACUUM INTO ?", [path.to_str().context("the path is not UTF-8")?])?;
    let mut db = Connection::open(&path)?;
    let tx = db.transaction()?;
    let sql = "UPDATE txns SET state = 'aborted', ended_ms = ? WHERE state = 'prepare'";
    tx.execute(sql, [wall_clock_ms()])?;
    tx.execute(
        "DELETE FROM segments WHERE removed <= (SELECT p.visible_version
            FROM tablets t JOIN partitions p ON p.id = t.partition_id WHERE t.id = tablet_id)",
        [],
    )?;
    let segments = integrity::live_segments(&tx)?;
    tx.commit()?;
    drop(db);
    File::options().write(true).open(path)?.sync_all()?;
    Ok(segments)
}

fn copy_segments(segments: &[LiveSegment], source: &Folder, copy: &Folder) -> Result<()> {
    fs::create_dir(copy.data())?;
    folder::lock_file(&copy.vacuum_lock())?;
    let txns: BTreeSet<_> = segments.iter().map(|segment| segment.txn).collect();
    txns.iter().try_for_each(|txn| fs::create_dir(copy.txn(*txn)))?;
    for &LiveSegment { txn, tablet, .. } in segments {
        let (from, to) = (source.segment(txn, tablet), copy.segment(txn, tablet));
        let copied = || {
            let mut file = File::create_new(&to)?;
            io::copy(&mut File::open(&from)?, &mut file)?;
            file.sync_all()
        };
        copied().with_context(|| format!("cannot copy {}", from.display()))?;
    }
    let folders = txns.iter().map(|txn| copy.txn(*txn)).chain([copy.data(), copy.0.clone()]);
    Ok(folders.into_iter().try_for_each(|path| folder::sync_names(&path))?)
}
