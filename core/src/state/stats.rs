//! What the scheduler remembers of a partition. Every change to it is a method in this file.

use crate::model::limits::later;
use crate::model::{Job, JobState, Partition, Reason, Scores, Version};
use crate::settings::Values;

/// The fields mean the same as those of [`Partition`].
#[derive(Clone, Copy, Debug)]
pub struct Stats {
    pub version: Version,
    /// [`NO_SCORES`] stands for none, since an `Option` would add eight bytes to every partition.
    scores: Scores,
    pub not_before_ms: u64,
    pub compacted_version: Version,
    pub compacted_ms: u64,
    pub punish_factor: u16,
    pub waiting_since_ms: u64,
    pub failures: u8,
    pub timeout_doublings: u8,
    pub failed_starts: u8,
    pub never_compacted: bool,
    pub manual: bool,
    pub tracked: bool,
}

/// The validator refuses NaN, so no reported score can be mistaken for this.
const NO_SCORES: Scores = Scores::uniform(f64::NAN);
/// Stands for the snapshot's time while that is not known yet. No valid time is as late.
const SNAPSHOT_TIME: u64 = u64::MAX;

/// A refused begin counts as having held its slots for at least this long.
const MIN_HELD_MS: u64 = 250;
const MAX_START_DELAY_MS: u64 = 600_000;

impl Stats {
    pub fn scores(&self) -> Option<Scores> {
        Some(self.scores).filter(|scores| !scores.max.is_nan())
    }

    /// Call [`restored_at`](Self::restored_at) once the time is known.
    pub(super) fn from_document(partition: &Partition) -> Self {
        let Partition {
            version,
            scores,
            not_before_ms,
            compacted_version,
            compacted_ms,
            punish_factor,
            waiting_since_ms,
            failures,
            timeout_doublings,
            failed_starts,
            never_compacted,
            manual,
            tracked,
            failure: _,
            tablet_stats: _,
            tablet_stats_version: _,
            reads_per_s: _,
            learned: _,
            id: _,
            table: _,
            name: _,
            tablets: _,
            dropped: _,
        } = *partition;
        Self {
            version,
            scores: scores.unwrap_or(NO_SCORES),
            not_before_ms,
            compacted_version,
            compacted_ms,
            punish_factor,
            waiting_since_ms: waiting_since_ms.unwrap_or(SNAPSHOT_TIME),
            failures,
            timeout_doublings,
            failed_starts,
            never_compacted,
            manual,
            tracked,
        }
    }

    pub(super) fn restored_at(&mut self, now_ms: u64) {
        if self.waiting_since_ms == SNAPSHOT_TIME {
            self.waiting_since_ms = now_ms;
        }
    }

    pub(super) fn write_to(&self, partition: &mut Partition) {
        partition.scores = self.scores();
        partition.waiting_since_ms = Some(self.waiting_since_ms);
        Self {
            version: partition.version,
            not_before_ms: partition.not_before_ms,
            compacted_version: partition.compacted_version,
            compacted_ms: partition.compacted_ms,
            punish_factor: partition.punish_factor,
            failures: partition.failures,
            timeout_doublings: partition.timeout_doublings,
            failed_starts: partition.failed_starts,
            never_compacted: partition.never_compacted,
            manual: partition.manual,
            tracked: partition.tracked,
            scores: _,
            waiting_since_ms: _,
        } = *self;
    }

    /// The catalog named the partition's visible version.
    pub(super) fn listed(&mut self, version: Version) {
        self.version = self.version.max(version);
    }

    /// A load replaces the scores, even by none, and leaves the deadline alone.
    pub(super) fn loaded(
        &mut self,
        settings: &Values,
        min_score: f64,
        version: Version,
        scores: Option<Scores>,
        at_ms: u64,
    ) {
        if !self.tracked {
            let from_zero = settings.count_versions_from_zero;
            let before = if from_zero { 0 } else { version.0.saturating_sub(1) };
            (self.tracked, self.compacted_version, self.compacted_ms) =
                (true, Version(before), at_ms);
            self.never_compacted = true;
        }
        if self.scores().is_none_or(|old| old.max < min_score) {
            self.waiting_since_ms = at_ms;
        }
        (self.version, self.scores) = (version.max(self.version), scores.unwrap_or(NO_SCORES));
    }

