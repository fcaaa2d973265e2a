//! Partitions that are due and do not start.

use super::{Case, highest_first, ids_of, max_score};
use crate::config::MAX_TASKS;
use crate::report::{Finding, PartitionStatus, Severity};
use crate::sql;
use crate::text::Kind;
use crate::words::{count, list, score};
use lakepress_core::settings::{ScoreOrder, Sorter};
use lakepress_core::{PartitionId, Reason, Status};
use std::collections::BTreeSet;

/// A tablet is hot if its score is this many times its partition's average.
const HOT_FACTOR: f64 = 3.0;
/// A partition whose scores have not changed for this long has waited too long, however low they are.
const STARVED_MS: u64 = 10 * 60_000;
/// One step of advice at most doubles the limit.
const RAISE_FACTOR: u64 = 2;

pub fn switched_off(case: &Case) -> Option<Finding> {
    if case.values().max_tasks != 0 {
        return None;
    }
    let ids = ids_of(&highest_first(case.with_status(Status::WaitingForSlots)));
    let mut finding =
        Finding::new("switched_off", Severity::Critical, "Compaction is switched off".into(), &ids);
    finding.evidence.push(format!(
        "{MAX_TASKS} is 0, so nothing starts. Due and waiting: {}.",
        count(ids.len(), "partition")
    ));
    finding.advice = "Unless that is on purpose, go back to the automatic limit.".into();
    finding.sql.push(sql::admin_set(MAX_TASKS, -1));
    if case.cluster.configured.saved.get(MAX_TASKS) == Some(&0.into()) {
        finding.fe_conf.push(format!("{MAX_TASKS} = -1"));
    }
    Some(finding)
}

fn queue<'a>(case: &'a Case) -> Vec<&'a PartitionStatus> {
    let mut queue: Vec<_> =
        case.partitions.iter().filter(|it| it.queue_position.is_some()).collect();
    queue.sort_unstable_by_key(|it| it.queue_position);
    queue
}

fn is_short_of_slots(case: &Case, partition: &PartitionStatus) -> bool {
    partition.reason == Reason::LIMIT_REACHED && !case.is_named(partition.id.0, &["due_but_idle"])
}

fn severity(case: &Case, waiting: &[&PartitionStatus]) -> Severity {
    let is_starved = |it: &PartitionStatus| {
        let version_ms = case.cluster.row(it.id.0).and_then(|row| row.version_ms);
        version_ms.is_some_and(|at_ms| case.cluster.since(at_ms) >= STARVED_MS)
    };
    let does_harm = waiting.iter().any(|it| case.is_behind(it) || is_starved(it));
    if does_harm { Severity::Warning } else { Severity::Note }
}

