//! `lakepress schema`

use crate::output::Output;
use anyhow::Result;
use clap::ValueEnum;
use lakepress_core::trace::Line;
use lakepress_core::{Decisions, Event, Explanation, SettingsData, SnapshotData};
use schemars::generate::SchemaSettings;
use schemars::schema_for;

#[derive(clap::Args)]
pub struct Arguments {
    /// The kind of document
    #[arg(value_enum, default_value_t = Document::Snapshot)]
    document: Document,
}

#[derive(Clone, Copy, ValueEnum)]
enum Document {
    /// What `decide` and `explain` read
    Snapshot,
    /// A preset and its overrides
    Settings,
    /// One line of a trace
    Trace,
    /// What a host reports
    Event,
    /// What `decide --json` prints
    Decisions,
    /// What `explain --json` prints for one partition
    Explanation,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let written = || SchemaSettings::default().for_serialize().into_generator();
    out.json(&match arguments.document {
        Document::Snapshot => schema_for!(SnapshotData),
        Document::Settings => schema_for!(SettingsData),
        Document::Trace => schema_for!(Line),
        Document::Event => schema_for!(Event),
        Document::Decisions => written().into_root_schema_for::<Decisions>(),
        Document::Explanation => written().into_root_schema_for::<Explanation>(),
    })
}
