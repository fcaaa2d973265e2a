//! From the exports to the core, and from its explanations to a report.

use crate::cluster::{Cluster, FIRST_MADE_UP_ID};
use crate::report::{PartitionStatus, Report, Summary, Verdict, WhatIf};
use crate::text::values::clock;
use crate::{Error, Exports, Release, caveats, findings};
use lakepress_core::settings::Entry;
use lakepress_core::{
    Decisions, Explainer, Explanation, PartitionId, Preset, SettingsData, Snapshot,
};

/// What to assume, and what to try.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The cluster's version, in place of the one that its nodes report.
    pub release: Option<Release>,
    /// Changes to its settings or preset, applied in order. They give the snapshot and the
    /// partitions' statuses; the findings stay those of the cluster as it is.
    pub changes: Vec<SettingsData>,
}

/// The cluster as the core sees it, and what that means.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// What to tell the operator.
    pub report: Report,
    /// What the statuses were decided from. Ids from 9,000,000,000,000,000 up, and tablet ids that
    /// count from 1, stand in for those that no export gives.
    pub snapshot: Snapshot,
}

impl Exports {
    /// Diagnoses what was read, however little it is.
    pub fn diagnose(&self, options: &Options) -> Result<Diagnosis, Error> {
        if self.seen.is_empty() && self.conf.is_none() && self.logged.is_empty() {
            return Err(Error::new("the input holds no result of StarRocks, and no fe.conf"));
        }
        self.check_buckets()?;
        let exports = self.without_repeats();
        let cluster = Cluster::new(&exports, options.release)?;
        let mut snapshot = cluster.snapshot(&cluster.settings)?;
        let explainer = Explainer::new(&snapshot);
        let partitions = statuses(&cluster, &explainer);
        let mut report = Report {
            verdict: Verdict::Incomplete,
            conclusion: "",
            cluster: summary(&cluster, &explainer),
            findings: findings::find(&cluster, &explainer, &partitions),
            what_if: None,
            warnings: caveats::warnings(&cluster),
            missing: caveats::missing(&cluster),
            assumptions: caveats::assumptions(&cluster),
            partitions,
        };
        report.conclude();
        drop(explainer);
        if !options.changes.is_empty() {
            let changed = options
                .changes
                .iter()
                .try_fold(cluster.settings.clone(), |it, more| it.changed(more))?;
            drop(snapshot);
            snapshot = cluster.snapshot(&changed)?;
            try_changes(&cluster, &snapshot, &mut report);
        }
        Ok(Diagnosis { report, snapshot })
    }
}

fn try_changes(cluster: &Cluster, snapshot: &Snapshot, report: &mut Report) {
    let explainer = Explainer::new(snapshot);
    let before: Vec<_> = report.partitions.drain(..).map(|it| it.status).collect();
    report.partitions = statuses(cluster, &explainer);
    for (partition, before) in report.partitions.iter_mut().zip(before) {
        partition.was = Some(before).filter(|before| *before != partition.status);
    }
    let (release, changed) = (cluster.release, snapshot.settings());
    let preset = Some(changed.preset()).filter(|preset| *preset != release.preset());
    let is_new = |it: &Entry| {
        it.overridden && cluster.settings.get(it.key).is_ok_and(|old| old.value != it.value)
    };
    let absent = |key: &&str| !cluster.has_setting(key);
    let keys = changed.entries().filter(is_new).map(|entry| entry.key).filter(absent);
    report.what_if = Some(WhatIf {
        unavailable: preset.map(Preset::name).into_iter().chain(keys).collect(),
        preset: snapshot.settings().preset().name(),
        slots_limit: explainer.decisions().slots.limit,
        starts: starts(explainer.decisions()),
    });
}

fn statuses(cluster: &Cluster, explainer: &Explainer) -> Vec<PartitionStatus> {
    let is_real = |id: u64| id < FIRST_MADE_UP_ID || cluster.row(id).is_some();
    let status = |it: Explanation| PartitionStatus {
        id: it.partition,
        name: it.name.unwrap_or_default(),
        status: it.status,
        was: None,
        reason: it.reason,
        summary: it.summary,
        scores: it.scores,
        tablets: it.tablets,
        queue_position: it.queue.map(|place| place.position),
    };
    explainer.partitions().filter(|it| is_real(it.partition.0)).map(status).collect()
}

fn summary(cluster: &Cluster, explainer: &Explainer) -> Summary {
    let running = explainer.holders().iter().filter(|holder| holder.txn.is_some());
    let real = || cluster.nodes.iter().filter(|node| node.id != FIRST_MADE_UP_ID);
    Summary {
        version: cluster.release.to_string(),
        preset: cluster.settings.preset().name(),
        now: cluster.now_ms.map(clock),
        nodes: real().count(),
        nodes_alive: real().filter(|node| node.alive).count(),
        slots_used: running.map(|holder| holder.slots).sum(),
        slots_limit: explainer.decisions().slots.limit,
        starts: starts(explainer.decisions()),
    }
}

fn starts(decisions: &Decisions) -> Vec<PartitionId> {
    decisions.starts.iter().map(|start| start.partition).collect()
}