    /// A compaction became visible.
    pub(super) fn compacted(
        &mut self,
        settings: &Values,
        min_score: f64,
        version: Version,
        (scores, partial): (Option<Scores>, bool),
        at_ms: u64,
    ) {
        if version >= self.version {
            self.punish_factor = self.scores().zip(scores).map_or(1, |(old, new)| {
                settings.next_punish_factor(
                    self.punish_factor,
                    [old.max, new.max, min_score],
                    partial,
                )
            });
            (self.version, self.scores) = (version, scores.unwrap_or(NO_SCORES));
        }
        (self.waiting_since_ms, self.never_compacted) = (at_ms, false);
        (self.tracked, self.compacted_version, self.compacted_ms) = (true, version, at_ms);
    }

    /// The host said whether the last compaction gained anything. One that left nothing due did enough.
    pub(super) fn judged(&mut self, gained: bool, min_score: f64) {
        let is_useless = !gained && self.scores().is_some_and(|scores| scores.max >= min_score);
        self.punish_factor = if is_useless { self.punish_factor.max(2) } else { 1 };
    }

    /// An operator asked for a compaction.
    pub(super) fn requested(&mut self, now_ms: u64) {
        if !self.tracked {
            (self.tracked, self.compacted_ms, self.never_compacted) = (true, now_ms, true);
        }
        self.manual = true;
    }

    pub(super) fn delayed(&mut self, until_ms: u64) {
        self.not_before_ms = until_ms;
    }

    pub(super) fn shorten_delay(&mut self, until_ms: u64) {
        self.not_before_ms = self.not_before_ms.min(until_ms);
    }

    /// What these become when a start gets no transaction. If that is known at once, its slots pass
    /// on within the cycle and StarRocks sets no delay. Otherwise it has kept them from others
    /// meanwhile, so it waits several times as long, and longer each time.
    pub fn after_failed_begin(mut self, job: &Job, now_ms: u64) -> Self {
        if now_ms != job.started_ms {
            self.failed_starts = self.failed_starts.saturating_add(1);
            let held_ms = now_ms.saturating_sub(job.started_ms).max(MIN_HELD_MS);
            let delay_ms = held_ms.saturating_mul(2 << self.failed_starts.min(16));
            self.not_before_ms = later(now_ms, delay_ms.min(MAX_START_DELAY_MS));
        }
        self
    }

    /// What these become when the partition's job ends for `reason`, with the delay that follows.
    pub fn after_job(mut self, settings: &Values, job: &Job, reason: &Reason, now_ms: u64) -> Self {
        // A send that fails after a slow begin has kept slots from others as a slow refusal does.
        let sent = job.state != JobState::SendFailed;
        let held_ms = if sent { 0 } else { now_ms.saturating_sub(job.started_ms) };
        self.failed_starts = if held_ms == 0 { 0 } else { self.failed_starts.saturating_add(1) };
        let delay_ms = if *reason == Reason::SUCCEEDED {
            self.failures = 0;
            let took_ms = job.committed_ms.unwrap_or(now_ms).saturating_sub(job.started_ms);
            // A doubling is undone only if the job would have fitted into half the shorter time.
            while self.timeout_doublings > 0
                && settings.job_time_allowed_ms(self.timeout_doublings - 1) / 2 >= took_ms
            {
                self.timeout_doublings -= 1;
            }
            settings.delay_after_success_ms(self.punish_factor)
        } else {
            self.failures = self.failures.saturating_add(1);
            if *reason == Reason::JOB_TIMED_OUT {
                self.timeout_doublings = self.timeout_doublings.saturating_add(1);
            }
            let for_slots_ms = held_ms.saturating_mul(8).min(MAX_START_DELAY_MS);
            settings.delay_after_failures_ms(self.failures).max(for_slots_ms)
        };
        self.not_before_ms = later(now_ms, delay_ms);
        // A job uses up any manual request made before it ends, unless it could not be sent.
        self.manual &= !sent;
        self
    }

    /// Whether repeated failures have made its delay longer than the usual one.
    pub fn backs_off(&self, settings: &Values) -> bool {
        self.failures > 1 && settings.failure_delay_max_ms > settings.failure_delay_ms
    }

    /// Whether its delay is for a compaction that did not lower its score.
    pub fn made_no_progress(&self, settings: &Values) -> bool {
        settings.no_progress_delay_ms > 0 && self.punish_factor > 1 && self.failures == 0
    }
}
