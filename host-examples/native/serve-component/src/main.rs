//! `lakepress serve`, with a WebAssembly component in place of the linked core.

use anyhow::{Context, Result};
use clap::Parser;
use lakepress_core::driver::Engine;
use lakepress_core::{
    Cancel, Decisions, ErrorCode, Event, Explanation, PartitionId, SettingsData, Snapshot, TxnId,
};
use lakepress_native::driver::Inspect;
use lakepress_native::{process, service};
use lakepress_wasmtime::{Component, Error, Fault, Scheduler};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs the scheduler as a service for a lake, deciding inside a WebAssembly component.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The folder that the host, the nodes and the writers share
    #[arg(long, value_name = "DIR")]
    lake: PathBuf,
    /// The component, with the built-in policies or your own
    #[arg(long, value_name = "FILE", default_value = "dist/lakepress.component.wasm")]
    component: PathBuf,
    /// The address for `lakepress admin`, writers and Prometheus
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// Append a trace to this file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// If the lake has a leader, wait to take over instead of failing
    #[arg(long)]
    standby: bool,
    /// A StarRocks fe.conf, whose compaction settings override the preset's
    #[arg(long, value_name = "FILE")]
    fe_conf: Option<PathBuf>,
    /// The preset
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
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

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let served = serve(Arguments::parse()).await;
    served
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn serve(arguments: Arguments) -> Result<()> {
    let mut settings = SettingsData::default();
    if let Some(path) = &arguments.fe_conf {
        let read = || {
            let text = std::fs::read(path)?;
            anyhow::Ok(lakepress_starrocks::fe_conf::parse(&String::from_utf8_lossy(&text))?)
        };
        settings = read().with_context(|| path.display().to_string())?;
    }
    if let Some(preset) = arguments.policy {
        settings = settings.with("preset", preset);
    }
    let scheduler = Scheduler::new(&Component::load(&arguments.component)?, &settings, 0)?;
    let mut options = service::Options::new(arguments.lake);
    (options.listen, options.trace, options.standby) =
        (arguments.listen, arguments.trace, arguments.standby);
    process::log_as_json();
    service::run(options, Sandboxed(scheduler), process::shutdown_signal()?).await
}
