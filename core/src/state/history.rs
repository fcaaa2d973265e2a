//! Recording finished jobs in the histories' rings.

use crate::model::{FinishedJob, History, Reason, Ring};
use crate::settings::Values;

fn rings<'a>(history: &'a mut History, settings: &Values) -> [(&'a mut Ring, u32); 2] {
    [
        (&mut history.finished, settings.history_size),
        (&mut history.failures, settings.fail_history_size),
    ]
}

/// A document may leave the capacities out.
pub fn fill_capacities(history: &mut History, settings: &Values) {
    for (ring, size) in rings(history, settings) {
        ring.capacity.get_or_insert(size);
        ring.next_capacity.get_or_insert(size);
    }
}

/// StarRocks resizes its rings after a cycle's records, and one cycle here may be several polls at
/// one time. So a ring shrinks at once, but grows only when the clock has moved.
pub fn clock_moved(history: &mut History) {
    for ring in [&mut history.finished, &mut history.failures] {
        ring.capacity = ring.next_capacity;
    }
}

pub fn record(history: &mut History, records: &[FinishedJob], settings: &Values) {
    for record in records {
        let apart = settings.separate_failure_history && record.reason != Reason::SUCCEEDED;
        let ring = if apart { &mut history.failures } else { &mut history.finished };
        ring.records.push_back(record.clone());
    }
    for (ring, size) in rings(history, settings) {
        ring.next_capacity = Some(size);
        let keep = ring.capacity.unwrap_or(size).min(size) as usize;
        ring.records.drain(..ring.records.len().saturating_sub(keep));
    }
}
