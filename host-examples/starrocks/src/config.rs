//! Compaction settings, picked out of all that a frontend has.

use crate::Error;
use lakepress_core::settings::Value;
use lakepress_core::{Settings, SettingsData};
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub const MAX_TASKS: &str = "lake_compaction_max_tasks";
pub const DISABLE_IDS: &str = "lake_compaction_disable_ids";
/// The name before 3.5, when the list took only tables.
pub const DISABLE_TABLES: &str = "lake_compaction_disable_tables";
pub const WAREHOUSE: &str = "lake_compaction_warehouse";

/// Asking the core about any other name would cost a search for the one that was meant.
static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    Settings::default().entries().map(|it| it.key).chain([DISABLE_TABLES]).collect()
});

/// Checked values under their proper names. The last one given wins, as in StarRocks.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub values: BTreeMap<&'static str, Value>,
    /// It picks the nodes, so the core has no such setting.
    pub warehouse: Option<String>,
    /// The lines of an `fe.conf` whose values hold a `${VARIABLE}`, and so are unknown.
    pub from_environment: BTreeMap<&'static str, usize>,
    /// The lines of an `fe.conf` whose keys have capitals, which a frontend does not match.
    pub capitalized: BTreeMap<&'static str, usize>,
}

impl Config {
    /// Takes a compaction setting and passes over any other.
    pub fn offer(&mut self, key: &str, text: &str, line: usize) -> Result<(), Error> {
        if key.eq_ignore_ascii_case(WAREHOUSE) {
            self.warehouse = Some(text.into());
        }
        if !is_setting(key) {
            return Ok(());
        }
        let mut settings = Settings::default();
        let setting = settings.get(key)?;
        // A bad value may have run on into a secret, so it is not repeated.
        let checked = settings.set(key, text).and_then(|()| settings.get(key));
        let refusal = |_| Error::at(line, format!("{}: expected {}", setting.key, setting.kind));
        self.values.insert(setting.key, checked.map_err(refusal)?.value);
        Ok(())
    }

    /// [`offer`](Self::offer) for a line of `fe.conf`, where an empty value means the default.
    pub fn offer_property(&mut self, key: &str, text: &str, line: usize) -> Result<(), Error> {
        let name = match key {
            _ if key.eq_ignore_ascii_case(WAREHOUSE) => WAREHOUSE,
            _ if is_setting(key) => Settings::default().get(key)?.key,
            _ => return Ok(()),
        };
        if key.contains(char::is_uppercase) {
            self.capitalized.insert(name, line);
        }
        self.values.remove(name);
        self.from_environment.remove(name);
        self.warehouse.take_if(|_| name == WAREHOUSE);
        if text.contains("${") {
            self.from_environment.insert(name, line);
        } else if !text.is_empty() {
            self.offer(key, text, line)?;
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.from_environment.is_empty()
    }

    pub fn to_data(&self) -> SettingsData {
        let add =
            |data: SettingsData, (key, value): (&&str, &Value)| data.with(*key, value.clone());
        self.values.iter().fold(SettingsData::default(), add)
    }
}

fn is_setting(key: &str) -> bool {
    KEYS.iter().any(|known| known.eq_ignore_ascii_case(key.trim()))
}
