//! One cycle of the scheduler. It reads the state and changes nothing: what should change is in
//! the [`Cycle`] that it gives.

pub mod adaptive;
pub mod alerts;
pub mod finish;
pub mod gate;
pub mod new_job;
mod output;
mod placement;
pub mod recorded;
mod retries;
pub mod start;
mod sweep;
pub mod timeouts;

pub use output::Cycle;

use crate::queue::Queue;
use crate::select::{Context, Policy};
use adaptive::NodeLoads;

/// Sweeps, checks the gate, finishes jobs and starts new ones. Also gives the nodes' loads as
/// `admit_by_load` last saw them, for explanations.
pub fn run<P: Policy>(context: &Context<P>, queue: &impl Queue) -> (Cycle, Option<NodeLoads>) {
    let mut cycle = Cycle::new(context);
    let mut loads = None;
    cycle.decisions.gate = gate::closed(context);
    sweep::run(context, &mut cycle);
    if cycle.decisions.gate.is_none() {
        finish::run(context, queue, &mut cycle);
        loads = start::run(context, queue, &mut cycle);
    }
    retries::run(context, &mut cycle);
    alerts::run(context, &mut cycle);
    cycle.complete();
    (cycle, loads)
}
