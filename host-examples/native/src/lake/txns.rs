//! Beginning and aborting transactions: loads, compactions and reads.

use super::{Lake, catalog, rows};
use crate::driver::Unfinished;
use crate::folder::Manifest;
use crate::wall_clock_ms;
use anyhow::{Context, Result};
use lakepress_core::{Leftover, PartitionId, Start, TableId, TxnId, Version, limits};
use rusqlite::{OptionalExtension, Transaction, params};
use serde::{Deserialize, Serialize};
use std::fs;

/// How long a load or a read may stay open.
const CLIENT_TIMEOUT_MS: u64 = 600_000;
const MAX_LABEL_BYTES: usize = 128;

/// What a writer is to do about a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "state", content = "txn")]
pub enum LoadState {
    /// Write its segments and commit.
    Prepare(TxnId),
    /// Nothing: an earlier attempt succeeded.
    Visible(TxnId),
}

pub struct Txn {
    pub id: TxnId,
    pub kind: String,
    pub partition: PartitionId,
    pub aborted: bool,
    /// The version that it makes, once it is committed.
    pub version: Option<Version>,
    pub began_ms: u64,
    pub deadline_ms: u64,
}

impl Lake {
    /// A label is loaded at most once, so a writer that is unsure of a commit just begins again.
    pub fn begin_load(&self, partition: PartitionId, label: &str) -> Result<LoadState> {
        let fits = (1..=MAX_LABEL_BYTES).contains(&label.len());
        require!(fits, InvalidValue at "label", "a label has 1 to {MAX_LABEL_BYTES} bytes");
        self.transact(|tx| {
            catalog::partition(tx, partition)?;
            let sql =
                "SELECT id FROM txns WHERE kind = 'load' AND state != 'aborted' AND label = ?";
            if let Some(id) = tx.query_row(sql, [label], |row| row.get(0)).optional()? {
                let earlier = txn(tx, TxnId(id))?;
                let owner = earlier.partition;
                require!(owner == partition, "the label `{label}` belongs to partition {owner}");
                if earlier.version.is_some() {
                    return Ok(LoadState::Visible(earlier.id));
                }
                abort(tx, earlier.id)?;
            }
            let id = begin(tx, "load", label, partition, None, CLIENT_TIMEOUT_MS)?;
            self.make_folder(id)?;
            Ok(LoadState::Prepare(id))
        })
    }

    /// Pins the visible version until the transaction is aborted.
    pub fn begin_read(&self, partition: PartitionId) -> Result<(TxnId, Manifest)> {
        self.transact(|tx| {
            let version = catalog::partition(tx, partition)?.version;
            let id = begin(tx, "read", "", partition, Some(version), CLIENT_TIMEOUT_MS)?;
            Ok((id, catalog::manifest(tx, partition, version)?))
        })
    }

    pub fn begin_compaction(&self, start: &Start) -> Result<TxnId> {
        let Start { partition, version, .. } = *start;
        self.transact(|tx| {
            let known = catalog::partition(tx, partition)?;
            let sql = "SELECT id FROM txns
                WHERE kind = 'compaction' AND ended_ms IS NULL AND partition_id = ?";
            let open = rows(tx, sql, [partition.0], |row| row.get::<_, u64>(0))?;
            require!(open.is_empty(), "partition {partition} has a job, transaction {}", open[0]);
            require!(
                (known.compacted_version..=known.version).contains(&version),
                "version {version} of partition {partition} is replaced, or not visible"
            );
            let timeout_ms = start.txn_timeout_s.saturating_mul(1_000);
            let id = begin(tx, "compaction", &start.label, partition, Some(version), timeout_ms)?;
            // The files are written inside the transaction, so that a full disk rolls the begin back.
            self.make_folder(id)?;
            let input = serde_json::to_vec(&catalog::manifest(tx, partition, version)?)?;
            let path = self.folder.input(id);
            fs::write(&path, input).with_context(|| format!("cannot write {}", path.display()))?;
            Ok(id)
        })
    }

    pub fn abort(&self, id: TxnId) -> Result<()> {
        self.transact(|tx| {
            require!(txn(tx, id)?.version.is_none(), "transaction {id} is committed");
            abort(tx, id)
        })
    }

    pub fn txn(&self, id: TxnId) -> Result<Txn> {
        self.transact(|tx| txn(tx, id))
    }

    pub fn unfinished_compactions(&self) -> Result<Vec<Unfinished>> {
        let sql = "SELECT t.id, p.table_id, p.id, t.state = 'committed'
            FROM txns t JOIN partitions p ON p.id = t.partition_id
            WHERE t.kind = 'compaction' AND t.ended_ms IS NULL";
        self.transact(|tx| {
            Ok(rows(tx, sql, [], |row| {
                let (txn, table) = (TxnId(row.get(0)?), TableId(row.get(1)?));
                let leftover = Leftover::new(txn, table, PartitionId(row.get(2)?));
                Ok(Unfinished { leftover, committed: row.get(3)? })
            })?)
        })
    }

    /// How many of the remembered compactions are in a state.
    pub fn compactions(&self, state: &str) -> Result<u64> {
        let sql = "SELECT count(*) FROM txns WHERE kind = 'compaction' AND state = ?";
        self.transact(|tx| Ok(tx.query_row(sql, [state], |row| row.get(0))?))
    }

    /// The id of a begin that was rolled back is given out again, so its folder may exist.
    fn make_folder(&self, id: TxnId) -> Result<()> {
        let path = self.folder.txn(id);
        fs::create_dir_all(&path).with_context(|| format!("cannot create {}", path.display()))
    }
}

pub fn txn(tx: &Transaction, id: TxnId) -> Result<Txn> {
    let sql = "SELECT kind, partition_id, state = 'aborted', version, began_ms, deadline_ms
        FROM txns WHERE id = ?";
    let mut found = rows(tx, sql, [id.0.cast_signed()], |row| {
        Ok(Txn {
            id,
            kind: row.get(0)?,
            partition: PartitionId(row.get(1)?),
            aborted: row.get(2)?,
            version: row.get::<_, Option<u64>>(3)?.map(Version),
            began_ms: row.get(4)?,
            deadline_ms: row.get(5)?,
        })
    })?;
    require!(!found.is_empty(), UnknownId at "txn", "there is no transaction {id}");
    Ok(found.remove(0))
}

/// The highest id that a transaction was ever given.
pub fn last_id(tx: &Transaction) -> Result<u64> {
    let sql = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'txns'";
    Ok(tx.query_row(sql, [], |row| row.get(0))?)
}

fn begin(
    tx: &Transaction,
    kind: &str,
    label: &str,
    partition: PartitionId,
    reads: Option<Version>,
    timeout_ms: u64,
) -> Result<TxnId> {
    let now_ms = wall_clock_ms();
    let deadline_ms = now_ms.saturating_add(timeout_ms).min(limits::MAX_TIME_MS);
    tx.execute(
        "INSERT INTO txns (kind, label, partition_id, state, read_version, began_ms, deadline_ms)
            VALUES (?, ?, ?, 'prepare', ?, ?, ?)",
        params![kind, label, partition.0, reads.map(|version| version.0), now_ms, deadline_ms],
    )?;
    Ok(TxnId(tx.last_insert_rowid().cast_unsigned()))
}

fn abort(tx: &Transaction, id: TxnId) -> Result<()> {
    let sql = "UPDATE txns SET state = 'aborted', ended_ms = ? WHERE id = ? AND state = 'prepare'";
    Ok(tx.execute(sql, [wall_clock_ms(), id.0]).map(drop)?)
}
