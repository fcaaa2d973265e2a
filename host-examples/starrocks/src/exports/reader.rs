//! Merges the rows of one input into the exports.

use super::facts::{self, JobRow, NodeRow, PartitionRow, Place, TableRow, TabletRow};
use super::profile::Profile;
use super::{Exports, MAX_PARTITIONS, base_name, placed};
use crate::cluster::FIRST_UNNUMBERED_ID;
use crate::config::{Config, DISABLE_IDS, DISABLE_TABLES, FAILURE_DELAY};
use crate::release::{V3_1, V3_3, V3_5, V3_5_RENAMED};
use crate::text::{Column, Header, Kind, Row, Sink, Statement, log, values};
use crate::{Error, Release, fe_conf, words};
use std::collections::hash_map::Entry;

/// Two readings of `now()` further apart than this are not one capture.
const SAME_CAPTURE_MS: u64 = 10 * 60_000;

pub struct Reader<'a> {
    exports: &'a mut Exports,
    file: usize,
    /// The table of the partition rows being read.
    table: Option<usize>,
    found: Found,
    profile_doubted: bool,
}

/// What one input held, besides the rows that went into the exports.
#[derive(Default)]
pub struct Found {
    pub results: bool,
    pub log: bool,
    pub logged_failures: bool,
    /// The settings of any properties among the results.
    pub conf: Option<Config>,
    /// The lines that were not read, and do not look like rows.
    pub passed_over: Vec<usize>,
}

impl Sink for Reader<'_> {
    fn result(&mut self, header: &Header, statement: Statement, line: usize) {
        self.empty(header.kind);
        self.exports.likely_releases.extend(release_printing(header));
        if statement.filtered {
            self.doubt(line, "a WHERE or LIMIT picked these rows; the others also take slots");
        }
        if header.kind == Kind::Partitions {
            self.doubt_columns(header, line);
        }
        if header.kind == Kind::Partitions && !header.has(Column::TableName) {
            // A file's name can speak only for its first list.
            let in_name =
                table_in_name(&self.exports.files[self.file]).filter(|_| self.table.is_none());
            let (db, name) = match (statement.table, in_name) {
                (None, Some((db, name))) => (Some(db), Some(name)),
                (name, _) => (statement.db, name),
            };
            self.table = Some(self.table_called(db, name, line));
        }
    }

    fn row(&mut self, row: &Row) -> Result<(), Error> {
        let place = Place { file: self.file, line: row.line };
        match row.header.kind {
            Kind::Partitions => self.partition(row, place),
            Kind::Jobs => {
                let profile = self.profile(row);
                self.job(JobRow::read(row, profile, place)?)
            }
            Kind::Tablets => {
                let new = TabletRow::read(row, self.profile(row))?;
                match self.exports.tablets.get_mut(&(new.txn, new.id)) {
                    Some(known) => known.merge(new),
                    None => drop(self.exports.tablets.insert((new.txn, new.id), new)),
                }
                Ok(())
            }
            Kind::Backends => self.node(row, Column::BackendId, place),
            Kind::ComputeNodes => self.node(row, Column::ComputeNodeId, place),
            Kind::Config => self.setting(row, place),
            Kind::Now => self.now(row.required(Column::Now, row.time(Column::Now))?, place),
        }
    }

    fn empty(&mut self, kind: Kind) {
        self.found.results = true;
        self.exports.seen.insert(kind);
    }

    fn property(&mut self, text: &str, line: usize) -> Result<(), Error> {
        let (key, value) = fe_conf::split(text.trim());
        let conf = self.found.conf.get_or_insert_default();
        // A value that goes on in the next line is left to the reader of whole files.
        if value.ends_with('\\') { Ok(()) } else { conf.offer_property(key, value, line) }
    }

    fn log_entry(&mut self, text: &str) {
        self.found.log = true;
        if let Some(failure) = log::failure(text) {
            self.found.logged_failures = true;
            let known = self.exports.logged.entry(failure.tablet).or_default();
            (known.txn, known.error) = (failure.txn, facts::first_line(failure.error));
            known.times += 1;
        }
    }

    fn passed_over(&mut self, line: usize) {
        self.found.passed_over.push(line);
    }

    fn doubt(&mut self, line: usize, message: &str) {
        self.exports.doubt(placed(&self.exports.files[self.file], line, message));
    }
}

impl<'a> Reader<'a> {
    /// For the input that was named last.
    pub fn new(exports: &'a mut Exports) -> Self {
        let file = exports.files.len() - 1;
        Self { exports, file, table: None, found: Found::default(), profile_doubted: false }
    }

    pub fn finish(self) -> Found {
        self.found
    }

