//! Whether the catalog and the segment files belong together.

use super::{commit, rows, txns};
use crate::folder::{self, Folder};
use crate::segment::Reader;
use anyhow::{Result, ensure};
use lakepress_core::{TabletId, TxnId};
use rusqlite::Transaction;
use serde::Serialize;
use std::path::PathBuf;
use std::{fmt, fs, io};
use tracing::warn;

/// How many faults an error names before it only counts the rest.
const FAULTS_NAMED: usize = 3;

/// A segment that holds rows of a visible or committed version.
pub struct LiveSegment {
    pub partition: String,
    pub txn: TxnId,
    pub tablet: TabletId,
    pub rows: u64,
    pub bytes: u64,
}

/// A segment that the catalog needs and that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// Its path within the lake.
    pub path: PathBuf,
    /// The name of its partition.
    pub partition: String,
    /// The rows that it should hold.
    pub rows: u64,
    /// What is wrong: `missing`, or the damage.
    pub problem: String,
}

/// Some segments that the catalog needs are missing or damaged.
#[derive(Clone, Debug)]
pub struct Incomplete(pub Vec<Fault>);

impl LiveSegment {
    /// Looks at the file's size, and with `read` at every byte.
    pub fn fault(&self, folder: &Folder, read: bool) -> Option<Fault> {
        let path = folder.segment(self.txn, self.tablet);
        let differs = |unit, found, expected| {
            (found != expected).then(|| format!("it has {found} {unit} instead of {expected}"))
        };
        let look = || {
            let size = differs("bytes", fs::metadata(&path)?.len(), self.bytes);
            if size.is_some() || !read {
                return Ok(size);
            }
            io::Result::Ok(differs("rows", Reader::open(&path)?.count_rows()?, self.rows))
        };
        let problem = match look() {
            Ok(problem) => problem?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => "missing".into(),
            Err(error) => error.to_string().replace(&format!("{}: ", path.display()), ""),
        };
        let path = path.strip_prefix(&folder.0).unwrap_or(&path).into();
        Some(Fault { path, partition: self.partition.clone(), rows: self.rows, problem })
    }
}

pub fn live_segments(tx: &Transaction) -> Result<Vec<LiveSegment>> {
    let sql = "SELECT p.name, s.txn_id, s.tablet_id, s.rows, s.bytes FROM segments s
        JOIN tablets t ON t.id = s.tablet_id JOIN partitions p ON p.id = t.partition_id
        WHERE s.removed IS NULL OR s.removed > p.visible_version ORDER BY s.txn_id, s.tablet_id";
    Ok(rows(tx, sql, [], |row| {
        Ok(LiveSegment {
            partition: row.get(0)?,
            txn: TxnId(row.get(1)?),
            tablet: TabletId(row.get(2)?),
            rows: row.get(3)?,
            bytes: row.get(4)?,
        })
    })?)
}

/// Fails with [`Incomplete`] unless each segment is there, at its size.
pub fn require_present(segments: &[LiveSegment], folder: &Folder) -> Result<()> {
    let faults: Vec<_> = segments.iter().filter_map(|it| it.fault(folder, false)).collect();
    ensure!(faults.is_empty(), Incomplete(faults));
    Ok(())
}

/// Makes sure that a host can lead the lake without losing rows.
///
/// A catalog that was saved during a compaction lists the job's inputs, which vacuum has deleted
/// since. The job's output is then the only copy of those rows, so the job is finished here
/// instead of being aborted as a leftover. After an error the caller rolls all of it back.
pub fn reconcile(tx: &Transaction, folder: &Folder) -> Result<()> {
    require_current(tx, newest_writer(folder, txns::last_id(tx)?)?)?;
    let Err(error) = require_present(&live_segments(tx)?, folder) else { return Ok(()) };
    let Incomplete(faults) = error.downcast()?;
    let sql = "SELECT t.id, p.name FROM txns t JOIN partitions p ON p.id = t.partition_id
        WHERE t.kind = 'compaction' AND t.ended_ms IS NULL";
    for (id, partition) in rows(tx, sql, [], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))? {
        if faults.iter().any(|fault| fault.partition == partition) {
            if let Err(error) = commit::roll_forward(tx, folder, TxnId(id)) {
                return Err(error.context(Incomplete(faults)));
            }
            warn!(
                txn = id,
                partition, "a job's inputs are missing, so its output takes their place"
            );
        }
    }
    require_present(&live_segments(tx)?, folder)
}

/// The latest transaction after `after` that has written a segment. A begin that was rolled back
/// also leaves a folder, but nobody was told to write a segment there.
pub fn newest_writer(folder: &Folder, after: u64) -> Result<Option<u64>> {
    let mut folders = folder::numbered(&folder.data())?;
    folders.sort_unstable();
    for (txn, path) in folders.into_iter().rev().take_while(|(txn, _)| *txn > after) {
        if folder::holds_segment(&path)? {
            return Ok(Some(txn));
        }
    }
    Ok(None)
}

/// An old catalog would give out the ids of later transactions again, and then vacuum their files.
pub fn require_current(tx: &Transaction, newest_writer: Option<u64>) -> Result<()> {
    let (last, txn) = (txns::last_id(tx)?, newest_writer.unwrap_or(0));
    ensure!(
        txn <= last,
        "its catalog is older than its data: it ends at transaction {last}, but data/{txn} holds \
        a segment; restore the latest catalog.db together with its catalog.db-wal"
    );
    Ok(())
}

impl fmt::Display for Incomplete {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the catalog needs segments that are missing or damaged: ")?;
        for Fault { path, problem, .. } in self.0.iter().take(FAULTS_NAMED) {
            write!(f, "{} ({problem}); ", path.display())?;
        }
        write!(
            f,
            "{} in all. Nothing is deleted until they are back; `lakepress admin check` lists them",
            self.0.len()
        )
    }
}

impl std::error::Error for Incomplete {}
