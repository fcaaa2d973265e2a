//! How long a job may wait for its nodes.

use crate::model::limits::later;
use crate::model::{Job, JobState, PartitionId};
use crate::select::Context;
use alloc::vec::Vec;

/// When the job is given up, if it ever is.
pub fn deadline_ms<P>(context: &Context<P>, job: &Job) -> Option<u64> {
    let doublings = context.state.partitions.get(job.partition)?.stats.timeout_doublings;
    let allowed_ms = context.values().job_time_allowed_ms(doublings);
    (allowed_ms > 0 && job.awaits_nodes()).then(|| later(job.started_ms, allowed_ms))
}

/// The partitions whose job is past its deadline, and when the next will be. This looks only at the
/// jobs that are older than the shortest timeout, and at one more.
pub fn overdue<P>(context: &Context<P>) -> (Vec<PartitionId>, Option<u64>) {
    let (jobs, shortest_ms) = (&context.state.jobs, context.values().job_timeout_ms);
    let (mut overdue, mut next_ms) = (Vec::new(), None);
    if shortest_ms == 0 {
        return (overdue, next_ms);
    }
    for job in jobs.of_partitions(jobs.index().unanswered()) {
        let earliest_ms = later(job.started_ms, shortest_ms);
        if earliest_ms > context.now_ms {
            return (overdue, next_ms.into_iter().chain([earliest_ms]).min());
        }
        match deadline_ms(context, job) {
            Some(at_ms) if at_ms > context.now_ms => {
                next_ms = next_ms.into_iter().chain([at_ms]).min();
            }
            _ if job.state == JobState::Running => overdue.push(job.partition),
            _ => {}
        }
    }
    (overdue, next_ms)
}
