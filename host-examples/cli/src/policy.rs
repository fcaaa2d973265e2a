//! The flags that choose a policy, wherever one applies.

use crate::{input, output};
use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lakepress_core::settings::Release;
use lakepress_core::{Preset, Settings, SettingsData, Snapshot, json};
use std::path::{Path, PathBuf};

#[derive(Clone, Default, clap::Args)]
pub struct PolicyFlags {
    /// The preset to use instead of the input's; the input's overrides stay
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = preset_parser())]
    pub policy: Option<Preset>,
    /// A release of StarRocks, such as 3.5.9, whose own defaults and rules are used
    #[arg(long, value_name = "VERSION")]
    pub starrocks_version: Option<Release>,
    /// A JSON file of settings, on top of the input's
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Override one setting; may be repeated (`lakepress config` lists them)
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
}

/// Changes to settings in the order that they apply, each with the name of its source.
pub struct Layers(pub Vec<(String, SettingsData)>);

impl PolicyFlags {
    /// Reads and checks the flags, so that a mistake shows before any long work.
    pub fn layers(&self) -> Result<Layers> {
        let mut layers = Vec::new();
        if let Some(path) = &self.settings {
            let data = json::read(input::handwritten(path)?).with_context(|| input::name(path))?;
            layers.push((input::name(path), data));
        }
        if let Some(release) = self.starrocks_version {
            anyhow::ensure!(self.policy.is_none(), "give either --policy or --starrocks-version");
            layers.push(("--starrocks-version".into(), release.into()));
        }
        layers.extend(self.policy.map(|preset| ("--policy".into(), preset.into())));
        let one =
            |(key, value): &(String, String)| SettingsData::default().with(key, value.as_str());
        layers.extend(self.set.iter().map(|assignment| ("--set".into(), one(assignment))));
        let layers = Layers(layers);
        layers.over(&Settings::default())?.notes().for_each(output::note);
        Ok(layers)
    }

    /// Reads a snapshot and puts the flags on top of its settings.
    pub fn snapshot(&self, path: &Path) -> Result<Snapshot> {
        self.over(|| input::snapshot(path))
    }

    /// The same for a snapshot that is got in another way.
    pub fn over(&self, read: impl FnOnce() -> Result<Snapshot>) -> Result<Snapshot> {
        let layers = self.layers()?;
        let snapshot = read()?;
        snapshot.settings().notes().for_each(output::note);
        if let Some(name) = snapshot.policy() {
            output::note(format_args!(
                "your own policy {name} was deciding; this shows what the built-in one would select and put first"
            ));
        }
        let settings = layers.over(snapshot.settings())?;
        Ok(snapshot.with_settings(settings))
    }
}

impl Layers {
    pub fn over(&self, base: &Settings) -> Result<Settings> {
        self.0.iter().try_fold(base.clone(), |settings, (source, changes)| {
            settings.changed(changes).with_context(|| source.clone())
        })
    }
}

pub fn preset_parser() -> impl TypedValueParser<Value = Preset> {
    PossibleValuesParser::new(Preset::ALL.iter().map(|preset| preset.name()))
        .try_map(|name| name.parse::<Preset>())
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').ok_or("expected KEY=VALUE, such as lake_compaction_max_tasks=64")?;
    Ok((key.into(), value.into()))
}
