//! The state while it takes an event.

use super::State;
use super::change::{Change, Watcher};
use super::early::Awaited;
use crate::model::limits::{MAX_TEXT_BYTES, cut};
use crate::model::{EarlyEvent, Event, Notice, PartitionId, Reason};
use alloc::format;
use core::fmt::Arguments;

/// `Err` is what the host is told of an event that was not simply taken.
pub type Applied<T = ()> = Result<T, Notice>;

/// The state, with the watcher that must hear of each change before it is made.
pub struct Update<'a> {
    pub state: &'a mut State,
    pub watcher: &'a mut dyn Watcher<State>,
    pub event: &'a Event,
}

impl Update<'_> {
    pub fn announce(&mut self, change: Change) {
        self.watcher.before(self.state, change);
    }

    /// Announces a change to the partition, unless it is unknown or dropped.
    pub fn announce_live(&mut self, id: PartitionId) -> Applied {
        match self.state.partitions.get(id).map(|partition| self.state.is_dropped(partition)) {
            None => Err(self.keep(format_args!("partition {id}"))),
            Some(true) => Err(late(format_args!("partition {id} was dropped"))),
            Some(false) => {
                self.announce(Change::Partition(id));
                Ok(())
            }
        }
    }

    /// Keeps the event until its unknown subject is reported, if it can be kept.
    pub fn keep(&mut self, subject: Arguments) -> Notice {
        let mut event = self.event.clone();
        if let Event::TaskReplied { error: Some(error), .. }
        | Event::TaskFailed { error: Some(error), .. }
        | Event::SendFailed { error: Some(error), .. } = &mut event
        {
            *error = cut(error, MAX_TEXT_BYTES).into();
        }
        if self.state.early.keep(EarlyEvent { event, after_ms: self.state.now_ms, sweeps: 0 }) {
            Notice::taken(
                Reason::EARLY,
                format!("{subject} is not known yet, so this is kept for it"),
            )
        } else {
            unknown(subject)
        }
    }

    /// Applies the events that waited for this. Their host has had a notice of each already.
    pub fn apply_early(&mut self, awaited: Awaited) {
        for early in self.state.early.take(awaited) {
            self.state.apply(&early.event, self.watcher);
        }
    }
}

pub fn late(why: Arguments) -> Notice {
    Notice::ignored(Reason::LATE, format!("{why}"))
}

pub fn unknown(subject: Arguments) -> Notice {
    Notice::ignored(Reason::UNKNOWN_ID, format!("{subject} is not known"))
}
