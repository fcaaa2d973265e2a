//! `lakepress serve`, with a WebAssembly component in place of the linked core.

use clap::Parser;
use lakepress::output;
use lakepress::serve::{self, HostArguments};
use lakepress_wasmtime::{Component, Scheduler};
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

fn main() -> ExitCode {
    let Arguments { host, component } = Arguments::parse();
    output::exit_code(serve::host(&host, |settings| {
        Ok(Scheduler::new(&Component::load(&component)?, &settings.to_data(), 0)?)
    }))
}
