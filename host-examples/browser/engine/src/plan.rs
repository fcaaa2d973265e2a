//! What a link or a saved file holds: all that is needed to reach a moment again.

use crate::input::{File, Input, Upload};
use crate::message;
use lakepress_core::{PartitionId, SettingsData, Version, json};
use lakepress_simulator::Intervention;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// The version of this format. Its name tells a saved run from other JSON.
    pub lakepress_debugger: Format,
    /// A built-in scenario, where there is no input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub story: Option<String>,
    /// As text, since JavaScript's numbers hold only 53 bits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    /// In order of time.
    #[serde(default)]
    pub script: Vec<Entry>,
    #[serde(default)]
    pub at_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Rc<Input>>,
    /// Release 0.1 saved the files' text in place of `input`. It is read, and never written.
    #[serde(default, skip_serializing)]
    pub files: Vec<SavedFile>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedFile {
    name: String,
    text: String,
}

/// Something that the user did, just before the first cycle from `at_ms` on.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Entry {
    pub at_ms: u64,
    pub act: Act,
    /// 0 for the original alone, 1 for the fork alone. Default: both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Act {
    Intervene(Intervention),
    /// Forks the run with other settings.
    Fork(SettingsData),
    /// Forks the run with a remedy.
    Try(Trial),
}

/// A remedy, as what to do to a fork.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trial {
    /// The partition whose explanation gave the remedy.
    pub partition: PartitionId,
    pub intervention: Intervention,
}

/// The version of a plan's format, which does not follow the snapshot's.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(try_from = "Version", into = "u64")]
pub struct Format;

impl Format {
    const CURRENT: u64 = 1;
}

impl TryFrom<Version> for Format {
    type Error = String;

    fn try_from(Version(found): Version) -> Result<Self, String> {
        let known = Self::CURRENT;
        (found == known).then_some(Self).ok_or_else(|| {
            format!("format {found} is unknown to this release, which reads saved runs of format {known}")
        })
    }
}

impl From<Format> for u64 {
    fn from(_: Format) -> Self {
        Format::CURRENT
    }
}

impl Plan {
    pub fn read(text: &str) -> crate::Result<Self> {
        let mut plan: Self = json::read(text).map_err(message)?;
        if !plan.files.is_empty() {
            let file = |SavedFile { name, text }| File {
                name,
                bytes: text.into_bytes().into(),
                in_folder: false,
            };
            let files = plan.files.drain(..).map(file).collect();
            plan.input = Some(Upload { files, ..Upload::default() }.read()?.into());
        }
        Ok(plan)
    }

    pub fn again(self, seed: &str, preset: String) -> Self {
        let (seed, preset) = (Some(seed.into()), Some(preset));
        Self { seed, preset, script: Vec::new(), at_ms: None, ..self }
    }
}

impl Entry {
    pub fn is_fork(&self) -> bool {
        matches!(self.act, Act::Fork(_) | Act::Try(_))
    }
}
