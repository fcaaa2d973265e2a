//! The component in Wasmtime, reached through its typed functions.

use crate::{Subject, built};
use anyhow::{Context, Result};
use lakepress_core::driver::Engine;
use lakepress_core::{Cancel, Decisions, Event, SnapshotData, TxnId};
use lakepress_wasmtime::{Component, Error, Scheduler};

/// The released component, and one scheduler in it.
pub struct Sandboxed {
    component: Component,
    scheduler: Option<Scheduler>,
}

impl Sandboxed {
    /// Compiles the component.
    pub fn load() -> Result<Self> {
        Ok(Self { component: Component::load(built::component()?)?, scheduler: None })
    }

    fn scheduler(&mut self) -> Result<&mut Scheduler> {
        self.scheduler.as_mut().context("no scheduler was created")
    }
}

fn unwrapped(error: Error) -> anyhow::Error {
    match error {
        Error::Refused(refusal) => refusal.into(),
        other => other.into(),
    }
}

impl Engine for Sandboxed {
    type Error = anyhow::Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<()> {
        self.scheduler()?.apply_all(events).map_err(unwrapped)
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions> {
        Ok(self.scheduler()?.poll(now_ms)?)
    }
}

impl Subject for Sandboxed {
    fn restore(&mut self, snapshot: SnapshotData) -> Result<()> {
        self.scheduler = Some(Scheduler::restore(&self.component, &snapshot).map_err(unwrapped)?);
        Ok(())
    }

    fn snapshot(&mut self) -> Result<SnapshotData> {
        Ok(self.scheduler()?.snapshot()?)
    }

    fn cancel(&mut self, txn: TxnId) -> Result<Option<Cancel>> {
        Ok(self.scheduler()?.cancel(txn)?)
    }
}
