//! Deleting what no version needs: replaced inputs, and whatever failed writers left.

use super::integrity::{self, LiveSegment};
use super::{Lake, rows, txns};
use crate::{folder, locked, wall_clock_ms};
use anyhow::Result;
use lakepress_core::{PartitionId, TabletId, TxnId};
use std::collections::HashSet;
use std::fs::TryLockError;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// How long an ended transaction is remembered, and with it a load's label.
const KEEP_TXNS_MS: u64 = 3 * 86_400_000;

/// What came of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vacuumed {
    /// This many files.
    Deleted(u64),
    /// A backup or a check is reading the lake.
    LockedOut,
}

/// What to keep, as of one instant. A file that is unneeded then stays so, because no version from
/// before the last published compaction can be pinned anew.
#[derive(Default)]
struct Plan {
    last_txn: u64,
    open_txns: HashSet<u64>,
    live: Vec<LiveSegment>,
    /// The live segments, and those of pinned versions.
    needed: HashSet<PathBuf>,
    /// Tablet and transaction.
    replaced: Vec<[u64; 2]>,
}

impl Lake {
    /// Deletes unneeded files and aborts transactions that timed out. While a live segment is
    /// missing it does neither, since a file that looks unneeded may be the only copy of its rows.
    pub fn vacuum(&self) -> Result<Vacuumed> {
        let lock = folder::lock_file(&self.folder.vacuum_lock())?;
        match lock.try_lock() {
            // Vacuum is also how a host learns that it was replaced.
            Err(TryLockError::WouldBlock) => return self.transact(|_| Ok(Vacuumed::LockedOut)),
            taken => taken?,
        }
        // Listed first, so that the plan knows the transaction of every folder.
        let folders = folder::numbered(&self.folder.data())?;
        let plan = self.plan()?;
        integrity::require_present(&plan.live, &self.folder)?;
        // Files are deleted before the catalog is updated, which on a full disk needs the room.
        let (mut deleted, mut first_error) = (0, Ok(()));
        for (txn, path) in folders {
            if txn <= plan.last_txn && !plan.open_txns.contains(&txn) {
                let swept = sweep(&path, &plan.needed).map(|files| deleted += files);
                first_error = first_error.and(swept);
            }
        }
        self.transact(|tx| {
            for key in &plan.replaced {
                let sql = "DELETE FROM segments WHERE tablet_id = ? AND txn_id = ?";
                tx.prepare_cached(sql)?.execute(*key)?;
            }
            let now_ms = wall_clock_ms();
            let sql = "UPDATE txns SET state = 'aborted', ended_ms = ?1
                WHERE ended_ms IS NULL AND state = 'prepare' AND deadline_ms <= ?1";
            tx.execute(sql, [now_ms])?;
            tx.execute(
                "DELETE FROM txns WHERE ended_ms < ?",
                [now_ms.saturating_sub(KEEP_TXNS_MS)],
            )?;
            Ok(())
        })?;
        Ok(first_error.map(|()| Vacuumed::Deleted(deleted))?)
    }

    fn plan(&self) -> Result<Plan> {
        self.transact(|tx| {
            let pins = locked(&self.pins).clone();
            let (last_txn, live) = (txns::last_id(tx)?, integrity::live_segments(tx)?);
            let mut plan = Plan { last_txn, live, ..Plan::default() };
            let sql = "SELECT id FROM txns WHERE ended_ms IS NULL";
            plan.open_txns.extend(rows(tx, sql, [], |row| row.get::<_, u64>(0))?);
            let sql = "SELECT s.tablet_id, s.txn_id, s.removed, p.id, coalesce(
                    (SELECT min(read_version) FROM txns
                        WHERE partition_id = p.id AND ended_ms IS NULL AND state = 'prepare'),
                    p.visible_version)
                FROM segments s
                JOIN tablets t ON t.id = s.tablet_id JOIN partitions p ON p.id = t.partition_id";
            rows(tx, sql, [], |row| {
                let (tablet, txn, oldest_read): (_, _, u64) =
                    (row.get(0)?, row.get(1)?, row.get(4)?);
                let pinned = pins.get(&PartitionId(row.get(3)?));
                let oldest = pinned.map_or(oldest_read, |pinned| pinned.0.min(oldest_read));
                if row.get::<_, Option<u64>>(2)?.is_some_and(|removed| removed <= oldest) {
                    plan.replaced.push([tablet, txn]);
                } else {
                    plan.needed.insert(self.folder.segment(TxnId(txn), TabletId(tablet)));
                }
                Ok(())
            })?;
            Ok(plan)
        })
    }
}

/// A node that was told to stop may still be making or removing a file here; the next pass sees it.
fn sweep(folder: &Path, needed: &HashSet<PathBuf>) -> io::Result<u64> {
    let settled = |result: io::Result<()>| match result {
        Err(error) => match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::DirectoryNotEmpty => Ok(false),
            kind => Err(io::Error::new(kind, format!("{}: {error}", folder.display()))),
        },
        Ok(()) => Ok(true),
    };
    let (mut deleted, mut kept) = (0, false);
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if needed.contains(&path) {
            kept = true;
        } else {
            deleted += u64::from(settled(fs::remove_file(path))?);
        }
    }
    if !kept {
        settled(fs::remove_dir(folder))?;
    }
    Ok(deleted)
}
