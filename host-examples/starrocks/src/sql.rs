//! The statements that an operator is asked to run.

use crate::{Release, release};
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
pub const TRANSACTIONS: &str = "SHOW PROC '/transactions';";
pub const THREADS: &str =
    "SELECT * FROM information_schema.be_configs WHERE name = 'compact_threads';";
pub const MORE_THREADS: &str =
    "UPDATE information_schema.be_configs SET VALUE = 8 WHERE name = 'compact_threads';";
pub const SHOW_PARTITIONS: &str = "SHOW PARTITIONS FROM <db>.<table>;";

/// A script for `mysql` that prints all that a diagnosis can use. It changes nothing. It has no
/// comments, since MySQL's client sends each as a query, which StarRocks refuses.
pub fn statements(release: Option<Release>) -> String {
    // `now()` is next to the jobs, whose times are measured against it.
    let mut script = vec![CONFIG, DELAYS, SLOWDOWN, BACKENDS, COMPUTE_NODES, JOBS, NOW, TABLETS];
    script.extend(has_meta(release).then_some(PARTITIONS_META));
    script.join("\n")
}

/// What whoever runs the [`statements`] must know.
pub fn instructions(release: Option<Release>) -> String {
    let account = "Run these on the leader frontend, as an account with OPERATE on SYSTEM and some \
                   privilege on every table. They change nothing.";
    match release {
        None => format!("{account} Before 3.1.9 and 3.2.4, add for each table: {SHOW_PARTITIONS}"),
        _ if has_meta(release) => account.into(),
        _ => format!("{account} Add for each table: {SHOW_PARTITIONS}"),
    }
}

fn has_meta(release: Option<Release>) -> bool {
    release.is_none_or(|it| it.has(release::PARTITIONS_META))
}

pub fn id_list(ids: impl IntoIterator<Item = u64>) -> String {
    ids.into_iter().map(|id| id.to_string()).collect::<Vec<_>>().join(";")
}

/// Lists a database's unfinished transactions, unless its name could not stand in the path.
pub fn running_transactions(db: &str) -> Option<String> {
    identifier(db).filter(|_| !db.contains(['\'', '/']))?;
    Some(format!("SHOW PROC '/transactions/{db}/running';"))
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
