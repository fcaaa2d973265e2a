//! The time that the core is given.

use std::time::Duration;
use tokio::time::Instant;

/// The longest sleep. Deadlines can lie beyond what an `Instant` holds.
const MAX_SLEEP_MS: u64 = 86_400_000;

/// Milliseconds since 1970, read from the wall clock once so that they never step back.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    origin: Instant,
    origin_ms: u64,
}

impl Clock {
    pub fn start() -> Self {
        Self { origin: Instant::now(), origin_ms: crate::wall_clock_ms() }
    }

    pub fn now_ms(&self) -> u64 {
        self.origin_ms + self.origin.elapsed().as_millis() as u64
    }

    /// When to wake for a poll that is due at `due_ms`.
    pub fn wake(&self, due_ms: Option<u64>) -> Instant {
        let due_ms = due_ms.unwrap_or(u64::MAX).min(self.now_ms() + MAX_SLEEP_MS);
        self.origin + Duration::from_millis(due_ms.saturating_sub(self.origin_ms))
    }
}
