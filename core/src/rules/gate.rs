//! Who may decide, and what a transaction from before a restart holds back.

use super::Context;
use crate::settings::GateScope;
use crate::store::Row;
use crate::{Reason, TxnId};

/// Why nothing may be decided for any job.
pub fn closed<P>(context: &Context<P>) -> Option<Reason> {
    let store = context.store;
    if !store.leader {
        Some(Reason::NOT_LEADER)
    } else if !store.ready {
        Some(Reason::NOT_READY)
    } else if context.values().restart_gate == GateScope::Cluster && !store.leftovers.is_empty() {
        Some(Reason::RESTART_GATE)
    } else {
        None
    }
}

/// The leftover that holds back this partition's table, or the partition alone.
#[inline]
pub fn holder<P>(context: &Context<P>, row: &Row) -> Option<TxnId> {
    let leftovers = &context.store.leftovers;
    match context.values().restart_gate {
        _ if leftovers.is_empty() => None,
        GateScope::Cluster => None,
        // A leftover whose table was left out still holds its own partition.
        GateScope::Table => leftovers.of_table(row.table).or(leftovers.of_partition(row.id)),
        GateScope::Partition => leftovers.of_partition(row.id),
    }
}
