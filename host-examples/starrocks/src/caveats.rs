//! What a diagnosis does not know, and what it took in its place.

use crate::cluster::{Cluster, FIRST_MADE_UP_ID, ReleaseSource};
use crate::config::MAX_TASKS;
use crate::exports::base_name;
use crate::report::Missing;
use crate::text::Kind;
use crate::words::{count, list};
use crate::{Release, sql};
use std::collections::BTreeSet;

/// A job that starts this much after `now()` is from another capture.
const CLOCK_SLACK_MS: u64 = 60_000;

pub fn warnings(cluster: &Cluster) -> Vec<String> {
    let exports = cluster.exports;
    let mut warnings = exports.doubts.clone();
    // These times only stand in for `now()`, and date a dead node's silence.
    let any_dead = exports.nodes.values().any(|node| !node.alive);
    for (kind, doubt) in &exports.unread_times {
        if exports.now.is_none() || (any_dead && *kind != Kind::Partitions) {
            warnings.push(format!("{doubt} Such times are left out."));
        }
    }
    let unlisted: Vec<_> = cluster.running().filter(|(id, _)| cluster.row(*id).is_none()).collect();
    if cluster.has(Kind::Partitions) && !unlisted.is_empty() {
        warnings.push(format!(
            "Jobs run on partitions that no export lists ({}), so the queue may be longer than shown.",
            list(unlisted.iter().map(|(id, _)| cluster.name(*id)))
        ));
    }
    let strays: BTreeSet<_> = exports
        .tablets
        .keys()
        .map(|(txn, _)| txn)
        .filter(|txn| !exports.jobs.contains_key(txn))
        .collect();
    if cluster.has(Kind::Jobs) && !strays.is_empty() {
        warnings.push(format!(
            "Nodes work on transactions that /compactions does not list ({}): it is incomplete, is from a \
             follower, or they outlived a restart. They count as no slots.",
            list(strays)
        ));
    }
    let unreported = cluster
        .running()
        .filter(|(_, job)| job.committed_ms.is_none() && cluster.tablets(job.txn).next().is_none());
    let unreported: Vec<_> = unreported.map(|(_, job)| job.txn).collect();
    if cluster.has(Kind::Tablets) && !unreported.is_empty() {
        warnings.push(format!(
            "No node shows a tablet of the running transaction {}, so it counts as no slots. Unless its \
             nodes have just answered, be_cloud_native_compactions is incomplete.",
            list(unreported)
        ));
    }
    let silent = exports.jobs.values().filter(|job| {
        job.finished_ms.is_some() && job.committed_ms.is_none() && job.error.is_none()
    });
    if silent.clone().next().is_some() {
        let txns = list(silent.map(|job| job.txn));
        warnings.push(format!(
            "Transaction {txns} ended with no commit and no error, and is taken as a success."
        ));
    }
    let latest_ms = exports.jobs.values().map(|job| job.started_ms).max();
    if latest_ms > cluster.now_ms.map(|now_ms| now_ms + CLOCK_SLACK_MS) {
        warnings.push("Jobs start well after now(): the exports are of different moments or time zones, so ages and delays are off.".into());
    }
    warnings
}

pub fn missing(cluster: &Cluster) -> Vec<Missing> {
    let exports = cluster.exports;
    let lacks = |kind| !cluster.has(kind);
    let partitions =
        if cluster.release.is_from_3_3() { sql::PARTITIONS_META } else { sql::SHOW_PARTITIONS };
    let nodes = if lacks(Kind::Backends) && lacks(Kind::ComputeNodes) {
        format!("The nodes are unknown; {} taken to be alive.", count(cluster.nodes.len(), "node"))
    } else {
        "Taken to be empty, but for any node that shows a tablet.".into()
    };
    let settings = if exports.conf.is_some() {
        "fe.conf and the defaults stand"
    } else {
        "The defaults stand"
    };
    let unmatched = unmatched_disabled_ids(cluster);
    let gaps = [
        (
            lacks(Kind::Partitions),
            partitions,
            "No scores are known, so neither is the queue.".into(),
        ),
        (
            !unmatched.is_empty(),
            sql::PARTITIONS_META,
            format!(
                "Only it gives table ids, so partitions disabled by {} show as enabled.",
                list(&unmatched)
            ),
        ),
        (
            lacks(Kind::Jobs),
            sql::JOBS,
            "No partition is taken to be running, failing or cooling down.".into(),
        ),
        (
            !exports.live.values.contains_key(MAX_TASKS),
            sql::CONFIG,
            format!("{settings} in for the live settings."),
        ),
        (lacks(Kind::Backends), sql::BACKENDS, nodes.clone()),
        (lacks(Kind::ComputeNodes), sql::COMPUTE_NODES, nodes),
        (
            lacks(Kind::Tablets),
            sql::TABLETS,
            "Each running job counts as all its buckets, or as 1 slot if they are unknown.".into(),
        ),
        (
            exports.now.is_none(),
            sql::NOW,
            "The latest time in the exports stands in, so ages may be too short.".into(),
        ),
    ];
    gaps.into_iter()
        .filter(|(applies, ..)| *applies)
        .map(|(_, sql, effect)| Missing { sql, effect })
        .collect()
}

