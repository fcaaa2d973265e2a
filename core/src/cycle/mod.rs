//! One cycle of the scheduler. It reads the state and changes nothing: what should change is in
//! the [`Cycle`] that it gives.

pub mod adaptive;
mod alerts;
pub mod finish;
pub mod gate;
pub mod new_job;
mod output;
pub mod start;
mod sweep;
mod timeouts;

pub use output::Cycle;

use crate::model::Slots;
use crate::queue::Queue;
use crate::select::{Context, Policy};
use adaptive::{NodeLoads, oversized};

/// Sweeps, checks the gate, finishes jobs and starts new ones. Also gives the nodes' loads as
/// `adaptive` last saw them, for explanations.
pub fn run<P: Policy>(context: &Context<P>, queue: &impl Queue) -> (Cycle, NodeLoads) {
    let mut cycle = Cycle::default();
    let mut loads = NodeLoads::default();
    cycle.decisions.now_ms = context.now_ms;
    cycle.decisions.gate = gate::closed(context);
    cycle.decisions.slots =
        Slots { used: context.state.jobs.slots(), limit: oversized::limit(context, &cycle) };

    sweep::run(context, &mut cycle);
    if cycle.decisions.gate.is_none() {
        finish::run(context, queue, &mut cycle);
        cycle.decisions.slots.limit = oversized::limit(context, &cycle);
        loads = start::run(context, queue, &mut cycle);
    }
    alerts::run(context, &mut cycle);
    cycle.sort_by_partition();
    (cycle, loads)
}
