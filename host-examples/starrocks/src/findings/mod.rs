//! What is wrong with a cluster. These modules judge the core's answers; they decide nothing.

mod jobs;
mod nodes;
mod queue;
mod scores;
mod settings;

use crate::cluster::{Cluster, FIRST_MADE_UP_ID};
use crate::report::{Finding, PartitionStatus, Severity};
use crate::words;
use lakepress_core::explain::Span;
use lakepress_core::{Explainer, PartitionId, Status};
use std::cmp::Reverse;

/// Cases of one finding that get a line of evidence.
const CASES_SHOWN: usize = 3;

pub fn find(
    cluster: &Cluster,
    explainer: &Explainer,
    partitions: &[PartitionStatus],
) -> Vec<Finding> {
    let case = Case { cluster, explainer, partitions };
    // Within a severity, causes come before their effects.
    let checks = [
        queue::switched_off,
        nodes::none_alive,
        scores::loads,
        jobs::failure_loop,
        jobs::unpublished,
        nodes::dead,
        nodes::slow,
        jobs::long_running,
        queue::slots_exhausted,
        queue::hot_tablet,
        settings::disabled,
        settings::disabled_in_vain,
        settings::conf_disagrees,
    ];
    let mut findings: Vec<_> = checks.iter().filter_map(|check| check(&case)).collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
}

/// All that the checks look at.
struct Case<'a> {
    cluster: &'a Cluster<'a>,
    explainer: &'a Explainer<'a>,
    /// In order of id.
    partitions: &'a [PartitionStatus],
}

impl Case<'_> {
    fn partition(&self, id: u64) -> Option<&PartitionStatus> {
        let found = self.partitions.binary_search_by_key(&id, |it| it.id.0);
        found.ok().map(|index| &self.partitions[index])
    }

    fn with_status(&self, status: Status) -> impl Iterator<Item = &PartitionStatus> {
        self.partitions.iter().filter(move |it| it.status == status)
    }

    /// `shop.orders.p1 (20117)`
    fn label(&self, id: u64) -> String {
        let name = self.cluster.name(id);
        if self.cluster.row(id).is_some() { format!("{name} ({id})") } else { name }
    }

    /// The one partition by name, or else how many there are.
    fn subject(&self, ids: &[u64]) -> String {
        match ids {
            [id] => self.label(*id),
            _ => words::count(ids.len(), "partition"),
        }
    }

    /// A line for each of the worst cases, which names its partition unless the title does.
    fn each(&self, ids: &[u64], mut describe: impl FnMut(usize) -> String) -> Vec<String> {
        if ids.len() == 1 {
            return vec![capitalised(describe(0))];
        }
        let lines = ids
            .iter()
            .enumerate()
            .map(|(index, id)| format!("{}: {}", self.label(*id), describe(index)));
        worst_few(lines)
    }

    fn ago(&self, then_ms: u64) -> String {
        match self.cluster.since(then_ms) {
            0 => "just now".into(),
            age_ms => format!("{} ago", Span(age_ms)),
        }
    }

    fn setting(&self, key: &str) -> String {
        self.cluster.settings.get(key).map(|entry| entry.value.to_string()).unwrap_or_default()
    }
}

fn max_score(partition: &PartitionStatus) -> f64 {
    partition.scores.map_or(0.0, |scores| scores.max)
}

fn highest_first<'a>(
    partitions: impl Iterator<Item = &'a PartitionStatus>,
) -> Vec<&'a PartitionStatus> {
    let mut sorted: Vec<_> = partitions.collect();
    sorted.sort_by(|a, b| max_score(b).total_cmp(&max_score(a)));
    sorted
}

fn ids_of(partitions: &[&PartitionStatus]) -> Vec<u64> {
    partitions.iter().map(|partition| partition.id.0).collect()
}

fn worst_few(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = lines.len().checked_sub(CASES_SHOWN).filter(|more| *more > 0);
    lines.take(CASES_SHOWN).chain(more.map(|more| format!("And {more} more."))).collect()
}

fn capitalised(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

impl Finding {
    fn new(code: &'static str, severity: Severity, title: String, ids: &[u64]) -> Self {
        let real = ids.iter().filter(|id| **id < FIRST_MADE_UP_ID);
        Self {
            code,
            severity,
            title,
            evidence: Vec::new(),
            advice: String::new(),
            sql: Vec::new(),
            fe_conf: Vec::new(),
            partitions: real.copied().map(PartitionId).collect(),
        }
    }
}
