//! The budget and the windows, where the settings have any.

use crate::run::Run;
use lakepress_core::Windows;
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ByteBudget {
    bytes_per_hour: u64,
    /// Of the jobs that this run started in the last hour.
    bytes_started: u64,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct WindowState {
    text: String,
    is_open: bool,
    /// How long until it opens or closes.
    changes_in_ms: Option<u64>,
}

pub fn budget(run: &Run) -> Option<ByteBudget> {
    let bytes_per_hour = run.scheduler().settings().values().bytes_per_hour;
    (bytes_per_hour > 0)
        .then(|| ByteBudget { bytes_per_hour, bytes_started: run.ledger.bytes_of_last_hour() })
}

pub fn window(windows: &Windows, clock_ms: u64) -> Option<WindowState> {
    (*windows != Windows::default()).then(|| WindowState {
        text: windows.to_string(),
        is_open: windows.is_open(clock_ms),
        changes_in_ms: windows.next_change_ms(clock_ms).map(|at_ms| at_ms.saturating_sub(clock_ms)),
    })
}
