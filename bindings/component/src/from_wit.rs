//! The host's typed snapshots and events as the core's. What a record lacks gets its default.

use crate::wit;
use lakepress_core::*;
use std::collections::VecDeque;

trait FromWit<Wit> {
    fn from_wit(value: Wit) -> Self;
}

macro_rules! plain {
    ($($wit:ty => $($core:ty),*;)*) => {$($(
        impl FromWit<$wit> for $core {
            fn from_wit(value: $wit) -> Self {
                value.into()
            }
        }
    )*)*};
}

macro_rules! enums {
    ($($name:ident { $($case:ident),* })*) => {$(
        impl FromWit<wit::$name> for $name {
            fn from_wit(value: wit::$name) -> Self {
                match value {
                    $(wit::$name::$case => Self::$case),*
                }
            }
        }
    )*};
}

/// `Name from blank => { fields }`, where the blank supplies the fields that the record lacks.
macro_rules! records {
    ($($name:ident from $blank:expr => { $($field:ident),* };)*) => {$(
        impl FromWit<wit::$name> for $name {
            #[allow(clippy::field_reassign_with_default, reason = "the types are non-exhaustive")]
            fn from_wit(wit::$name { $($field),* }: wit::$name) -> Self {
                let mut value = $blank;
                $(value.$field = FromWit::from_wit($field);)*
                value
            }
        }
    )*};
}

plain! {
    bool => bool;
    u8 => u8;
    u16 => u16;
    u32 => u32;
    u64 => u64, DbId, TableId, PartitionId, TabletId, NodeId, TxnId, Version;
    f64 => f64;
    String => String, Reason;
}

impl<W, T: FromWit<W>> FromWit<Option<W>> for Option<T> {
    fn from_wit(value: Option<W>) -> Self {
        value.map(T::from_wit)
    }
}

impl<W, T: FromWit<W>> FromWit<Vec<W>> for Vec<T> {
    fn from_wit(list: Vec<W>) -> Self {
        list.into_iter().map(T::from_wit).collect()
    }
}

impl<W, T: FromWit<W>> FromWit<Vec<W>> for VecDeque<T> {
    fn from_wit(list: Vec<W>) -> Self {
        Vec::from_wit(list).into()
    }
}

enums! {
    TableState { Normal, SchemaChange, Dropped, DbDropped }
    TaskState { Pending, Succeeded, Partial, Failed }
    JobState {
        Starting, BeginRefused, SendFailed, Running, Committing, CommitFailed, Committed, Visible
    }
}

records! {
    Node from Node::new(NodeId(0), true) => { id, alive };
    Table from Table::default() => { id, db, state };
    Partition from Partition::new(PartitionId(0), TableId(0)) => {
        id, table, name, version, scores, tablets, not_before_ms, compacted_version, compacted_ms,
        punish_factor, waiting_since_ms, failures, timeout_doublings, manual, tracked, dropped
    };
    Scores from Scores::default() => { avg, p50, max };
    Tablet from Tablet::new(TabletId(0), None) => { id, node };
    Job from Job::default() => {
        partition, txn, state, started_ms, committed_ms, allow_partial, error, tasks
    };
    JobTask from JobTask::default() => { node, tablets, state, error };
    Leftover from Leftover::new(TxnId(0), TableId(0), PartitionId(0)) => { txn, table, partition };
    History from History::default() => { finished, failures };
    Ring from Ring::default() => { records, capacity, next_capacity };
    FinishedJob from FinishedJob::default() => {
        partition, name, txn, started_ms, committed_ms, finished_ms, reason, error
    };
    LastPoll from LastPoll::default() => { at_ms, tried, leading };
}

pub fn snapshot(snapshot: wit::Snapshot) -> Result<SnapshotData, Error> {
    let mut data = SnapshotData::default();
    macro_rules! copy {
        ($($field:ident),*) => { $(data.$field = FromWit::from_wit(snapshot.$field);)* };
    }
    copy!(now_ms, leader, ready, nodes, tables, partitions, jobs, leftovers, last_sweep_ms);
    copy!(last_turn_ms, last_turn_table, last_poll);
    data.history = snapshot.history.map(History::from_wit).unwrap_or_default();
    data.settings = json::read(snapshot.settings).map_err(|error| error.within("settings"))?;
    Ok(data)
}

pub fn events(events: Vec<wit::Event>) -> Result<Vec<Event>, Error> {
    let numbered = events.into_iter().enumerate();
    numbered.map(|(at, it)| event(it).map_err(|it| it.within(format_args!("[{at}]")))).collect()
}

fn event(event: wit::Event) -> Result<Event, Error> {
    use wit::Event as Wit;
    macro_rules! case {
        ($record:ident as $case:ident { $($field:ident),* }) => {
            Event::$case { $($field: FromWit::from_wit($record.$field)),* }
        };
    }
    Ok(match event {
        Wit::Role(it) => case!(it as Role { leader, ready }),
        Wit::Leftover(leftover) => Event::Leftover(Leftover::from_wit(leftover)),
        Wit::Configure(changes) => {
            Event::Configure(json::read(changes).map_err(|error| error.within("configure"))?)
        }
        Wit::Node(it) => Event::Node { node: it.id.into(), alive: it.alive },
        Wit::NodeDropped(id) => Event::NodeDropped { node: id.into() },
        Wit::Partition(it) => {
            case!(it as Partition { partition, table, db, name, version, tablets })
        }
        Wit::TabletMoved(it) => case!(it as TabletMoved { partition, tablet, node }),
        Wit::SchemaChange(it) => case!(it as SchemaChange { table, active }),
        Wit::PartitionDropped(id) => Event::PartitionDropped { partition: id.into() },
        Wit::TableDropped(id) => Event::TableDropped { table: id.into() },
        Wit::DbDropped(id) => Event::DbDropped { db: id.into() },
        Wit::Loaded(it) => case!(it as Loaded { partition, version, scores, at_ms }),
        Wit::Manual(id) => Event::Manual { partition: id.into() },
        Wit::Began(it) => case!(it as Began { partition, started_ms, txn }),
        Wit::BeginRefused(it) => case!(it as BeginRefused { partition, started_ms, error }),
        Wit::SendFailed(it) => case!(it as SendFailed { txn, node, error }),
        Wit::TaskReplied(it) => case!(it as TaskReplied { txn, node, failed_tablets, error }),
        Wit::TaskFailed(it) => case!(it as TaskFailed { txn, node, error }),
        Wit::Committed(id) => Event::Committed { txn: id.into() },
        Wit::CommitFailed(it) => case!(it as CommitFailed { txn, error }),
        Wit::Published(it) => case!(it as Published { txn, partition, version, scores, at_ms }),
        Wit::TxnAborted(id) => Event::TxnAborted { txn: id.into() },
        Wit::Document(text) => json::read(text)?,
    })
}
