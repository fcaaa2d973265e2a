//! The last good state, kept outside the sandbox: a snapshot, and the calls that succeeded since.
//! A component has no clock and no randomness, so the same calls lead to the same state.

use crate::guest::Guest;
use crate::instance::accepted;
use crate::{Component, Error, wit};

/// A journal is kept up to this many times its snapshot's size, so that snapshots are rare, and
/// their cost per call does not grow with the cluster.
const SNAPSHOTS_WORTH: usize = 4;
const MIN_BYTES: usize = 1 << 18;

pub enum Call {
    Apply(Vec<wit::Event>),
    ApplyJson(String),
    Poll(u64),
}

pub struct Journal {
    snapshot: String,
    calls: Vec<Call>,
    call_bytes: usize,
    /// A snapshot is wanted once the calls exceed this.
    most_call_bytes: usize,
}

impl Journal {
    pub fn new(snapshot: String) -> Self {
        let most_call_bytes = (snapshot.len() * SNAPSHOTS_WORTH).max(MIN_BYTES);
        Self { snapshot, calls: Vec::new(), call_bytes: 0, most_call_bytes }
    }

    pub fn push(&mut self, call: Call) {
        self.call_bytes += size_of::<Call>()
            + match &call {
                Call::Apply(events) => events.iter().map(event_bytes).sum(),
                Call::ApplyJson(events) => events.len(),
                Call::Poll(_) => 0,
            };
        self.calls.push(call);
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    /// A new sandbox in the last good state.
    pub fn replay(&self, component: &Component) -> Result<Guest, Error> {
        let (mut guest, _) = Guest::open(component, "restore", &self.snapshot)?;
        for call in &self.calls {
            accepted(guest.call(|api, store, it| match call {
                Call::Apply(events) => api.call_apply(store, it, events),
                Call::ApplyJson(events) => api.call_apply_json(store, it, events),
                Call::Poll(now_ms) => api.call_poll(store, it, *now_ms).map(|_| Ok(())),
            })?)?;
        }
        Ok(guest)
    }

    pub fn bytes(&self) -> usize {
        self.snapshot.len() + self.call_bytes
    }

    pub fn wants_snapshot(&self) -> bool {
        self.call_bytes > self.most_call_bytes
    }

    /// After one failed. Each attempt may cost a replay, so the wait doubles.
    pub fn put_off_snapshot(&mut self) {
        self.most_call_bytes = self.call_bytes * 2;
    }
}

/// Roughly: only what can be large is counted.
fn event_bytes(event: &wit::Event) -> usize {
    size_of::<wit::Event>()
        + match event {
            wit::Event::Partition(it) => size_of_val(it.tablets.as_slice()),
            wit::Event::TaskReplied(it) => size_of_val(it.failed_tablets.as_slice()),
            wit::Event::Document(text) => text.len(),
            _ => 0,
        }
}
