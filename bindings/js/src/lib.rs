//! The module under the npm package; `ts/` adds the types, the errors and the loading.
//!
//! Answers are built as objects, which is fastest for a poll. Documents come in as one JSON string,
//! which is fastest for a batch, and is the only way in which unknown fields are noticed.

use lakepress_core::{Error, Explainer, PartitionId, json};
use lakepress_documents::{self as documents, InForce};
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

type Answer<T = JsValue> = Result<T, Thrown>;

/// A refusal is thrown as the plain object `{code, path, message, position}`.
pub struct Thrown(JsValue);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        object(&error).map_or_else(|thrown| thrown, Self)
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(value): Thrown) -> Self {
        value
    }
}

fn object(document: &impl Serialize) -> Answer {
    document.serialize(&Serializer::json_compatible()).map_err(|error| Thrown(error.into()))
}

#[wasm_bindgen]
pub fn decide(snapshot: &str) -> Answer {
    object(&lakepress_core::decide(&json::snapshot(snapshot)?))
}

#[wasm_bindgen]
pub fn explain(snapshot: &str, partition: Option<u64>) -> Answer {
    let snapshot = json::snapshot(snapshot)?;
    object(&documents::explain(&Explainer::new(&snapshot), partition.map(PartitionId))?)
}

#[wasm_bindgen]
pub fn presets() -> Answer {
    object(&documents::presets())
}

#[wasm_bindgen]
pub fn settings(settings: &str) -> Answer {
    object(&InForce(&documents::settings(settings)?))
}

/// Times are `f64`, which crosses faster than a `BigInt`. The caller has checked that they are whole.
#[wasm_bindgen]
pub struct Scheduler(lakepress_core::Scheduler);

#[wasm_bindgen]
impl Scheduler {
    pub fn create(settings: &str, now_ms: f64) -> Answer<Self> {
        Ok(Self(lakepress_core::Scheduler::new(documents::settings(settings)?, now_ms as u64)))
    }

    pub fn restore(snapshot: &str) -> Answer<Self> {
        Ok(Self(lakepress_core::Scheduler::restore(json::snapshot(snapshot)?)))
    }

    pub fn apply(&mut self, events: &str) -> Answer<()> {
        Ok(documents::apply(&mut self.0, events)?)
    }

    pub fn poll(&mut self, now_ms: f64) -> Answer {
        object(&self.0.poll(now_ms as u64))
    }

    pub fn cancel(&self, txn: u64) -> Answer {
        object(&self.0.cancel(txn.into()))
    }

    pub fn snapshot(&self) -> Answer {
        object(&self.0.snapshot())
    }

    pub fn explain(&self, now_ms: f64, partition: Option<u64>) -> Answer {
        object(&documents::explain(&self.0.explain(now_ms as u64), partition.map(PartitionId))?)
    }

    pub fn what_if(&self, changes: &str, now_ms: f64) -> Answer {
        object(&documents::what_if(&self.0, changes, now_ms as u64)?)
    }

    pub fn settings(&self) -> Answer {
        object(&InForce(self.0.settings()))
    }

    pub fn jobs(&self) -> Answer {
        object(&self.0.jobs().collect::<Vec<_>>())
    }

    pub fn history(&self) -> Answer {
        object(self.0.history())
    }
}
