//! The settings in force: the release's defaults, under `fe.conf`, under the live config.

use crate::config::{DISABLE_IDS, DISABLE_TABLES, Values, proper_name};
use crate::{Error, Exports, Release};
use lakepress_core::Settings;

pub struct Configured {
    /// What the running frontend shows.
    pub live: Values,
    /// What this release reads from the `fe.conf` that was given.
    pub saved: Values,
    /// The names in that `fe.conf` that this release does not know.
    pub ignored: Vec<&'static str>,
    /// Partitions in the disable list of a release that looks only for tables there.
    pub disabled_in_vain: Vec<u64>,
}

pub fn in_force(exports: &Exports, release: Release) -> Result<(Settings, Configured), Error> {
    let mut settings = Settings::from(release);
    let live = exports.live.values(|_| true);
    let is_known = |name: &'static str| {
        let key = proper_name(name);
        let exists = live.contains_key(key) || settings.get(key).is_ok_and(|it| it.in_starrocks);
        exists && (name != key || own_name(exports, release, key) == key)
    };
    let saved = exports.conf.as_ref().map(|conf| conf.values(is_known)).unwrap_or_default();
    let names = exports.conf.iter().flat_map(|conf| conf.given.keys().copied());
    let ignored = names.filter(|name| !is_known(name)).collect();
    for (key, value) in saved.iter().filter(|(key, _)| !live.contains_key(*key)).chain(&live) {
        // Only what was changed is an override, so that another preset brings its own defaults.
        if settings.get(key)?.value != *value {
            settings.set(key, value.clone())?;
        }
    }
    let takes_only_tables = own_name(exports, release, DISABLE_IDS) == DISABLE_TABLES;
    let listed = settings.values().disable_ids.iter().copied();
    let (disabled_in_vain, kept): (Vec<_>, Vec<_>) =
        listed.partition(|id| takes_only_tables && exports.partition_index.contains_key(id));
    if !disabled_in_vain.is_empty() {
        settings.set(DISABLE_IDS, crate::sql::id_list(kept))?;
    }
    Ok((settings, Configured { live, saved, ignored, disabled_in_vain }))
}

/// What the cluster calls a setting. Its live config knows better than its nodes' version.
pub fn own_name(exports: &Exports, release: Release, key: &'static str) -> &'static str {
    let shown = exports.live.given.keys().find(|name| proper_name(name) == key);
    shown.copied().unwrap_or(release.own_name(key))
}
