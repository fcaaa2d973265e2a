//! What the scheduler has measured and predicted. It is in snapshots, since decisions depend on it.

#[cfg(feature = "serde")]
use super::is_default;
use super::limits::later;
use alloc::vec::Vec;

documents! {
    /// How a partition's or a table's work compares with the built-in estimate of it.
    #[derive(Copy)]
    pub struct Speed {
        /// One tablet's time, as a multiple of the estimate.
        pub ratio: f32,
        /// The quickest whole task, in the same terms. A slower one has probably queued.
        pub best: f32,
    }

    /// What was learned of one partition.
    #[derive(Copy)]
    pub struct PartitionLearned {
        /// When it was last loaded.
        pub loaded_ms: u64,
        /// The seconds between its recent loads, summed with older ones counting for less.
        pub gaps_s: f32,
        /// The score that those loads added, summed in the same way.
        pub rises: f32,
        /// The speed of its jobs, or of its table's while `measured` is false.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub speed: Option<Speed>,
        /// Whether one of its own jobs was timed.
        pub measured: bool,
        /// The score that its last compaction failed to lower, or 0.
        pub useless_score: f32,
    }

    /// What was learned of the whole cluster.
    #[derive(Copy)]
    pub struct ClusterLearned {
        /// When a job last started.
        pub started_ms: u64,
        /// What recent jobs were expected to gain, summed with older ones counting for less.
        pub gain: f64,
        /// Their predicted thread-seconds, summed in the same way.
        pub work_s: f64,
        /// How long a tablet of a typical recent job took, or 0 before any.
        pub typical_tablet_s: f64,
        /// The estimated threads of a node whose threads were not reported, or 0 before any.
        pub threads: f64,
        /// The threads that such a node has been seen to have.
        pub threads_seen: u16,
        /// How often the estimate proved too high. It moves in smaller steps as this grows.
        pub overshoots: f64,
    }

    /// What was predicted for a task when it was sent, and what has been seen of it since.
    #[derive(Eq)]
    pub struct Forecast {
        /// When it should end on each thread that it takes, rising.
        pub ends_ms: Vec<u64>,
        /// How long its largest tablet should take.
        pub tablet_ms: u64,
        /// The built-in estimate of that time, before anything learned.
        pub estimate_ms: u64,
        /// Its tablets that have about as much to merge as the partition's worst.
        pub hot_tablets: u32,
        /// How many of those one thread takes in turn.
        pub rounds: u32,
        /// How long it should wait for its first thread.
        pub wait_ms: u64,
        /// The hot tablets that its node owed once it was sent.
        pub tablets_owed: u32,
        /// Whether earlier tasks should still hold threads of its node while it runs.
        pub shares_node: bool,
        /// Whether it should leave its node no free thread.
        pub fills_node: bool,
        /// Whether its node has answered a later task.
        pub overtaken: bool,
        /// Whether it is known which tablets have the work.
        pub work_is_located: bool,
        /// Whether `tablet_ms` rests on reported bytes.
        pub from_bytes: bool,
        /// Whether `tablet_ms` rests on timed jobs that were like this one.
        pub measured: bool,
        /// From when it is known not to wait behind another task.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub running_ms: Option<u64>,
        /// The poll that first saw its answer.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
        pub answered_ms: Option<u64>,
    }

    /// What `bytes_per_hour` has not yet paid for.
    #[derive(Copy, Eq)]
    pub struct Budget {
        /// The bytes owed at `at_ms`. They drain at the budget's rate.
        pub owed_bytes: u64,
        /// When they were last counted.
        pub at_ms: u64,
    }
}

/// The time in which a job's weight among recent ones falls to about a third.
const JOB_MEMORY_S: f64 = 1_200.0;
/// Recent jobs are taken to have used at least this share of the threads. Thread time is then
/// cheap on a cluster that is mostly idle.
const LEAST_USE: f64 = 0.03;
/// When no job has started for this long, nothing better is coming, and thread time is free.
const QUIET_MS: u64 = 60_000;
/// Assumed of a node until something is known. It is above StarRocks' default of 4, because too
/// high an estimate only makes tasks queue, while too low a one leaves threads idle.
const FIRST_THREADS: f64 = 6.0;

fn seconds_between(from_ms: u64, to_ms: u64) -> f64 {
    to_ms.saturating_sub(from_ms) as f64 / 1_000.0
}

impl PartitionLearned {
    /// The seconds in which its score rises by one. Time without a load lengthens it.
    pub(crate) fn seconds_per_point(&self, now_ms: u64) -> f64 {
        let idle_s = seconds_between(self.loaded_ms, now_ms);
        (f64::from(self.gaps_s) + idle_s + 5.0) / (f64::from(self.rises) + 0.5)
    }

    pub(crate) fn note_load(&mut self, rise: f64, at_ms: u64) {
        self.gaps_s = 0.9 * self.gaps_s + seconds_between(self.loaded_ms, at_ms) as f32;
        self.rises = (0.9 * self.rises + rise as f32).min(1e9);
        self.loaded_ms = at_ms;
    }
}

impl ClusterLearned {
    /// What recent jobs gained for each thread-second, in a cluster with this many threads.
    pub(crate) fn going_rate(&self, threads: usize, now_ms: u64) -> f64 {
        match self.is_quiet(now_ms) {
            true => 0.0,
            false => self.gain / (self.work_s + LEAST_USE * JOB_MEMORY_S * threads.max(1) as f64),
        }
    }

    /// When the going rate falls to 0, unless another job starts first.
    fn quiet_ms(&self) -> u64 {
        later(self.started_ms, QUIET_MS)
    }

    pub(crate) fn note_starts(&mut self, gain: f64, work_s: f64, now_ms: u64) {
        let kept = match self.is_quiet(now_ms) {
            true => 0.0,
            false => libm::exp(-seconds_between(self.started_ms, now_ms) / JOB_MEMORY_S),
        };
        self.gain = (kept * self.gain + gain).min(f64::MAX);
        self.work_s = (kept * self.work_s + work_s).min(f64::MAX);
        self.started_ms = now_ms;
    }

    /// The mean is geometric, so that a few long jobs hardly move it.
    pub(crate) fn note_tablet_time(&mut self, tablet_s: f64) {
        self.typical_tablet_s = match self.typical_tablet_s {
            0.0 => tablet_s,
            typical_s => libm::pow(typical_s, 0.98) * libm::pow(tablet_s, 0.02),
        };
    }

    /// A clock that has stepped back counts as quiet too, so that it cannot prolong a wait.
    fn is_quiet(&self, now_ms: u64) -> bool {
        !(self.started_ms..self.quiet_ms()).contains(&now_ms)
    }

    pub(crate) fn threads(&self) -> f64 {
        let estimate = if self.threads == 0.0 { FIRST_THREADS } else { self.threads };
        estimate.max(self.threads_seen.into()).max(1.0)
    }
}

impl Forecast {
    /// When the task should be answered.
    pub fn end_ms(&self) -> u64 {
        self.ends_ms.last().copied().unwrap_or(0)
    }

    /// How long it should take once it has left its node's queue.
    pub fn duration_ms(&self) -> u64 {
        self.tablet_ms.saturating_mul(self.rounds.max(1).into())
    }
}
