//! A commit gives a transaction's files a version; a publish makes that version visible.

use super::catalog::{self, PartitionInfo};
use super::txns::{Txn, txn};
use super::{Lake, is_refusal, rows};
use crate::driver::Failure;
use crate::folder::{self, Folder};
use crate::segment::Reader;
use crate::wall_clock_ms;
use anyhow::{Result, bail};
use lakepress_core::{Commit, TabletId, TxnId, Version};
use rusqlite::{Transaction, params};
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};

/// A segment that was read through and found sound.
struct Output {
    tablet: TabletId,
    replaces: Vec<TxnId>,
    rows: u64,
    bytes: u64,
}

impl Lake {
    /// Commits and publishes a load in one step. Repeating it is harmless.
    pub fn commit_load(&self, id: TxnId, tablets: &BTreeSet<TabletId>) -> Result<PartitionInfo> {
        // Checked first, because any later refusal aborts the transaction, and this one may be a job's.
        require!(self.txn(id)?.kind == "load", "transaction {id} is not a load");
        let outputs = outputs(&self.folder, id, tablets.iter().copied(), false);
        let committed = self.transact(|tx| {
            let txn = txn(tx, id)?;
            let version = commit(tx, &txn, outputs)?;
            publish(tx, &txn, version)
        });
        self.abort_if_refused(id, committed)
    }

    /// In a partial commit, a tablet with no output keeps its files. Repeating it is harmless.
    pub fn commit_compaction(&self, request: &Commit) -> Result<()> {
        let tablets = request.tasks.iter().flat_map(|task| task.tablets.iter().copied());
        let outputs = outputs(&self.folder, request.txn, tablets, request.partial);
        let committed = self.transact(|tx| commit(tx, &txn(tx, request.txn)?, outputs).map(drop));
        self.abort_if_refused(request.txn, committed)
    }

    /// An earlier attempt whose sync failed could still come back from SQLite's log after a crash.
    /// A refusal of a commit is certain only once an abort is on disk in its place.
    pub fn abort_if_refused<T>(&self, id: TxnId, outcome: Result<T>) -> Result<T> {
        if outcome.as_ref().is_err_and(is_refusal) {
            self.abort(id)?;
        }
        outcome
    }

    /// Gives the transaction's version, and the partition as it is now. Repeating it is harmless.
    pub fn publish(&self, id: TxnId) -> Result<(Version, PartitionInfo)> {
        self.transact(|tx| {
            let txn = txn(tx, id)?;
            let Some(version) = txn.version else {
                bail!(Failure::Refused(format!("transaction {id} is not committed")));
            };
            Ok((version, publish(tx, &txn, version)?))
        })
    }
}

/// Publishes whatever a job of an earlier leader wrote, however long ago it timed out.
pub fn roll_forward(tx: &Transaction, folder: &Folder, id: TxnId) -> Result<()> {
    let txn = Txn { deadline_ms: u64::MAX, ..txn(tx, id)? };
    let tablets = catalog::partition(tx, txn.partition)?.tablets;
    let version = commit(tx, &txn, outputs(folder, id, tablets.into_iter(), true))?;
    publish(tx, &txn, version).map(drop)
}

/// Reads each output through, because its inputs will be deleted once it is published.
fn outputs(
    folder: &Folder,
    id: TxnId,
    tablets: impl Iterator<Item = TabletId>,
    partial: bool,
) -> Result<Vec<Output>> {
    let read = |tablet| {
        let path = folder.segment(id, tablet);
        let mut reader = Reader::open(&path)?;
        let (rows, bytes) = (reader.count_rows()?, fs::metadata(path)?.len());
        io::Result::Ok(Output { tablet, replaces: reader.replaces, rows, bytes })
    };
    let mut outputs = Vec::new();
    for tablet in tablets {
        match read(tablet) {
            Ok(output) => outputs.push(output),
            Err(error) if partial && error.kind() == ErrorKind::NotFound => {}
            Err(error) => bail!(Failure::Refused(error.to_string())),
        }
    }
    // Writers sync their files; the names must be on disk as well before the catalog has them.
    for path in [folder.txn(id), folder.data()] {
        folder::sync_names(&path).map_err(|error| Failure::Refused(error.to_string()))?;
    }
    Ok(outputs)
}

/// `outputs` counts only if this is not a repeat, for by then its files may have been replaced.
fn commit(tx: &Transaction, txn: &Txn, outputs: Result<Vec<Output>>) -> Result<Version> {
    let id = txn.id;
    if let Some(version) = txn.version {
        return Ok(version);
    }
    require!(wall_clock_ms() < txn.deadline_ms, "transaction {id} timed out");
    require!(!txn.aborted, "transaction {id} was aborted");
    let sql = "UPDATE partitions SET committed_version = committed_version + 1 WHERE id = ?
        RETURNING committed_version";
    let version: u64 = tx.query_row(sql, [txn.partition.0], |row| row.get(0))?;
    for output in outputs? {
        add(tx, txn, version, &output)?;
    }
    tx.execute("UPDATE txns SET state = 'committed', version = ? WHERE id = ?", [version, id.0])?;
    Ok(Version(version))
}

fn add(tx: &Transaction, txn: &Txn, version: u64, output: &Output) -> Result<()> {
    let (tablet, partition) = (output.tablet, txn.partition);
    let sql = "SELECT 1 FROM tablets WHERE id = ? AND partition_id = ?";
    let belongs = tx.prepare_cached(sql)?.exists(params![tablet.0.cast_signed(), partition.0])?;
    require!(belongs, "partition {partition} has no tablet {tablet}");
    if txn.kind == "load" {
        require!(output.replaces.is_empty(), "a load cannot replace segments of tablet {tablet}");
    } else {
        let mut replaced_rows = 0;
        for input in &output.replaces {
            let sql = "UPDATE segments SET removed = ?
                WHERE tablet_id = ? AND txn_id = ? AND removed IS NULL RETURNING rows";
            let key = params![version, tablet.0, input.0.cast_signed()];
            let live = rows(tx, sql, key, |row| row.get::<_, u64>(0))?;
            require!(!live.is_empty(), "tablet {tablet} has no segment of transaction {input}");
            replaced_rows += live[0];
        }
        let rows = output.rows;
        require!(rows == replaced_rows, "tablet {tablet}: {replaced_rows} rows became {rows}");
    }
    if output.rows > 0 {
        let sql = "INSERT INTO segments VALUES (?, ?, ?, ?, ?, NULL)";
        tx.prepare_cached(sql)?.execute([
            tablet.0,
            txn.id.0,
            output.rows,
            output.bytes,
            version,
        ])?;
    }
    Ok(())
}

/// Versions become visible in order, so this publishes all earlier commits too.
fn publish(tx: &Transaction, txn: &Txn, version: Version) -> Result<PartitionInfo> {
    let sql = "UPDATE txns SET state = 'visible', ended_ms = ?
        WHERE partition_id = ? AND ended_ms IS NULL AND version <= ? RETURNING version, kind";
    let key = [wall_clock_ms(), txn.partition.0, version.0];
    for (version, kind) in rows(tx, sql, key, |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))? {
        let sql = "UPDATE partitions SET visible_version = max(visible_version, ?),
            compacted_version = max(compacted_version, ?) WHERE id = ?";
        let compacted: u64 = if kind == "compaction" { version } else { 0 };
        tx.execute(sql, [version, compacted, txn.partition.0])?;
    }
    catalog::partition(tx, txn.partition)
}
