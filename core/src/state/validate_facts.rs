//! The checks of the optional facts, and of what the scheduler has learned.

use super::validate::{Checked, at_most, each, text, time};
use crate::model::limits::{MAX_BYTES, MAX_TABLETS};
use crate::model::{
    Budget, ClusterLearned, Error, ErrorCode, IdSet, JobTask, Partition, Speed, Table,
    TableOptions, TabletStats, is_valid_score,
};
use alloc::format;
use core::fmt::Display;

pub fn partition(item: &Partition) -> Checked {
    tablet_stats("tablet_stats", &item.tablet_stats)?;
    if !item.tablet_stats.is_empty() {
        let tablets: IdSet<_> = item.tablets.iter().map(|tablet| tablet.id).collect();
        each("tablet_stats", &item.tablet_stats, |stats| {
            require(tablets.contains(&stats.id), "id", stats.id, "one of the partition's tablets")
        })?;
    }
    number("reads_per_s", item.reads_per_s.unwrap_or(0.0))?;
    if let Some(failure) = &item.failure {
        time("failure.since_ms", failure.since_ms)?;
        text("failure.error", Some(&failure.error))?;
    }
    let Some(learned) = item.learned else { return Ok(()) };
    time("learned.loaded_ms", learned.loaded_ms)?;
    number("learned.gaps_s", learned.gaps_s)?;
    number("learned.rises", learned.rises)?;
    number("learned.useless_score", learned.useless_score)?;
    speed(learned.speed).map_err(|error| error.within("learned"))
}

pub fn table(item: &Table) -> Checked {
    options(&item.options).and(speed(item.speed))
}

pub fn options(item: &TableOptions) -> Checked {
    number("options.min_score", item.min_score.unwrap_or(0.0))?;
    time("options.min_interval_ms", item.min_interval_ms)
}

pub fn cluster(learned: &ClusterLearned, budget: &Budget) -> Checked {
    time("learned.started_ms", learned.started_ms)?;
    number("learned.gain", learned.gain)?;
    number("learned.work_s", learned.work_s)?;
    number("learned.typical_tablet_s", learned.typical_tablet_s)?;
    number("learned.threads", learned.threads)?;
    number("learned.overshoots", learned.overshoots)?;
    bytes("budget.owed_bytes", Some(budget.owed_bytes))?;
    time("budget.at_ms", budget.at_ms)
}

pub fn task(item: &JobTask) -> Checked {
    if let Some(it) = item.progress {
        progress(it.done, it.at_ms).map_err(|error| error.within("progress"))?;
    }
    let Some(it) = &item.forecast else { return Ok(()) };
    let times =
        [it.running_ms, it.answered_ms, Some(it.tablet_ms), Some(it.estimate_ms), Some(it.wait_ms)];
    let mut times = times.into_iter().flatten().chain(it.ends_ms.iter().copied());
    times.try_for_each(|time_ms| time("forecast", time_ms))
}

pub fn tablet_stats(list: &str, all: &[TabletStats]) -> Checked {
    at_most(list, all.len(), MAX_TABLETS, "tablets")?;
    each(list, all, |stats| number("score", stats.score).and(bytes("bytes", stats.bytes)))
}

pub fn threads(threads: u16) -> Checked {
    require(threads > 0, "threads", threads, "1 or more")
}

pub fn progress(done: f64, at_ms: u64) -> Checked {
    require((0.0..=1.0).contains(&done), "done", done, "a share from 0 to 1")
        .and(time("at_ms", at_ms))
}

pub fn bytes(field: &str, bytes: Option<u64>) -> Checked {
    bytes.map_or(Ok(()), |bytes| require(bytes <= MAX_BYTES, field, bytes, "at most 2^53 - 1"))
}

pub fn number(field: &str, number: impl Into<f64>) -> Checked {
    let number = number.into();
    require(is_valid_score(number), field, number, "a finite number, 0 or more")
}

fn speed(speed: Option<Speed>) -> Checked {
    speed.map_or(Ok(()), |it| number("speed.ratio", it.ratio).and(number("speed.best", it.best)))
}

fn require(holds: bool, field: &str, found: impl Display, expected: &str) -> Checked {
    let refusal = || {
        Error::new(ErrorCode::InvalidValue, field, format!("expected {expected}, found {found}"))
    };
    holds.then_some(()).ok_or_else(refusal)
}
