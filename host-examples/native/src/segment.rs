//! Segment files: rows in order of key. All integers are little-endian.
//!
//! ```text
//! "LPSG"  format: u32  count: u32  count × (transaction whose segment this one replaces: u64)
//! any number of:  1: u8  key: u64  length: u32  value
//! 0: u8  CRC-32 of all that came before: u32
//! ```

use crate::folder::{Readers, draft};
use crc32fast::Hasher;
use lakepress_core::TxnId;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

const MAGIC: [u8; 4] = *b"LPSG";
const FORMAT: u32 = 1;
const ROW: u8 = 1;
const END: u8 = 0;
const MAX_VALUE_BYTES: usize = 16 << 20;
/// The most segments that one replaces, which is also how many files a merge holds open.
pub const MAX_INPUTS: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub key: u64,
    pub value: Vec<u8>,
}

/// Writes a segment, which appears whole and on disk, or not at all. Gives its size. A segment is
/// never overwritten, as it may already be published.
pub fn write(
    path: &Path,
    replaces: &[TxnId],
    rows: impl Iterator<Item = io::Result<Row>>,
) -> io::Result<u64> {
    let at = |error| placed(path, error);
    let file = draft(path, Readers::Anyone).map_err(at)?;
    let (mut out, mut sum) = (BufWriter::new(file.as_file()), Hasher::new());
    let mut put = |parts: &[&[u8]]| {
        parts.iter().for_each(|part| sum.update(part));
        parts.iter().try_for_each(|part| out.write_all(part)).map_err(at)
    };
    put(&[&MAGIC, &FORMAT.to_le_bytes(), &(replaces.len() as u32).to_le_bytes()])?;
    replaces.iter().try_for_each(|txn| put(&[&txn.0.to_le_bytes()]))?;
    for row in rows {
        let Row { key, value } = row?;
        put(&[&[ROW], &key.to_le_bytes(), &(value.len() as u32).to_le_bytes(), &value])?;
    }
    put(&[&[END]])?;
    out.write_all(&sum.finalize().to_le_bytes()).and_then(|()| out.flush()).map_err(at)?;
    drop(out);
    file.as_file().sync_all().map_err(at)?;
    let file = file.persist_noclobber(path).map_err(|failed| at(failed.error))?;
    Ok(file.metadata()?.len())
}

/// The rows of a segment. Damage shows as `InvalidData`, at the latest in place of the end.
pub struct Reader {
    pub replaces: Vec<TxnId>,
    path: PathBuf,
    file: BufReader<File>,
    sum: Hasher,
    last_key: u64,
    ended: bool,
}

impl Reader {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = BufReader::new(File::open(path).map_err(|error| placed(path, error))?);
        let (replaces, sum) = (Vec::new(), Hasher::new());
        let mut reader = Self { replaces, path: path.into(), file, sum, last_key: 0, ended: false };
        reader.header().map_err(|error| placed(path, error))?;
        Ok(reader)
    }

    /// Reads the remaining rows, which verifies them.
    pub fn count_rows(&mut self) -> io::Result<u64> {
        self.try_fold(0, |rows, row| row.map(|_| rows + 1))
    }

    fn header(&mut self) -> io::Result<()> {
        check(self.take()? == MAGIC, "it is not a segment")?;
        check(u32::from_le_bytes(self.take()?) == FORMAT, "its format is not version 1")?;
        let count = u32::from_le_bytes(self.take()?) as usize;
        check(count <= MAX_INPUTS, "it replaces too many segments")?;
        for _ in 0..count {
            let txn = TxnId(u64::from_le_bytes(self.take()?));
            self.replaces.push(txn);
        }
        Ok(())
    }

    fn row(&mut self) -> io::Result<Option<Row>> {
        if self.take()? == [END] {
            let sum = self.sum.clone().finalize();
            check(u32::from_le_bytes(self.take()?) == sum, "its checksum is wrong")?;
            return check(self.file.fill_buf()?.is_empty(), "bytes follow its end").map(|()| None);
        }
        let key = u64::from_le_bytes(self.take()?);
        check(std::mem::replace(&mut self.last_key, key) <= key, "its keys are not in order")?;
        let length = u32::from_le_bytes(self.take()?) as usize;
        check(length <= MAX_VALUE_BYTES, "a value exceeds the limit of 16 MiB")?;
        let mut value = vec![0; length];
        self.fill(&mut value)?;
        Ok(Some(Row { key, value }))
    }

    fn take<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        match self.file.read_exact(bytes) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => check(false, "it is cut off"),
            read => read.map(|()| self.sum.update(bytes)),
        }
    }
}

impl Iterator for Reader {
    type Item = io::Result<Row>;

    fn next(&mut self) -> Option<io::Result<Row>> {
        if self.ended {
            return None;
        }
        let row = self.row().map_err(|error| placed(&self.path, error)).transpose();
        self.ended = !matches!(row, Some(Ok(_)));
        row
    }
}

fn check(sound: bool, fault: &str) -> io::Result<()> {
    if sound { Ok(()) } else { Err(io::Error::new(ErrorKind::InvalidData, fault)) }
}

fn placed(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FROZEN: &[u8] = include_bytes!("../tests/data/format-1.seg");

    fn rows() -> Vec<Row> {
        vec![Row { key: 3, value: b"three".into() }, Row { key: u64::MAX, value: Vec::new() }]
    }

    fn read(bytes: &[u8]) -> io::Result<Vec<Row>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Reader::open(file.path())?.collect()
    }

    #[test]
    fn format_1_is_written_and_read_as_it_always_was() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("1.seg");
        write(&path, &[TxnId(7), TxnId(9)], rows().into_iter().map(Ok)).unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), FROZEN);
        assert_eq!(Reader::open(&path).unwrap().replaces, [TxnId(7), TxnId(9)]);
        assert_eq!(read(FROZEN).unwrap(), rows());
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_noticed() {
        for at in 0..FROZEN.len() {
            let mut changed = FROZEN.to_vec();
            changed[at] ^= 0x41;
            for damaged in [&FROZEN[..at], &changed] {
                assert_eq!(read(damaged).unwrap_err().kind(), ErrorKind::InvalidData, "at {at}");
            }
        }
    }

    #[test]
    fn a_failed_write_leaves_nothing_and_a_second_write_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("1.seg");
        let failing = rows().into_iter().map(Ok).chain([Err(io::Error::other("no more"))]);
        assert!(write(&path, &[], failing).is_err());
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);

        write(&path, &[], rows().into_iter().map(Ok)).unwrap();
        assert!(write(&path, &[], std::iter::empty()).is_err());
        assert_eq!(Reader::open(&path).unwrap().count(), 2);
    }
}
