//! What is wrong with a cluster. These modules judge the core's answers; they decide nothing.

mod cause;
mod failures;
mod idle;
mod jobs;
mod nodes;
mod profiles;
mod queue;
mod scores;
mod settings;

use crate::cluster::{Cluster, FIRST_MADE_UP_ID, FIRST_UNNUMBERED_ID};
use crate::release::MANUAL_FORCES_BASE;
use crate::report::{Finding, PartitionStatus, Severity};
use crate::{sql, words};
use lakepress_core::explain::Span;
use lakepress_core::settings::Values;
use lakepress_core::{Explainer, PartitionId, Status};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

/// Cases of one finding that get a line of evidence.
const CASES_SHOWN: usize = 3;
/// StarRocks' manual calls a max score above this unhealthy.
const UNHEALTHY_SCORE: f64 = 100.0;

pub fn find(
    cluster: &Cluster,
    explainer: &Explainer,
    partitions: &[PartitionStatus],
) -> Vec<Finding> {
    let ends = cluster.exports.jobs.values().filter_map(|job| job.finished_ms);
    let is_full = ends.clone().count() >= cluster.settings.values().history_size as usize;
    let mut case = Case {
        cluster,
        explainer,
        partitions,
        forgotten_before_ms: ends.min().filter(|_| is_full),
        findings: Vec::new(),
        named: HashSet::new(),
    };
    // Causes come before their effects, so that a check can leave out what an earlier one explains.
    case.add(queue::switched_off(&case));
    case.add(nodes::none_alive(&case));
    case.add(scores::loads(&case));
    case.add(failures::jobs(&case));
    case.add(failures::tablets(&case));
    case.add(jobs::unpublished(&case));
    case.add(jobs::version_gap(&case));
    case.add(profiles::partial_success(&case));
    case.add(profiles::useless_success(&case));
    case.add(idle::due_but_idle(&case));
    case.add(nodes::dead(&case));
    case.add(profiles::remote_reads(&case));
    case.add(profiles::queueing(&case));
    case.add(nodes::silent(&case));
    case.add(nodes::slow(&case));
    case.add(jobs::long_running(&case));
    case.add(queue::slots_exhausted(&case));
    case.add(queue::hot_tablet(&case));
    case.add(settings::long_delay(&case));
    case.add(settings::disabled(&case));
    case.add(settings::disabled_in_vain(&case));
    case.add(settings::conf_disagrees(&case));
    case.add(scores::unexplained(&case));
    case.findings.sort_by_key(|finding| Reverse(finding.severity));
    case.findings
}

/// All that the checks look at.
struct Case<'a> {
    cluster: &'a Cluster<'a>,
    explainer: &'a Explainer<'a>,
    /// In order of id.
    partitions: &'a [PartitionStatus],
    /// If the job list is full, jobs that ended before this time may have left it.
    forgotten_before_ms: Option<u64>,
    findings: Vec<Finding>,
    /// Each partition of a finding above a note, with that finding's code.
    named: HashSet<(u64, &'static str)>,
}

impl Case<'_> {
    fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            if finding.severity > Severity::Note {
                self.named.extend(finding.partitions.iter().map(|id| (id.0, finding.code)));
            }
            self.findings.push(finding);
        }
    }

    fn is_named(&self, id: u64, codes: &[&'static str]) -> bool {
        codes.iter().any(|code| self.named.contains(&(id, *code)))
    }

    fn values(&self) -> &Values {
        self.cluster.settings.values()
    }

    /// A max score that is half way to unhealthy, and well above the threshold. Busy clusters that
    /// keep up also make partitions wait, so waiting alone is no trouble.
    fn behind_score(&self) -> f64 {
        (UNHEALTHY_SCORE / 2.0).max(2.0 * self.values().min_score)
    }

    fn is_behind(&self, partition: &PartitionStatus) -> bool {
        max_score(partition) >= self.behind_score()
    }

    fn databases(&self, ids: &[u64]) -> BTreeSet<&str> {
        ids.iter()
            .filter_map(|id| self.cluster.table(self.cluster.row(*id)?).db.as_deref())
            .collect()
    }

    /// Adds the statements that compact the worst partitions by hand and gives their cost, if the
    /// release has them.
    fn manual_compaction(&self, ids: &[u64], finding: &mut Finding) -> Option<&'static str> {
        let statement = |id: &u64| {
            // The statement does not find a temporary partition.
            let row = self.cluster.row(*id).filter(|row| !row.temporary)?;
            let table = self.cluster.table(row);
            let [db, table, partition] =
                [table.db.as_deref()?, table.name.as_deref()?, &row.name].map(sql::identifier);
            Some(format!("ALTER TABLE {}.{} COMPACT {};", db?, table?, partition?))
        };
        self.values().manual_requests.then(|| {
            finding.sql.extend(ids.iter().take(CASES_SHOWN).filter_map(statement));
            if self.cluster.release.has(MANUAL_FORCES_BASE) {
                "It forces a base compaction, which can rewrite the whole partition, and is refused for a materialized view."
            } else {
                "It is refused for a materialized view."
            }
        })
    }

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
        let shows_id = name.rsplit('.').next() == Some(&id.to_string());
        if id < FIRST_MADE_UP_ID && !shows_id { format!("{name} ({id})") } else { name }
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
        let listed = ids.iter().filter(|id| !(FIRST_MADE_UP_ID..FIRST_UNNUMBERED_ID).contains(id));
        Self {
            code,
            severity,
            title,
            evidence: Vec::new(),
            advice: String::new(),
            sql: Vec::new(),
            fe_conf: Vec::new(),
            partitions: listed.copied().map(PartitionId).collect(),
        }
    }
}
