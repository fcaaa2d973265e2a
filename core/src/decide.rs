//! The specification: one cycle, from a snapshot alone.

use crate::cycle;
use crate::model::Decisions;
use crate::queue::Reference;
use crate::select::{BuiltIn, Context, Policy};
use crate::state::Snapshot;

/// Decides one cycle. The result depends on the snapshot alone.
pub fn decide(snapshot: &Snapshot) -> Decisions {
    decide_with(snapshot, &BuiltIn)
}

/// [`decide`] with your own selection and ordering.
pub fn decide_with(snapshot: &Snapshot, policy: &impl Policy) -> Decisions {
    let context = Context::new(&snapshot.state, policy, snapshot.now_ms());
    cycle::run(&context, &Reference::new(&context)).0.decisions
}
