//! Events. A kind that WIT lacks crosses as a document.

use super::Twin;
use crate::wit;
use alloc::vec::Vec;
use lakepress_core::{Error, Event, json};

macro_rules! events {
    (
        ids { $($by_id:ident($id:ident)),* }
        records { $($case:ident($record:ident { $($field:ident),* })),* }
    ) => {
        pub fn event_to_wit(event: &Event) -> wit::Event {
            match event {
                $(Event::$by_id { $id } => wit::Event::$by_id($id.0),)*
                $(Event::$case { $($field),* } => {
                    wit::Event::$case(wit::$record { $($field: $field.to_wit()),* })
                })*
                Event::Node { node, alive } => {
                    wit::Event::Node(wit::Node { id: node.0, alive: *alive })
                }
                Event::Leftover(leftover) => wit::Event::Leftover(leftover.to_wit()),
                Event::Configure(changes) => wit::Event::Configure(json::to_string(changes)),
                other => wit::Event::Document(json::to_string(other)),
            }
        }

        fn event_from_wit(twin: &wit::Event) -> Result<Event, Error> {
            Ok(match twin {
                $(wit::Event::$by_id(id) => Event::$by_id { $id: (*id).into() },)*
                $(wit::Event::$case(it) => Event::$case { $($field: Twin::from_wit(&it.$field)),* },)*
                wit::Event::Node(it) => Event::Node { node: it.id.into(), alive: it.alive },
                wit::Event::Leftover(leftover) => Event::Leftover(Twin::from_wit(leftover)),
                wit::Event::Configure(changes) => {
                    Event::Configure(json::read(changes).map_err(|it| it.within("configure"))?)
                }
                wit::Event::Document(event) => json::read(event)?,
            })
        }
    };
}

events! {
    ids {
        NodeDropped(node), PartitionDropped(partition), TableDropped(table), DbDropped(db),
        Manual(partition), Committed(txn), TxnAborted(txn)
    }
    records {
        Role(RoleEvent { leader, ready }),
        Partition(PartitionEvent { partition, table, db, name, version, tablets }),
        TabletMoved(TabletMovedEvent { partition, tablet, node }),
        SchemaChange(SchemaChangeEvent { table, active }),
        Loaded(LoadedEvent { partition, version, scores, at_ms }),
        Began(BeganEvent { partition, started_ms, txn }),
        BeginRefused(BeginRefusedEvent { partition, started_ms, error }),
        SendFailed(TaskFailedEvent { txn, node, error }),
        TaskReplied(TaskRepliedEvent { txn, node, failed_tablets, error }),
        TaskFailed(TaskFailedEvent { txn, node, error }),
        CommitFailed(CommitFailedEvent { txn, error }),
        Published(PublishedEvent { txn, partition, version, scores, at_ms })
    }
}

pub fn events_from_wit(twins: &[wit::Event]) -> Result<Vec<Event>, Error> {
    let mut events = Vec::with_capacity(twins.len());
    for (index, twin) in twins.iter().enumerate() {
        events.push(event_from_wit(twin).map_err(|it| it.within(format_args!("[{index}]")))?);
    }
    Ok(events)
}
