//! The records and enums whose fields have the same names on both sides.

use super::Twin;
use crate::wit;
use lakepress_core::*;

/// `Core = Wit from blank => { fields } and { WIT's own fields }`. The blank supplies the fields
/// that WIT lacks.
macro_rules! records {
    ($(
        $core:ident = $wit:ident from $blank:expr => { $($field:ident),* }
        $(and { $($own:ident),* })?;
    )*) => {$(
        impl Twin<wit::$wit> for $core {
            fn to_wit(&self) -> wit::$wit {
                wit::$wit { $($field: self.$field.to_wit(),)* $($($own: Default::default()),*)? }
            }
            #[allow(clippy::field_reassign_with_default)]
            fn from_wit(twin: &wit::$wit) -> Self {
                let mut value = $blank;
                $(value.$field = Twin::from_wit(&twin.$field);)*
                value
            }
        }
    )*};
}

/// A case that WIT lacks would cross as the default, which a test of the host forbids.
macro_rules! enums {
    ($($name:ident { $($case:ident),* })*) => {$(
        impl Twin<wit::$name> for $name {
            fn to_wit(&self) -> wit::$name {
                match self {
                    $(Self::$case => wit::$name::$case,)*
                    _ => Self::default().to_wit(),
                }
            }
            fn from_wit(twin: &wit::$name) -> Self {
                match twin {
                    $(wit::$name::$case => Self::$case),*
                }
            }
        }
    )*};
}

enums! {
    TableState { Normal, SchemaChange, Dropped, DbDropped }
    TaskState { Pending, Succeeded, Partial, Failed }
    JobState {
        Starting, BeginRefused, SendFailed, Running, Committing, CommitFailed, Committed, Visible
    }
}

records! {
    SnapshotData = Snapshot from SnapshotData::default() => {
        now_ms, leader, ready, nodes, tables, partitions, jobs, leftovers, last_sweep_ms,
        last_turn_ms, last_turn_table, last_poll
    } and { settings, history };
    Node = Node from Node::new(NodeId(0), true) => { id, alive };
    Table = Table from Table::default() => { id, db, state };
    Partition = Partition from Partition::new(PartitionId(0), TableId(0)) => {
        id, table, name, version, scores, tablets, not_before_ms, compacted_version, compacted_ms,
        punish_factor, waiting_since_ms, failures, timeout_doublings, manual, tracked, dropped
    };
    Scores = Scores from Scores::default() => { avg, p50, max };
    Tablet = Tablet from Tablet::new(TabletId(0), None) => { id, node };
    Job = Job from Job::default() => {
        partition, txn, state, started_ms, committed_ms, allow_partial, error, tasks
    };
    JobTask = JobTask from JobTask::default() => { node, tablets, state, error };
    Leftover = Leftover from Leftover::new(TxnId(0), TableId(0), PartitionId(0)) => {
        txn, table, partition
    };
    History = History from History::default() => { finished, failures };
    Ring = Ring from Ring::default() => { records, capacity, next_capacity };
    FinishedJob = FinishedJob from FinishedJob::default() => {
        partition, name, txn, started_ms, committed_ms, finished_ms, reason, error
    };
    LastPoll = LastPoll from LastPoll::default() => { at_ms, tried, leading };

    Decisions = Decisions from Decisions::default() => {
        now_ms, gate, cancels, releases, commits, aborts, pins, starts, finished, delays, skips,
        forgets, alerts, slots, next_poll_ms
    } and { document };
    Cancel = Cancel from Cancel::default() => { txn, partition, nodes, reason };
    Commit = Commit from Commit::default() => { txn, partition, partial, tasks };
    Abort = Abort from Abort::default() => { txn, partition, reason, error, cancel_nodes, discard };
    Pin = Pin from Pin::default() => { partition, version };
    Start = Start from Start::default() => {
        partition, table, db, started_ms, reason, label, txn_timeout_s, version, task_timeout_ms,
        allow_partial, force_base, tasks
    };
    Task = Task from Task::default() => { node, tablets };
    Delay = Delay from Delay::default() => { partition, until_ms, reason };
    Skip = Skip from Skip::default() => { partition, reason };
    Alert = Alert from Alert::default() => { reason, partition, txn, node, since_ms };
    Slots = Slots from Slots::default() => { used, limit };
}
