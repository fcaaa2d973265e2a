//! The settings in force: the version's defaults, under `fe.conf`, under the live config.

use super::Cluster;
use crate::config::{DISABLE_IDS, DISABLE_TABLES};
use crate::{Error, Exports, Release};
use lakepress_core::Settings;

pub fn in_force(exports: &Exports, release: Release) -> Result<Settings, Error> {
    let mut settings = defaults(release)?;
    let conf = exports.conf.iter().flat_map(|conf| &conf.values);
    let conf =
        conf.filter(|(key, _)| release.has_setting(key) && !exports.live.values.contains_key(*key));
    for (key, value) in conf.chain(&exports.live.values) {
        // Only what was changed is an override, so that another preset brings its own defaults.
        if settings.get(key)?.value != *value {
            settings.set(key, value.clone())?;
        }
    }
    if disable_key(exports, release) != Some(DISABLE_IDS) {
        let listed = disabled_ids(&settings);
        let tables = listed.iter().filter(|id| !exports.partition_index.contains_key(id));
        let tables: Vec<_> = tables.map(u64::to_string).collect();
        if tables.len() < listed.len() {
            settings.set(DISABLE_IDS, tables.join(";"))?;
        }
    }
    Ok(settings)
}

fn defaults(release: Release) -> Result<Settings, Error> {
    Ok(Settings::from(release.preset()).changed(&release.differences())?)
}

fn disable_key(exports: &Exports, release: Release) -> Option<&'static str> {
    let by_release = if release >= Release::V3_5 { DISABLE_IDS } else { DISABLE_TABLES };
    exports.disable_key.or(Some(by_release).filter(|_| release.has_setting(DISABLE_IDS)))
}

fn disabled_ids(settings: &Settings) -> Vec<u64> {
    ids_in(&settings.get(DISABLE_IDS).map(|entry| entry.value.to_string()).unwrap_or_default())
}

fn ids_in(list: &str) -> Vec<u64> {
    list.split(';').filter_map(|id| id.parse().ok()).collect()
}

impl Cluster<'_> {
    /// The settings of this version with nothing configured.
    pub fn default_settings(&self) -> Settings {
        defaults(self.release).unwrap_or_default()
    }

    /// What this version calls a setting.
    pub fn own_key(&self, key: &'static str) -> &'static str {
        if key == DISABLE_IDS {
            disable_key(self.exports, self.release).unwrap_or(key)
        } else {
            key
        }
    }

    /// Partitions in the live disable list of a version that looks only for tables there.
    pub fn disabled_in_vain(&self) -> Vec<u64> {
        let live = self.exports.live.values.get(DISABLE_IDS);
        let mut listed = ids_in(&live.map(ToString::to_string).unwrap_or_default());
        listed.retain(|id| self.own_key(DISABLE_IDS) == DISABLE_TABLES && self.row(*id).is_some());
        listed
    }

    /// The ids in the disable list that count in this version.
    pub fn disabled_ids(&self) -> Vec<u64> {
        disabled_ids(&self.settings)
    }
}
