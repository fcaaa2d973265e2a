//! The rows of each result, as values.

use super::profile::Profile;
use crate::text::{Column, Row};
use crate::{Error, Release, words};
use lakepress_core::Scores;
use lakepress_core::limits::MAX_TABLETS;

/// A cache evicts before it reaches its quota, so it counts as full from this share.
const FULL_CACHE: f64 = 0.9;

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
    /// When that version became visible, and so when the scores last changed.
    pub version_ms: Option<u64>,
    pub next_version: Option<u64>,
    pub compacted_version: Option<u64>,
    /// It is from `partitions_meta`, whose scores are not rounded.
    pub precise: bool,
    /// Its result lacked the buckets or the average, and stand-ins were used.
    pub sketchy: bool,
    pub temporary: bool,
    pub cache_off: bool,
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
    /// `db.table.name`, or in later releases `db.table.id`.
    pub label: String,
    pub txn: u64,
    pub started_ms: u64,
    pub committed_ms: Option<u64>,
    pub finished_ms: Option<u64>,
    pub error: Option<String>,
    pub profile: Option<Profile>,
    pub place: Place,
}

/// A tablet in a job. Parallel compaction gives it a row for each subtask, and these are merged.
#[derive(Clone, Debug)]
pub struct TabletRow {
    pub id: u64,
    pub node: u64,
    pub txn: u64,
    /// It waits for one of its node's threads.
    pub queued: bool,
    pub started_ms: Option<u64>,
    pub finished_ms: Option<u64>,
    pub percent: Option<f64>,
    pub runs: u64,
    pub error: Option<String>,
    pub profile: Profile,
    rows: f64,
}

/// A tablet that a node's log shows to fail.
#[derive(Clone, Debug, Default)]
pub struct LoggedFailure {
    pub times: usize,
    pub txn: Option<u64>,
    pub error: String,
}

#[derive(Clone, Debug, Default)]
pub struct NodeRow {
    pub id: u64,
    pub address: Option<String>,
    pub alive: bool,
    /// It is a compute node, and not a backend.
    pub compute_only: bool,
    pub cache_full: bool,
    pub heartbeat_ms: Option<u64>,
    pub error: Option<String>,
    pub release: Option<Release>,
    pub warehouse: Option<String>,
    pub place: Place,
}

impl PartitionRow {
    /// `spare_id` stands in if the result has no ids.
    pub fn read(row: &Row, table: usize, spare_id: u64, place: Place) -> Result<Self, Error> {
        let buckets = row.id_if_listed(Column::Buckets)?;
        if buckets > Some(MAX_TABLETS as u64) {
            return Err(row.fault(Column::Buckets, &format!("exceeds the limit of {MAX_TABLETS}")));
        }
        let id = row.id_if_listed(Column::PartitionId)?.unwrap_or(spare_id);
        let (avg, p50) = (row.score(Column::AvgCs)?, row.score(Column::P50Cs)?);
        let max = row.required(Column::MaxCs, row.score(Column::MaxCs))?;
        Ok(Self {
            id,
            name: row.name(Column::PartitionName).unwrap_or_default().into(),
            table,
            buckets: buckets.unwrap_or(1).max(1) as usize,
            scores: Scores { avg: avg.unwrap_or(max), p50: p50.or(avg).unwrap_or(max), max },
            version: row.integer(Column::VisibleVersion)?,
            version_ms: None,
            next_version: row.integer(Column::NextVersion)?,
            compacted_version: row.integer(Column::CompactVersion)?,
            precise: row.header.has(Column::TableName),
            sketchy: buckets.is_none() || avg.is_none(),
            temporary: row.says(Column::IsTemp, true),
            cache_off: row.says(Column::EnableDataCache, false),
            place,
        })
    }
}

