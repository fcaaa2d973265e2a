//! The times of the week at which jobs may start.

use super::limits::{MAX_TEXT_BYTES, MAX_TIME_MS, cut};
use super::{Error, ErrorCode};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

const MINUTE_MS: u64 = 60_000;
const DAY: u32 = 24 * 60;
const WEEK: u32 = 7 * DAY;
const DAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Unix time starts on a Thursday.
const EPOCH_MINUTE: u64 = 3 * DAY as u64;

/// Weekly windows such as `mon-fri 22:00-06:00 +02:00; sat,sun 00:00-24:00`, or always if empty.
///
/// The days are those on which a window opens, and default to all. The offset from UTC is fixed,
/// and defaults to 0. The scheduler's clock must be Unix time.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "String", into = "String")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String", inline))]
pub struct Windows {
    text: String,
    /// The minutes of the UTC week at which the state flips, rising. Monday starts at 0.
    flips: Vec<u32>,
    /// Whether it is closed in the week's last minute, and so before the first flip.
    closed_at_first: bool,
}

impl Windows {
    /// Whether a job may start at this time.
    #[inline]
    pub fn is_open(&self, now_ms: u64) -> bool {
        self.flips.is_empty() || (self.flips_until(now_ms) % 2 == 1) == self.closed_at_first
    }

    /// When it next opens or closes, if it ever does.
    pub fn next_change_ms(&self, now_ms: u64) -> Option<u64> {
        let wrapped = self.flips.first()? + WEEK;
        let next = self.flips.get(self.flips_until(now_ms)).unwrap_or(&wrapped);
        let minutes = now_ms / MINUTE_MS + u64::from(next - minute_of_week(now_ms));
        minutes.checked_mul(MINUTE_MS).filter(|at_ms| *at_ms <= MAX_TIME_MS)
    }

    /// When it last opened or closed, if it ever has.
    pub fn last_change_ms(&self, now_ms: u64) -> Option<u64> {
        let last = self.flips[..self.flips_until(now_ms)].last().or(self.flips.last())?;
        let ago = (minute_of_week(now_ms) + WEEK - last) % WEEK;
        Some((now_ms / MINUTE_MS).checked_sub(ago.into())? * MINUTE_MS)
    }

    /// The first time from `now_ms` on at which both are open, if there is one.
    pub fn next_open_with(&self, other: &Self, now_ms: u64) -> Option<u64> {
        let next =
            |at_ms: &u64| [self, other].iter().filter_map(|it| it.next_change_ms(*at_ms)).min();
        let mut changes = core::iter::successors(Some(now_ms), next)
            .take(self.flips.len() + other.flips.len() + 1);
        changes.find(|at_ms| self.is_open(*at_ms) && other.is_open(*at_ms))
    }

    fn flips_until(&self, now_ms: u64) -> usize {
        self.flips.partition_point(|flip| *flip <= minute_of_week(now_ms))
    }
}

fn minute_of_week(now_ms: u64) -> u32 {
    ((now_ms / MINUTE_MS + EPOCH_MINUTE) % u64::from(WEEK)) as u32
}

impl FromStr for Windows {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refusal = |code, found| {
            let message = format!(
                "expected windows such as `mon-fri 22:00-06:00 +02:00`, found `{}`",
                cut(found, 80)
            );
            Error::new(code, "", message)
        };
        if text.len() > MAX_TEXT_BYTES {
            return Err(refusal(ErrorCode::TooLarge, text));
        }
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut open = [false; WEEK as usize];
        for window in text.trim().trim_end_matches(';').split(';') {
            mark(window, &mut open)
                .ok_or_else(|| refusal(ErrorCode::InvalidValue, window.trim()))?;
        }
        let is_open = |minute: u32| open[(minute % WEEK) as usize];
        let flips = (0..WEEK).filter(|at| is_open(*at) != is_open(at + WEEK - 1)).collect();
        Ok(Self { text: text.trim().into(), flips, closed_at_first: !is_open(WEEK - 1) })
    }
}

/// Opens the minutes of one window, or gives `None` if it cannot be read.
fn mark(window: &str, open: &mut [bool]) -> Option<()> {
    let window = window.to_ascii_lowercase().replace('\u{2013}', "-").replace(" - ", "-");
    let (mut days, mut hours, mut offset) = (Vec::new(), Vec::new(), None);
    for word in window.split([' ', ',', '\t']).filter(|word| !word.is_empty()) {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        if word.starts_with(['+', '-']) || word.starts_with("utc") {
            offset.replace(utc_offset(word)?).is_none().then_some(())?;
        } else if let Some((first, last)) = day(first).zip(day(last)) {
            days.extend(first..=first + (last + 7 - first) % 7);
        } else {
            let (from, to) = (minutes(first)?, minutes(last)?);
            (from != to && from < DAY).then_some(())?;
            hours.push(from..if to > from { to } else { to + DAY });
        }
    }
    match (days.is_empty(), hours.is_empty()) {
        (true, true) => return None,
        (true, false) => days.extend(0..7),
        (false, true) => hours.push(0..DAY),
        (false, false) => {}
    }
    days.sort_unstable();
    days.dedup();
    for (day, hours) in itertools::iproduct!(days, hours.iter().cloned()) {
        for minute in hours {
            let local = WEEK + day * DAY + minute;
            open[(local.checked_add_signed(-offset.unwrap_or(0))? % WEEK) as usize] = true;
        }
    }
    Some(())
}

fn day(word: &str) -> Option<u32> {
    DAYS.iter().position(|name| word.len() >= 3 && name.starts_with(word)).map(|at| at as u32)
}

fn minutes(time: &str) -> Option<u32> {
    let (hour, minute) = time.split_once(':').unwrap_or((time, "0"));
    let (hour, minute) = (hour.parse::<u8>().ok()?, minute.parse::<u8>().ok()?);
    Some(u32::from(hour) * 60 + u32::from(minute)).filter(|total| minute < 60 && *total <= DAY)
}

fn utc_offset(word: &str) -> Option<i32> {
    match word.trim_start_matches("utc").split_at_checked(1) {
        Some(("+", time)) => Some(minutes(time)? as i32),
        Some(("-", time)) => Some(-(minutes(time)? as i32)),
        _ => (word == "utc").then_some(0),
    }
}

impl TryFrom<String> for Windows {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Windows> for String {
    fn from(windows: Windows) -> Self {
        windows.text
    }
}

impl fmt::Display for Windows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
