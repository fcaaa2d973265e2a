//! Asking again for the publishes and aborts that failed.

use super::output::Cycle;
use crate::select::Context;

/// The restart gate does not hold these back, since it opens only when they have ended the leftovers.
pub fn run<P>(context: &Context<P>, cycle: &mut Cycle) {
    if !(context.state.leader && context.state.ready) {
        return;
    }
    for retry in context.state.retries.in_order() {
        match retry.at_ms <= context.now_ms {
            true => cycle.decisions.retries.push(*retry),
            false => cycle.wake_by(retry.at_ms),
        }
    }
}