    fn doubt_columns(&mut self, header: &Header, line: usize) {
        let wanted = [
            (
                Column::PartitionId,
                "ids",
                "jobs and the disable list cannot be matched to these rows",
            ),
            (Column::Buckets, "buckets", "each partition counts as one slot"),
            (Column::AvgCs, "average scores", "the queue is ordered by max score"),
        ];
        let lacking = wanted.iter().filter(|(column, ..)| !header.has(*column));
        let (what, effects): (Vec<_>, Vec<_>) =
            lacking.map(|(_, what, effect)| (*what, *effect)).unzip();
        if !what.is_empty() {
            let (what, effects) = (what.join(" and "), effects.join(", and "));
            self.doubt(line, &format!("the partitions' {what} were not given, so {effects}"));
        }
    }

    fn profile(&mut self, row: &Row) -> Option<Profile> {
        let text = row.text(Column::Profile).filter(|text| !text.eq_ignore_ascii_case("N/A"))?;
        let profile = Profile::parse(text);
        if profile.is_none() && !std::mem::replace(&mut self.profile_doubted, true) {
            self.doubt(
                row.line,
                "a profile could not be read, so slow or partial jobs may go unseen",
            );
        }
        profile
    }

    fn table_called(&mut self, db: Option<String>, name: Option<String>, line: usize) -> usize {
        let Exports { tables, table_index, .. } = &mut *self.exports;
        let fresh = tables.len();
        let (db, name) = (db.map(words::bounded), name.map(words::bounded));
        let key = db.clone().zip(name.clone());
        let index = key.map_or(fresh, |key| *table_index.entry(key).or_insert(fresh));
        if index == fresh {
            let place = Place { file: self.file, line };
            tables.push(TableRow { db, name, place, ..TableRow::default() });
        }
        index
    }

    fn table_of(&mut self, row: &Row) -> usize {
        let (db, name) = (row.name(Column::DbName), row.name(Column::TableName));
        let is_same = |table: &usize| {
            let table = &self.exports.tables[*table];
            name.is_none() || (table.db.as_deref(), table.name.as_deref()) == (db, name)
        };
        let same = self.table.filter(is_same);
        let table = same.unwrap_or_else(|| {
            self.table_called(db.map(String::from), name.map(String::from), row.line)
        });
        let ids = &mut self.exports.tables[table].ids;
        *ids = ids.or_else(|| facts::table_ids(row));
        *self.table.insert(table)
    }

    fn partition(&mut self, row: &Row, place: Place) -> Result<(), Error> {
        let table = self.table_of(row);
        let spare_id = FIRST_UNNUMBERED_ID + self.exports.partitions.len() as u64;
        let mut new = PartitionRow::read(row, table, spare_id, place)?;
        new.version_ms = self.optional_time(row, Column::VisibleVersionTime);
        let exports = &mut *self.exports;
        match exports.partition_index.entry(new.id) {
            Entry::Occupied(known) => {
                let index = *known.get();
                self.partition_again(index, new)?;
            }
            Entry::Vacant(slot) => {
                slot.insert(exports.partitions.len());
                exports.partitions.push(new);
            }
        }
        if self.exports.partitions.len() > MAX_PARTITIONS {
            let cause = format!("the exports exceed the limit of {MAX_PARTITIONS} partitions");
            return Err(Error::at(row.line, cause));
        }
        Ok(())
    }

    fn partition_again(&mut self, index: usize, new: PartitionRow) -> Result<(), Error> {
        let old = &self.exports.partitions[index];
        let (old_place, old_table) = (old.place, old.table);
        let quality = |row: &PartitionRow| (!row.sketchy, row.precise);
        let replaces = quality(&new) >= quality(old);
        if quality(old) == quality(&new) && (old.scores, old.buckets) != (new.scores, new.buckets) {
            self.differs(&format!("partition {}", new.id), old_place, new.place)?;
        }
        let exports = &mut *self.exports;
        let mut pair = [old_table, new.table].map(|table| exports.main_table(table));
        pair.sort_by_key(|index| {
            let table = &exports.tables[*index];
            (table.ids.is_none(), table.name.is_none(), table.db.is_none(), *index)
        });
        if pair[0] != pair[1] {
            exports.tables[pair[1]].same_as = Some(pair[0]);
        }
        if replaces {
            exports.partitions[index] = new;
        }
        Ok(())
    }

    fn job(&mut self, new: JobRow) -> Result<(), Error> {
        if let Some(old) = self.exports.jobs.get(&new.txn) {
            // A job only moves on, so of two sightings the further one is the later.
            if (old.finished_ms, old.committed_ms) > (new.finished_ms, new.committed_ms) {
                return Ok(());
            } else if old.label != new.label {
                self.differs(&format!("transaction {}", new.txn), old.place, new.place)?;
            }
        }
        self.exports.jobs.insert(new.txn, new);
        Ok(())
    }

