//! What the test programs of the core share.

use lakepress_core::{Scheduler, json};
use serde_json::Value;

pub fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

pub fn report(scheduler: &mut Scheduler, event: Value) {
    scheduler.apply(&json::read(event.to_string()).unwrap()).unwrap();
}
