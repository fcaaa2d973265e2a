//! The dispatcher: decode, call the core, encode.

use crate::answer::{AllSettings, Encode, ExplanationsHead, Json, TraceHead};
use crate::listing::Listing;
use crate::operation::Operation;
use crate::reader::SnapshotReader;
use crate::recording::Recording;
use lakepress_core::policy::BuiltIn;
use lakepress_core::{
    Decisions, Error, ErrorCode, Event, Notice, PartitionId, Policy, Preset, Scheduler, Settings,
    Snapshot, decide_with, json, slowdown,
};
use std::rc::Rc;

/// One scheduler, and the documents that are on their way into it or out of it.
pub struct Session<P = BuiltIn> {
    /// Shared only with `listing`.
    scheduler: Rc<Scheduler<P>>,
    reader: Option<SnapshotReader>,
    listing: Option<Listing>,
    recording: Option<Recording>,
}

/// Its scheduler has the default settings, at time 0.
impl<P: Policy + Default + 'static> Default for Session<P> {
    fn default() -> Self {
        let scheduler = Self::shared(Scheduler::new(Settings::default(), 0));
        Self { scheduler, reader: None, listing: None, recording: None }
    }
}

impl<P: Policy + Default + 'static> Session<P> {
    /// Runs an operation such as `poll 1000` on at most one document, and answers in JSON. After
    /// an error the scheduler is unchanged.
    pub fn call(&mut self, operation: &str, input: &[u8]) -> Result<String, Error> {
        self.call_as::<Json>(operation, input)
    }

    /// [`call`](Self::call), with all of a listed answer's partitions put in their place.
    pub fn call_whole(&mut self, operation: &str, input: &[u8]) -> Result<String, Error> {
        let head = self.call(operation, input)?;
        let (Some(mut listing), Some((before, after))) =
            (self.listing.take(), head.split_once(r#""partitions":[]"#))
        else {
            return Ok(head);
        };
        let mut whole = format!(r#"{before}"partitions":["#);
        let pieces = std::iter::repeat_with(|| listing.next_piece());
        for (index, item) in pieces.take_while(|piece| !piece.is_empty()).flatten().enumerate() {
            whole.push_str(if index == 0 { "" } else { "," });
            whole.push_str(&json::to_string(&item));
        }
        Ok(whole + "]" + after)
    }

    /// [`call`](Self::call), with the answer in another form.
    pub fn call_as<E: Encode>(
        &mut self,
        operation: &str,
        input: &[u8],
    ) -> Result<E::Output, Error> {
        // Whatever is half read or half listed ends here, unless this operation continues it.
        let (reader, listing) = (self.reader.take(), self.listing.take());
        let operation = Operation::parse(operation)?;
        let listing = listing.filter(|_| operation == Operation::More);
        let nothing = || E::document(&());
        Ok(match operation {
            Operation::Presets => {
                E::document(&Vec::from_iter(Preset::ALL.iter().map(|preset| preset.name())))
            }
            Operation::Settings => E::document(&AllSettings(&Settings::new(&json::read(input)?)?)),
            Operation::Feed => {
                let mut reader = reader.unwrap_or_default();
                reader.feed(input)?;
                self.reader = Some(reader);
                nothing()
            }
            Operation::Decide => {
                E::document(&decide_with(&snapshot(reader, input)?, &P::default()))
            }
            Operation::ExplainSnapshot(partition) => {
                let snapshot = snapshot(reader, input)?;
                let now_ms = snapshot.now_ms();
                self.explain::<E>(Self::shared(Scheduler::restore(snapshot)), now_ms, partition)?
            }
            Operation::Create { now_ms } => {
                self.replace(Scheduler::new(Settings::new(&json::read(input)?)?, now_ms));
                nothing()
            }
            Operation::Restore => {
                self.replace(Scheduler::restore(snapshot(reader, input)?));
                nothing()
            }
            Operation::Apply => E::document(&self.apply(json::read(input)?)?),
            Operation::Poll { now_ms } => E::document(&self.poll(now_ms)),
            Operation::WhatIf { now_ms } => {
                let settings = self.scheduler.settings().changed(&json::read(input)?)?;
                E::document(&self.scheduler.what_if(&settings, now_ms))
            }
            Operation::Cancel(txn) => E::document(&self.scheduler.cancel(txn)),
            Operation::Explain { now_ms, partition } => {
                self.explain::<E>(self.scheduler.clone(), now_ms, partition)?
            }
            Operation::Snapshot => {
                self.listing = Some(Listing::partitions(self.scheduler.clone()));
                E::document(&self.scheduler.to_data_without_partitions())
            }
            Operation::More => {
                let mut listing = listing.ok_or_else(|| {
                    let message = "`more` must directly follow the answer that it continues";
                    Error::new(ErrorCode::Shape, "operation", message)
                })?;
                let piece = listing.next_piece();
                self.listing = (!piece.is_empty()).then_some(listing);
                E::document(&piece)
            }
            Operation::CurrentSettings => E::document(&AllSettings(self.scheduler.settings())),
            Operation::Jobs => E::document(&Vec::from_iter(self.scheduler.jobs())),
            Operation::History => E::document(self.scheduler.history()),
            Operation::Admit { now_ms } => {
                let load = json::read(input)?;
                E::document(&slowdown::admit(self.scheduler.settings(), &load, now_ms))
            }
            Operation::Delay { write_ms } => {
                let score = json::read(input)?;
                E::document(&slowdown::delay_ms(self.scheduler.settings(), write_ms, score))
            }
            Operation::Record => {
                self.recording = Some(Recording::default());
                self.listing = Some(Listing::partitions(self.scheduler.clone()));
                E::document(&TraceHead { snapshot: self.scheduler.to_data_without_partitions() })
            }
            Operation::Trace => {
                E::trace(&self.recording.as_mut().map(Recording::take).unwrap_or_default())
            }
            Operation::StopRecording => {
                self.recording = None;
                nothing()
            }
        })
    }

    /// The operation `apply`, for a binding that has typed events.
    pub fn apply(&mut self, events: Vec<Event>) -> Result<Vec<Notice>, Error> {
        let notices = self.scheduler_mut().apply_all(&events)?;
        if let Some(recording) = &mut self.recording {
            recording.applied(events);
        }
        Ok(notices)
    }

    /// The operation `poll`, for a binding that has typed decisions.
    pub fn poll(&mut self, now_ms: u64) -> Decisions {
        let decisions = self.scheduler_mut().poll(now_ms);
        if let Some(recording) = &mut self.recording {
            recording.polled(&decisions);
        }
        decisions
    }

    /// The scheduler, for typed questions.
    pub fn scheduler(&self) -> &Scheduler<P> {
        &self.scheduler
    }

    fn scheduler_mut(&mut self) -> &mut Scheduler<P> {
        self.listing = None;
        Rc::get_mut(&mut self.scheduler).expect("only a listing shares the scheduler")
    }

    fn shared(scheduler: Scheduler) -> Rc<Scheduler<P>> {
        Rc::new(scheduler.with_policy(P::default()))
    }

    fn replace(&mut self, scheduler: Scheduler) {
        self.scheduler = Self::shared(scheduler);
        if let Some(recording) = &mut self.recording {
            recording.restarted(self.scheduler.to_data());
        }
    }

    fn explain<E: Encode>(
        &mut self,
        scheduler: Rc<Scheduler<P>>,
        now_ms: u64,
        partition: Option<PartitionId>,
    ) -> Result<E::Output, Error> {
        let Some(partition) = partition else {
            self.listing = Some(Listing::explanations(scheduler, now_ms));
            return Ok(E::document(&ExplanationsHead::default()));
        };
        let explanation = scheduler.explain(now_ms).partition(partition).ok_or_else(|| {
            let message = format!("no partition has the id {partition}");
            Error::new(ErrorCode::UnknownId, "partition", message)
        })?;
        Ok(E::document(&explanation))
    }
}

/// The snapshot whose last piece, or whole text, is `input`.
fn snapshot(reader: Option<SnapshotReader>, input: &[u8]) -> Result<Snapshot, Error> {
    let Some(mut reader) = reader else { return json::snapshot(input) };
    reader.feed(input)?;
    reader.finish()
}
