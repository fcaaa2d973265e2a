//! The time that the core is given.

use std::time::Duration;
use tokio::time::Instant;

/// The longest that refused begins stop the clock.
const MAX_HOLD_MS: u64 = 10_000;
/// The longest sleep. Deadlines can lie beyond what an `Instant` holds.
const MAX_SLEEP_MS: u64 = 86_400_000;

/// Milliseconds since 1970, read from the wall clock once so that they never step back.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    origin: Instant,
    origin_ms: u64,
    last_poll_ms: u64,
    held_since_ms: u64,
    held_until_ms: u64,
}

impl Clock {
    pub fn start() -> Self {
        let origin_ms = crate::wall_clock_ms();
        Self {
            origin: Instant::now(),
            origin_ms,
            last_poll_ms: origin_ms,
            held_since_ms: 0,
            held_until_ms: 0,
        }
    }

    pub fn now_ms(&self) -> u64 {
        self.origin_ms + self.origin.elapsed().as_millis() as u64
    }

    /// Keeps polls at the last poll's time after a begin that `took` this long to be refused.
    ///
    /// The core tries a partition once at one time, so the slots pass to the next candidate. With a
    /// moving clock the refused partition would take them again at once, and the loop would spin.
    /// The hold lasts a cycle, or long enough for one more refusal as slow as this one.
    pub fn hold(&mut self, cycle_interval_ms: u64, took: Duration) {
        let now_ms = self.now_ms();
        if self.held_until_ms <= self.last_poll_ms {
            self.held_since_ms = now_ms;
        }
        let until_ms = now_ms + cycle_interval_ms.max(2 * took.as_millis() as u64);
        self.held_until_ms = until_ms.max(self.held_until_ms).min(self.held_since_ms + MAX_HOLD_MS);
    }

    /// The time to give the next poll.
    pub fn for_poll(&mut self) -> u64 {
        let now_ms = self.now_ms();
        if now_ms >= self.held_until_ms {
            self.last_poll_ms = now_ms;
        }
        self.last_poll_ms
    }

    /// When to wake for a poll that is due at `due_ms`.
    pub fn wake(&self, due_ms: Option<u64>) -> Instant {
        let due_ms = due_ms.unwrap_or(u64::MAX).max(self.held_until_ms);
        let due_ms = due_ms.min(self.now_ms() + MAX_SLEEP_MS);
        self.origin + Duration::from_millis(due_ms.saturating_sub(self.origin_ms))
    }
}
