//! Events as typed records, and typed decisions as the core's. A poll in JSON would cost several
//! times as much.

use crate::wit;
use lakepress_core::*;

/// A kind of event that the released variant lacks, or one with a later field, is a document.
pub fn event(event: &Event) -> Result<wit::Event, Error> {
    use wit::Event as Wit;
    let scores = |it: &Scores| wit::Scores { avg: it.avg, p50: it.p50, max: it.max };
    let failure = |txn: &TxnId, node: &NodeId, error: &Option<String>| wit::TaskFailedEvent {
        txn: txn.0,
        node: node.0,
        error: error.clone(),
    };
    Ok(match event {
        Event::Node { node, alive } => Wit::Node(wit::Node { id: node.0, alive: *alive }),
        Event::Partition { partition, table, db, name, version, tablets } => {
            let tablet =
                |it: &Tablet| wit::Tablet { id: it.id.0, node: it.node.map(|node| node.0) };
            Wit::Partition(wit::PartitionEvent {
                partition: partition.0,
                table: table.0,
                db: db.0,
                name: name.clone(),
                version: version.0,
                tablets: tablets.iter().map(tablet).collect(),
            })
        }
        Event::Loaded { partition, version, scores: given, at_ms } => {
            Wit::Loaded(wit::LoadedEvent {
                partition: partition.0,
                version: version.0,
                scores: given.as_ref().map(scores),
                at_ms: *at_ms,
            })
        }
        Event::Began { partition, started_ms, txn } => Wit::Began(wit::BeganEvent {
            partition: partition.0,
            started_ms: *started_ms,
            txn: txn.0,
        }),
        Event::SendFailed { txn, node, error } => Wit::SendFailed(failure(txn, node, error)),
        Event::TaskFailed { txn, node, error } => Wit::TaskFailed(failure(txn, node, error)),
        Event::TaskReplied { txn, node, failed_tablets, error } => {
            Wit::TaskReplied(wit::TaskRepliedEvent {
                txn: txn.0,
                node: node.0,
                failed_tablets: failed_tablets.iter().map(|tablet| tablet.0).collect(),
                error: error.clone(),
            })
        }
        Event::Committed { txn } => Wit::Committed(txn.0),
        Event::Published { txn, partition, version, scores: given, at_ms } => {
            Wit::Published(wit::PublishedEvent {
                txn: txn.0,
                partition: partition.0,
                version: version.0,
                scores: given.as_ref().map(scores),
                at_ms: *at_ms,
            })
        }
        rare => Wit::Document(document(rare)?),
    })
}

/// JSON writes a NaN or an infinity as null, which an optional field would take for "not given".
fn document(event: &Event) -> Result<String, Error> {
    let text = json::to_string(event);
    if text.contains("null") && json::read(&text).as_ref() != Ok(event) {
        Scheduler::new(Settings::default(), 0).apply(event)?;
    }
    Ok(text)
}

pub fn decisions(mut decisions: wit::Decisions) -> Result<Decisions, Error> {
    decisions.document.take().map_or_else(|| Ok(Decisions::from_wit(decisions)), json::read)
}

pub fn error(error: wit::Error) -> Error {
    // A later component may have a code that this release lacks.
    let code = json::read(json::to_string(&error.code)).unwrap_or(ErrorCode::InvalidValue);
    let mut converted = Error::new(code, error.path, error.message);
    converted.position = error.position;
    converted
}

pub trait FromWit<Wit> {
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

macro_rules! records {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl FromWit<wit::$name> for $name {
            fn from_wit(record: wit::$name) -> Self {
                let mut value = Self::default();
                $(value.$field = FromWit::from_wit(record.$field);)*
                value
            }
        }
    )*};
}

plain! {
    bool => bool;
    u64 => u64, DbId, TableId, PartitionId, TabletId, NodeId, TxnId, Version;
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

records! {
    Decisions {
        now_ms, gate, cancels, releases, commits, aborts, pins, starts, finished, delays, skips,
        forgets, alerts, slots, next_poll_ms
    }
    Cancel { txn, partition, nodes, reason }
    Commit { txn, partition, partial, tasks }
    Abort { txn, partition, reason, error, cancel_nodes, discard }
    Pin { partition, version }
    Start {
        partition, table, db, started_ms, reason, label, txn_timeout_s, version, task_timeout_ms,
        allow_partial, force_base, tasks
    }
    Task { node, tablets }
    FinishedJob { partition, name, txn, started_ms, committed_ms, finished_ms, reason, error }
    Delay { partition, until_ms, reason }
    Skip { partition, reason }
    Alert { reason, partition, txn, node, since_ms }
    Slots { used, limit }
    Notice { index, reason, ignored, message }
}
