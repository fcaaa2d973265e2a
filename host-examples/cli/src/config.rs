//! `lakepress config`

use crate::input;
use crate::output::Output;
use crate::policy::PolicyFlags;
use anyhow::Result;
use lakepress_core::settings::Value;
use lakepress_core::{Settings, SettingsData};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A snapshot whose settings to start from, or - for standard input
    file: Option<PathBuf>,
    /// Also say what each setting does
    #[arg(long)]
    describe: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

#[derive(Serialize)]
struct Report {
    preset: String,
    settings: Vec<Setting>,
}

#[derive(Serialize)]
struct Setting {
    key: &'static str,
    value: Value,
    /// The preset's name, a file's, or `--set`.
    source: String,
    in_starrocks: bool,
    meaning: &'static str,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let mut layers = arguments.policy.layers()?;
    if let Some(path) = &arguments.file {
        layers.0.insert(0, (input::name(path), input::snapshot(path)?.settings().to_data()));
    }
    let settings = layers.over(&Settings::default())?;
    let preset = settings.preset_name();
    let sets = |changes: &SettingsData, key| {
        changes.iter().any(|(given, _)| settings.get(given).is_ok_and(|entry| entry.key == key))
    };
    let entries = settings.entries().map(|entry| {
        let layer = layers.0.iter().rfind(|(_, changes)| sets(changes, entry.key));
        let source = layer.map_or(&preset, |(source, _)| source).clone();
        Setting {
            key: entry.key,
            meaning: entry.meaning(),
            value: entry.value,
            source,
            in_starrocks: entry.in_starrocks,
        }
    });
    let report = Report { settings: entries.collect(), preset };
    if out.wants_json {
        return out.json(&report);
    }
    out.line(format_args!("Preset {}", report.preset))?;
    let is_starrocks = report.settings.iter().any(|setting| setting.in_starrocks);
    let others = if is_starrocks { "Fixed or absent there" } else { "Settings" };
    for (title, in_starrocks) in [("Settings of that StarRocks version", true), (others, false)] {
        let group = report.settings.iter().filter(|setting| setting.in_starrocks == in_starrocks);
        let rows = group.map(|it| {
            let meaning = if arguments.describe { it.meaning } else { "" };
            [it.key.into(), it.value.to_string(), it.source.clone(), meaning.into()]
        });
        out.table(
            title,
            ["setting", "value", "from", if arguments.describe { "meaning" } else { "" }],
            rows,
        )?;
    }
    Ok(())
}
