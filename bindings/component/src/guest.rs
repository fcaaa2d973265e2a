//! The exported functions: decode, call the core, encode.

use crate::typed::{Twin, error_to_wit, events_from_wit, snapshot_from_wit};
use crate::wit;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::marker::PhantomData;
use lakepress_core::{Error, Explainer, Policy, Scheduler, Snapshot, decide_with, json};
use lakepress_documents::{self as documents, InForce};

type Answer<T> = Result<T, wit::Error>;

/// The world's exports for one policy.
pub struct Exports<P: Policy + Default>(PhantomData<P>);

pub struct Resource<P>(RefCell<Scheduler<P>>);

impl From<Error> for wit::Error {
    fn from(error: Error) -> Self {
        error_to_wit(error)
    }
}

impl<P: Policy + Default + 'static> wit::Guest for Exports<P> {
    type Scheduler = Resource<P>;

    fn decide(snapshot: wit::Snapshot) -> Answer<wit::Decisions> {
        let snapshot = Snapshot::new(snapshot_from_wit(&snapshot)?)?;
        Ok(decide_with(&snapshot, &P::default()).to_wit())
    }

    fn decide_json(snapshot: String) -> Answer<String> {
        Ok(json::to_string(&decide_with(&json::snapshot(snapshot)?, &P::default())))
    }

    fn explain_json(snapshot: String, partition: Option<u64>) -> Answer<String> {
        let (snapshot, policy) = (json::snapshot(snapshot)?, P::default());
        let explainer = Explainer::with_policy(&snapshot, &policy);
        Ok(documents::explain(&explainer, partition.map(Into::into))?)
    }

    fn presets() -> Vec<String> {
        documents::presets()
    }

    fn settings_json(settings: String) -> Answer<String> {
        Ok(json::to_string(&InForce(&documents::settings(settings.as_bytes())?)))
    }
}

impl<P: Policy + Default + 'static> Resource<P> {
    fn handle(scheduler: Scheduler) -> wit::Scheduler {
        wit::Scheduler::new(Self(RefCell::new(scheduler.with_policy(P::default()))))
    }
}

impl<P: Policy + Default + 'static> wit::GuestScheduler for Resource<P> {
    fn create(settings: String, now_ms: u64) -> Answer<wit::Scheduler> {
        Ok(Self::handle(Scheduler::new(documents::settings(settings.as_bytes())?, now_ms)))
    }

    fn restore_json(snapshot: String) -> Answer<wit::Scheduler> {
        Ok(Self::handle(Scheduler::restore(json::snapshot(snapshot)?)))
    }

    fn apply(&self, events: Vec<wit::Event>) -> Answer<()> {
        Ok(self.0.borrow_mut().apply_all(&events_from_wit(&events)?)?)
    }

    fn apply_json(&self, events: String) -> Answer<()> {
        Ok(documents::apply(&mut self.0.borrow_mut(), events.as_bytes())?)
    }

    fn poll(&self, now_ms: u64) -> wit::Decisions {
        self.0.borrow_mut().poll(now_ms).to_wit()
    }

    fn poll_json(&self, now_ms: u64) -> String {
        json::to_string(&self.0.borrow_mut().poll(now_ms))
    }

    fn cancel(&self, txn: u64) -> Option<wit::Cancel> {
        self.0.borrow().cancel(txn.into()).to_wit()
    }

    fn snapshot_json(&self) -> String {
        json::to_string(&self.0.borrow().to_data())
    }

    fn explain_json(&self, now_ms: u64, partition: Option<u64>) -> Answer<String> {
        Ok(documents::explain(&self.0.borrow().explain(now_ms), partition.map(Into::into))?)
    }

    fn what_if_json(&self, changes: String, now_ms: u64) -> Answer<String> {
        Ok(json::to_string(&documents::what_if(&self.0.borrow(), changes.as_bytes(), now_ms)?))
    }

    fn settings_json(&self) -> String {
        json::to_string(&InForce(self.0.borrow().settings()))
    }

    fn jobs_json(&self) -> String {
        json::to_string(&self.0.borrow().jobs().collect::<Vec<_>>())
    }

    fn history_json(&self) -> String {
        json::to_string(self.0.borrow().history())
    }
}
