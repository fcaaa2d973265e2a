//! Compaction settings, picked out of all that a frontend has.

use crate::Error;
use lakepress_core::settings::{Entry, Kind, Value};
use lakepress_core::{Settings, SettingsData};
use std::collections::BTreeMap;

pub const MAX_TASKS: &str = "lake_compaction_max_tasks";
pub const SUCCESS_DELAY: &str = "lake_compaction_interval_ms_on_success";
pub const FAILURE_DELAY: &str = "lake_compaction_interval_ms_on_failure";
pub const PARTIAL_SUCCESS: &str = "lake_compaction_allow_partial_success";
pub const DISABLE_IDS: &str = "lake_compaction_disable_ids";
/// The name that the list had while it took only tables.
pub const DISABLE_TABLES: &str = "lake_compaction_disable_tables";
pub const WAREHOUSE: &str = "lake_compaction_warehouse";

/// Values by their settings' proper names.
pub type Values = BTreeMap<&'static str, Value>;

/// What one source configures. Of two values under one name the last wins, as in StarRocks.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Checked values by the name that was used, since not every release knows every name.
    pub given: BTreeMap<&'static str, Value>,
    /// It picks the nodes, so the core has no such setting.
    pub warehouse: Option<String>,
    /// The lines of an `fe.conf` whose values hold a `${VARIABLE}`, and so are unknown.
    pub from_environment: BTreeMap<&'static str, usize>,
    /// The lines of an `fe.conf` whose keys have capitals, which a frontend does not match.
    pub capitalized: BTreeMap<&'static str, usize>,
    /// The lines of an `fe.conf` whose flags read like "on", and are off to a frontend.
    pub not_true: BTreeMap<&'static str, usize>,
}

impl Config {
    /// Takes a compaction setting and passes over any other.
    pub fn offer(&mut self, key: &str, text: &str, line: usize) -> Result<(), Error> {
        if key.eq_ignore_ascii_case(WAREHOUSE) {
            self.warehouse = Some(text.into());
        }
        let Some((name, setting)) = setting_called(key) else { return Ok(()) };
        let mut settings = Settings::default();
        // A bad value may have run on into a secret, so it is not repeated.
        let checked = settings.set(name, text).and_then(|()| settings.get(name));
        let refusal = |_| Error::at(line, format!("{name}: expected {}", setting.kind));
        self.given.insert(name, checked.map_err(refusal)?.value);
        Ok(())
    }

    /// [`offer`](Self::offer) for a line of `fe.conf`, where an empty value means the default and
    /// any word but `true` is false.
    pub fn offer_property(&mut self, key: &str, text: &str, line: usize) -> Result<(), Error> {
        let (name, is_flag) = match setting_called(key) {
            Some((name, setting)) => (name, setting.kind == Kind::Flag),
            None if key.eq_ignore_ascii_case(WAREHOUSE) => (WAREHOUSE, false),
            None => return Ok(()),
        };
        if key.contains(char::is_uppercase) {
            self.capitalized.insert(name, line);
        }
        self.given.remove(name);
        self.from_environment.remove(name);
        self.not_true.remove(name);
        self.warehouse.take_if(|_| name == WAREHOUSE);
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        if text.contains("${") {
            self.from_environment.insert(name, line);
        } else if is_flag && !text.is_empty() {
            self.given.insert(name, is("true").into());
            if !["true", "false", "0", "no", "off"].into_iter().any(is) {
                self.not_true.insert(name, line);
            }
        } else if !text.is_empty() {
            self.offer(key, text, line)?;
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.given.is_empty() && self.from_environment.is_empty()
    }

    /// The values whose names are `known`. A proper name beats its alias, in either order.
    pub fn values(&self, known: impl Fn(&'static str) -> bool) -> Values {
        let mut values = Values::new();
        for (name, value) in self.given.iter().filter(|(name, _)| known(name)) {
            let key = proper_name(name);
            if key == *name || !values.contains_key(key) {
                values.insert(key, value.clone());
            }
        }
        values
    }

    pub fn to_data(&self) -> SettingsData {
        let values = self.values(|_| true).into_iter();
        values.fold(SettingsData::default(), |data, (key, value)| data.with(key, value))
    }
}

pub fn proper_name(name: &'static str) -> &'static str {
    Settings::proper_name(name).unwrap_or(name)
}

/// The setting, and which of its names this is.
fn setting_called(key: &str) -> Option<(&'static str, Entry)> {
    let setting = Settings::default().get(Settings::proper_name(key)?).ok()?;
    let alias = setting.aliases().find(|alias| alias.eq_ignore_ascii_case(key.trim()));
    Some((alias.unwrap_or(setting.key), setting))
}
