//! Partitions, their tablets and their files.

use super::{Lake, rows};
use crate::folder::{Manifest, Segment};
use anyhow::Result;
use lakepress_core::{DbId, PartitionId, Scores, TableId, TabletId, TxnId, Version};
use rusqlite::{OptionalExtension, Transaction, params};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const MAX_TABLETS: u32 = 10_000;
const MAX_NAME_BYTES: usize = 256;

/// A partition at its visible version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PartitionInfo {
    /// The partition.
    pub id: PartitionId,
    /// Its table.
    pub table: TableId,
    /// Its database.
    pub db: DbId,
    /// `db.table.partition`.
    pub name: String,
    /// Its visible version.
    pub version: Version,
    /// The version that its last compaction made, or 0.
    pub compacted_version: Version,
    /// Its tablets.
    pub tablets: Vec<TabletId>,
    /// Its rows.
    pub rows: u64,
    /// A tablet's score is the number of its segments.
    pub scores: Scores,
    #[serde(skip)]
    pub(crate) segments: BTreeMap<TabletId, Vec<Segment>>,
}

impl Lake {
    /// Creates `db.table.partition`, or finds it if it exists with as many tablets.
    pub fn create_partition(&self, name: &str, tablets: u32) -> Result<PartitionInfo> {
        require!(
            name.len() <= MAX_NAME_BYTES,
            TooLarge at "name",
            "a name has at most {MAX_NAME_BYTES} bytes"
        );
        let parts: Vec<_> = name.split('.').collect();
        require!(
            parts.len() == 3 && !parts.contains(&""),
            InvalidValue at "name",
            "expected a name such as shop.orders.p1, found `{name}`"
        );
        require!(
            (1..=MAX_TABLETS).contains(&tablets),
            InvalidValue at "tablets",
            "expected 1 to {MAX_TABLETS} tablets, found {tablets}"
        );
        self.transact(|tx| {
            let sql = "SELECT id FROM partitions WHERE name = ?";
            if let Some(id) = tx.query_row(sql, [name], |row| row.get(0)).optional()? {
                let known = partition(tx, PartitionId(id))?;
                let count = known.tablets.len();
                require!(count == tablets as usize, "`{name}` exists, with {count} tablets");
                return Ok(known);
            }
            let (db, table) = (scope(tx, parts[0])?, scope(tx, &parts[..2].join("."))?);
            let id = new_id(tx)?;
            let sql = "INSERT INTO partitions (id, db_id, table_id, name) VALUES (?, ?, ?, ?)";
            tx.execute(sql, params![id, db, table, name])?;
            for _ in 0..tablets {
                tx.execute("INSERT INTO tablets VALUES (?, ?)", [new_id(tx)?, id])?;
            }
            partition(tx, PartitionId(id))
        })
    }

    pub fn partition(&self, id: PartitionId) -> Result<PartitionInfo> {
        self.transact(|tx| partition(tx, id))
    }

    pub fn partitions(&self) -> Result<Vec<PartitionInfo>> {
        self.transact(|tx| {
            let ids = rows(tx, "SELECT id FROM partitions ORDER BY id", [], |row| row.get(0))?;
            ids.into_iter().map(|id| partition(tx, PartitionId(id))).collect()
        })
    }

    /// The files of a version, which stay only while something pins it.
    pub fn manifest(&self, partition: PartitionId, version: Version) -> Result<Manifest> {
        self.transact(|tx| manifest(tx, partition, version))
    }
}

pub fn partition(tx: &Transaction, id: PartitionId) -> Result<PartitionInfo> {
    let sql = "SELECT table_id, db_id, name, visible_version, compacted_version
        FROM partitions WHERE id = ?";
    let mut found = rows(tx, sql, [id.0.cast_signed()], |row| {
        Ok(PartitionInfo {
            id,
            table: TableId(row.get(0)?),
            db: DbId(row.get(1)?),
            name: row.get(2)?,
            version: Version(row.get(3)?),
            compacted_version: Version(row.get(4)?),
            tablets: Vec::new(),
            rows: 0,
            scores: Scores::default(),
            segments: BTreeMap::new(),
        })
    })?;
    require!(!found.is_empty(), UnknownId at "partition", "there is no partition {id}");
    let mut info = found.remove(0);
    let files = manifest(tx, id, info.version)?.tablets;
    let scores: Vec<_> = files.values().map(|segments| segments.len() as f64).collect();
    info.scores = Scores::of_tablets(&scores);
    info.rows = files.values().flatten().map(|segment| segment.rows).sum();
    info.tablets = files.keys().copied().collect();
    info.segments = files;
    Ok(info)
}

pub fn manifest(tx: &Transaction, partition: PartitionId, version: Version) -> Result<Manifest> {
    let sql = "SELECT t.id, s.txn_id, s.rows, s.bytes FROM tablets t
        LEFT JOIN segments s
            ON s.tablet_id = t.id AND s.added <= ?2 AND (s.removed IS NULL OR s.removed > ?2)
        WHERE t.partition_id = ?1 ORDER BY t.id, s.txn_id";
    let mut tablets = BTreeMap::<_, Vec<_>>::new();
    rows(tx, sql, [partition.0, version.0], |row| {
        let segments = tablets.entry(TabletId(row.get(0)?)).or_default();
        if let Some(txn) = row.get(1)? {
            segments.push(Segment { txn: TxnId(txn), rows: row.get(2)?, bytes: row.get(3)? });
        }
        Ok(())
    })?;
    Ok(Manifest::new(version, tablets))
}

fn scope(tx: &Transaction, name: &str) -> Result<u64> {
    let known = tx.query_row("SELECT id FROM scopes WHERE name = ?", [name], |row| row.get(0));
    if let Some(id) = known.optional()? {
        return Ok(id);
    }
    let id = new_id(tx)?;
    tx.execute("INSERT INTO scopes VALUES (?, ?)", params![id, name])?;
    Ok(id)
}

fn new_id(tx: &Transaction) -> rusqlite::Result<u64> {
    tx.query_row("UPDATE lake SET last_id = last_id + 1 RETURNING last_id", [], |row| row.get(0))
}
