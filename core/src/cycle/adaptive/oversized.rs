//! A job with more tablets than the limit runs on top of it, so that it does not shut out the rest.

use crate::cycle::output::Cycle;
use crate::model::Job;
use crate::select::Context;
use crate::state::PartitionState;

/// The limit that the settings give.
pub fn base_limit<P>(context: &Context<P>) -> u64 {
    context.values().slot_limit(context.state.nodes.alive_count())
}

pub fn is_oversized<P>(context: &Context<P>, partition: &PartitionState) -> bool {
    context.values().oversized_beside_limit && partition.tablets.len() as u64 > base_limit(context)
}

/// The running job whose slots are on top of the limit.
pub fn running_job<'a, P>(context: &Context<'a, P>, cycle: &Cycle) -> Option<&'a Job> {
    let (jobs, limit) = (&context.state.jobs, base_limit(context));
    if !context.values().oversized_beside_limit || limit == 0 {
        return None;
    }
    let oversized = jobs.of_partitions(jobs.index().with_more_tablets_than(limit));
    oversized.filter(|job| !cycle.booking.has_ended(job.partition)).max_by_key(|job| job.slots())
}

/// The limit, with the slots of that job added.
pub fn limit<P>(context: &Context<P>, cycle: &Cycle) -> u64 {
    base_limit(context) + running_job(context, cycle).map_or(0, Job::slots)
}
