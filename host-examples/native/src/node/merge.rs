//! Compacting one tablet.

use crate::folder::{Folder, Segment};
use crate::segment::{self, Reader, Row};
use lakepress_core::{TabletId, TxnId};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use tokio_util::sync::CancellationToken;

/// A segment this many times larger than all smaller ones together is not worth rewriting yet.
const TIER_RATIO: u64 = 4;

/// The segments to merge: the smallest, and at most `most`, and at least two or none.
pub fn choose(segments: &[Segment], most: usize, force_base: bool) -> Vec<Segment> {
    let mut chosen = segments.to_vec();
    chosen.sort_by_key(|segment| (segment.bytes, segment.txn));
    chosen.truncate(if chosen.len() < 2 { 0 } else { most });
    while let [smaller @ .., largest] = chosen.as_slice()
        && !force_base
        && smaller.len() >= 2
        && largest.bytes / TIER_RATIO > smaller.iter().map(|segment| segment.bytes).sum()
    {
        chosen.pop();
    }
    chosen
}

/// Merges `inputs` into the transaction's segment, holding one row of each. Gives its size.
pub fn merge(
    folder: &Folder,
    txn: TxnId,
    tablet: TabletId,
    inputs: &[Segment],
    stop: &CancellationToken,
) -> io::Result<u64> {
    let replaces: Vec<_> = inputs.iter().map(|input| input.txn).collect();
    let open = |input: &TxnId| Reader::open(&folder.segment(*input, tablet));
    let mut readers = replaces.iter().map(open).collect::<io::Result<Vec<_>>>()?;
    let mut heads = BinaryHeap::new();
    for (source, reader) in readers.iter_mut().enumerate() {
        heads.extend(reader.next().transpose()?.map(|row| Reverse((row, source))));
    }
    let mut next = || -> io::Result<Option<Row>> {
        if stop.is_cancelled() {
            return Err(io::Error::other("stopped"));
        }
        let Some(Reverse((row, source))) = heads.pop() else { return Ok(None) };
        heads.extend(readers[source].next().transpose()?.map(|row| Reverse((row, source))));
        Ok(Some(row))
    };
    let rows = std::iter::from_fn(|| next().transpose());
    segment::write(&folder.segment(txn, tablet), &replaces, rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::segment::MAX_INPUTS;

    fn chosen(sizes: &[u64], force_base: bool) -> Vec<u64> {
        let segment = |(&bytes, txn)| Segment { txn: TxnId(txn), rows: 1, bytes };
        let segments: Vec<_> = sizes.iter().zip(1..).map(segment).collect();
        choose(&segments, MAX_INPUTS, force_base).iter().map(|segment| segment.bytes).collect()
    }

    #[test]
    fn a_large_segment_is_left_alone_unless_a_base_compaction_is_asked_for() {
        assert_eq!(chosen(&[9_000, 10, 20, 30], false), [10, 20, 30]);
        assert_eq!(chosen(&[9_000, 10, 20, 30], true), [10, 20, 30, 9_000]);
    }

    #[test]
    fn a_merge_takes_at_least_two_segments_and_at_most_the_limit() {
        assert!(chosen(&[10], true).is_empty());
        assert_eq!(chosen(&[10, 1_000, 100_000], false), [10, 1_000]);
        assert_eq!(chosen(&[10; 500], true).len(), MAX_INPUTS);
    }
}
