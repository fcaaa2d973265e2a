//! The first step: now and then, forget the partitions that left the catalog. Followers do it too.

use super::finish;
use super::output::Cycle;
use crate::model::Reason;
use crate::model::limits::later;
use crate::select::Context;

pub fn run<P>(context: &Context<P>, cycle: &mut Cycle) {
    let (state, settings) = (context.state, context.values());
    let mut next_ms = later(state.last_sweep_ms, settings.sweep_interval_ms);
    if is_due(context) {
        cycle.booking.swept = true;
        next_ms = context.after(settings.sweep_interval_ms);
        let cancel_jobs = settings.cancel_dropped_jobs && cycle.decisions.gate.is_none();
        for partition in state.dropped_partitions() {
            match state.jobs.get(partition.id) {
                None => cycle.decisions.forgets.push(partition.id),
                Some(job) if cancel_jobs => {
                    cycle.decisions.cancels.extend(finish::cancel(job, settings, Reason::DROPPED));
                }
                Some(_) => {}
            }
        }
    }
    if state.any_dropped() && next_ms > context.now_ms {
        cycle.wake_by(next_ms);
    }
}

/// Comparing with the time of the next sweep would sweep at every poll once the clock reaches its
/// upper limit.
pub fn is_due<P>(context: &Context<P>) -> bool {
    context.now_ms.saturating_sub(context.state.last_sweep_ms) >= context.values().sweep_interval_ms
}
