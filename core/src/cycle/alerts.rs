//! What has gone on for too long. Alerts only report: no decision depends on them.

use super::output::Cycle;
use crate::model::limits::later;
use crate::model::{Alert, Job, NodeId, Reason, sorted_by_key};
use crate::select::Context;
use alloc::vec::Vec;

/// The most alerts of one kind in a poll. The oldest are kept.
const MAX_ALERTS: usize = 32;
/// How many times longer than the median node a slow one has kept a task waiting.
const SLOW_RATIO: u64 = 4;

pub fn run<P>(context: &Context<P>, cycle: &mut Cycle) {
    let after_ms = context.values().alert_after_ms;
    if after_ms == 0 {
        return;
    }
    let jobs = &context.state.jobs;
    let is_old = |since_ms: u64| context.now_ms.saturating_sub(since_ms) >= after_ms;
    let committed_ms = |job: &Job| job.committed_ms.unwrap_or(job.started_ms);
    let unpublished = || jobs.of_partitions(jobs.index().unpublished());
    let oldest_start_ms =
        jobs.of_partitions(jobs.index().unanswered()).next().map(|job| job.started_ms);
    if oldest_start_ms.is_some_and(is_old) {
        cycle.decisions.alerts = slow_nodes(context);
    }
    let overdue = unpublished().take_while(|job| is_old(committed_ms(job))).take(MAX_ALERTS);
    let overdue = overdue.map(|job| alert(Reason::PUBLISH_OVERDUE, job, None, committed_ms(job)));
    cycle.decisions.alerts.extend(overdue);

    // What hangs sends no event, so a host that polls only on events must be woken to hear of it.
    let commit_now_ms = cycle.decisions.commits.first().map(|_| context.now_ms);
    let waits = [oldest_start_ms, unpublished().next().map(committed_ms), commit_now_ms];
    for since_ms in waits.into_iter().flatten() {
        let wake_ms = later(if is_old(since_ms) { context.now_ms } else { since_ms }, after_ms);
        if wake_ms > context.now_ms {
            cycle.wake_by(wake_ms);
        }
    }
}

/// A node is judged against its peers, since heavy work keeps all of them waiting.
fn slow_nodes<P>(context: &Context<P>) -> Vec<Alert> {
    let nodes = context.state.nodes.in_order();
    // A job with no transaction has sent nothing, so its wait is not a node's fault.
    let oldest_job = |node| {
        let jobs = &context.state.jobs;
        jobs.of_partitions(jobs.index().pending_on(node).map(|task| task.partition))
            .find(|job| job.txn.is_some())
    };
    let age_ms = |job: &Job| context.now_ms.saturating_sub(job.started_ms);
    let ages_ms = nodes.iter().map(|node| oldest_job(node.id).map_or(0, age_ms));
    let ages_ms = sorted_by_key(ages_ms, |age_ms| *age_ms);
    let usual_ms = if ages_ms.len() > 1 { ages_ms[(ages_ms.len() - 1) / 2] } else { 0 };
    let slow_ms = context.values().alert_after_ms.max(usual_ms * SLOW_RATIO);
    let slow = nodes.iter().filter_map(|node| {
        let job = oldest_job(node.id).filter(|job| age_ms(job) >= slow_ms)?;
        Some(alert(Reason::SLOW_NODE, job, Some(node.id), job.started_ms))
    });
    let mut alerts = sorted_by_key(slow, |alert| alert.since_ms);
    alerts.truncate(MAX_ALERTS);
    alerts
}

fn alert(reason: Reason, job: &Job, node: Option<NodeId>, since_ms: u64) -> Alert {
    Alert { reason, partition: job.partition, txn: job.txn, node, since_ms }
}
