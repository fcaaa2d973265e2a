//! A scheduler in a sandbox that outlives the sandbox's faults.

use crate::instance::{Instance, Meter, accepted, read};
use crate::journal::{Call, Journal};
use crate::typed::{self, Twin};
use crate::{Component, Error, Fault, wit};
use lakepress_core::driver::Engine;
use lakepress_core::{
    Cancel, Decisions, ErrorCode, Event, Explanation, History, Job, PartitionId, SettingsData,
    SnapshotData, TxnId, json,
};
use serde::Deserialize;
use std::fmt;
use wasmtime::component::ResourceAny;
use wasmtime::{Result as Called, Store};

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
        let (mut instance, settings) = (Instance::new(component)?, json::to_string(settings));
        let made =
            instance.call(|api, store| api.scheduler().call_create(store, &settings, now_ms));
        let mut guest = Guest { handle: accepted(made?)?, instance };
        let journal = Journal::new(guest.snapshot()?);
        Ok(Self { component: component.clone(), journal, guest: Some(guest) })
    }

    /// Carries on from a snapshot, running jobs included.
    pub fn restore(component: &Component, snapshot: &SnapshotData) -> Result<Self, Error> {
        // JSON writes a NaN as null, so such a snapshot goes to the typed entry to be refused.
        let mut scores = snapshot.partitions.iter().filter_map(|partition| partition.scores);
        if scores.any(|it| ![it.avg, it.p50, it.max].iter().all(|score| score.is_finite())) {
            component.decide(snapshot)?;
        }
        Self::restore_json(component, &json::to_string(snapshot))
    }

    /// [`restore`](Self::restore) for a snapshot that is still JSON text.
    pub fn restore_json(component: &Component, snapshot: &str) -> Result<Self, Error> {
        let journal = Journal::new(snapshot.into());
        let guest = Some(Guest::replay(component, &journal)?);
        Ok(Self { component: component.clone(), journal, guest })
    }

    /// Goes on under another component, or under the same with other limits, with every running
    /// job. The newcomer first decides one cycle on trial; if it fails, the old one stays.
    pub fn swap(&mut self, component: &Component) -> Result<(), Error> {
        let snapshot = match self.snapshot_json() {
            // The old limits may be the reason for the swap.
            Err(Error::Fault(_)) => {
                let roomier = self.component.clone().with_limits(component.limits);
                Guest::replay(&roomier, &self.journal)?.snapshot()?
            }
            snapshot => snapshot?,
        };
        component.decide_json(&snapshot)?;
        *self = Self::restore_json(component, &snapshot)?;
        Ok(())
    }

    /// [`Engine::apply_all`] for a list of events that is still JSON text.
    pub fn apply_json(&mut self, events: &str) -> Result<(), Error> {
        let events = events.to_owned();
        self.bound_journal()?;
        accepted(self.call(|api, store, it| api.call_apply_json(store, it, &events))?)?;
        self.journal.push(Call::ApplyJson(events));
        Ok(())
    }

    /// [`Engine::poll`], giving the JSON text that the component writes.
    pub fn poll_json(&mut self, now_ms: u64) -> Result<String, Error> {
        self.bound_journal()?;
        let decisions = self.call(|api, store, it| api.call_poll_json(store, it, now_ms))?;
        self.journal.push(Call::Poll(now_ms));
        Ok(decisions)
    }

    /// As [`lakepress_core::Scheduler::cancel`].
    pub fn cancel(&mut self, txn: TxnId) -> Result<Option<Cancel>, Error> {
        Ok(Twin::from_wit(&self.call(|api, store, it| api.call_cancel(store, it, txn.0))?))
    }

    /// All that the scheduler knows, at the time of its last poll.
    pub fn snapshot(&mut self) -> Result<SnapshotData, Error> {
        read(&self.snapshot_json()?)
    }

    /// [`snapshot`](Self::snapshot) as JSON text, which also holds what a later component adds.
    pub fn snapshot_json(&mut self) -> Result<String, Error> {
        self.call(|api, store, it| api.call_snapshot_json(store, it))
    }

    /// Where a partition would stand after a poll at `now_ms`, and why.
    pub fn explain(&mut self, now_ms: u64, partition: PartitionId) -> Result<Explanation, Error> {
        read(&self.explain_json(now_ms, Some(partition.0))?)
    }

    /// [`explain`](Self::explain) for every partition, in order of id.
    pub fn explain_all(&mut self, now_ms: u64) -> Result<Vec<Explanation>, Error> {
        #[derive(Deserialize)]
        struct All {
            partitions: Vec<Explanation>,
        }
        Ok(read::<All>(&self.explain_json(now_ms, None)?)?.partitions)
    }

    /// What a poll would decide with `changes` on top of the settings. Nothing is booked.
    pub fn what_if(&mut self, changes: &SettingsData, now_ms: u64) -> Result<Decisions, Error> {
        let changes = json::to_string(changes);
        let answer = self.call(|api, store, it| api.call_what_if_json(store, it, &changes, now_ms));
        read(&accepted(answer?)?)
    }

    /// The preset and the value of every setting.
    pub fn settings(&mut self) -> Result<SettingsData, Error> {
        read(&self.call(|api, store, it| api.call_settings_json(store, it))?)
    }

    /// The running jobs, in order of partition id.
    pub fn jobs(&mut self) -> Result<Vec<Job>, Error> {
        read(&self.call(|api, store, it| api.call_jobs_json(store, it))?)
    }

    /// The most recent finished jobs.
    pub fn history(&mut self) -> Result<History, Error> {
        read(&self.call(|api, store, it| api.call_history_json(store, it))?)
    }

    /// The memory that the sandbox holds, and the journal beside it.
    pub fn memory_bytes(&self) -> usize {
        self.journal.bytes() + self.guest.as_ref().map_or(0, |guest| guest.instance.memory_bytes())
    }

    fn explain_json(&mut self, now_ms: u64, partition: Option<u64>) -> Result<String, Error> {
        accepted(self.call(|api, store, it| api.call_explain_json(store, it, now_ms, partition))?)
    }

    /// Runs before a call and not after it, so that a fault here cannot lose booked decisions.
    fn bound_journal(&mut self) -> Result<(), Error> {
        if self.journal.wants_snapshot() {
            let snapshot = self.snapshot_json().inspect_err(|_| self.journal.put_off_snapshot())?;
            self.journal = Journal::new(snapshot);
        }
        Ok(())
    }

    fn call<T>(&mut self, method: impl Method<T>) -> Result<T, Error> {
        if self.guest.is_none() && !self.journal.calls().is_empty() {
            // A scheduler that has polled consults its policy on events too, and would fault on
            // the very event that cures it. One fresh from a snapshot does not. Where a snapshot
            // exceeds the limits, the journal still leads to the state.
            if let Ok(snapshot) = Guest::replay(&self.component, &self.journal)?.snapshot() {
                self.journal = Journal::new(snapshot);
            }
        }
        let guest = match &mut self.guest {
            Some(guest) => guest,
            lost => lost.insert(Guest::replay(&self.component, &self.journal)?),
        };
        Ok(guest.call(method).inspect_err(|_| self.guest = None)?)
    }
}

