//! The module under the npm package; `ts/` adds the types, the errors and the loading.
//!
//! Documents cross as one JSON string each way. That is faster and smaller than crossing field by
//! field, and the only way in which unknown fields are noticed.

#![cfg_attr(target_family = "wasm", no_std)]

extern crate alloc;

use alloc::string::String;
use alloc::vec::Vec;
use lakepress_core::{Error, Explainer, PartitionId, json};
use lakepress_documents::{self as documents, InForce};
use wasm_bindgen::prelude::*;

documents::bare_runtime!();

type Answer<T = String> = Result<T, Thrown>;

/// A refusal is thrown as the JSON text of `{code, path, message, position}`.
pub struct Thrown(Error);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        json::to_string(&error).into()
    }
}

#[wasm_bindgen]
pub fn decide(snapshot: &[u8]) -> Answer {
    Ok(json::to_string(&lakepress_core::decide(&json::snapshot(snapshot)?)))
}

#[wasm_bindgen]
pub fn explain(snapshot: &[u8], partition: Option<u64>) -> Answer {
    let snapshot = json::snapshot(snapshot)?;
    Ok(documents::explain(&Explainer::new(&snapshot), partition.map(PartitionId))?)
}

#[wasm_bindgen]
pub fn presets() -> String {
    json::to_string(&documents::presets())
}

#[wasm_bindgen]
pub fn settings(settings: &[u8]) -> Answer {
    Ok(json::to_string(&InForce(&documents::settings(settings)?)))
}

/// Times are `f64`, which crosses faster than a `BigInt`. The caller has checked that they are whole.
#[wasm_bindgen]
pub struct Scheduler(lakepress_core::Scheduler);

#[wasm_bindgen]
impl Scheduler {
    pub fn create(settings: &[u8], now_ms: f64) -> Answer<Self> {
        Ok(Self(lakepress_core::Scheduler::new(documents::settings(settings)?, now_ms as u64)))
    }

    pub fn restore(snapshot: &[u8]) -> Answer<Self> {
        Ok(Self(lakepress_core::Scheduler::restore(json::snapshot(snapshot)?)))
    }

    pub fn apply(&mut self, events: &[u8]) -> Answer<()> {
        Ok(documents::apply(&mut self.0, events)?)
    }

    pub fn poll(&mut self, now_ms: f64) -> String {
        json::to_string(&self.0.poll(now_ms as u64))
    }

    pub fn cancel(&self, txn: u64) -> String {
        json::to_string(&self.0.cancel(txn.into()))
    }

    pub fn snapshot(&self) -> String {
        json::to_string(&self.0.to_data())
    }

    pub fn explain(&self, now_ms: f64, partition: Option<u64>) -> Answer {
        Ok(documents::explain(&self.0.explain(now_ms as u64), partition.map(PartitionId))?)
    }

    pub fn what_if(&self, changes: &[u8], now_ms: f64) -> Answer {
        Ok(json::to_string(&documents::what_if(&self.0, changes, now_ms as u64)?))
    }

    pub fn settings(&self) -> String {
        json::to_string(&InForce(self.0.settings()))
    }

    pub fn jobs(&self) -> String {
        json::to_string(&self.0.jobs().collect::<Vec<_>>())
    }

    pub fn history(&self) -> String {
        json::to_string(self.0.history())
    }
}
