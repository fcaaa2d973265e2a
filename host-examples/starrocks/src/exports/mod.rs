//! All that was read from one cluster.

pub(crate) mod facts;
pub(crate) mod profile;
mod reader;

use crate::cluster::FIRST_UNNUMBERED_ID;
use crate::config::{Config, FAILURE_DELAY};
use crate::release::V3_5_RENAMED;
use crate::text::{self, Kind};
use crate::{Error, Release, fe_conf, words};
use facts::{JobRow, LoggedFailure, NodeRow, PartitionRow, Place, TableRow, TabletRow};
use reader::Reader;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The most partitions in one diagnosis.
pub const MAX_PARTITIONS: usize = 5_000_000;
/// A snapshot lists every tablet, so a short row with a huge bucket count would cost far more memory
/// than its text. The partitions together may have this many buckets, and `BUCKETS_EACH` more each.
const BUCKETS_SHARED: usize = 10_000_000;
const BUCKETS_EACH: usize = 32;
/// Doubts about the input beyond these are only counted.
const MAX_DOUBTS: usize = 10;
const ONLY_A_LOG: &str = "this is a log, and of logs only a node's `Fail to compact tablet` lines are \
                          read: run the statements of `lakepress diagnose --sql` and give their results";

/// The exports of one cluster at one moment, read one input at a time and in any order.
#[derive(Clone, Debug, Default)]
pub struct Exports {
    pub(crate) files: Vec<String>,
    /// The results that were given, even if empty.
    pub(crate) seen: BTreeSet<Kind>,
    pub(crate) partitions: Vec<PartitionRow>,
    pub(crate) partition_index: HashMap<u64, usize>,
    pub(crate) tables: Vec<TableRow>,
    table_index: HashMap<(String, String), usize>,
    /// By transaction.
    pub(crate) jobs: BTreeMap<u64, JobRow>,
    /// By transaction and tablet.
    pub(crate) tablets: BTreeMap<(u64, u64), TabletRow>,
    /// By tablet.
    pub(crate) logged: BTreeMap<u64, LoggedFailure>,
    pub(crate) nodes: BTreeMap<u64, NodeRow>,
    pub(crate) live: Config,
    live_places: BTreeMap<&'static str, Place>,
    pub(crate) conf: Option<Config>,
    pub(crate) now: Option<(u64, Place)>,
    /// For each result, the first unreadable time of those that a diagnosis can do without.
    pub(crate) unread_times: BTreeMap<Kind, String>,
    /// Releases that print the columns and settings that were seen.
    pub(crate) likely_releases: BTreeSet<Release>,
    pub(crate) doubts: Vec<String>,
    pub(crate) doubts_unlisted: usize,
    /// For each input that has some, the lines that are no export and do not look like one.
    pub(crate) passed_over: Vec<String>,
    /// Those that were taken, by their names, for results with no rows.
    pub(crate) empty_files: Vec<String>,
}

enum Content {
    Known,
    Log,
    Other,
}

impl Exports {
    /// Reads one input: any number of results in any form, or an `fe.conf`. It is UTF-8, or UTF-16
    /// with a byte-order mark. `name` stands in messages, and can name the table of a
    /// `SHOW PARTITIONS`, as `show_partitions.shop.orders.txt` does.
    pub fn read(mut self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let cause = match self.add(name, bytes.as_ref()).map_err(|error| error.in_file(name))? {
            Content::Known => return Ok(self),
            Content::Log => ONLY_A_LOG,
            Content::Other => {
                "no header of a known result, and no fe.conf: it is some other file, or its top is cut off"
            }
        };
        Err(Error::at(1, cause).in_file(name))
    }

    /// As [`read`](Self::read), for a file that was found in a folder and may be anything. One that
    /// holds nothing known is passed over with a warning.
    pub fn read_if_known(mut self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let doubts = (self.doubts.len(), self.doubts_unlisted);
        let cause = match self.add(name, bytes.as_ref()).map_err(|error| error.in_file(name))? {
            Content::Known => return Ok(self),
            Content::Log => ONLY_A_LOG,
            Content::Other => "it has no header of a known result",
        };
        // One warning says all there is to say of such a file.
        self.doubts.truncate(doubts.0);
        self.doubts_unlisted = doubts.1;
        self.doubt(format!("{name} was passed over: {cause}."));
        Ok(self)
    }

