//! A cycle that is taken from a trace instead of being decided. It lets tools show what a policy
//! did that they do not have: a user's own, or an earlier `adaptive`.

use super::finish;
use super::output::Cycle;
use crate::model::{Decisions, Error, ErrorCode, Job, PartitionId, Reason, Start, sorted_by_key};
use crate::select::Context;
use crate::state::Booking;
use alloc::format;

/// What must be booked beside these decisions. It refuses those that do not fit the state.
pub fn booking<P>(context: &Context<P>, recorded: &Decisions) -> Result<Booking, Error> {
    let (state, mut cycle) = (context.state, Cycle::new(context));
    let unbegun = recorded.skips.iter().filter(|skip| {
        skip.reason == Reason::BEGIN_REFUSED || skip.reason == Reason::BEGIN_TIMED_OUT
    });
    let endings = recorded.finished.iter().map(|it| (it.partition, &it.reason, Some(&it.error)));
    let endings = endings.chain(unbegun.map(|skip| (skip.partition, &skip.reason, None)));
    for (id, reason, error) in sorted_by_key(endings, |(id, ..)| *id) {
        let job = state.jobs.get(id).filter(|_| !cycle.booking.has_ended(id));
        let (job, partition) =
            job.zip(state.partitions.get(id)).ok_or_else(|| misfit(id, "has no job to end"))?;
        match error {
            Some(error) => {
                finish::end(context, &mut cycle, job, partition, reason.clone(), error.clone())
            }
            None => finish::end_unbegun(context, &mut cycle, job, partition, reason.clone()),
        }
    }
    let mut booking = cycle.booking;
    let is_free = |id| state.jobs.get(id).is_none() || booking.has_ended(id);
    let started = recorded.starts.iter().map(|start| start.partition);
    let claimed = sorted_by_key(started.clone().chain(recorded.forgets.iter().copied()), |id| *id);
    for same in claimed.chunk_by(|a, b| a == b) {
        if same.len() > 1 || !is_free(same[0]) || state.partitions.get(same[0]).is_none() {
            return Err(misfit(
                same[0],
                "is unknown or has a job, so it cannot start or be forgotten",
            ));
        }
    }
    let has_tasks =
        |it: &&Start| !it.tasks.is_empty() && it.tasks.is_sorted_by(|a, b| a.node < b.node);
    if let Some(start) = recorded.starts.iter().find(|start| !has_tasks(start)) {
        return Err(misfit(start.partition, "starts without one task a node, in order"));
    }
    let has_answers = |job: &Job| job.txn.is_some() && !job.awaits_nodes();
    if let Some(it) =
        recorded.commits.iter().find(|it| !state.jobs.get(it.partition).is_some_and(has_answers))
    {
        return Err(misfit(it.partition, "has no finished tasks to commit"));
    }
    for bytes in recorded.starts.iter().filter_map(|start| start.bytes) {
        booking.budget.charge(context.values().bytes_per_hour, bytes, context.now_ms);
    }
    booking.tried = started.collect();
    booking.swept = super::sweep::is_due(context);
    Ok(booking)
}

fn misfit(partition: PartitionId, how: &str) -> Error {
    Error::new(ErrorCode::InvalidValue, "poll", format!("partition {partition} {how}"))
}
