//! Compaction settings, picked out of all that a frontend has.

use crate::Error;
use lakepress_core::settings::Value;
use lakepress_core::{Settings, SettingsData};
use std::collections::BTreeMap;

/// Checked values under their proper names. The last one given wins, as in StarRocks.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub values: BTreeMap<&'static str, Value>,
}

impl Config {
    /// Takes a compaction setting and passes over any other.
    pub fn offer(&mut self, key: &str, text: &str, line: usize) -> Result<(), Error> {
        let mut settings = Settings::default();
        let Ok(setting) = settings.get(key) else { return Ok(()) };
        // A bad value may have run on into a secret, so it is not repeated.
        let checked = settings.set(key, text).and_then(|()| settings.get(key));
        let refusal = |_| Error::at(line, format!("{}: expected {}", setting.key, setting.kind));
        self.values.insert(setting.key, checked.map_err(refusal)?.value);
        Ok(())
    }

    pub fn to_data(&self) -> SettingsData {
        let add =
            |data: SettingsData, (key, value): (&&str, &Value)| data.with(*key, value.clone());
        self.values.iter().fold(SettingsData::default(), add)
    }
}