/// Those that could be the id of a table whose id is unknown.
fn unmatched_disabled_ids(cluster: &Cluster) -> Vec<u64> {
    let mut ids = cluster.disabled_ids();
    let tables: BTreeSet<_> =
        cluster.tables.iter().filter_map(|table| Some(table.ids?.1)).collect();
    ids.retain(|id| cluster.row(*id).is_none() && !tables.contains(id));
    let any_unknown = cluster.exports.partitions.iter().any(|row| cluster.table(row).ids.is_none());
    if any_unknown { ids } else { Vec::new() }
}

pub fn assumptions(cluster: &Cluster) -> Vec<String> {
    let (exports, release) = (cluster.exports, cluster.release);
    let mut assumed = Vec::new();
    let releases: BTreeSet<_> = cluster.alive().filter_map(|node| node.release).collect();
    assumed.extend(match cluster.release_source {
        ReleaseSource::Nodes if releases.len() > 1 => {
            Some(format!("Nodes run {}; the frontend is taken to run the oldest.", list(releases)))
        }
        ReleaseSource::Columns => {
            Some(format!("No node gives a version; the columns suggest {release}."))
        }
        ReleaseSource::Nothing => {
            Some(format!("Nothing gives a version; it is taken to be {release}."))
        }
        _ => None,
    });
    if !release.is_modelled() {
        let preset = release.preset();
        assumed.push(format!("{release} is not modelled exactly: the preset {preset} stands in."));
    }
    let elsewhere = exports
        .nodes
        .len()
        .saturating_sub(cluster.nodes.iter().filter(|it| it.id != FIRST_MADE_UP_ID).count());
    if elsewhere > 0 {
        assumed.push(format!(
            "Left out: {} outside the warehouse that compacts.",
            count(elsewhere, "node")
        ));
    }
    if !exports.empty_files.is_empty() {
        assumed.push(format!(
            "Empty for want of rows, and not through a failure: {}.",
            list(exports.empty_files.iter().map(|it| base_name(it)))
        ));
    }
    if cluster.tables_guessed {
        assumed.push("Nothing names the table of some SHOW PARTITIONS; jobs were matched to it by partition name.".into());
    }
    let unread = |key: &str| release.has_setting(key) && !exports.live.values.contains_key(key);
    let unread_groups = [
        ("the delays", unread("lake_min_compaction_interval_ms_on_failure")),
        ("the load slowdown", unread("lake_ingest_slowdown_threshold")),
    ];
    let groups: Vec<_> =
        unread_groups.iter().filter(|(_, unread)| *unread).map(|(name, _)| *name).collect();
    if cluster.has(Kind::Config) && !groups.is_empty() {
        let source =
            if exports.conf.is_some() { "fe.conf or the defaults" } else { "the defaults" };
        assumed
            .push(format!("The live config omits {}, taken from {source}.", groups.join(" and ")));
    }
    let setting =
        |key| cluster.settings.get(key).map(|entry| entry.value.to_string()).unwrap_or_default();
    if setting("lake_compaction_sorter") == "RandomSorter" {
        assumed.push(
            "The queue is shuffled in each cycle; this is one of its possible orders.".into(),
        );
    }
    if setting("lake_compaction_selector") == "SimpleSelector" {
        assumed
            .push("A partition with no success in the history was last compacted long ago.".into());
    }
    let delays = if release >= Release::V3_3 {
        "Delays follow from the short job history, and none was doubled after a useless job."
    } else {
        "Delays follow from the short job history."
    };
    let manual = if release.is_from_3_3() { "manual compaction, " } else { "" };
    assumed.extend([
        delays.into(),
        "Each bucket is one tablet on a live node; rollups would add more.".into(),
        format!(
            "No {manual}schema change, transaction limit or job from before a restart is in play."
        ),
        "All statements saw one instant, on the leader.".into(),
    ]);
    assumed
}
