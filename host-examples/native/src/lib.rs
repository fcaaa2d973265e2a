//! The lakepress scheduler as a service: real timers, real RPC and real files.
//!
//! - [`driver`] runs the core on tokio against your own catalog, transactions and nodes.
//! - [`brpc`] speaks StarRocks' `LakeService`.
//! - [`service`] is a whole host made of those two and a store in SQLite; [`admin`] talks to it.
//! - [`node`] merges segment files for that host.
//! - [`backup`] and [`check`] work on that host's folder, whether it runs or not.
//!
//! The protocol is StarRocks', but no outside scheduler can drive a live StarRocks cluster: only
//! its own frontend can commit.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod address;
pub mod admin;
pub mod brpc;
pub mod driver;
mod folder;
mod lake;
mod net;
pub mod node;
#[doc(hidden)]
pub mod process;
#[doc(hidden)]
pub mod sample;
mod segment;
pub mod service;

pub use lake::{Contents, Fault, backup, check};

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

/// Ignores poisoning: no mutex here guards a state that a panic could leave half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wall_clock_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// Runs disk work off the loop. Once started, it finishes even if its caller goes away.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
