//! The periodic clean-up of partitions that left the catalog. Followers run it too.

use super::{Context, Cycle, finish};
use crate::Reason;
use crate::limits::later;

pub fn run<P>(context: &Context<P>, cycle: &mut Cycle) {
    let (store, settings) = (context.store, context.values());
    let mut due_ms = later(store.last_sweep_ms, settings.sweep_interval_ms);
    // The subtraction, unlike the capped deadline, cannot fall due twice at one time.
    cycle.swept = context.now_ms.saturating_sub(store.last_sweep_ms) >= settings.sweep_interval_ms;
    if cycle.swept {
        due_ms = context.after(settings.sweep_interval_ms);
        let cancel_jobs = settings.cancel_dropped_jobs && cycle.decisions.gate.is_none();
        for row in store.gone() {
            match store.jobs.get(row.id) {
                None => cycle.decisions.forgets.push(row.id),
                Some(job) if cancel_jobs => {
                    cycle.decisions.cancels.extend(finish::cancel(job, settings, Reason::DROPPED));
                }
                Some(_) => {}
            }
        }
    }
    if store.any_gone() && due_ms > context.now_ms {
        cycle.wake_by(due_ms);
    }
}
