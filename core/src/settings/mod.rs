//! A policy as plain data: a preset and its overrides.

mod derived;
mod kind;
mod preset;
mod release;
#[cfg(feature = "schema")]
mod schema;
mod suggest;
mod table;

pub use crate::model::{SettingsData, Value};
pub use kind::Kind;
pub use preset::Preset;
pub use release::Release;
pub use table::{GateScope, ScoreOrder, Selector, Sorter, Values};

use crate::model::limits::cut;
use crate::model::{Error, ErrorCode, Format};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use kind::{QUOTED_BYTES, mismatch};
use table::{ALIASES, DEFINITIONS, Definition, RETIRED};

const PRESET_KEY: &str = "preset";
const RELEASE_PREFIX: &str = "starrocks-";
const FORMAT_KEY: &str = "format";

/// Validated settings: a preset and its overrides.
///
/// ```
/// use lakepress_core::{Preset, Settings};
///
/// let mut settings = Settings::from(Preset::StarRocks35);
/// settings.set("lake_compaction_max_tasks", 64)?;
/// let error = settings.set("lake_compaction_max_task", 8).unwrap_err();
/// assert!(error.message.contains("did you mean `lake_compaction_max_tasks`"));
/// # Ok::<(), lakepress_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    preset: Preset,
    /// The release whose differences from the preset apply. Another preset leaves them behind.
    release: Option<Release>,
    /// In order of name.
    overrides: Vec<(&'static str, Value)>,
    values: Values,
}

/// One setting in force.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// Its name.
    pub key: &'static str,
    /// Its value.
    pub value: Value,
    /// What it accepts.
    pub kind: Kind,
    /// Whether the value is an override and not the preset's.
    pub overridden: bool,
    /// Whether the StarRocks version that the preset models has this setting.
    pub in_starrocks: bool,
    meaning: &'static str,
}

impl Entry {
    /// What the setting does.
    pub fn meaning(&self) -> &'static str {
        self.meaning
    }

    /// Its other names.
    pub fn aliases(&self) -> impl Iterator<Item = &'static str> {
        ALIASES.iter().filter(|(_, key)| *key == self.key).map(|(alias, _)| *alias)
    }
}

impl Settings {
    /// Validates a document. Without a `preset` it starts from `starrocks-3.1`.
    pub fn new(data: &SettingsData) -> Result<Self, Error> {
        Self::default().changed(data)
    }

    /// These settings with `changes` on top. A new preset keeps the overrides.
    pub fn changed(&self, changes: &SettingsData) -> Result<Self, Error> {
        let mut changed = self.clone();
        let mut seen = Vec::new();
        for (key, value) in changes.iter() {
            let key = changed.put(key, value)?;
            if seen.contains(&key) {
                return Err(Error::new(ErrorCode::Duplicate, key, "this setting is given twice"));
            }
            seen.push(key);
        }
        Ok(changed)
    }

