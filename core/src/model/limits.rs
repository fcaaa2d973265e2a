//! The largest inputs that the validator accepts.

/// The latest time, 2^53 − 1 ms, which JavaScript still holds exactly. Deadlines stop here.
pub const MAX_TIME_MS: u64 = (1 << 53) - 1;
/// The slot limit of a policy that has none.
pub const NO_LIMIT: u64 = MAX_TIME_MS;
/// The most bytes in one count, which JavaScript still holds exactly. Sums stop here.
pub const MAX_BYTES: u64 = MAX_TIME_MS;
/// Partitions in one snapshot or scheduler.
pub const MAX_PARTITIONS: usize = 50_000_000;
/// Tablets in one partition.
pub const MAX_TABLETS: usize = 1_000_000;
/// Bytes in a name. Error texts are cut to this length instead of being refused.
pub const MAX_TEXT_BYTES: usize = 1024;
/// Records in one history.
pub const MAX_HISTORY: u32 = 1_000_000;

pub(crate) fn later(time_ms: u64, by_ms: u64) -> u64 {
    time_ms.saturating_add(by_ms).min(MAX_TIME_MS)
}

/// The longest start of `text` within `max_bytes`.
pub(crate) fn cut(text: &str, max_bytes: usize) -> &str {
    (0..=max_bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}
