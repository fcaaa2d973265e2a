//! What a run is judged by.

use crate::cluster::Layout;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The score above which StarRocks slows loads down.
const SLOWDOWN_SCORE: u32 = 100;
/// The score from which a partition with no job counts as waiting, whatever the policy's threshold.
const WAITING_SCORE: u32 = 10;

/// A run so far. A partition's score is its highest tablet score; all partitions weigh the same,
/// and scores are weighted by time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Metrics {
    /// The mean score.
    pub mean_score: f64,
    /// The least score with 99% of partition-time at or below it.
    pub p99_score: u32,
    /// The highest score seen.
    pub peak_score: u32,
    /// Partition-seconds above a score of 100.
    pub slowdown_seconds: f64,
    /// All that nodes rewrote.
    pub bytes_rewritten: u64,
    /// The part of it that belongs to aborted jobs.
    pub bytes_wasted: u64,
    /// The share of all threads' time that was busy.
    pub utilization: f64,
    /// The longest unbroken stretch that a partition spent at 10 or more without a job.
    pub longest_wait_seconds: f64,
    /// Jobs that got a transaction.
    pub jobs_started: u64,
    /// Jobs that the scheduler aborted.
    pub jobs_failed: u64,
    /// Jobs that committed.
    pub jobs_committed: u64,
    /// The most jobs at one time.
    pub peak_jobs: u64,
    /// The most tablets that nodes held at one time, queued or running.
    pub peak_tablets: u64,
    /// The mean score that a read meets, if the scenario has reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_score: Option<f64>,
}

/// The same figures for the partitions of one group. Utilization is its share of all threads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GroupMetrics {
    /// The group's name.
    pub group: String,
    /// Its figures.
    #[serde(flatten)]
    pub metrics: Metrics,
}

/// One partition's present score and wait, which the tallies have yet to count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gauge {
    pub score: u32,
    since_ms: u64,
    waiting_since_ms: Option<u64>,
}

/// A count that goes up and down, and the highest that it has been.
#[derive(Clone, Copy, Debug, Default)]
pub struct Level {
    now: u64,
    peak: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    ms_by_score: BTreeMap<u32, u64>,
    longest_wait_ms: u64,
    /// Both are in thousandths, since reads a second are multiplied by milliseconds.
    reads: f64,
    scores_read: f64,
    rewritten_mb: f64,
    pub wasted_mb: f64,
    busy_ms: u64,
    pub jobs_started: u64,
    pub jobs_failed: u64,
    pub jobs_committed: u64,
    pub jobs: Level,
    pub tablets: Level,
}

/// A tally of the whole cluster, and one of each group.
#[derive(Clone, Debug)]
pub struct Tallies {
    pub all: Tally,
    pub groups: Vec<Tally>,
    /// Each partition's group and reads a second.
    partitions: Arc<[(usize, f64)]>,
}

impl Level {
    pub fn rise(&mut self, by: u64) {
        self.now += by;
        self.peak = self.peak.max(self.now);
    }

    pub fn fall(&mut self) {
        self.now -= 1;
    }
}

impl Tallies {
    pub fn new(layout: &Layout) -> Self {
        let partitions =
            layout.partitions.iter().map(|it| (it.group, it.reads_per_s.unwrap_or(0.0)));
        let groups = vec![Tally::default(); layout.groups.len()];
        Self { all: Tally::default(), groups, partitions: partitions.collect() }
    }

    /// Counts something of a partition, for the cluster and for its group.
    pub fn of(&mut self, partition: usize, count: impl Fn(&mut Tally)) {
        count(&mut self.all);
        count(&mut self.groups[self.partitions[partition].0]);
    }

    /// Counts the partition's gauge up to now, and sets it.
    pub fn set(
        &mut self,
        partition: usize,
        gauge: &mut Gauge,
        score: u32,
        has_job: bool,
        now_ms: u64,
    ) {
        let span_ms = now_ms - gauge.since_ms;
        let reads = self.partitions[partition].1 * span_ms as f64;
        let waiting_since_ms = gauge.waiting_since_ms.unwrap_or(now_ms);
        self.of(partition, |tally| {
            if span_ms > 0 {
                *tally.ms_by_score.entry(gauge.score).or_default() += span_ms;
            }
            tally.reads += reads;
            tally.scores_read += reads * f64::from(gauge.score);
            tally.longest_wait_ms = tally.longest_wait_ms.max(now_ms - waiting_since_ms);
        });
        let waits = score >= WAITING_SCORE && !has_job;
        *gauge =
            Gauge { score, since_ms: now_ms, waiting_since_ms: waits.then_some(waiting_since_ms) };
    }
}

impl Tally {
    pub fn add_work(&mut self, busy_ms: u64, mb: f64, wasted: bool) {
        self.busy_ms += busy_ms;
        self.rewritten_mb += mb;
        self.wasted_mb += if wasted { mb } else { 0.0 };
    }

    pub fn metrics(&self, thread_ms: f64) -> Metrics {
        let spans = || self.ms_by_score.iter().map(|(score, ms)| (*score, *ms));
        let all_ms: u64 = spans().map(|(_, ms)| ms).sum();
        let area: f64 = spans().map(|(score, ms)| f64::from(score) * ms as f64).sum();
        let mut below_ms = 0;
        let p99 = spans().find(|(_, ms)| {
            below_ms += ms;
            below_ms * 100 >= all_ms * 99
        });
        let slowed = spans().filter(|(score, _)| *score > SLOWDOWN_SCORE);
        Metrics {
            mean_score: if all_ms == 0 { 0.0 } else { area / all_ms as f64 },
            p99_score: p99.map_or(0, |(score, _)| score),
            peak_score: spans().next_back().map_or(0, |(score, _)| score),
            slowdown_seconds: slowed.map(|(_, ms)| ms).sum::<u64>() as f64 / 1_000.0,
            bytes_rewritten: (self.rewritten_mb * 1e6) as u64,
            bytes_wasted: (self.wasted_mb * 1e6) as u64,
            utilization: self.busy_ms as f64 / thread_ms.max(1.0),
            longest_wait_seconds: self.longest_wait_ms as f64 / 1_000.0,
            jobs_started: self.jobs_started,
            jobs_failed: self.jobs_failed,
            jobs_committed: self.jobs_committed,
            peak_jobs: self.jobs.peak,
            peak_tablets: self.tablets.peak,
            read_score: (self.reads > 0.0).then(|| self.scores_read / self.reads),
        }
    }
}
