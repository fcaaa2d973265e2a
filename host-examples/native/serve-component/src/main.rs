//! `lakepress serve`, with a WebAssembly component in place of the linked core.

use clap::Parser;
use lakepress::output;
use lakepress::serve::{self, HostArguments};
use lakepress_core::driver::Engine;
use lakepress_core::{
    Cancel, Decisions, ErrorCode, Event, Explanation, PartitionId, Snapshot, SnapshotData, TxnId,
};
use lakepress_native::driver::Inspect;
use lakepress_wasmtime::{Component, Error, Fault, Scheduler};
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs the scheduler as a service for a lake, deciding inside a WebAssembly component.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(flatten)]
    host: HostArguments,
    /// The component, with the built-in policies or your own
    #[arg(long, value_name = "FILE", default_value = "dist/lakepress.component.wasm")]
    component: PathBuf,
}

struct Sandboxed(Scheduler);

impl Engine for Sandboxed {
    type Error = Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<(), Error> {
        self.0.apply_all(events)
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, Error> {
        self.0.poll(now_ms)
    }

    fn save(&mut self) -> Result<SnapshotData, Error> {
        self.0.save()
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<(), Error> {
        self.0.load(snapshot)
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, Error> {
        self.0.cancel_job(txn)
    }

    fn explain_partition(
        &mut self,
        now_ms: u64,
        id: PartitionId,
    ) -> Result<Option<Explanation>, Error> {
        self.0.explain_partition(now_ms, id)
    }

    fn refusal<'a>(&self, error: &'a Error) -> Option<&'a lakepress_core::Error> {
        self.0.refusal(error)
    }
}

impl Inspect for Sandboxed {
    fn is_refusal(error: &Error) -> bool {
        matches!(error, Error::Refused(_))
    }

    fn snapshot(&mut self) -> Result<Snapshot, Error> {
        Ok(Snapshot::new(self.0.snapshot()?).map_err(Fault::from)?)
    }

    fn cancel(&mut self, txn: TxnId) -> Result<Option<Cancel>, Error> {
        self.0.cancel(txn)
    }

    fn explain(&mut self, now_ms: u64, id: PartitionId) -> Result<Option<Explanation>, Error> {
        match self.0.explain(now_ms, id) {
            Err(Error::Refused(error)) if error.code == ErrorCode::UnknownId => Ok(None),
            found => found.map(Some),
        }
    }
}

fn main() -> ExitCode {
    let Arguments { host, component } = Arguments::parse();
    output::exit_code(serve::host(&host, |settings| {
        Ok(Sandboxed(Scheduler::new(&Component::load(&component)?, &settings.to_data(), 0)?))
    }))
}
