//! Rows that were pasted without their header. Their statement, or their shape, gives the columns.

use super::lines::Line;
use super::shape::is_border;
use super::{Header, Kind, Row, Scanner, Statement, values};
use crate::Error;
use std::borrow::Cow;

// The leading columns of each result, with `-` for those that are not read.
const JOBS: &str = "Partition TxnID StartTime CommitTime FinishTime Error Profile";
const TABLETS: &str =
    "BE_ID TXN_ID TABLET_ID - - RUNS START_TIME FINISH_TIME PROGRESS STATUS PROFILE";
const BACKENDS: &str = "BackendId IP - - - - - LastHeartbeat Alive - - - - - - - - ErrMsg Version";
const COMPUTE_NODES: &str = "ComputeNodeId IP - - - - - LastHeartbeat Alive - - ErrMsg Version";
const SHOW_PARTITIONS: &str =
    "PartitionId PartitionName CompactVersion VisibleVersion NextVersion - - - - Buckets";
const PARTITIONS_META: &str = "DB_NAME TABLE_NAME PARTITION_NAME PARTITION_ID COMPACT_VERSION \
                               VISIBLE_VERSION VISIBLE_VERSION_TIME NEXT_VERSION";

impl<'a> Scanner<'a> {
    /// Reads such rows if they begin here, and gives whether they did.
    pub(super) fn headless(&mut self) -> Result<bool, Error> {
        let mut ahead = self.lines.clone();
        let first = ahead.find(|line| !is_border(line.text.trim()));
        let Some((first, cells)) = first.and_then(|it| Some((it, cells(it)?))) else {
            return Ok(false);
        };
        let statement = self.peek_statement();
        let Some(names) = columns(&statement, &cells) else { return Ok(false) };
        let header = Header::recognise(&names, first.number).ok().flatten();
        let Some(header) = header.filter(|header| is_row(header, &cells)) else { return Ok(false) };
        let source = if statement.kind.is_some() { "the statement" } else { "their values" };
        let doubt = format!(
            "these rows have no header, so their columns were taken from {source}; \
             they may not be all the rows"
        );
        self.sink.doubt(first.number, &doubt);
        self.begin(Some(&header), first.number);
        while let Some(line) = self.lines.peek_filled() {
            if !is_border(line.text.trim()) {
                let fits = |it: &Vec<_>| it.len() == names.len() && is_row(&header, it);
                let Some(cells) = self::cells(line).filter(fits) else { break };
                let row =
                    Row { header: &header, cells: &cells, line: line.number, decimal_comma: false };
                self.sink.row(&row)?;
            }
            self.lines.next();
        }
        self.skip_count();
        Ok(true)
    }
}

fn cells(line: Line<'_>) -> Option<Vec<Cow<'_, str>>> {
    let between_bars = line.text.trim().strip_prefix('|').and_then(|it| it.strip_suffix('|'));
    let (text, separator) = match between_bars {
        Some(text) => (text, '|'),
        None => (Some(line.text).filter(|text| text.contains('\t'))?, '\t'),
    };
    Some(text.split(separator).map(|cell| cell.trim().into()).collect())
}

fn is_row(header: &Header, cells: &[Cow<str>]) -> bool {
    match header.numeric_place() {
        Some(place) => cells[place].starts_with(char::is_numeric),
        None => cells[0].starts_with("lake_"),
    }
}

/// A name for each cell, if a known result can have such a row.
fn columns(statement: &Statement, cells: &[Cow<str>]) -> Option<Vec<String>> {
    let count = cells.len();
    if !statement.columns.is_empty() {
        return Some(statement.columns.clone()).filter(|names| names.len() == count);
    }
    let is_job = || matches!(count, 6 | 7) && values::time_ms(&cells[2]).is_ok();
    let is_meta = statement.table.is_none();
    let scores = |at: usize| [(at, "AvgCS"), (at + 1, "P50CS"), (at + 2, "MaxCS")].to_vec();
    let meta = |buckets: usize| {
        [scores(buckets + 10), vec![(buckets, "BUCKETS"), (buckets + 13, "STORAGE_PATH")]].concat()
    };
    let (leading, later) = match (statement.kind, count) {
        (Some(Kind::Jobs) | None, _) if is_job() => (JOBS, Vec::new()),
        (Some(Kind::Tablets), 10 | 11) => (TABLETS, Vec::new()),
        (Some(Kind::Backends), 19..) => (BACKENDS, Vec::new()),
        (Some(Kind::ComputeNodes), 13..) => (COMPUTE_NODES, Vec::new()),
        (Some(Kind::Config), 6) => ("Key - Value", Vec::new()),
        (Some(Kind::Partitions), 17 | 20) if !is_meta => (SHOW_PARTITIONS, scores(14)),
        (Some(Kind::Partitions), 21) if !is_meta => (SHOW_PARTITIONS, scores(15)),
        (Some(Kind::Partitions), 25) if is_meta => (PARTITIONS_META, meta(11)),
        (Some(Kind::Partitions), 28 | 29) if is_meta => (PARTITIONS_META, meta(14)),
        _ => return None,
    };
    let mut names: Vec<_> = leading.split_whitespace().map(String::from).collect();
    names.resize(count, "-".into());
    later.into_iter().for_each(|(place, name)| names[place] = name.into());
    Some(names)
}
