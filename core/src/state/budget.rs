//! The arithmetic of `bytes_per_hour`. A start adds its bytes to a debt that drains steadily, and
//! jobs start while the debt is small. So the budget lasts the whole hour instead of going at once.

use crate::model::Budget;
use crate::model::limits::{MAX_BYTES, later};

/// Jobs start while the debt would drain within this time, so that several can start in one poll.
const BURST_MS: u64 = 60_000;
/// A whole budget drains in an hour and a burst, so that no hour holds more than one budget.
const PERIOD_MS: u64 = 3_600_000 + BURST_MS;

fn drained(bytes_per_hour: u64, elapsed_ms: u64) -> u64 {
    let bytes = u128::from(bytes_per_hour) * u128::from(elapsed_ms) / u128::from(PERIOD_MS);
    bytes.try_into().unwrap_or(u64::MAX)
}

impl Budget {
    /// When a job may start again, unless one may start now.
    pub(crate) fn exhausted_until_ms(&self, bytes_per_hour: u64, now_ms: u64) -> Option<u64> {
        let excess = self.owed_bytes.saturating_sub(drained(bytes_per_hour, BURST_MS));
        if bytes_per_hour == 0 || excess == 0 {
            return None;
        }
        let wait_ms = (u128::from(excess) * u128::from(PERIOD_MS)).div_ceil(bytes_per_hour.into());
        Some(later(self.at_ms, wait_ms.try_into().unwrap_or(u64::MAX))).filter(|at| *at > now_ms)
    }

    pub(crate) fn charge(&mut self, bytes_per_hour: u64, bytes: u64, now_ms: u64) {
        if bytes_per_hour > 0 {
            let paid = drained(bytes_per_hour, now_ms.saturating_sub(self.at_ms));
            let owed_bytes =
                self.owed_bytes.saturating_sub(paid).saturating_add(bytes).min(MAX_BYTES);
            *self = Self { owed_bytes, at_ms: now_ms };
        }
    }

    /// Takes back the charge for a start that never began, less what may have drained meanwhile.
    pub(crate) fn refund(&mut self, bytes_per_hour: u64, bytes: u64, started_ms: u64, now_ms: u64) {
        self.charge(bytes_per_hour, 0, now_ms);
        let unpaid = bytes.saturating_sub(drained(bytes_per_hour, now_ms.abs_diff(started_ms)));
        self.owed_bytes = self.owed_bytes.saturating_sub(unpaid);
    }
}
