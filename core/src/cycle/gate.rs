//! The second step: whether anything may be decided for jobs.

use crate::model::Reason;
use crate::select::Context;
use crate::settings::GateScope;

/// Why the gate is closed, if it is.
pub fn closed<P>(context: &Context<P>) -> Option<Reason> {
    let state = context.state;
    if !state.leader {
        Some(Reason::NOT_LEADER)
    } else if !state.ready {
        Some(Reason::NOT_READY)
    } else if context.values().restart_gate == GateScope::Cluster && !state.leftovers.is_empty() {
        Some(Reason::RESTART_GATE)
    } else {
        None
    }
}
