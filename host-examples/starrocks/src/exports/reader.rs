//! Merges the rows of one input into the exports.

use super::facts::{self, JobRow, NodeRow, PartitionRow, Place, TableRow, TabletRow};
use super::{Exports, MAX_PARTITIONS, base_name, placed};
use crate::config::{Config, DISABLE_IDS, DISABLE_TABLES};
use crate::text::{Column, Header, Kind, Row, Sink, Statement, values};
use crate::{Error, Release, fe_conf, words};
use std::collections::hash_map::Entry;

/// Two readings of `now()` further apart than this are not one capture.
const SAME_CAPTURE_MS: u64 = 10 * 60_000;

pub struct Reader<'a> {
    exports: &'a mut Exports,
    file: usize,
    /// The table of the partition rows being read.
    table: Option<usize>,
    has_results: bool,
    conf: Option<Config>,
}

impl Sink for Reader<'_> {
    fn result(&mut self, header: &Header, statement: Statement, line: usize) {
        self.empty(header.kind);
        self.exports.likely_releases.extend(release_printing(header));
        if statement.filtered {
            self.doubt(line, "a WHERE or LIMIT picked these rows; the others also take slots");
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
            Kind::Jobs => self.job(JobRow::read(row, place)?),
            Kind::Tablets => {
                let tablet = TabletRow::read(row)?;
                self.exports.tablets.insert((tablet.txn, tablet.id), tablet);
                Ok(())
            }
            Kind::Backends => self.node(row, Column::BackendId, place),
            Kind::ComputeNodes => self.node(row, Column::ComputeNodeId, place),
            Kind::Config => self.setting(row, place),
            Kind::Now => self.now(row.required(Column::Now, row.time(Column::Now))?, place),
        }
    }

    fn empty(&mut self, kind: Kind) {
        self.has_results = true;
        self.exports.seen.insert(kind);
    }

    fn property(&mut self, text: &str, line: usize) -> Result<(), Error> {
        let (key, value) = fe_conf::split(text.trim());
        let conf = self.conf.get_or_insert_default();
        // A value that goes on in the next line is left to the reader of whole files.
        if value.ends_with('\\') { Ok(()) } else { conf.offer_property(key, value, line) }
    }

    fn doubt(&mut self, line: usize, message: &str) {
        self.exports.doubt(placed(&self.exports.files[self.file], line, message));
    }
}

impl<'a> Reader<'a> {
    /// For the input that was named last.
    pub fn new(exports: &'a mut Exports) -> Self {
        let file = exports.files.len() - 1;
        Self { exports, file, table: None, has_results: false, conf: None }
    }

    /// Whether there were results, and the settings of any properties among them.
    pub fn finish(self) -> (bool, Option<Config>) {
        (self.has_results, self.conf)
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
        *ids = ids.or_else(|| facts::ids_in_path(row.text(Column::StoragePath)?));
        *self.table.insert(table)
    }

    fn partition(&mut self, row: &Row, place: Place) -> Result<(), Error> {
        let table = self.table_of(row);
        let new = PartitionRow::read(row, table, place)?;
        if self.exports.now.is_none() {
            let time_ms = self.optional_time(row, Column::VisibleVersionTime);
            self.exports.last_version_ms = self.exports.last_version_ms.max(time_ms.unwrap_or(0));
        }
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
        let replaces = new.precise || !old.precise;
        if old.precise == new.precise && (old.scores, old.buckets) != (new.scores, new.buckets) {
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
        let release = match key.as_str() {
            DISABLE_IDS => Some((Release::V3_5, Some(DISABLE_IDS))),
            DISABLE_TABLES => Some((Release::V3_3, Some(DISABLE_TABLES))),
            "lake_compaction_fail_history_size" => Some((Release::V3_1, None)),
            _ => None,
        };
        if let Some((release, disable_key)) = release {
            self.exports.likely_releases.insert(release);
            self.exports.disable_key = disable_key.or(self.exports.disable_key);
        }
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
        for (key, value) in one.values {
            let old_place = self.exports.live_places.insert(key, place).unwrap_or(place);
            if self.exports.live.values.insert(key, value.clone()).is_some_and(|old| old != value) {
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
        Some(Release::V3_5)
    } else if has(Column::DataVersion) || has(Column::Profile) || has(Column::TableName) {
        Some(Release::V3_3)
    } else {
        (has(Column::AsyncWrite) || header.kind == Kind::Jobs).then_some(Release::V3_1)
    }
}
