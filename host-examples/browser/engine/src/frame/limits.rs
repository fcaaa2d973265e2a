//! The budget and the windows, where the settings have any.

use crate::run::Run;
use lakepress_core::{Decisions, Windows};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ByteBudget {
    bytes_per_hour: u64,
    /// Of the jobs that this run started in the last hour, and that the next cycle starts.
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

pub fn budget(run: &Run, cycle: &Decisions) -> Option<ByteBudget> {
    let bytes_per_hour = run.scheduler().settings().values().bytes_per_hour;
    let starting = cycle.starts.iter().filter_map(|start| start.bytes);
    let bytes_started = starting.fold(run.ledger.bytes_of_last_hour(), u64::saturating_add);
    (bytes_per_hour > 0).then_some(ByteBudget { bytes_per_hour, bytes_started })
}

pub fn window(windows: &Windows, clock_ms: u64) -> Option<WindowState> {
    (*windows != Windows::default()).then(|| WindowState {
        text: windows.to_string(),
        is_open: windows.is_open(clock_ms),
        changes_in_ms: windows.next_change_ms(clock_ms).map(|at_ms| at_ms.saturating_sub(clock_ms)),
    })
}
