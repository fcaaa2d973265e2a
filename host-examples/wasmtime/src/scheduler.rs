//! A scheduler in a sandbox that outlives the sandbox's faults.

use crate::guest::Guest;
use crate::instance::{accepted, read, write_snapshot};
use crate::journal::{Call, Journal};
use crate::typed::{self, FromWit};
use crate::{Component, Error, Fault};
use lakepress_core::driver::Engine;
use lakepress_core::{
    Cancel, Decisions, ErrorCode, Event, Explanation, History, Job, Notice, PartitionId,
    SettingsData, SnapshotData, TxnId, json,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fmt;

/// A [`lakepress_core::Scheduler`] inside a component.
///
/// A call that fails changes nothing. After a [`Fault`] the next call rebuilds the state in a new
/// sandbox, so a batch of events that met one should be applied again.
pub struct Scheduler {
    component: Component,
    journal: Journal,
    /// Absent from a fault until the next call.
    guest: Option<Guest>,
}

impl Scheduler {
    /// A ready leader that knows no nodes or partitions yet.
    pub fn new(component: &Component, settings: &SettingsData, now_ms: u64) -> Result<Self, Error> {
        let mut guest = Guest::create(component, &json::to_string(settings), now_ms)?;
        let journal = Journal::new(guest.list("snapshot")?);
        Ok(Self { component: component.clone(), journal, guest: Some(guest) })
    }

    /// Carries on from a snapshot, running jobs included.
    pub fn restore(component: &Component, snapshot: &SnapshotData) -> Result<Self, Error> {
        Self::from_text(component, write_snapshot(snapshot)?)
    }

    /// [`restore`](Self::restore) for a snapshot that is still JSON text.
    pub fn restore_json(component: &Component, snapshot: &str) -> Result<Self, Error> {
        Self::from_text(component, snapshot.into())
    }

    /// Goes on under another component, or under the same with other limits, with every running
    /// job. The newcomer first decides one cycle on trial; if it fails, the old one stays.
    pub fn swap(&mut self, component: &Component) -> Result<(), Error> {
        let snapshot = match self.snapshot_json() {
            // The old limits may be the reason for the swap.
            Err(Error::Fault(_)) => {
                let roomier = self.component.clone().with_limits(component.limits);
                self.journal.replay(&roomier)?.list("snapshot")?
            }
            snapshot => snapshot?,
        };
        component.decide_json(&snapshot)?;
        *self = Self::from_text(component, snapshot)?;
        Ok(())
    }

    /// [`Engine::apply_all`] for a list of events that is still JSON text.
    pub fn apply_json(&mut self, events: &str) -> Result<Vec<Notice>, Error> {
        self.bound_journal()?;
        let notices = self.ask("apply", events)?;
        self.journal.push(Call::ApplyJson(events.into()));
        Ok(notices)
    }

    /// [`Engine::poll`], giving the JSON text that the component writes.
    pub fn poll_json(&mut self, now_ms: u64) -> Result<String, Error> {
        self.bound_journal()?;
        let decisions = self.with_guest(|guest| guest.ask(&format!("poll {now_ms}"), ""))?;
        self.journal.push(Call::Poll(now_ms));
        Ok(decisions)
    }

    /// As [`lakepress_core::Scheduler::cancel`].
    pub fn cancel(&mut self, txn: TxnId) -> Result<Option<Cancel>, Error> {
        self.ask(&format!("cancel {txn}"), "")
    }

    /// All that the scheduler knows, at the time of its last poll.
    pub fn snapshot(&mut self) -> Result<SnapshotData, Error> {
        read(&self.snapshot_json()?)
    }

    /// [`snapshot`](Self::snapshot) as JSON text, which also holds what a later component adds.
    pub fn snapshot_json(&mut self) -> Result<String, Error> {
        self.with_guest(|guest| guest.list("snapshot"))
    }

    /// Where a partition would stand after a poll at `now_ms`, and why.
    pub fn explain(&mut self, now_ms: u64, partition: PartitionId) -> Result<Explanation, Error> {
        self.ask(&format!("explain {now_ms} {partition}"), "")
    }

    /// [`explain`](Self::explain) for every partition, in order of id.
    pub fn explain_all(&mut self, now_ms: u64) -> Result<Vec<Explanation>, Error> {
        #[derive(Deserialize)]
        struct All {
            partitions: Vec<Explanation>,
        }
        let text = self.with_guest(|guest| guest.list(&format!("explain {now_ms}")))?;
        Ok(read::<All>(&text)?.partitions)
    }

    /// What a poll would decide with `changes` on top of the settings. Nothing is booked.
    pub fn what_if(&mut self, changes: &SettingsData, now_ms: u64) -> Result<Decisions, Error> {
        self.ask(&format!("what_if {now_ms}"), &json::to_string(changes))
    }

    /// The preset and the value of every setting.
    pub fn settings(&mut self) -> Result<SettingsData, Error> {
        self.ask("current_settings", "")
    }

    /// The running jobs, in order of partition id.
    pub fn jobs(&mut self) -> Result<Vec<Job>, Error> {
        self.ask("jobs", "")
    }

    /// The most recent finished jobs.
    pub fn history(&mut self) -> Result<History, Error> {
        self.ask("history", "")
    }

    /// The memory that the sandbox holds, and the journal beside it.
    pub fn memory_bytes(&self) -> usize {
        self.journal.bytes() + self.sandbox_bytes()
    }

    /// The memory that counts against [`Limits::memory_bytes`](crate::Limits). It never shrinks.
    pub fn sandbox_bytes(&self) -> usize {
        self.guest.as_ref().map_or(0, Guest::memory_bytes)
    }

    fn from_text(component: &Component, snapshot: String) -> Result<Self, Error> {
        let journal = Journal::new(snapshot);
        let guest = Some(journal.replay(component)?);
        Ok(Self { component: component.clone(), journal, guest })
    }

    /// Runs before a call and not after it, so that a fault here cannot lose booked decisions.
    fn bound_journal(&mut self) -> Result<(), Error> {
        if self.journal.wants_snapshot() {
            let snapshot = self.snapshot_json().inspect_err(|_| self.journal.put_off_snapshot())?;
            self.journal = Journal::new(snapshot);
        }
        Ok(())
    }

    fn ask<T: DeserializeOwned>(&mut self, operation: &str, input: &str) -> Result<T, Error> {
        self.with_guest(|guest| read(&guest.ask(operation, input)?))
    }

    /// Rebuilds the sandbox if the last call met a fault, and gives it up if this one does.
    fn with_guest<T>(
        &mut self,
        work: impl FnOnce(&mut Guest) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.guest.is_none() && self.journal.has_calls() {
            // A scheduler that has polled consults its policy on events too, and would fault on
            // the very event that cures it. One fresh from a snapshot does not. Where a snapshot
            // exceeds the limits, the journal still leads to the state.
            if let Ok(snapshot) = self.journal.replay(&self.component)?.list("snapshot") {
                self.journal = Journal::new(snapshot);
            }
        }
        let guest = match &mut self.guest {
            Some(guest) => guest,
            lost => lost.insert(self.journal.replay(&self.component)?),
        };
        let answer = work(guest);
        if let Err(Error::Fault(_)) = answer {
            self.guest = None;
        }
        answer
    }
}

impl Engine for Scheduler {
    type Error = Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<Vec<Notice>, Error> {
        let convert = |(index, event)| {
            typed::event(event).map_err(|it| Error::Refused(it.within(format_args!("[{index}]"))))
        };
        let events: Vec<_> = events.iter().enumerate().map(convert).collect::<Result<_, _>>()?;
        self.bound_journal()?;
        let notices = self.with_guest(|guest| {
            accepted(guest.call(|api, store, it| api.call_report(store, it, &events))?)
        })?;
        self.journal.push(Call::Apply(events));
        Ok(Vec::from_wit(notices))
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, Error> {
        self.bound_journal()?;
        let decisions = self.with_guest(|guest| {
            let decisions = guest.call(|api, store, it| api.call_poll(store, it, now_ms))?;
            Ok(typed::decisions(decisions).map_err(Fault::from)?)
        })?;
        self.journal.push(Call::Poll(now_ms));
        Ok(decisions)
    }

    fn save(&mut self) -> Result<SnapshotData, Error> {
        self.snapshot()
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<(), Error> {
        *self = Self::restore(&self.component, &snapshot)?;
        Ok(())
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, Error> {
        self.cancel(txn)
    }

    fn explain_partition(
        &mut self,
        now_ms: u64,
        id: PartitionId,
    ) -> Result<Option<Explanation>, Error> {
        match self.explain(now_ms, id) {
            Err(Error::Refused(error)) if error.code == ErrorCode::UnknownId => Ok(None),
            found => found.map(Some),
        }
    }

    fn refusal<'a>(&self, error: &'a Error) -> Option<&'a lakepress_core::Error> {
        if let Error::Refused(refusal) = error { Some(refusal) } else { None }
    }
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler").field("component", &self.component).finish_non_exhaustive()
    }
}
