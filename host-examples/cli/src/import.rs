//! `lakepress import`

use crate::diagnose::exports::ExportFlags;
use crate::output::{Output, note, write_file};
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    exports: ExportFlags,
    /// Write the snapshot to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace names and error texts, for a bug report
    #[arg(long)]
    anonymize: bool,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let diagnosis = arguments.exports.diagnose()?;
    let (report, snapshot) = (diagnosis.report, diagnosis.snapshot);
    let data = if arguments.anonymize {
        lakepress_starrocks::anonymize(&snapshot)
    } else {
        snapshot.to_data()
    };
    let warnings = report.warnings.iter().map(|warning| format!("warning: {warning}"));
    let missing = report.missing.iter().map(|it| format!("not given: {} {}", it.sql, it.effect));
    let assumed = report.assumptions.iter().map(|assumption| format!("assumed: {assumption}"));
    warnings.chain(missing).chain(assumed).for_each(note);
    match &arguments.output {
        Some(path) => write_file(path, |file| {
            serde_json::to_writer(&mut *file, &data)?;
            writeln!(file)
        }),
        None => out.json(&data),
    }
}
