//! The rows of each result, as values.

use crate::text::{Column, Row};
use crate::{Error, Release};
use lakepress_core::Scores;
use lakepress_core::limits::MAX_TABLETS;

/// Where a row stood: the index of its input, and its line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub file: usize,
    pub line: usize,
}

#[derive(Clone, Debug)]
pub struct PartitionRow {
    pub id: u64,
    pub name: Box<str>,
    /// The index of its [`TableRow`].
    pub table: usize,
    pub buckets: usize,
    pub scores: Scores,
    pub version: Option<u64>,
    pub next_version: Option<u64>,
    pub compacted_version: Option<u64>,
    /// It is from `partitions_meta`, whose scores are not rounded.
    pub precise: bool,
    pub place: Place,
}

/// What is known of a table, which may be no more than that one result listed its partitions.
#[derive(Clone, Debug, Default)]
pub struct TableRow {
    pub db: Option<String>,
    pub name: Option<String>,
    /// The ids of its database and of itself.
    pub ids: Option<(u64, u64)>,
    /// A better known table that listed one of the same partitions.
    pub same_as: Option<usize>,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct JobRow {
    /// `db.table.name`, or from 3.3 `db.table.id`.
    pub label: String,
    pub txn: u64,
    pub started_ms: u64,
    pub committed_ms: Option<u64>,
    pub finished_ms: Option<u64>,
    pub error: Option<String>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug)]
pub struct TabletRow {
    pub id: u64,
    pub node: u64,
    pub txn: u64,
    /// It waits for one of its node's threads.
    pub queued: bool,
    pub percent: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct NodeRow {
    pub id: u64,
    pub address: Option<String>,
    pub alive: bool,
    pub heartbeat_ms: Option<u64>,
    pub error: Option<String>,
    pub release: Option<Release>,
    pub warehouse: Option<String>,
    pub place: Place,
}

impl PartitionRow {
    pub fn read(row: &Row, table: usize, place: Place) -> Result<Self, Error> {
        let buckets = usize::try_from(row.id(Column::Buckets)?).unwrap_or(usize::MAX);
        if buckets > MAX_TABLETS {
            return Err(row.fault(Column::Buckets, &format!("exceeds the limit of {MAX_TABLETS}")));
        }
        Ok(Self {
            id: row.id(Column::PartitionId)?,
            name: row.name(Column::PartitionName).unwrap_or_default().into(),
            table,
            buckets: buckets.max(1),
            scores: Scores {
                avg: row.score(Column::AvgCs)?,
                p50: row.score(Column::P50Cs)?,
                max: row.score(Column::MaxCs)?,
            },
            version: row.integer(Column::VisibleVersion)?,
            next_version: row.integer(Column::NextVersion)?,
            compacted_version: row.integer(Column::CompactVersion)?,
            precise: row.header.has(Column::TableName),
            place,
        })
    }
}

/// The database's and the table's id in a path that ends `/db<id>/<table id>/<partition id>`.
pub fn ids_in_path(path: &str) -> Option<(u64, u64)> {
    let mut parts = path.trim_end_matches('/').rsplit('/').skip(1);
    let (table, db) = (parts.next()?, parts.next()?.to_ascii_lowercase());
    Some((db.strip_prefix("db")?.parse().ok()?, table.parse().ok()?))
}

impl JobRow {
    pub fn read(row: &Row, place: Place) -> Result<Self, Error> {
        Ok(Self {
            label: row.required(Column::Partition, Ok(row.name(Column::Partition)))?.into(),
            txn: row.id(Column::TxnId)?,
            started_ms: row.required(Column::StartTime, row.time(Column::StartTime))?,
            committed_ms: row.time(Column::CommitTime)?,
            finished_ms: row.time(Column::FinishTime)?,
            error: row.text(Column::Error).map(first_line),
            place,
        })
    }
}

impl TabletRow {
    pub fn read(row: &Row) -> Result<Self, Error> {
        Ok(Self {
            id: row.id(Column::TabletId)?,
            node: row.id(Column::BeId)?,
            txn: row.id(Column::TxnId)?,
            queued: row.header.has(Column::StartTime) && row.text(Column::StartTime).is_none(),
            percent: row.integer(Column::Progress)?.map(|percent| percent.min(100)),
        })
    }
}

impl NodeRow {
    pub fn read(
        row: &Row,
        id: Column,
        heartbeat_ms: Option<u64>,
        place: Place,
    ) -> Result<Self, Error> {
        Ok(Self {
            id: row.id(id)?,
            address: row.text(Column::Ip).map(String::from),
            alive: row.flag(Column::Alive)?,
            heartbeat_ms,
            error: row.text(Column::ErrMsg).map(first_line),
            release: row.text(Column::Version).and_then(|version| version.parse().ok()),
            warehouse: row.text(Column::WarehouseName).map(String::from),
            place,
        })
    }
}

/// The lines after it are a stack trace.
fn first_line(error: &str) -> String {
    error.lines().next().unwrap_or_default().trim_end().into()
}