impl Engine for Scheduler {
    type Error = Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<(), Error> {
        let events: Vec<_> = events.iter().map(typed::event_to_wit).collect();
        self.bound_journal()?;
        accepted(self.call(|api, store, it| api.call_apply(store, it, &events))?)?;
        self.journal.push(Call::Apply(events));
        Ok(())
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, Error> {
        self.bound_journal()?;
        let twin = self.call(|api, store, it| api.call_poll(store, it, now_ms))?;
        let decisions = typed::decisions_from_wit(&twin).inspect_err(|_| self.guest = None);
        let decisions = decisions.map_err(Fault::from)?;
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

trait Method<T>: FnOnce(wit::GuestScheduler<'_>, &mut Store<Meter>, ResourceAny) -> Called<T> {}

impl<T, F> Method<T> for F where
    F: FnOnce(wit::GuestScheduler<'_>, &mut Store<Meter>, ResourceAny) -> Called<T>
{
}

/// A sandbox with one scheduler resource in it.
struct Guest {
    instance: Instance,
    handle: ResourceAny,
}

impl Guest {
    fn replay(component: &Component, journal: &Journal) -> Result<Self, Error> {
        let mut instance = Instance::new(component)?;
        let snapshot = &journal.snapshot;
        let made =
            instance.call(|api, store| api.scheduler().call_restore_json(store, snapshot))?;
        let mut guest = Self { handle: accepted(made)?, instance };
        for call in journal.calls() {
            accepted(guest.call(|api, store, it| match call {
                Call::Apply(events) => api.call_apply(store, it, events),
                Call::ApplyJson(events) => api.call_apply_json(store, it, events),
                Call::Poll(now_ms) => api.call_poll(store, it, *now_ms).map(|_| Ok(())),
            })?)?;
        }
        Ok(guest)
    }

    fn snapshot(&mut self) -> Result<String, Fault> {
        self.call(|api, store, it| api.call_snapshot_json(store, it))
    }

    fn call<T>(&mut self, method: impl Method<T>) -> Result<T, Fault> {
        self.instance.call(|api, store| method(api.scheduler(), store, self.handle))
    }
}
