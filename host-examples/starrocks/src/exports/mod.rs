//! All that was read from one cluster.

pub(crate) mod facts;
mod reader;

use crate::config::Config;
use crate::text::{self, Kind};
use crate::{Error, Release, fe_conf};
use facts::{JobRow, NodeRow, PartitionRow, Place, TableRow, TabletRow};
use reader::Reader;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The most partitions in one diagnosis.
pub const MAX_PARTITIONS: usize = 5_000_000;
/// A snapshot lists every tablet, so a short row with a huge bucket count would cost far more memory
/// than its text. The partitions together may have this many buckets, and `BUCKETS_EACH` more each.
const BUCKETS_SHARED: usize = 10_000_000;
const BUCKETS_EACH: usize = 32;
/// Doubts about the input beyond these are not listed.
const MAX_DOUBTS: usize = 10;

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
    pub(crate) nodes: BTreeMap<u64, NodeRow>,
    pub(crate) live: Config,
    live_places: BTreeMap<&'static str, Place>,
    /// The name under which the live config lists the disabled ids.
    pub(crate) disable_key: Option<&'static str>,
    pub(crate) conf: Option<Config>,
    pub(crate) now: Option<(u64, Place)>,
    /// The last time that a partition got a new version.
    pub(crate) last_version_ms: u64,
    /// For each result, the first unreadable time of those that a diagnosis can do without.
    pub(crate) unread_times: BTreeMap<Kind, String>,
    /// Releases that print the columns and settings that were seen.
    pub(crate) likely_releases: BTreeSet<Release>,
    pub(crate) doubts: Vec<String>,
    /// Those that were taken, by their names, for results with no rows.
    pub(crate) empty_files: Vec<String>,
}

impl Exports {
    /// Reads one input: any number of results in any form, or an `fe.conf`. It is UTF-8, or UTF-16
    /// with a byte-order mark. `name` stands in messages, and can name the table of a
    /// `SHOW PARTITIONS`, as `show_partitions.shop.orders.txt` does.
    pub fn read(mut self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        if self.add(name, bytes.as_ref()).map_err(|error| error.in_file(name))? {
            return Ok(self);
        }
        let cause = "no header of a known result, and no fe.conf: it is some other file, or its top is cut off";
        Err(Error::at(1, cause).in_file(name))
    }

    /// As [`read`](Self::read), for a file that was found in a folder and may be anything. One that
    /// holds nothing known is passed over with a warning.
    pub fn read_if_known(mut self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        if !self.add(name, bytes.as_ref()).map_err(|error| error.in_file(name))? {
            self.doubt(format!("{name} was passed over: it has no header of a known result."));
        }
        Ok(self)
    }

    /// Gives whether it held anything known.
    fn add(&mut self, name: &str, bytes: &[u8]) -> Result<bool, Error> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        self.files.push(name.into());
        if base_name(name).to_ascii_lowercase().contains("fe.conf") {
            self.add_conf(name, fe_conf::read(&text)?)?;
            return Ok(true);
        }
        if text.trim().is_empty() {
            self.add_empty(name);
            return Ok(true);
        }
        let mut reader = Reader::new(self);
        text::scan(&text, &mut reader).map_err(|mut error| {
            if text.contains("\u{1b}[") {
                error.message.push_str(" (the text holds terminal colour codes: save it without)");
            }
            error
        })?;
        let (has_results, conf) = reader.finish();
        let known = has_results || conf.is_some();
        // With no results around them, properties may use all of their format.
        let conf = if has_results || !known { conf } else { Some(fe_conf::read(&text)?) };
        if let Some(conf) = conf.filter(|conf| !conf.is_empty()) {
            self.add_conf(name, conf)?;
        }
        if malformed && has_results {
            self.doubt(format!("{name} is not UTF-8, so some characters of its names were lost."));
        }
        Ok(known)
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
        if self.conf.as_ref().is_some_and(|earlier| earlier.values != conf.values) {
            return Err(Error::new(
                "another fe.conf has other compaction settings: give only the leader's",
            ));
        }
        fe_conf::doubts(&conf).for_each(|(line, doubt)| self.doubt(placed(name, line, &doubt)));
        self.conf = Some(conf);
        Ok(())
    }

    fn doubt(&mut self, doubt: String) {
        if self.doubts.len() < MAX_DOUBTS {
            self.doubts.push(doubt);
        }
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
