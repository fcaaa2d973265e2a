//! Runs a lakepress component in a Wasmtime sandbox.
//!
//! A [`Scheduler`] is a [`lakepress_core::driver::Engine`], so it goes wherever the linked-in one
//! does. The component can reach nothing outside itself, each call has [`Limits`], and a component
//! that traps, loops or eats memory costs only the call in which it did. [`run`] is a whole host
//! loop on real timers.

#![warn(missing_docs)]

mod component;
mod error;
mod guest;
mod instance;
mod journal;
mod run;
mod scheduler;
mod typed;

pub use component::Component;
pub use error::{Error, Fault};
pub use instance::Limits;
pub use run::{Clock, Message, Notice, run};
pub use scheduler::Scheduler;

mod generated {
    wasmtime::component::bindgen!({ path: "../../bindings/component/wit" });
}

use generated::exports::lakepress::core::compaction as wit;
