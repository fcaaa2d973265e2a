//! A sample workload whose every row can be checked afterwards.
//!
//! Load number `n` holds the rows numbered `n × ROWS_PER_LOAD` onwards, and a row's key, value and
//! tablet all follow from its number. So the count of acknowledged loads says what the lake holds.

use crate::admin::{Client, PartitionInfo};
use crate::blocking;
use crate::folder::{self, Folder};
use crate::lake::{Lake, LoadState};
use crate::segment::{self, Reader, Row};
use anyhow::{Result, ensure};
use lakepress_core::{TabletId, TxnId};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

/// The rows in each load.
pub const ROWS_PER_LOAD: u64 = 100;

/// Each partition's name and tablets.
const PARTITIONS: [(&str, u32); 5] = [
    ("shop.orders.today", 6),
    ("shop.orders.yesterday", 3),
    ("shop.clicks.today", 4),
    ("shop.stock.all", 2),
    ("logs.app.today", 3),
];
/// The partitions that loads go to in turn, the hot ones more often.
const TURNS: [usize; 10] = [0, 2, 0, 1, 2, 0, 3, 0, 2, 4];

/// Loads sample rows through the lake's leader.
#[derive(Clone, Debug)]
pub struct Writer {
    client: Client,
    partitions: Vec<PartitionInfo>,
    loads: u64,
}

/// What [`check`] found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// Compactions that were published.
    pub commits: u64,
    /// Compactions that were aborted.
    pub aborts: u64,
    /// Rows in acknowledged loads.
    pub rows_written: u64,
    /// Rows in the visible versions.
    pub rows_found: u64,
    /// Acknowledged rows that are missing.
    pub rows_lost: u64,
    /// Copies of a row beyond its first.
    pub rows_doubled: u64,
    /// Rows that were never written, are altered or lie in the wrong tablet.
    pub rows_wrong: u64,
    /// The files of the visible versions.
    pub segments: u64,
    /// Other files that are still there after a vacuum, such as those of an open transaction.
    pub stray_files: u64,
}

impl Writer {
    /// Creates the sample's partitions where they are missing, and goes on after their last load.
    pub async fn connect(lake: &Path) -> Result<Self> {
        let client = Client::new(lake);
        let mut partitions = Vec::new();
        for (name, tablets) in PARTITIONS {
            partitions.push(client.create(name.into(), tablets).await?);
        }
        let loads = partitions.iter().map(|partition| partition.rows).sum::<u64>() / ROWS_PER_LOAD;
        Ok(Self { client, partitions, loads })
    }

    /// Makes the next load, and gives the number acknowledged so far. After an error, call it
    /// again: it is the same load under the same label, so it cannot count twice.
    pub async fn load(&mut self) -> Result<u64> {
        let partition = &self.partitions[turn(self.loads)];
        let begun = self.client.begin_load(partition.id, format!("sample-{}", self.loads)).await?;
        if let LoadState::Prepare(txn) = begun {
            let mut tablets = BTreeMap::<_, Vec<_>>::new();
            for number in self.loads * ROWS_PER_LOAD..(self.loads + 1) * ROWS_PER_LOAD {
                tablets.entry(tablet(partition, number)).or_default().push(row(number));
            }
            let (written, folder) = (tablets.keys().copied().collect(), self.client.0.clone());
            blocking(move || write(&folder, txn, tablets)).await?;
            self.client.commit_load(txn, written).await?;
        }
        self.loads += 1;
        Ok(self.loads)
    }
}

impl Findings {
    /// Fails unless the lake holds each acknowledged row exactly once, and nothing else.
    pub fn verdict(&self) -> Result<()> {
        let Self { rows_lost, rows_doubled, rows_wrong, .. } = self;
        ensure!(
            rows_lost + rows_doubled + rows_wrong == 0,
            "{rows_lost} rows are lost, {rows_doubled} doubled and {rows_wrong} wrong"
        );
        Ok(())
    }
}

/// Vacuums a lake whose host has stopped, then reads every row and compares it with what the
/// first `loads` loads wrote. A file that is missing, damaged or out of order is an error.
pub fn check(lake: &Path, loads: u64) -> Result<Findings> {
    let lake = Lake::open(Folder(lake.into()))?;
    lake.vacuum()?;
    let mut found = Findings {
        commits: lake.compactions("visible")?,
        aborts: lake.compactions("aborted")?,
        rows_written: loads * ROWS_PER_LOAD,
        ..Findings::default()
    };
    let mut seen = vec![false; found.rows_written as usize];
    for partition in lake.partitions()? {
        for (id, segments) in lake.manifest(partition.id, partition.version)?.tablets {
            found.segments += segments.len() as u64;
            for segment in segments {
                for stored in Reader::open(&lake.folder.segment(segment.txn, id))? {
                    found.rows_found += 1;
                    match number(&stored?, &partition, id).and_then(|it| seen.get_mut(it as usize))
                    {
                        Some(seen) => {
                            found.rows_doubled += u64::from(std::mem::replace(seen, true))
                        }
                        None => found.rows_wrong += 1,
                    }
                }
            }
        }
    }
    found.rows_lost = seen.iter().filter(|seen| !**seen).count() as u64;
    for (_, path) in folder::numbered(&lake.folder.data())? {
        found.stray_files += std::fs::read_dir(path)?.count() as u64;
    }
    found.stray_files -= found.segments;
    Ok(found)
}

fn write(folder: &Folder, txn: TxnId, tablets: BTreeMap<TabletId, Vec<Row>>) -> Result<()> {
    for (tablet, mut rows) in tablets {
        rows.sort_unstable();
        segment::write(&folder.segment(txn, tablet), &[], rows.into_iter().map(Ok))?;
    }
    Ok(())
}

fn turn(load: u64) -> usize {
    TURNS[(load % TURNS.len() as u64) as usize]
}

/// Keys are scattered, so that a merge has to interleave its inputs.
fn row(number: u64) -> Row {
    Row { key: number.wrapping_mul(0x9E37_79B9_7F4A_7C15), value: number.to_le_bytes().into() }
}

fn tablet(partition: &PartitionInfo, number: u64) -> TabletId {
    partition.tablets[(number % partition.tablets.len() as u64) as usize]
}

/// The row's number, if it is intact and where it belongs.
fn number(stored: &Row, partition: &PartitionInfo, found_in: TabletId) -> Option<u64> {
    let number = u64::from_le_bytes(stored.value.as_slice().try_into().ok()?);
    let in_place = PARTITIONS[turn(number / ROWS_PER_LOAD)].0 == partition.name
        && tablet(partition, number) == found_in;
    (in_place && *stored == row(number)).then_some(number)
}
