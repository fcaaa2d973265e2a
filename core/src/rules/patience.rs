//! How long a job may take, and how long its partition waits afterwards.

use super::Context;
use crate::limits::later;
use crate::settings::Values;
use crate::store::Stats;
use crate::{Job, JobState, PartitionId, Reason};
use alloc::vec::Vec;

/// The highest punish factor that `no_progress_delay_ms` goes by.
pub const NO_PROGRESS_FACTOR_MAX: u16 = 64;

fn doubled(base_ms: u64, times: u8) -> u64 {
    base_ms.saturating_mul(2u64.saturating_pow(times.into()))
}

/// When the job is given up, if it ever is.
pub fn timeout_ms(settings: &Values, job: &Job, stats: &Stats) -> Option<u64> {
    let allowed_ms = doubled(settings.job_timeout_ms, stats.timeout_doublings);
    (allowed_ms > 0 && job.awaits_nodes()).then(|| later(job.started_ms, allowed_ms))
}

/// The jobs that are past their timeout, and when the next will be. It looks only at those that
/// are past the shortest timeout, and one more.
pub fn timed_out<P>(context: &Context<P>) -> (Vec<PartitionId>, Option<u64>) {
    let (store, settings) = (context.store, context.values());
    let (mut overdue, mut next_ms) = (Vec::new(), None);
    if settings.job_timeout_ms == 0 {
        return (overdue, next_ms);
    }
    for job in context.jobs_of(context.waits.unanswered()) {
        let earliest_ms = later(job.started_ms, settings.job_timeout_ms);
        if earliest_ms > context.now_ms {
            return (overdue, next_ms.into_iter().chain([earliest_ms]).min());
        }
        match store.rows.get(job.partition).and_then(|row| timeout_ms(settings, job, &row.stats)) {
            Some(at_ms) if at_ms > context.now_ms => {
                next_ms = next_ms.into_iter().chain([at_ms]).min();
            }
            _ if job.state == JobState::Running => overdue.push(job.partition),
            _ => {}
        }
    }
    (overdue, next_ms)
}

/// Counts a failure, and gives the delay after it.
pub fn after_failure(settings: &Values, stats: &mut Stats, reason: &Reason) -> u64 {
    stats.failures = stats.failures.saturating_add(1);
    stats.timeout_doublings =
        stats.timeout_doublings.saturating_add((*reason == Reason::JOB_TIMED_OUT).into());
    let grown_ms = doubled(settings.failure_delay_ms, (stats.failures - 1).saturating_mul(2));
    grown_ms.min(settings.failure_delay_max_ms).max(settings.failure_delay_ms)
}

pub fn backs_off(settings: &Values, stats: &Stats) -> bool {
    stats.failures > 1 && settings.failure_delay_max_ms > settings.failure_delay_ms
}

/// Forgets the failures, and gives the delay after a success.
pub fn after_success(settings: &Values, stats: &mut Stats, took_ms: u64) -> u64 {
    stats.failures = 0;
    // A partition whose jobs are long keeps its longer timeout.
    while stats.timeout_doublings > 0
        && doubled(settings.job_timeout_ms, stats.timeout_doublings - 1) / 2 >= took_ms
    {
        stats.timeout_doublings -= 1;
    }
    let factor = stats.punish_factor.min(settings.punish_factor_max);
    let usual_ms = settings.success_delay_ms.saturating_mul(factor.into());
    let repeats = stats.punish_factor.min(NO_PROGRESS_FACTOR_MAX) / 2;
    usual_ms.max(settings.no_progress_delay_ms.saturating_mul(repeats.into()))
}

pub fn made_no_progress(settings: &Values, stats: &Stats) -> bool {
    settings.no_progress_delay_ms > 0 && stats.punish_factor > 1 && stats.failures == 0
}
