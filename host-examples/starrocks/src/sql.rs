//! The statements that an operator is asked to run.

use crate::Release;
use lakepress_core::limits::MAX_TEXT_BYTES;
use std::fmt::Display;

pub const NOW: &str = "SELECT now();";
pub const CONFIG: &str = "ADMIN SHOW FRONTEND CONFIG LIKE '%lake_compaction%';";
pub const DELAYS: &str = "ADMIN SHOW FRONTEND CONFIG LIKE '%lake_min_compaction%';";
pub const SLOWDOWN: &str = "ADMIN SHOW FRONTEND CONFIG LIKE '%ingest_slowdown%';";
pub const BACKENDS: &str = "SHOW BACKENDS;";
pub const COMPUTE_NODES: &str = "SHOW COMPUTE NODES;";
pub const JOBS: &str = "SHOW PROC '/compactions';";
pub const TABLETS: &str = "SELECT * FROM information_schema.be_cloud_native_compactions;";
pub const PARTITIONS_META: &str = "SELECT * FROM information_schema.partitions_meta;";
pub const SHOW_PARTITIONS: &str = "SHOW PARTITIONS FROM <db>.<table>;";

/// A script for `mysql` that prints all that a diagnosis can use. It changes nothing.
pub fn statements(release: Option<Release>) -> String {
    let by_table = format!("-- Before 3.3, add for each table: {SHOW_PARTITIONS}");
    let mut script = vec![
        "-- Run on the leader frontend. Nothing here changes the cluster.",
        &by_table,
        CONFIG,
        DELAYS,
        SLOWDOWN,
        BACKENDS,
        COMPUTE_NODES,
        JOBS,
        // Next to the jobs, whose times are measured against it.
        NOW,
        TABLETS,
    ];
    script.extend(release.is_none_or(Release::is_from_3_3).then_some(PARTITIONS_META));
    script.join("\n")
}

/// For a setting's name and a checked value, neither of which can hold a quote.
pub fn admin_set(key: &str, value: impl Display) -> String {
    format!(r#"ADMIN SET FRONTEND CONFIG ("{key}" = "{value}");"#)
}

/// A name in backticks, unless it would not survive a terminal and a client unchanged.
pub fn identifier(name: &str) -> Option<String> {
    let is_fragile = |it: char| {
        it.is_control()
            || matches!(it, '\\' | '\u{fffd}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // A name near the limit may have been cut to fit it.
    ((1..MAX_TEXT_BYTES - 4).contains(&name.len()) && !name.contains(is_fragile))
        .then(|| format!("`{}`", name.replace('`', "``")))
}
