//! What a diagnosis does not know, and what it took in its place.

use crate::cluster::{Cluster, FIRST_MADE_UP_ID, ReleaseSource};
use crate::config::{FAILURE_DELAY, MAX_TASKS};
use crate::exports::base_name;
use crate::exports::facts::JobRow;
use crate::report::Missing;
use crate::text::Kind;
use crate::words::{count, list};
use crate::{release, sql};
use lakepress_core::settings::{Selector, Sorter};
use std::collections::BTreeSet;

/// The statements run one after another, so jobs start and end between them for about this long.
const CAPTURE_MS: u64 = 10_000;
/// A job of this age is unlikely to be caught in the moment between its last answer and its end.
const OLD_JOB_MS: u64 = 5 * 60_000;
/// A job that starts this much after `now()` is from another capture.
const CLOCK_SLACK_MS: u64 = 60_000;

pub fn warnings(cluster: &Cluster) -> Vec<String> {
    let exports = cluster.exports;
    let mut warnings = exports.doubts.clone();
    if exports.doubts_unlisted > 0 {
        warnings
            .push(format!("And {} of this kind.", count(exports.doubts_unlisted, "more warning")));
    }
    // A heartbeat only stands in for `now()`, and dates a dead node's silence.
    let any_dead = exports.nodes.values().any(|node| !node.alive);
    for (kind, doubt) in &exports.unread_times {
        if exports.now.is_none() || any_dead || *kind == Kind::Partitions {
            warnings.push(format!("{doubt} Such times are left out."));
        }
    }
    let checks = [unlisted_partitions, unlisted_jobs, unlisted_tablets];
    warnings.extend(checks.iter().filter_map(|check| check(cluster)));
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

fn unlisted_partitions(cluster: &Cluster) -> Option<String> {
    let privileges = "partitions_meta leaves out, with no error, every table on which the account has no privilege";
    if !cluster.has(Kind::Partitions) {
        return None;
    } else if cluster.exports.partitions.is_empty() {
        return Some(format!("No partition is listed, so no score is known: {privileges}."));
    }
    let tables =
        cluster.tables.iter().filter_map(|it| Some([it.db.as_deref()?, it.name.as_deref()?]));
    let tables: BTreeSet<_> = tables.map(|names| names.join(".").to_lowercase()).collect();
    // A partition of a listed table may simply have been dropped since its job ended.
    let is_telling = |job: &&JobRow| {
        let table = job.label.rsplit_once('.').map_or("", |(table, _)| table);
        job.finished_ms.is_none() || !tables.contains(&table.to_lowercase())
    };
    let unlisted = cluster.jobs.iter().filter(|(id, _)| cluster.row(**id).is_none());
    let names: Vec<_> = unlisted
        .filter(|(_, jobs)| jobs.iter().any(is_telling))
        .map(|(id, _)| cluster.name(*id))
        .collect();
    (!names.is_empty()).then(|| {
        format!(
            "Jobs name partitions that no export lists ({}). Unless they were dropped, some tables are missing: {privileges}.",
            list(names)
        )
    })
}

fn unlisted_jobs(cluster: &Cluster) -> Option<String> {
    let jobs = &cluster.exports.jobs;
    let is_old = |started_ms| cluster.since(started_ms) > CAPTURE_MS;
    let tablets = cluster.exports.tablets.values().filter(|it| !jobs.contains_key(&it.txn));
    let strays = tablets
        .filter(|it| Some(&it.txn) < jobs.keys().next_back() || it.started_ms.is_some_and(is_old));
    let strays: BTreeSet<_> = strays.map(|tablet| tablet.txn).collect();
    (cluster.has(Kind::Jobs) && !strays.is_empty()).then(|| {
        format!(
            "Nodes work on transactions that /compactions does not list ({}): it is incomplete, is from a \
             follower, or they outlived a restart. They count as no slots.",
            list(strays)
        )
    })
}

fn unlisted_tablets(cluster: &Cluster) -> Option<String> {
    let unreported = cluster.running().map(|(_, job)| job).filter(|job| {
        job.committed_ms.is_none()
            && cluster.since(job.started_ms) >= OLD_JOB_MS
            && cluster.tablets(job.txn).next().is_none()
    });
    let unreported: Vec<_> = unreported.map(|job| job.txn).collect();
    (cluster.shows_all_tablets() && !unreported.is_empty()).then(|| {
        format!(
            "No node shows a tablet of the running transaction {}. Unless its nodes have just answered, \
             be_cloud_native_compactions is incomplete, or they lost the job.",
            list(unreported)
        )
    })
}

pub fn missing(cluster: &Cluster) -> Vec<Missing> {
    let exports = cluster.exports;
    let lacks = |kind| !cluster.has(kind);
    let partitions = if cluster.release.has(release::PARTITIONS_META) {
        sql::PARTITIONS_META
    } else {
        sql::SHOW_PARTITIONS
    };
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
            !cluster.configured.live.contains_key(MAX_TASKS),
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
    let mut ids = cluster.settings.values().disable_ids.clone();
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
    assumed
        .extend(release::provenance(release).map(|how| format!("The rules of {release} {how}.")));
    if !cluster.configured.ignored.is_empty() {
        let names = list(&cluster.configured.ignored);
        assumed.push(format!("fe.conf sets {names}, which {release} does not read."));
    }
    if !exports.passed_over.is_empty() {
        assumed.push(format!("Passed over as no export: {}.", exports.passed_over.join("; ")));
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
    let unread = |key: &str| cluster.has_setting(key) && !cluster.configured.live.contains_key(key);
    let unread_groups = [
        ("the delays", unread(FAILURE_DELAY)),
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
    if cluster.has(Kind::Tablets) && !cluster.shows_all_tablets() {
        assumed.push(format!(
            "{release} lists no tablets of compute nodes, so all of those count as at work."
        ));
    }
    if release.has(release::BUNDLING) {
        assumed.push("Tables with no partial success bundle their files, so a job holds all its slots until it ends.".into());
    }
    let values = cluster.settings.values();
    if values.sorter == Sorter::Random {
        assumed.push(
            "The queue is shuffled in each cycle; this is one of its possible orders.".into(),
        );
    }
    if values.selector == Selector::Simple {
        assumed
            .push("A partition with no success in the history was last compacted long ago.".into());
    }
    let delays = if values.punish_factor_max > 1 {
        "Delays follow from the short job history, and none was doubled after a useless job."
    } else {
        "Delays follow from the short job history."
    };
    let manual = if values.manual_requests { "manual compaction, " } else { "" };
    assumed.extend([
        delays.into(),
        "Each bucket is one tablet on a live node; rollups would add more.".into(),
        format!(
            "No {manual}schema change, transaction limit or job from before a restart is in play."
        ),
        "All statements saw one instant, on the leader, and the account sees every table.".into(),
    ]);
    assumed
}
