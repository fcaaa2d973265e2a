//! Nodes that are dead, or far behind the others.

use super::{Case, worst_few};
use crate::cluster::FIRST_MADE_UP_ID;
use crate::report::{Finding, Severity};
use crate::words::{count, list};
use lakepress_core::explain::Span;
use std::collections::{BTreeMap, BTreeSet};

/// Younger jobs say too little about their nodes.
const JUDGED_AFTER_MS: u64 = 2 * 60_000;
/// A node is slow if the others have come this many times as far on the same jobs.
const SLOW_FACTOR: f64 = 3.0;
/// ... and are at least this far along.
const OTHERS_PERCENT: f64 = 50.0;

pub fn none_alive(case: &Case) -> Option<Finding> {
    let mut finding = Finding::new(
        "no_live_nodes",
        Severity::Critical,
        "No node is alive to compact".into(),
        &[],
    );
    let listed = case.cluster.exports.nodes.len();
    finding.evidence.push(format!(
        "Of {} listed, none is both alive and open to compaction.",
        count(listed, "node")
    ));
    finding.advice = "Start or add nodes. More slots will not help.".into();
    case.cluster.alive().next().is_none().then_some(finding)
}

pub fn dead(case: &Case) -> Option<Finding> {
    let dead: Vec<_> =
        case.cluster.nodes.iter().filter(|it| !it.alive && it.id != FIRST_MADE_UP_ID).collect();
    let title = match dead[..] {
        [] => return None,
        [node] => format!("Node {} is dead", node.id),
        _ => format!("Nodes {} are dead", list(dead.iter().map(|node| node.id))),
    };
    let mut finding = Finding::new("node_dead", Severity::Warning, title, &[]);
    finding.evidence = worst_few(dead.iter().map(|node| {
        let name = node.address.clone().unwrap_or_else(|| node.id.to_string());
        let silence = node.heartbeat_ms.map(|at_ms| format!("last answered {}", case.ago(at_ms)));
        let error = node.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
        format!("{name} {}{error}", silence.as_deref().unwrap_or("does not answer"))
    }));
    let per_node = case.values().slots_per_node;
    finding.advice = if case.values().max_tasks < 0 {
        format!(
            "Restart or replace it: each live node adds {per_node} slots, and the threads to use them."
        )
    } else {
        "Restart or replace it: the limit is fixed, so the other nodes carry its share.".into()
    };
    Some(finding)
}

/// Nodes that have finished all their tablets of a job, and whose answer has not reached the leader.
pub fn silent(case: &Case) -> Option<Finding> {
    let cluster = case.cluster;
    let mut owed = BTreeMap::<u64, Vec<(u64, u64)>>::new();
    for (id, job) in cluster.running().filter(|(_, job)| job.committed_ms.is_none()) {
        let mut done = BTreeMap::new();
        for tablet in cluster.tablets(job.txn) {
            let is_long_done =
                tablet.finished_ms.is_some_and(|at_ms| cluster.since(at_ms) >= JUDGED_AFTER_MS);
            *done.entry(tablet.node).or_insert(true) &= is_long_done;
        }
        done.retain(|_, is_done| *is_done);
        done.keys().for_each(|node| owed.entry(*node).or_default().push((id, job.txn)));
    }
    let jobs: BTreeSet<_> = owed.values().flatten().copied().collect();
    let ids: Vec<_> = jobs.iter().map(|(id, _)| *id).collect();
    let title = format!("Finished work is not reported by node {}", list(owed.keys()));
    let mut finding = Finding::new("silent_node", Severity::Warning, title, &ids);
    finding.evidence = worst_few(owed.iter().map(|(node, jobs)| {
        let names = list(jobs.iter().map(|(id, _)| case.label(*id)));
        format!("Node {node} finished its tablets of {names} over {} ago.", Span(JUDGED_AFTER_MS))
    }));
    finding.advice =
        "These jobs keep their slots for up to a day. Check that node's log and its connection to \
                      the leader; restarting it fails them, and they are tried again."
            .into();
    (!ids.is_empty()).then_some(finding)
}

/// Percentages summed over one node's tablets, for it and for the others in the same jobs.
#[derive(Default)]
struct Progress {
    tablets: f64,
    own: f64,
    others: f64,
    partitions: Vec<u64>,
}

pub fn slow(case: &Case) -> Option<Finding> {
    let mut nodes = BTreeMap::<u64, Progress>::new();
    // A tablet that fails has its own finding, and says nothing of its node's speed.
    let judged =
        |id: u64| case.cluster.shows_all_tablets() && !case.is_named(id, &["tablet_error"]);
    for (id, job) in case.cluster.running().filter(|(id, _)| judged(*id)) {
        if job.committed_ms.is_some() || case.cluster.since(job.started_ms) < JUDGED_AFTER_MS {
            continue;
        }
        let mut shares = BTreeMap::<u64, (f64, f64)>::new();
        for tablet in case.cluster.tablets(job.txn) {
            let (tablets, percent) = shares.entry(tablet.node).or_default();
            (*tablets, *percent) = (*tablets + 1.0, *percent + tablet.percent?);
        }
        let (reported, percent) =
            shares.values().fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        // Tablets that no node reports any more are done.
        let all = case.cluster.row(id).map_or(0.0, |row| row.buckets as f64).max(reported);
        let percent = percent + 100.0 * (all - reported);
        for (node, (tablets, own)) in shares.into_iter().filter(|(_, (tablets, _))| *tablets < all)
        {
            let progress = nodes.entry(node).or_default();
            progress.tablets += tablets;
            progress.own += own;
            progress.others += tablets * (percent - own) / (all - tablets);
            progress.partitions.push(id);
        }
    }
    nodes.retain(|_, it| {
        it.others >= it.own * SLOW_FACTOR && it.others >= it.tablets * OTHERS_PERCENT
    });
    let title = match nodes.len() {
        0 => return None,
        1 => format!("Node {} is slow", list(nodes.keys())),
        _ => format!("Nodes {} are slow", list(nodes.keys())),
    };
    let mut ids: Vec<_> = nodes.values().flat_map(|it| it.partitions.clone()).collect();
    ids.sort_unstable();
    ids.dedup();
    let mut finding = Finding::new("slow_node", Severity::Warning, title, &ids);
    finding.evidence = worst_few(nodes.iter().map(|(node, it)| {
        format!(
            "Node {node} is {:.0}% through {} of {}; the other nodes are at {:.0}% of the same jobs.",
            it.own / it.tablets,
            count(it.tablets as u64, "tablet"),
            list(it.partitions.iter().map(|id| case.cluster.name(*id))),
            it.others / it.tablets
        )
    }));
    finding.advice =
        "A job waits for its slowest node, so more slots will not help. Check that node's CPU, \
                      memory and storage, and whether its tablets are larger than the rest."
            .into();
    Some(finding)
}
