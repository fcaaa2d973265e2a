//! JSON text into the core, and the answers that are not one of its own types. Every binding goes
//! through here, so that all of them give the documents and the errors of the `lakepress` command.
//!
//! This crate is internal to the bindings, and may change in any release.

#![no_std]
#![doc(hidden)]
#![warn(missing_docs)]

extern crate alloc;

mod bare;

#[cfg(target_family = "wasm")]
pub use talc;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use lakepress_core::settings::Value;
use lakepress_core::{
    Decisions, Error, ErrorCode, Event, Explainer, Explanation, PartitionId, Policy, Preset,
    Scheduler, Settings, json,
};
use serde::{Serialize, Serializer};

/// One partition's explanation, or with `None` all of them as `{"partitions": [...]}`.
pub fn explain<P: Policy>(
    explainer: &Explainer<P>,
    partition: Option<PartitionId>,
) -> Result<String, Error> {
    #[derive(Serialize)]
    struct All {
        partitions: Vec<Explanation>,
    }
    let Some(partition) = partition else {
        return Ok(json::to_string(&All { partitions: explainer.partitions().collect() }));
    };
    explainer.partition(partition).map(|found| json::to_string(&found)).ok_or_else(|| {
        let message = format!("no partition has the id {partition}");
        Error::new(ErrorCode::UnknownId, "partition", message)
    })
}

/// The names of the presets.
pub fn presets() -> Vec<String> {
    Preset::ALL.iter().map(|preset| preset.name().into()).collect()
}

/// Reads and validates a preset and its overrides.
pub fn settings(settings: &[u8]) -> Result<Settings, Error> {
    Settings::new(&json::read(settings)?)
}

/// Written as a settings document with the preset and the value of every setting.
pub struct InForce<'a>(pub &'a Settings);

impl Serialize for InForce<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let preset = ("preset", Value::from(self.0.preset().name()));
        let values = self.0.entries().map(|entry| (entry.key, entry.value));
        to.collect_map([preset].into_iter().chain(values))
    }
}

/// Applies a list of events, or after an error none of them.
pub fn apply<P: Policy>(scheduler: &mut Scheduler<P>, events: &[u8]) -> Result<(), Error> {
    scheduler.apply_all(&json::read::<Vec<Event>>(events)?)
}

/// What a poll would decide with `changes` on top of the scheduler's settings.
pub fn what_if<P: Policy>(
    scheduler: &Scheduler<P>,
    changes: &[u8],
    now_ms: u64,
) -> Result<Decisions, Error> {
    Ok(scheduler.what_if(&scheduler.settings().changed(&json::read(changes)?)?, now_ms))
}