    fn add(&mut self, name: &str, bytes: &[u8]) -> Result<Content, Error> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        self.files.push(name.into());
        if base_name(name).to_ascii_lowercase().contains("fe.conf") {
            self.add_conf(name, fe_conf::read(&text)?)?;
            return Ok(Content::Known);
        }
        if text.trim().is_empty() {
            self.add_empty(name);
            return Ok(Content::Known);
        }
        let mut reader = Reader::new(self);
        text::scan(&text, &mut reader).map_err(|mut error| {
            if text.contains("\u{1b}[") {
                error.message.push_str(" (the text holds terminal colour codes: save it without)");
            }
            error
        })?;
        let found = reader.finish();
        let has_rows = found.results || found.logged_failures;
        if !has_rows && found.log {
            return Ok(Content::Log);
        } else if !has_rows && found.conf.is_none() {
            return Ok(Content::Other);
        }
        // With no results around them, properties may use all of their format.
        let conf = if has_rows { found.conf } else { Some(fe_conf::read(&text)?) };
        if let Some(conf) = conf.filter(|conf| !conf.is_empty()) {
            self.add_conf(name, conf)?;
        }
        if found.log {
            self.doubt(format!(
                "{name} holds a log, of which only the lines on failed tablets are read."
            ));
        } else if has_rows && !found.passed_over.is_empty() {
            self.passed_over.push(format!("{name}, line {}", words::list(found.passed_over)));
        }
        if malformed && has_rows {
            self.doubt(format!("{name} is not UTF-8, so some characters of its names were lost."));
        }
        Ok(Content::Known)
    }

    /// The client prints nothing for an empty result, and nothing for a statement that failed.
    fn add_empty(&mut self, name: &str) {
        match text::kind_named(base_name(name)) {
            Some(kind @ (Kind::Jobs | Kind::Tablets | Kind::Backends | Kind::ComputeNodes)) => {
                self.seen.insert(kind);
                self.empty_files.push(name.into());
            }
            _ => self.doubt(format!("{name} is empty; its statement may have failed.")),
        }
    }

    fn add_conf(&mut self, name: &str, conf: Config) -> Result<(), Error> {
        if self.conf.as_ref().is_some_and(|earlier| earlier.given != conf.given) {
            return Err(Error::new(
                "another fe.conf has other compaction settings: give only the leader's",
            ));
        }
        fe_conf::doubts(&conf).for_each(|(line, doubt)| self.doubt(placed(name, line, &doubt)));
        self.likely_releases.extend(conf.given.contains_key(FAILURE_DELAY).then_some(V3_5_RENAMED));
        self.conf = Some(conf);
        Ok(())
    }

    fn doubt(&mut self, doubt: String) {
        if self.doubts.len() < MAX_DOUBTS {
            self.doubts.push(doubt);
        } else {
            self.doubts_unlisted += 1;
        }
    }

    /// Without the rows that have no id and repeat, by name, a row that has one.
    pub(crate) fn without_repeats(&self) -> Cow<'_, Self> {
        let has_id = |row: &&PartitionRow| row.id < FIRST_UNNUMBERED_ID;
        if self.partitions.iter().all(|row| has_id(&row)) {
            return Cow::Borrowed(self);
        }
        let name = |row: &PartitionRow| (self.main_table(row.table), row.name.clone());
        let numbered: BTreeSet<_> = self.partitions.iter().filter(has_id).map(name).collect();
        let mut exports = self.clone();
        exports.partitions.retain(|row| has_id(&row) || !numbered.contains(&name(row)));
        exports.partition_index = exports.partitions.iter().map(|row| row.id).zip(0..).collect();
        Cow::Owned(exports)
    }

    pub(crate) fn check_buckets(&self) -> Result<(), Error> {
        let total: u64 = self.partitions.iter().map(|row| row.buckets as u64).sum();
        let limit = BUCKETS_SHARED + BUCKETS_EACH * self.partitions.len();
        match self.partitions.iter().max_by_key(|row| row.buckets) {
            Some(widest) if total > limit as u64 => {
                let cause = format!(
                    "the exports name {total} buckets, {} of them here, and the limit is \
                     {BUCKETS_SHARED} plus {BUCKETS_EACH} for each partition",
                    widest.buckets
                );
                Err(self.fault(widest.place, cause))
            }
            _ => Ok(()),
        }
    }

    /// The table that stands for all that are known to be the same as this one.
    pub(crate) fn main_table(&self, mut table: usize) -> usize {
        while let Some(better) = self.tables[table].same_as {
            table = better;
        }
        table
    }

    pub(crate) fn fault(&self, place: Place, message: String) -> Error {
        Error::at(place.line, message).in_file(&self.files[place.file])
    }
}

fn placed(file: &str, line: usize, doubt: &str) -> String {
    format!("{file}, line {line}: {doubt}.")
}

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
