//! What is going to happen, in order.

use lakepress_core::{Event, TxnId};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// Within one millisecond, things happen in the order of these variants and then of their fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Happening {
    Fault(usize, Edge),
    WorkEnds { serial: u64, node: usize },
    BeginEnds(u64),
    Arrives(u64),
    LeftoverAborts(TxnId),
    Publish(TxnId),
    Load(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edge {
    Starts,
    Stops,
    /// Missed heartbeats show that a node is dead.
    Noticed,
}

#[derive(Clone, Debug, Default)]
pub struct Agenda {
    happenings: BinaryHeap<Reverse<(u64, Happening)>>,
    letters: BTreeMap<u64, Event>,
    last_serial: u64,
}

impl Agenda {
    pub fn add(&mut self, at_ms: u64, happening: Happening) {
        self.happenings.push(Reverse((at_ms, happening)));
    }

    pub fn next_by(&mut self, until_ms: u64) -> Option<(u64, Happening)> {
        self.happenings.peek().filter(|Reverse((at_ms, _))| *at_ms <= until_ms)?;
        self.happenings.pop().map(|Reverse(next)| next)
    }

    pub fn serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    /// Has an event reach the scheduler later.
    pub fn post(&mut self, at_ms: u64, event: Event) {
        let letter = self.serial();
        self.letters.insert(letter, event);
        self.add(at_ms, Happening::Arrives(letter));
    }

    pub fn open(&mut self, letter: u64) -> Option<Event> {
        self.letters.remove(&letter)
    }
}
