//! The exported functions. Those that take or give JSON only forward to the dispatcher.

use crate::from_wit;
use crate::to_wit::ToWit;
use crate::wit;
use lakepress_core::{Policy, Preset, Snapshot, decide_with};
use lakepress_documents::Session;
use std::cell::RefCell;
use std::marker::PhantomData;

/// Runtimes cap the bytes that one call may hand to the host: Wasmtime at 128 MiB by default.
const MAX_ANSWER_BYTES: usize = 16 << 20;

type Answer<T> = Result<T, wit::Error>;

/// The world's exports for one policy.
pub struct Exports<P: Policy + Default>(PhantomData<P>);

pub struct Resource<P> {
    session: RefCell<Session<P>>,
    /// What the host has not fetched of a long answer, last piece first.
    unsent: RefCell<Vec<String>>,
}

impl<P: Policy + Default + 'static> wit::Guest for Exports<P> {
    type Scheduler = Resource<P>;

    fn decide(snapshot: wit::Snapshot) -> Answer<wit::Decisions> {
        let snapshot = Snapshot::new(from_wit::snapshot(snapshot)?)?;
        Ok(decide_with(&snapshot, &P::default()).to_wit())
    }

    fn decide_json(snapshot: String) -> Answer<String> {
        Resource::<P>::new().whole("decide", &snapshot)
    }

    fn explain_json(snapshot: String, partition: Option<u64>) -> Answer<String> {
        Resource::<P>::new().whole(&format!("explain_snapshot {}", word(partition)), &snapshot)
    }

    fn presets() -> Vec<String> {
        Preset::ALL.iter().map(|preset| preset.name().into()).collect()
    }

    fn settings_json(settings: String) -> Answer<String> {
        Resource::<P>::new().whole("settings", &settings)
    }
}

impl<P: Policy + Default + 'static> Resource<P> {
    fn new() -> Self {
        Self { session: RefCell::default(), unsent: RefCell::default() }
    }

    fn open(operation: &str, document: &str) -> Answer<wit::Scheduler> {
        let resource = Self::new();
        resource.whole(operation, document)?;
        Ok(wit::Scheduler::new(resource))
    }

    fn whole(&self, operation: &str, document: &str) -> Answer<String> {
        Ok(self.session.borrow_mut().call_whole(operation, document.as_bytes())?)
    }

    fn read(&self, operation: &str) -> String {
        self.whole(operation, "").expect("an operation without a document has nothing to refuse")
    }
}

impl<P: Policy + Default + 'static> wit::GuestScheduler for Resource<P> {
    fn create(settings: String, now_ms: u64) -> Answer<wit::Scheduler> {
        Self::open(&format!("create {now_ms}"), &settings)
    }

    fn restore_json(snapshot: String) -> Answer<wit::Scheduler> {
        Self::open("restore", &snapshot)
    }

    fn apply(&self, events: Vec<wit::Event>) -> Answer<()> {
        self.report(events).map(drop)
    }

    fn report(&self, events: Vec<wit::Event>) -> Answer<Vec<wit::Notice>> {
        Ok(self.session.borrow_mut().apply(from_wit::events(events)?)?.to_wit())
    }

    fn apply_json(&self, events: String) -> Answer<()> {
        self.whole("apply", &events).map(drop)
    }

    fn poll(&self, now_ms: u64) -> wit::Decisions {
        self.session.borrow_mut().poll(now_ms).to_wit()
    }

    fn poll_json(&self, now_ms: u64) -> String {
        self.read(&format!("poll {now_ms}"))
    }

    fn cancel(&self, txn: u64) -> Option<wit::Cancel> {
        self.session.borrow().scheduler().cancel(txn.into()).to_wit()
    }

    fn snapshot_json(&self) -> String {
        self.read("snapshot")
    }

    fn explain_json(&self, now_ms: u64, partition: Option<u64>) -> Answer<String> {
        self.whole(&format!("explain {now_ms} {}", word(partition)), "")
    }

    fn what_if_json(&self, changes: String, now_ms: u64) -> Answer<String> {
        self.whole(&format!("what_if {now_ms}"), &changes)
    }

    fn settings_json(&self) -> String {
        self.read("current_settings")
    }

    fn jobs_json(&self) -> String {
        self.read("jobs")
    }

    fn history_json(&self) -> String {
        self.read("history")
    }

    fn call(&self, operation: String, input: String) -> Answer<(String, bool)> {
        self.unsent.take();
        let mut answer = self.session.borrow_mut().call(&operation, input.as_bytes())?;
        while answer.len() > MAX_ANSWER_BYTES {
            let cut = answer.ceil_char_boundary(answer.len() - MAX_ANSWER_BYTES);
            self.unsent.borrow_mut().push(answer.split_off(cut));
        }
        Ok((answer, self.unsent.borrow().is_empty()))
    }

    fn rest(&self) -> (String, bool) {
        let mut unsent = self.unsent.borrow_mut();
        (unsent.pop().unwrap_or_default(), unsent.is_empty())
    }
}

fn word(number: Option<u64>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}
