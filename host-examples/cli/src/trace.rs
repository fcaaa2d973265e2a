//! Reading a trace, a line at a time.

use crate::input;
use anyhow::{Context, Result, anyhow, ensure};
use lakepress_core::trace::{Line, Replay};
use lakepress_core::{Error, Snapshot, json};
use std::path::Path;

const NOT_A_TRACE: &str =
    "; a trace has one JSON document on each line, and a snapshot is for `lakepress decide`";

/// Calls `each` with every line and its number, and adds the place to any error.
pub fn read(path: &Path, mut each: impl FnMut(Line, u64) -> Result<()>) -> Result<()> {
    let (name, mut is_empty) = (input::name(path), true);
    input::lines(path, |text, number| {
        let place = || format!("{name}: line {number}");
        let line = json::read(text).map_err(|mut error: Error| {
            let column = error.position.take().map_or(1, |(_, column)| column);
            let hint = if is_empty { NOT_A_TRACE } else { "" };
            anyhow!("{}, column {column}: {error}{hint}", place())
        })?;
        is_empty = false;
        each(line, number).with_context(place)
    })?;
    ensure!(!is_empty, "{name}: line 1: the trace is empty");
    Ok(())
}

/// What the recorded scheduler knew at this time on its clock, or with `None` at the trace's end.
pub fn snapshot_at(path: &Path, at_ms: Option<u64>) -> Result<Snapshot> {
    let (mut replay, mut events, mut is_past) = (Replay::default(), Vec::new(), false);
    let (mut first_ms, mut last_ms) = (None, 0);
    read(path, |line, _| {
        let line_ms = match &line {
            Line::Poll(poll) => poll.now_ms,
            Line::Snapshot(data) => data.now_ms,
            // Most events carry no time, so each counts as of the poll that follows it.
            _ => {
                events.extend((!is_past).then_some(line));
                return Ok(());
            }
        };
        (first_ms, last_ms) = (first_ms.or(Some(line_ms)), line_ms);
        is_past |= at_ms.is_some_and(|at_ms| line_ms > at_ms);
        if !is_past {
            events.drain(..).try_for_each(|event| replay.verify(&event).map(drop))?;
            is_past = at_ms == Some(line_ms) && matches!(line, Line::Poll(_));
        }
        Ok((!is_past).then(|| replay.verify(&line)).transpose().map(drop)?)
    })?;
    events.iter().filter(|_| !is_past).try_for_each(|event| replay.verify(event).map(drop))?;
    let (first_ms, at_ms) = (first_ms.unwrap_or(0), at_ms.unwrap_or(last_ms));
    let scheduler = replay.scheduler().filter(|_| is_past || at_ms <= last_ms);
    let outside =
        || format!("{} runs from {first_ms} to {last_ms} ms, not at {at_ms}", input::name(path));
    Ok(scheduler.with_context(outside)?.snapshot().at(at_ms))
}