    fn node(&mut self, row: &Row, id: Column, place: Place) -> Result<(), Error> {
        let heartbeat_ms = self.optional_time(row, Column::LastHeartbeat);
        let new = NodeRow::read(row, id, heartbeat_ms, place)?;
        let (id, alive) = (new.id, new.alive);
        match self.exports.nodes.insert(id, new) {
            Some(old) if old.alive != alive => {
                self.differs(&format!("node {id}"), old.place, place)
            }
            _ => Ok(()),
        }
    }

    fn setting(&mut self, row: &Row, place: Place) -> Result<(), Error> {
        let key = row.text(Column::Key).unwrap_or_default().to_ascii_lowercase();
        let value = row.text(Column::Value).unwrap_or_default();
        self.exports.likely_releases.extend(match key.as_str() {
            FAILURE_DELAY => Some(V3_5_RENAMED),
            DISABLE_IDS => Some(V3_5),
            DISABLE_TABLES => Some(V3_3),
            "lake_compaction_fail_history_size" => Some(V3_1),
            _ => None,
        });
        let mut one = Config::default();
        if let Err(error) = one.offer(&key, value, row.line) {
            if [DISABLE_IDS, DISABLE_TABLES].contains(&key.as_str()) {
                let doubt = "the disable list is not ids joined by `;`, so the frontend keeps its earlier list, taken to be empty";
                self.doubt(row.line, doubt);
                one.offer(&key, "", row.line)?;
            } else {
                let respelt = values::number(value, row.decimal_comma).map_err(|_| error)?;
                one.offer(&key, &respelt.to_string(), row.line)?;
            }
        }
        self.exports.live.warehouse = one.warehouse.or(self.exports.live.warehouse.take());
        for (key, value) in one.given {
            let old_place = self.exports.live_places.insert(key, place).unwrap_or(place);
            if self.exports.live.given.insert(key, value.clone()).is_some_and(|old| old != value) {
                self.differs(key, old_place, place)?;
            }
        }
        Ok(())
    }

    fn optional_time(&mut self, row: &Row, column: Column) -> Option<u64> {
        // A node that never answered shows this.
        row.text(column).filter(|text| !text.eq_ignore_ascii_case("N/A"))?;
        row.time(column).unwrap_or_else(|error| {
            let Exports { files, unread_times, .. } = &mut *self.exports;
            let doubt = || placed(&files[self.file], row.line, &error.message);
            unread_times.entry(row.header.kind).or_insert_with(doubt);
            None
        })
    }

    fn now(&mut self, now_ms: u64, place: Place) -> Result<(), Error> {
        let (earlier_ms, earlier) = *self.exports.now.get_or_insert((now_ms, place));
        if earlier_ms.abs_diff(now_ms) > SAME_CAPTURE_MS {
            return Err(self.two_captures("now()", earlier, place));
        }
        if now_ms > earlier_ms {
            self.exports.now = Some((now_ms, place));
        }
        Ok(())
    }

    /// Within one input the later row is the newer. Between inputs nothing says which is.
    fn differs(&mut self, what: &str, old: Place, new: Place) -> Result<(), Error> {
        if old.file != new.file {
            return Err(self.two_captures(what, old, new));
        }
        self.doubt(
            new.line,
            &format!("{what} differs from line {}; this later row counts", old.line),
        );
        Ok(())
    }

    fn two_captures(&self, what: &str, old: Place, new: Place) -> Error {
        let other = format!("{}, line {}", self.exports.files[old.file], old.line);
        Error::at(
            new.line,
            format!("{what} differs from {other}: give one cluster's exports from one moment"),
        )
    }
}

/// The database and table in `show_partitions.shop.orders.txt`.
fn table_in_name(path: &str) -> Option<(String, String)> {
    match base_name(path).split('.').collect::<Vec<_>>()[..] {
        [kind, db, table, _]
            if kind.to_ascii_lowercase().ends_with("partitions") && db.parse::<u64>().is_err() =>
        {
            Some((db.into(), table.into()))
        }
        _ => None,
    }
}

/// The earliest of the described releases that prints these columns.
fn release_printing(header: &Header) -> Option<Release> {
    let has = |column| header.has(column);
    if header.kind == Kind::Partitions && has(Column::StorageSize) {
        Some(V3_5)
    } else if has(Column::DataVersion) || has(Column::Profile) || has(Column::TableName) {
        Some(V3_3)
    } else {
        (has(Column::AsyncWrite) || header.kind == Kind::Jobs).then_some(V3_1)
    }
}
