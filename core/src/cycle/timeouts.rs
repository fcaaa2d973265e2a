//! How long a job may wait for its begin, for its nodes, and for a commit to be asked for again.

use crate::model::limits::later;
use crate::model::{Forecast, Job, JobState, JobTask, PartitionId, TaskState};
use crate::select::Context;
use alloc::vec::Vec;

/// A task that has taken this many times its measured prediction is taken to hang.
const HUNG_RATIO: u64 = 20;

/// When the job's present wait is given up, if it ever is.
pub fn deadline_ms<P>(context: &Context<P>, job: &Job) -> Option<u64> {
    let timeout_ms = context.values().begin_timeout_ms;
    match job.state {
        JobState::Starting => (timeout_ms > 0).then(|| later(job.started_ms, timeout_ms)),
        JobState::Committing => job.recommit_ms,
        JobState::Running if context.values().job_timeout_ms > 0 => {
            job.pending_tasks().filter_map(|task| task_deadline_ms(context, job, task)).min()
        }
        _ => None,
    }
}

/// With a forecast, a task is given up only on evidence: its progress stopped, its node is gone, or
/// it is far beyond what was measured. One that is merely long, or waits behind others, never is.
fn task_deadline_ms<P>(context: &Context<P>, job: &Job, task: &JobTask) -> Option<u64> {
    let doublings = context.state.partitions.get(job.partition)?.stats.timeout_doublings;
    let allowed_ms = context.values().job_time_allowed_ms(doublings);
    if let Some(progress) = task.progress {
        return Some(later(progress.at_ms.max(job.started_ms), allowed_ms));
    }
    let Some(forecast) = task.forecast.as_ref().filter(|_| context.state.nodes.is_alive(task.node))
    else {
        return Some(later(job.started_ms, allowed_ms));
    };
    let measured_ms = measured_duration_ms(context, job, forecast)?;
    let hung_ms = measured_ms.saturating_mul(HUNG_RATIO << doublings.min(32));
    Some(later(forecast.running_ms?.max(job.started_ms), allowed_ms.max(hung_ms)))
}

/// How long the task should take, if that rests on timed work: the job's other tasks, or earlier jobs.
pub fn measured_duration_ms<P>(context: &Context<P>, job: &Job, task: &Forecast) -> Option<u64> {
    let succeeded = job.tasks.iter().filter(|other| other.state == TaskState::Succeeded);
    let others =
        succeeded.filter_map(|other| other.forecast.as_ref()).filter(|it| it.hot_tablets > 0);
    let by_others = others.map(|other| {
        let took_ms = other.answered_ms.unwrap_or(context.now_ms).saturating_sub(job.started_ms);
        (took_ms as f64 / other.duration_ms().max(1) as f64 * task.duration_ms() as f64) as u64
    });
    let by_earlier_jobs = task.measured.then(|| task.duration_ms());
    by_others.chain(by_earlier_jobs).max().filter(|_| task.work_is_located)
}

/// The partitions whose job is past its deadline, and when to look again. Only jobs that are older
/// than the shortest timeout are looked at.
pub fn overdue<P>(context: &Context<P>) -> (Vec<PartitionId>, Option<u64>) {
    let (jobs, settings) = (&context.state.jobs, context.values());
    let (mut overdue, mut next_ms) = (Vec::new(), None);
    let mut wake_by = |at_ms: u64| {
        next_ms = next_ms.into_iter().chain([at_ms]).filter(|ms| *ms > context.now_ms).min();
    };
    let timed = |timeout_ms| Some(timeout_ms).filter(|ms| *ms > 0);
    for (timeline, shortest_ms) in [
        (jobs.index().starting(), timed(settings.begin_timeout_ms)),
        (jobs.index().unanswered(), timed(settings.job_timeout_ms)),
        (jobs.index().recommits(), Some(0)),
    ] {
        let Some(shortest_ms) = shortest_ms else { continue };
        for &(since_ms, partition) in timeline {
            if later(since_ms, shortest_ms) > context.now_ms {
                wake_by(later(since_ms, shortest_ms));
                break;
            }
            match jobs.get(partition).and_then(|job| deadline_ms(context, job)) {
                Some(at_ms) if at_ms <= context.now_ms => overdue.push(partition),
                Some(at_ms) => wake_by(at_ms),
                // This very poll may find that it has left its queue, which starts its time.
                None => wake_by(context.after(shortest_ms)),
            }
        }
    }
    (overdue, next_ms)
}
