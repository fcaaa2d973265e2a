//! Drives your [`Host`] through seeded faults, and checks what it did.
//!
//! Make your host call a [`Backend`] in place of its real transactions and nodes, and implement
//! [`TestedHost`]. Each trial loads partitions and restarts the host, while begins, tasks and
//! commits are slow, fail, break or hang. The trial fails if the host:
//!
//! - reports what did not happen, such as a failed task as a success or a broken commit as failed;
//! - aborts a committed transaction;
//! - sends an event that the scheduler refuses or calls a mistake;
//! - leaves a job running, a transaction open or a partition uncompacted once the faults stop.
//!
//! ```
#![doc = include_str!("../../examples/host.rs")]
//! ```

mod backend;
mod ledger;
mod scenario;
mod trial;

pub use backend::{Backend, Call, CallError, Visible};

use crate::failure::{Failure, search};
use lakepress_core::driver::{Engine, Host};
use lakepress_core::{Error, Settings};

/// A host that the test kit can run on simulated time.
pub trait TestedHost: Host {
    /// Does what your event loop does between two cycles: applies to `engine` the answers that have
    /// come and the timers that have run out. The trial reports nodes, partitions and loads itself.
    fn wake(&mut self, engine: &mut dyn Engine<Error = Error>) -> Result<(), Error>;
}

/// Runs `cases` trials of the hosts that `start` makes. It is called again after each restart.
///
/// The trials are the same on every run, unless `PROPTEST_RNG_SEED` is set.
pub fn check_host<H: TestedHost>(
    start: impl Fn(Backend) -> H,
    settings: &Settings,
    cases: u32,
) -> Result<(), Failure> {
    search(&scenario::scenarios(), cases, |scenario| trial::run(&start, settings, scenario))
}
