//! `lakepress check`

use crate::output::Output;
use crate::trace;
use anyhow::{Result, ensure};
use lakepress_core::laws::Audit;
use lakepress_core::trace::{Line, Step};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A trace in JSON Lines, or - for standard input
    trace: PathBuf,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let (mut audit, mut lines, mut has_poll) = (Audit::default(), 0, false);
    trace::read(&arguments.trace, |line, number| {
        lines += 1;
        has_poll |= matches!(line, Line::Poll(_));
        ensure!(
            !matches!(audit.observe(&line, number)?, Step::Differed(_)),
            "this poll does not follow from the lines before it, so the host has left out or \
             changed some; `lakepress replay` shows the difference"
        );
        Ok(())
    })?;
    let findings = audit.finish();
    ensure!(has_poll || !findings.is_empty(), "the trace has no poll, so nothing can be checked");
    if out.wants_json {
        out.json(&json!({"lines": lines, "findings": findings}))?;
    } else if findings.is_empty() {
        out.line(format_args!("All {lines} lines keep the laws, and the host did its duties."))?;
    } else {
        for finding in &findings {
            out.line(format_args!("Line {}: {}", finding.line, finding.message))?;
            finding
                .story
                .iter()
                .try_for_each(|(line, text)| out.line(format_args!("  {line:>6}  {text}")))?;
        }
    }
    ensure!(findings.is_empty(), "the trace has faults: {}", findings.len());
    Ok(())
}
