//! One sandbox, and the limits on each call into it.

use crate::generated::Lakepress;
use crate::{Component, Error, Fault, typed, wit};
use lakepress_core::{Snapshot, SnapshotData, json};
use serde::de::DeserializeOwned;
use std::time::Duration;
use wasmtime::{ResourceLimiter, Store, Trap};

/// How often a running component is checked against its time limit.
pub const TICK: Duration = Duration::from_millis(10);

/// What a component may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// All its memory together. Default: 1 GiB.
    pub memory_bytes: usize,
    /// The wall-clock time of one call, to the next 10 ms. Default: 10 s.
    pub time_per_call: Duration,
}

impl Limits {
    /// These limits.
    pub fn new(memory_bytes: usize, time_per_call: Duration) -> Self {
        Self { memory_bytes, time_per_call }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new(1 << 30, Duration::from_secs(10))
    }
}

/// Counts every memory and table of an instance against one limit.
pub struct Meter {
    limits: Limits,
    used_bytes: usize,
}

impl Meter {
    fn grow(&mut self, by_bytes: usize) -> wasmtime::Result<bool> {
        let wanted = self.used_bytes.saturating_add(by_bytes);
        if wanted > self.limits.memory_bytes {
            // An error and not a refusal, which the guest would turn into a trap that names no cause.
            return Err(wasmtime::Error::new(Fault::OutOfMemory(self.limits.memory_bytes)));
        }
        self.used_bytes = wanted;
        Ok(true)
    }
}

impl ResourceLimiter for Meter {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(to.saturating_sub(from))
    }

    fn table_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(to.saturating_sub(from).saturating_mul(size_of::<usize>()))
    }
}

/// After a fault it must not be called again: its memory may be in any state.
pub struct Instance {
    store: Store<Meter>,
    exports: Lakepress,
}

impl Instance {
    pub fn new(component: &Component) -> Result<Self, Fault> {
        let limits = component.limits;
        let mut store = Store::new(component.linked.engine(), Meter { limits, used_bytes: 0 });
        store.limiter(|meter| meter);
        store.set_hostcall_fuel(limits.memory_bytes);
        start_timer(&mut store);
        let exports = component.linked.instantiate(&mut store).map_err(|it| fault(&it, limits))?;
        Ok(Self { store, exports })
    }

    pub fn call<T>(
        &mut self,
        function: impl FnOnce(&wit::Guest, &mut Store<Meter>) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        start_timer(&mut self.store);
        function(self.exports.lakepress_core_compaction(), &mut self.store)
            .map_err(|error| fault(&error, self.store.data().limits))
    }

    pub fn memory_bytes(&self) -> usize {
        self.store.data().used_bytes
    }
}

/// The component's answer, or its refusal as an error.
pub fn accepted<T>(answer: Result<T, wit::Error>) -> Result<T, Error> {
    answer.map_err(|error| Error::Refused(typed::error(error)))
}

/// A document that the component wrote.
pub fn read<T: DeserializeOwned>(document: &str) -> Result<T, Error> {
    Ok(json::read(document).map_err(Fault::from)?)
}

/// A snapshot's text. It is validated here first, since JSON would write a NaN as null.
pub fn write_snapshot(snapshot: &SnapshotData) -> Result<String, Error> {
    Snapshot::new(snapshot.clone()).map_err(Error::Refused)?;
    Ok(json::to_string(snapshot))
}

fn start_timer(store: &mut Store<Meter>) {
    let ticks = store.data().limits.time_per_call.div_duration_f64(TICK).ceil() as u32;
    // One more, since the first tick may come at once.
    store.set_epoch_deadline(u64::from(ticks) + 1);
}

fn fault(error: &wasmtime::Error, limits: Limits) -> Fault {
    match (error.downcast_ref::<Fault>(), error.downcast_ref::<Trap>()) {
        (Some(fault), _) => fault.clone(),
        (_, Some(Trap::Interrupt)) => Fault::TimedOut(limits.time_per_call),
        (_, Some(trap)) => Fault::Trapped(trap.to_string()),
        (None, None) => Fault::Garbled(format!("{error:#}")),
    }
}
