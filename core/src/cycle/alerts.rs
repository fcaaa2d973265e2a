//! What has gone wrong for long enough to need a person. No decision depends on an alert.

use super::output::Cycle;
use super::timeouts;
use crate::model::limits::later;
use crate::model::{Alert, Job, NodeId, Reason, sorted_by_key};
use crate::select::Context;
use alloc::vec::Vec;

/// The most alerts of one kind in a poll. The oldest are kept.
const MAX_ALERTS: usize = 32;
/// How many times longer than expected a slow node has kept a task waiting.
const SLOW_RATIO: u64 = 4;

pub fn run<P>(context: &Context<P>, cycle: &mut Cycle) {
    let failing = context.state.failing_begins.iter().take(MAX_ALERTS);
    cycle.decisions.alerts.extend(failing.filter_map(|&(since_ms, partition)| {
        let reason = context.state.partitions.get(partition)?.failure()?.reason.clone();
        Some(Alert { reason, partition, txn: None, node: None, since_ms })
    }));
    let after_ms = context.values().alert_after_ms;
    if after_ms == 0 {
        return;
    }
    let jobs = &context.state.jobs;
    let is_old = |since_ms: u64| context.now_ms.saturating_sub(since_ms) >= after_ms;
    let oldest_start_ms = jobs.index().unanswered().first().map(|(since_ms, _)| *since_ms);
    if oldest_start_ms.is_some_and(is_old) {
        cycle.decisions.alerts.extend(sick_nodes(context, after_ms).into_iter().take(MAX_ALERTS));
    }
    let unpublished = jobs.index().unpublished();
    let overdue = unpublished.iter().take_while(|(since_ms, _)| is_old(*since_ms)).take(MAX_ALERTS);
    cycle.decisions.alerts.extend(overdue.filter_map(|&(since_ms, partition)| {
        Some(alert(Reason::PUBLISH_OVERDUE, jobs.get(partition)?, None, since_ms))
    }));

    // What hangs sends no event, so a host that polls only on events must be woken to hear of it.
    let commit_now_ms = cycle.decisions.commits.first().map(|_| context.now_ms);
    let waits = [oldest_start_ms, unpublished.first().map(|(ms, _)| *ms), commit_now_ms];
    for since_ms in waits.into_iter().flatten() {
        let wake_ms = later(if is_old(since_ms) { context.now_ms } else { since_ms }, after_ms);
        if wake_ms > context.now_ms {
            cycle.wake_by(wake_ms);
        }
    }
}

/// The nodes that have owed an answer for `after_ms`, and are gone or slow. The oldest is first.
pub fn sick_nodes<P>(context: &Context<P>, after_ms: u64) -> Vec<Alert> {
    let (nodes, jobs) = (&context.state.nodes, &context.state.jobs);
    // A job with no transaction has sent nothing, so its wait is not a node's fault.
    let oldest_job = |node| {
        jobs.of_partitions(jobs.index().pending_on(node).map(|task| task.partition))
            .find(|job| job.txn.is_some())
    };
    let age_ms = |job: &Job| context.now_ms.saturating_sub(job.started_ms);
    // Heavy work keeps every node waiting, so without a measure a node is judged by the quickest.
    let live = nodes.iter().filter(|node| node.alive && nodes.alive_count() > 1);
    let quickest_ms = live.map(|node| oldest_job(node.id).map_or(0, age_ms)).min().unwrap_or(0);
    let sick = jobs.index().awaited_nodes().filter_map(|node| {
        let job = oldest_job(node).filter(|job| age_ms(job) >= after_ms)?;
        let reason = match nodes.get(node) {
            None => Reason::UNKNOWN_NODE,
            Some(known) if !known.alive => Reason::NODE_DEAD,
            Some(_) if is_slow(context, job, node, (quickest_ms, after_ms)) => Reason::SLOW_NODE,
            Some(_) => return None,
        };
        Some(alert(reason, job, Some(node), job.started_ms))
    });
    sorted_by_key(sick, |alert| (alert.since_ms, alert.node))
}

fn is_slow<P>(
    context: &Context<P>,
    job: &Job,
    node: NodeId,
    (quickest_ms, after_ms): (u64, u64),
) -> bool {
    let Some(task) = job.task(node) else { return false };
    let since = |then_ms: u64| context.now_ms.saturating_sub(then_ms);
    if let Some(progress) = task.progress {
        return since(progress.at_ms) >= after_ms;
    }
    let by_peers = (quickest_ms, job.started_ms);
    let (expected_ms, from_ms) = task.forecast.as_ref().map_or(by_peers, |forecast| {
        let measured_ms = timeouts::measured_duration_ms(context, job, forecast);
        // Where the threads and the work are known, a queue far longer than predicted is the node's too.
        let is_known = forecast.measured
            && context.state.nodes.get(node).is_some_and(|it| it.threads.is_some());
        let predicted_ms = forecast.end_ms().saturating_sub(forecast.duration_ms());
        let from_ms = forecast.running_ms.unwrap_or(context.now_ms);
        let from_ms = if is_known { from_ms.min(predicted_ms) } else { from_ms };
        (measured_ms.unwrap_or(forecast.duration_ms().max(quickest_ms)), from_ms)
    });
    since(from_ms) >= expected_ms.saturating_mul(SLOW_RATIO).max(after_ms)
}

fn alert(reason: Reason, job: &Job, node: Option<NodeId>, since_ms: u64) -> Alert {
    Alert { reason, partition: job.partition, txn: job.txn, node, since_ms }
}