pub fn slots_exhausted(case: &Case) -> Option<Finding> {
    let mut waiting = queue(case);
    waiting.retain(|it| is_short_of_slots(case, it));
    let slots = case.explainer.decisions().slots;
    let limit_is_known = !case.cluster.exports.nodes.is_empty() || case.values().max_tasks >= 0;
    // Partitions that never start would seem to fill the slots, and are no reason for more.
    let is_held = |id: &PartitionId| case.is_named(id.0, &["due_but_idle"]);
    let starts = || case.explainer.decisions().starts.iter().map(|start| &start.partition);
    let never_taken: u64 = starts()
        .filter(|id| is_held(id))
        .filter_map(|id| Some(case.partition(id.0)?.tablets))
        .sum();
    if waiting.is_empty() || slots.used.saturating_sub(never_taken) < slots.limit || !limit_is_known
    {
        return None;
    }
    let title = format!("Slots are exhausted, with {} waiting", count(waiting.len(), "partition"));
    let mut finding =
        Finding::new("slots_exhausted", severity(case, &waiting), title, &ids_of(&waiting));
    let (running, starting): (Vec<_>, Vec<_>) =
        case.explainer.holders().iter().partition(|it| it.txn.is_some());
    let held: u64 = running.iter().map(|holder| holder.slots).sum();
    if held > 0 {
        let holders = running
            .iter()
            .map(|it| format!("{} ({})", case.cluster.name(it.partition.0), it.slots));
        finding.evidence.push(format!("{held} of {} are held by {}.", slots.limit, list(holders)));
    }
    if !starting.is_empty() {
        finding.evidence.push(format!(
            "The next cycle starts {}, which makes {} of {}.",
            count(starting.len(), "job"),
            slots.used,
            slots.limit
        ));
    }
    let limit_for = |it: &&PartitionStatus| {
        Some(slots.limit + case.explainer.partition(it.id)?.queue?.slots_short)
    };
    let ceiling = (slots.limit * RAISE_FACTOR).max(limit_for(&waiting[0])?);
    let helped = waiting.partition_point(|it| limit_for(it) <= Some(ceiling));
    let limit = limit_for(&waiting[helped - 1])?;
    let share = if helped == waiting.len() { "them all".into() } else { format!("{helped} more") };
    let raise = format!("A limit of {limit} would start {share}");
    let tablets = case.cluster.exports.tablets.values().filter(|tablet| tablet.queued);
    let (queued, busy) =
        (tablets.clone().count(), tablets.map(|it| it.node).collect::<BTreeSet<_>>());
    let all_busy = queued > 0 && case.cluster.alive().all(|node| busy.contains(&node.id));
    let threads_are_short = all_busy || case.findings.iter().any(|it| it.code == "node_queueing");
    if queued > 0 {
        let nodes =
            if all_busy { "every live node".into() } else { format!("node {}", list(&busy)) };
        finding
            .evidence
            .push(format!("Waiting for a thread on {nodes}: {}.", count(queued, "tablet")));
    }
    finding.advice = if threads_are_short {
        format!(
            "{raise}, but more slots alone will not help: they would only queue on the nodes. \
             First add nodes, or raise their compact_threads if they have CPU and memory to spare; then:"
        )
    } else {
        let proviso =
            if case.cluster.has(Kind::Tablets) { "on nodes with" } else { "if the nodes have" };
        finding.fe_conf.push(format!("{MAX_TASKS} = {limit}"));
        format!("{raise}. That helps only {proviso} idle threads and memory to spare.")
    };
    finding.sql.push(sql::admin_set(MAX_TASKS, limit));
    Some(finding)
}

pub fn hot_tablet(case: &Case) -> Option<Finding> {
    if (case.values().sorter, case.values().score_order) != (Sorter::Score, ScoreOrder::AvgFirst) {
        return None;
    }
    let queue = queue(case);
    let mut lowest_ahead = f64::INFINITY;
    let hot = highest_first(queue.iter().copied().filter(|it| {
        let scores = it.scores.unwrap_or_default();
        lowest_ahead = lowest_ahead.min(scores.max);
        is_short_of_slots(case, it)
            && scores.max >= scores.avg * HOT_FACTOR
            && lowest_ahead < scores.max
    }));
    let ids = ids_of(&hot);
    let title = format!("Hot tablet ranked low: {}", case.subject(&ids));
    let mut finding = Finding::new("hot_tablet", severity(case, &hot), title, &ids);
    finding.evidence = case.each(&ids, |index| {
        format!(
            "max score {}, but the queue goes by its average of {}, so it is number {} of {}.",
            score(max_score(hot[index])),
            score(hot[index].scores.unwrap_or_default().avg),
            hot[index].queue_position.unwrap_or(0),
            queue.len()
        )
    });
    let cure = "The lasting cure is a distribution key that spreads the writes.";
    finding.advice = match case.manual_compaction(&ids, &mut finding) {
        Some(cost) => {
            format!("{cure} A manual compaction goes to the front of the queue, once. {cost}")
        }
        None => format!(
            "{cure} This version has no manual compaction: it starts when those ahead have."
        ),
    };
    (!hot.is_empty()).then_some(finding)
}