/// The database's and the table's id. A storage path ends `/db<id>/<table id>/<partition id>`,
/// but that of an older table has no database.
pub fn table_ids(row: &Row) -> Option<(u64, u64)> {
    let path = row.text(Column::StoragePath).unwrap_or_default();
    let mut parts = path.trim_end_matches('/').rsplit('/').skip(1);
    let in_path = parts.next().and_then(|table| table.parse().ok());
    let db = parts.next().and_then(|db| db.to_ascii_lowercase().strip_prefix("db")?.parse().ok());
    Some((db.unwrap_or(0), row.integer(Column::TableId).ok().flatten().or(in_path)?))
}

impl JobRow {
    pub fn read(row: &Row, profile: Option<Profile>, place: Place) -> Result<Self, Error> {
        Ok(Self {
            label: row.required(Column::Partition, Ok(row.name(Column::Partition)))?.into(),
            txn: row.id(Column::TxnId)?,
            started_ms: row.required(Column::StartTime, row.time(Column::StartTime))?,
            committed_ms: row.time(Column::CommitTime)?,
            finished_ms: row.time(Column::FinishTime)?,
            error: row.text(Column::Error).map(first_line),
            profile,
            place,
        })
    }
}

impl TabletRow {
    pub fn read(row: &Row, profile: Option<Profile>) -> Result<Self, Error> {
        let status = row.text(Column::Status).filter(|status| !status.eq_ignore_ascii_case("OK"));
        Ok(Self {
            id: row.id(Column::TabletId)?,
            node: row.id(Column::BeId)?,
            txn: row.id(Column::TxnId)?,
            queued: row.header.has(Column::StartTime) && row.text(Column::StartTime).is_none(),
            started_ms: row.time(Column::StartTime).ok().flatten(),
            finished_ms: row.time(Column::FinishTime).ok().flatten(),
            percent: row.integer(Column::Progress)?.map(|percent| percent.min(100) as f64),
            runs: row.integer(Column::Runs)?.unwrap_or(0),
            error: status.map(first_line),
            profile: profile.unwrap_or_default(),
            rows: 1.0,
        })
    }

    pub fn merge(&mut self, subtask: Self) {
        let mean = |(so_far, new)| (so_far * self.rows + new) / (self.rows + 1.0);
        self.percent = self.percent.zip(subtask.percent).map(mean);
        self.rows += 1.0;
        self.queued &= subtask.queued;
        self.started_ms = self.started_ms.or(subtask.started_ms);
        self.finished_ms = self.finished_ms.zip(subtask.finished_ms).map(|(a, b)| a.max(b));
        self.runs = self.runs.max(subtask.runs);
        self.error = self.error.take().or(subtask.error);
        self.profile.sub_task_count = self.profile.sub_task_count.max(1.0);
        self.profile += subtask.profile;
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
            compute_only: id == Column::ComputeNodeId,
            cache_full: row.text(Column::DataCacheMetrics).and_then(cache_use) >= Some(FULL_CACHE),
            heartbeat_ms,
            error: row.text(Column::ErrMsg).map(first_line),
            release: row.text(Column::Version).and_then(|version| version.parse().ok()),
            warehouse: row.text(Column::WarehouseName).map(String::from),
            place,
        })
    }
}

/// The share of its disk quota that a cache uses, from `…, DiskUsage: 90GB/400GB, …`.
fn cache_use(metrics: &str) -> Option<f64> {
    let bytes = |size: &str| {
        let (number, unit) = size.split_at(size.find(char::is_alphabetic)?);
        let power = "bkmgtp".find(unit.get(..1)?)?;
        Some(number.trim().parse::<f64>().ok()? * 1024f64.powi(power as i32))
    };
    let metrics = metrics.to_ascii_lowercase();
    let (used, quota) = metrics.split_once("diskusage:")?.1.split_once('/')?;
    Some(bytes(used)? / bytes(quota).filter(|quota| *quota > 0.0)?)
}

/// The lines after it are a stack trace.
pub fn first_line(error: &str) -> String {
    words::bounded(error.lines().next().unwrap_or_default().trim_end().into())
}
