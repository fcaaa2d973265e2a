//! JSON text in and out of the core. Every binding goes through here, so that all of them give the
//! documents and the errors of the `lakepress` command.

#![no_std]
#![warn(missing_docs)]

extern crate alloc;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use lakepress_core::settings::Value;
use lakepress_core::{
    Error, ErrorCode, Event, Explainer, Explanation, PartitionId, Policy, Preset, Scheduler,
    Settings, decide_with, json,
};
use serde::{Serialize, Serializer};

/// The decisions for a snapshot.
pub fn decide(snapshot: &str, policy: &impl Policy) -> Result<String, Error> {
    Ok(json::to_string(&decide_with(&json::snapshot(snapshot)?, policy)))
}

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
        Error::new(
            ErrorCode::UnknownId,
            "partition",
            format!("no partition has the id {partition}"),
        )
    })
}

/// The names of the presets.
pub fn presets() -> Vec<String> {
    Preset::ALL.iter().map(|preset| preset.name().into()).collect()
}

/// Reads and validates a preset and its overrides.
pub fn settings(settings: &str) -> Result<Settings, Error> {
    Settings::new(&json::object(settings)?)
}

/// The preset and the value of every setting, as a settings document.
pub fn settings_in_force(settings: &Settings) -> String {
    struct InForce<'a>(&'a Settings);

    impl Serialize for InForce<'_> {
        fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            let preset = ("preset", Value::from(self.0.preset().name()));
            let values = self.0.entries().map(|entry| (entry.key, entry.value));
            to.collect_map([preset].into_iter().chain(values))
        }
    }
    json::to_string(&InForce(settings))
}

/// Applies a list of events, or after an error none of them.
pub fn apply<P: Policy>(scheduler: &mut Scheduler<P>, events: &str) -> Result<(), Error> {
    scheduler.apply_all(&json::value::<Vec<Event>>(events)?)
}

/// What a poll would decide with `changes` on top of the scheduler's settings.
pub fn what_if<P: Policy>(
    scheduler: &Scheduler<P>,
    changes: &str,
    now_ms: u64,
) -> Result<String, Error> {
    let settings = scheduler.settings().changed(&json::object(changes)?)?;
    Ok(json::to_string(&scheduler.what_if(&settings, now_ms)))
}

/// The running jobs, as a list.
pub fn jobs<P: Policy>(scheduler: &Scheduler<P>) -> String {
    json::to_string(&scheduler.jobs().collect::<Vec<_>>())
}
