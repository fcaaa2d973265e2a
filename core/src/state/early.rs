//! Events that came before the partition, node or transaction that they are about. A host with
//! several threads or connections cannot always help that, and dropping one would lose a fact.

use crate::model::{EarlyEvent, Event, NodeId, PartitionId, TxnId};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

pub const MAX_EARLY_EVENTS: usize = 65_536;
/// An event about something that is never reported, or was dropped, goes at this sweep.
const MAX_SWEEPS: u8 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Awaited {
    Partition(PartitionId),
    Node(NodeId),
    Txn(TxnId),
}

impl Awaited {
    /// What this event waits for, if it is of a kind that can wait.
    pub fn by(event: &Event) -> Option<Self> {
        if let Event::TaskReplied { txn, .. }
        | Event::TaskFailed { txn, .. }
        | Event::SendFailed { txn, .. } = *event
        {
            Some(Self::Txn(txn))
        } else if let Event::NodeThreads { node, .. } = *event {
            Some(Self::Node(node))
        } else if let Event::Partition { .. } | Event::TabletMoved { .. } = event {
            None
        } else {
            event.reported_partition().map(Self::Partition)
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct EarlyEvents {
    /// Each list is in order of arrival.
    waiting: BTreeMap<Awaited, Vec<EarlyEvent>>,
    count: usize,
}

impl EarlyEvents {
    pub fn in_order(&self) -> Vec<EarlyEvent> {
        self.waiting.values().flatten().cloned().collect()
    }

    /// Gives whether there was room for it.
    pub(super) fn keep(&mut self, early: EarlyEvent) -> bool {
        let awaited = Awaited::by(&early.event).filter(|_| self.count < MAX_EARLY_EVENTS);
        let Some(awaited) = awaited else { return false };
        self.waiting.entry(awaited).or_default().push(early);
        self.count += 1;
        true
    }

    pub(super) fn take(&mut self, awaited: Awaited) -> Vec<EarlyEvent> {
        let events = self.waiting.remove(&awaited).unwrap_or_default();
        self.count -= events.len();
        events
    }

    /// An answer that came before the oldest start that is still open cannot be for any of them.
    pub(super) fn drop_answers(&mut self, oldest_start_ms: Option<u64>) {
        let is_stale = |early: &EarlyEvent| oldest_start_ms.is_none_or(|ms| early.after_ms < ms);
        let answers = Awaited::Txn(TxnId(0))..;
        let emptied = self.waiting.extract_if(answers, |_, events| {
            self.count -= events.extract_if(.., |early| is_stale(early)).count();
            events.is_empty()
        });
        emptied.for_each(drop);
    }

    pub(super) fn sweep(&mut self) {
        self.waiting.retain(|awaited, events| {
            if !matches!(awaited, Awaited::Txn(_)) {
                events.iter_mut().for_each(|early| early.sweeps = early.sweeps.saturating_add(1));
                events.retain(|early| early.sweeps < MAX_SWEEPS);
            }
            !events.is_empty()
        });
        self.count = self.waiting.values().map(Vec::len).sum();
    }
}