    /// Changes one setting, or with the key `preset` the preset. Letter case does not matter.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<(), Error> {
        self.put(key, &value.into()).map(drop)
    }

    /// One setting, by its name or alias.
    pub fn get(&self, key: &str) -> Result<Entry, Error> {
        definition(key).map(|setting| self.entry(setting))
    }

    /// Every setting: first those with StarRocks' names, then lakepress's own.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        DEFINITIONS.iter().map(|setting| self.entry(setting))
    }

    /// Every setting as a typed field.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The proper name of a setting, given that name or an alias in any letter case.
    pub fn proper_name(key: &str) -> Option<&'static str> {
        find(key).map(|setting| setting.key)
    }

    /// The preset under the overrides.
    pub fn preset(&self) -> Preset {
        self.preset
    }

    /// The release of StarRocks that the settings start from, unless the preset is no release's.
    pub fn release(&self) -> Option<Release> {
        self.release
    }

    /// What the settings start from: a preset's name, or a release's, such as `starrocks-3.5.9`.
    pub fn preset_name(&self) -> String {
        match self.release.filter(|release| Some(*release) != self.preset.release()) {
            Some(release) => format!("{RELEASE_PREFIX}{release}"),
            None => self.preset.name().into(),
        }
    }

    /// `lake_compaction_score_selector_min_score`.
    pub fn min_score(&self) -> f64 {
        self.values.min_score
    }

    /// `cycle_interval_ms`.
    pub fn cycle_interval_ms(&self) -> u64 {
        self.values.cycle_interval_ms
    }

    /// For each retired setting that the overrides name, a sentence for the user.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let named = RETIRED.iter().filter(|(key, _)| self.override_index(key).is_ok());
        named.map(|(key, instead)| format!("`{key}` no longer has any effect: {instead}"))
    }

    /// The document that gives these settings.
    pub fn to_data(&self) -> SettingsData {
        let head = SettingsData::default()
            .with(FORMAT_KEY, i64::from(Format::CURRENT))
            .with(PRESET_KEY, self.preset_name());
        self.overrides.iter().fold(head, |data, (key, value)| data.with(*key, value.clone()))
    }

    fn entry(&self, setting: &Definition) -> Entry {
        Entry {
            key: setting.key,
            value: (setting.get)(&self.values),
            kind: setting.kind,
            meaning: setting.meaning,
            overridden: self.override_index(setting.key).is_ok(),
            in_starrocks: self
                .release
                .and_then(|release| release.has_setting(setting.key))
                .unwrap_or(self.preset.models(setting.upstream)),
        }
    }

    /// Gives the proper name of what was set.
    fn put(&mut self, key: &str, value: &Value) -> Result<&'static str, Error> {
        let invalid = |key, message| Error::new(ErrorCode::InvalidValue, key, message);
        if key.trim().eq_ignore_ascii_case(FORMAT_KEY) {
            let text = value.to_string();
            let refusal = |_| invalid(FORMAT_KEY, mismatch(&text, "a format version"));
            return Format::check(text.parse().map_err(refusal)?).map(|_| FORMAT_KEY);
        }
        if key.trim().eq_ignore_ascii_case(PRESET_KEY) {
            self.rebase(named(&value.to_string()).map_err(|error| error.within(PRESET_KEY))?);
            return Ok(PRESET_KEY);
        }
        if let Some((key, _)) = RETIRED.iter().find(|(it, _)| it.eq_ignore_ascii_case(key.trim())) {
            return Ok(self.keep_override(key, value.clone()));
        }
        let setting = definition(key)?;
        let exact = setting.kind.accept(value);
        let exact = exact.filter(|exact| (setting.set)(&mut self.values, exact).is_some());
        let refusal = || invalid(setting.key, mismatch(&value.to_string(), setting.kind));
        Ok(self.keep_override(setting.key, exact.ok_or_else(refusal)?))
    }

    fn keep_override(&mut self, key: &'static str, value: Value) -> &'static str {
        match self.override_index(key) {
            Ok(at) => self.overrides[at].1 = value,
            Err(at) => self.overrides.insert(at, (key, value)),
        }
        key
    }

    fn override_index(&self, key: &str) -> Result<usize, usize> {
        self.overrides.binary_search_by_key(&key, |(key, _)| key)
    }

    fn rebase(&mut self, base: Self) {
        (self.preset, self.release, self.values) = (base.preset, base.release, base.values);
        for setting in DEFINITIONS {
            if let Ok(at) = self.override_index(setting.key) {
                (setting.set)(&mut self.values, &self.overrides[at].1);
            }
        }
    }
}

/// A preset by its name, or else a release by a name such as `starrocks-3.5.9`.
fn named(name: &str) -> Result<Settings, Error> {
    name.parse::<Preset>().map(Settings::from).or_else(|error| {
        let name = name.trim().to_ascii_lowercase();
        let version = name.strip_prefix(RELEASE_PREFIX);
        let version = version.filter(|it| it.split('.').all(|part| part.parse::<u32>().is_ok()));
        version.and_then(|it| it.parse::<Release>().ok()).map(Settings::from).ok_or(error)
    })
}

fn find(key: &str) -> Option<&'static Definition> {
    let alias = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(key.trim()));
    let name = alias.map_or(key.trim(), |(_, name)| name);
    DEFINITIONS.iter().find(|setting| setting.key.eq_ignore_ascii_case(name))
}

fn definition(key: &str) -> Result<&'static Definition, Error> {
    find(key).ok_or_else(|| {
        let key = cut(key.trim(), QUOTED_BYTES);
        let name = key.to_ascii_lowercase();
        let keys = DEFINITIONS.iter().map(|setting| setting.key).chain([PRESET_KEY]);
        let meant = if name == "policy" { Some(PRESET_KEY) } else { suggest::nearest(&name, keys) };
        let message = match meant {
            Some(meant) => format!("no such setting; did you mean `{meant}`?"),
            None => "no such setting".into(),
        };
        Error::new(ErrorCode::UnknownSetting, key, message)
    })
}

impl From<Preset> for SettingsData {
    fn from(preset: Preset) -> Self {
        Self::default().with(PRESET_KEY, preset.name())
    }
}

impl From<Preset> for Settings {
    fn from(preset: Preset) -> Self {
        Self { preset, release: preset.release(), overrides: Vec::new(), values: preset.values() }
    }
}

impl From<Release> for SettingsData {
    fn from(release: Release) -> Self {
        Settings::from(release).to_data()
    }
}

impl From<Release> for Settings {
    fn from(release: Release) -> Self {
        Self { release: Some(release), values: release.values(), ..release.preset().into() }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Preset::default().into()
    }
}
