//! What a run has seen that the scheduler keeps no record of: its notices, and the bytes started.

use lakepress_core::{Decisions, Notice};
use serde::Serialize;
use std::collections::{BTreeMap, VecDeque};

const MINUTE_MS: u64 = 60_000;

#[derive(Clone, Default)]
pub struct Ledger {
    /// By the code of their reason.
    notices: BTreeMap<String, NoticeTally>,
    /// For each of the last sixty minutes in which a job with known bytes started, its bytes.
    bytes_by_minute: VecDeque<(u64, u64)>,
}

/// The events that were not simply taken as given, for one reason.
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NoticeTally {
    count: u64,
    latest: Notice,
    /// The cycle that the latest came before.
    at_ms: u64,
    /// It points to a fault in the host. Late, repeated and early events are normal.
    is_mistake: bool,
}

impl Ledger {
    pub fn note_notices(&mut self, at_ms: u64, notices: &[Notice]) {
        for notice in notices {
            let reason = notice.reason.to_string();
            let count = self.notices.get(&reason).map_or(0, |it| it.count) + 1;
            let (latest, is_mistake) = (notice.clone(), notice.is_mistake());
            self.notices.insert(reason, NoticeTally { count, latest, at_ms, is_mistake });
        }
    }

    pub fn note_starts(&mut self, at_ms: u64, polls: &[Decisions]) {
        let minute = at_ms / MINUTE_MS;
        self.bytes_by_minute.retain(|(earlier, _)| earlier + 60 > minute);
        for bytes in polls.iter().flat_map(|poll| &poll.starts).filter_map(|start| start.bytes) {
            match self.bytes_by_minute.back_mut().filter(|(last, _)| *last == minute) {
                Some((_, sum)) => *sum = sum.saturating_add(bytes),
                None => self.bytes_by_minute.push_back((minute, bytes)),
            }
        }
    }

    pub fn notices(&self) -> Vec<&NoticeTally> {
        self.notices.values().collect()
    }

    pub fn bytes_of_last_hour(&self) -> u64 {
        self.bytes_by_minute.iter().fold(0, |sum, (_, bytes)| sum.saturating_add(*bytes))
    }
}
