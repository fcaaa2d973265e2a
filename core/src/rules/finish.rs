//! What becomes of running jobs.

use super::{Context, Cycle, patience};
use crate::collections::sort_by_number;
use crate::index::Index;
use crate::settings::Values;
use crate::store::Row;
use crate::{
    Abort, Cancel, Commit, FinishedJob, Job, JobState, JobTask, NodeId, Reason, Skip, TableState,
    TaskState, TxnId,
};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

enum Verdict {
    Wait,
    Commit { partial: bool },
    Abort(Reason),
    Succeed,
    NeverBegan,
}

pub fn run<P>(context: &Context<P>, index: Index, cycle: &mut Cycle) {
    let (timed_out, next_timeout_ms) = patience::timed_out(context);
    if let Some(timeout_ms) = next_timeout_ms {
        cycle.wake_by(timeout_ms);
    }
    let mut jobs = index.jobs(context);
    if !timed_out.is_empty() {
        jobs.extend(context.jobs_of(timed_out.into_iter()));
        sort_by_number(&mut jobs, |job| job.partition.0);
        jobs.dedup_by_key(|job| job.partition);
    }
    for job in jobs {
        let Some(row) = context.store.rows.get(job.partition) else { continue };
        let (partition, txn) = (job.partition, job.txn.unwrap_or_default());
        match verdict(context, job, row) {
            Verdict::Wait => {}
            Verdict::Commit { partial } => {
                cycle.decisions.releases.push(partition);
                cycle.decisions.commits.push(Commit {
                    txn,
                    partition,
                    partial,
                    tasks: job.requests(),
                });
            }
            Verdict::Abort(reason) => {
                // A failed commit was released when it was decided.
                if job.state != JobState::CommitFailed {
                    cycle.decisions.releases.push(partition);
                }
                let abort = abort(job, txn, context.values(), reason.clone());
                end(context, cycle, job, row, reason, Some(abort.error.clone()));
                cycle.decisions.aborts.push(abort);
            }
            Verdict::Succeed => end(context, cycle, job, row, Reason::SUCCEEDED, None),
            Verdict::NeverBegan => {
                cycle.decisions.releases.push(partition);
                cycle.decisions.skips.push(Skip { partition, reason: Reason::BEGIN_REFUSED });
                cycle.decisions.slots.used -= job.slots();
                cycle.ended.push((partition, row.stats));
            }
        }
    }
}

fn verdict<P>(context: &Context<P>, job: &Job, row: &Row) -> Verdict {
    let settings = context.values();
    let is_past = |timeout_ms| timeout_ms <= context.now_ms;
    match job.state {
        JobState::Starting | JobState::Committing | JobState::Committed => Verdict::Wait,
        JobState::BeginRefused => Verdict::NeverBegan,
        JobState::SendFailed => Verdict::Abort(Reason::SEND_FAILED),
        JobState::CommitFailed => Verdict::Abort(Reason::COMMIT_FAILED),
        JobState::Visible => Verdict::Succeed,
        JobState::Running if settings.abort_dropped_jobs && context.store.is_gone(row) => {
            Verdict::Abort(Reason::DROPPED)
        }
        JobState::Running => match verdict_of_tasks(job, settings) {
            Verdict::Wait
                if patience::timeout_ms(settings, job, &row.stats).is_some_and(is_past) =>
            {
                Verdict::Abort(Reason::JOB_TIMED_OUT)
            }
            Verdict::Commit { .. }
                if context.store.tables.get(row.table).state == TableState::DbDropped =>
            {
                Verdict::Abort(Reason::DB_DROPPED)
            }
            verdict => verdict,
        },
    }
}

fn verdict_of_tasks(job: &Job, settings: &Values) -> Verdict {
    let any = |state| job.tasks.iter().any(|task| task.state == state);
    let some_failed = any(TaskState::Failed) || any(TaskState::Partial);
    let some_compacted = any(TaskState::Succeeded) || any(TaskState::Partial);
    let partial_will_do = job.allow_partial && settings.allow_partial_success;
    let give_up = some_failed && settings.fail_fast && !partial_will_do;
    if any(TaskState::Pending) && !give_up {
        Verdict::Wait
    } else if !some_failed || (some_compacted && partial_will_do) {
        Verdict::Commit { partial: some_failed }
    } else {
        Verdict::Abort(Reason::TASK_FAILED)
    }
}

fn abort(job: &Job, txn: TxnId, settings: &Values, reason: Reason) -> Abort {
    let tasks_failed = reason == Reason::TASK_FAILED;
    let list_tablets = settings.abort_lists_tablets && reason != Reason::SEND_FAILED;
    let mut pending = job.pending_tasks().map(|task| task.node);
    let (error, cancel_nodes) = if tasks_failed {
        (task_error(job), nodes_to_cancel(job, settings))
    } else if reason == Reason::JOB_TIMED_OUT {
        let error = pending.next().map(|node| format!("node {node} did not answer in time"));
        (error, nodes_to_cancel(job, settings))
    } else if reason == Reason::SEND_FAILED && !settings.cancel_half_sent_jobs {
        (job.error.clone(), Vec::new())
    } else {
        (job.error.clone(), pending.collect())
    };
    Abort {
        txn,
        partition: job.partition,
        error: error.unwrap_or_else(|| reason.meaning().into()),
        reason,
        cancel_nodes,
        discard: if list_tablets { job.requests() } else { Vec::new() },
    }
}

fn task_error(job: &Job) -> Option<String> {
    let failed = |task: &&JobTask| matches!(task.state, TaskState::Failed | TaskState::Partial);
    let task = job.tasks.iter().find(failed)?;
    task.error.clone().or_else(|| Some(format!("the task failed on node {}", task.node)))
}

fn end<P>(
    context: &Context<P>,
    cycle: &mut Cycle,
    job: &Job,
    row: &Row,
    reason: Reason,
    error: Option<String>,
) {
    let (mut stats, settings) = (row.stats, context.values());
    let took_ms = job.committed_ms.unwrap_or(context.now_ms).saturating_sub(job.started_ms);
    let delay_ms = match error {
        Some(_) => patience::after_failure(settings, &mut stats, &reason),
        None => patience::after_success(settings, &mut stats, took_ms),
    };
    let idled = patience::made_no_progress(settings, &stats);
    stats.not_before_ms = context.after(delay_ms);
    // A job uses up any manual request made before it ends, unless it never got going.
    stats.manual &= job.state == JobState::SendFailed;
    cycle.ended.push((row.id, stats));
    cycle.delay(
        row.id,
        stats.not_before_ms,
        if idled { Reason::NO_PROGRESS } else { reason.clone() },
    );
    cycle.decisions.slots.used -= job.slots();
    cycle.decisions.finished.push(FinishedJob {
        partition: row.id,
        name: context.store.name(row.id).map(String::from),
        txn: job.txn.unwrap_or_default(),
        started_ms: job.started_ms,
        committed_ms: job.committed_ms.filter(|_| error.is_none()),
        finished_ms: context.now_ms,
        reason,
        error,
    });
}

/// Asks a job's nodes to stop. The job itself ends when they answer.
pub fn cancel(job: &Job, settings: &Values, reason: Reason) -> Option<Cancel> {
    let (txn, nodes) = (job.txn?, nodes_to_cancel(job, settings));
    (!nodes.is_empty()).then_some(Cancel { txn, partition: job.partition, nodes, reason })
}

fn nodes_to_cancel(job: &Job, settings: &Values) -> Vec<NodeId> {
    let cancelled = job.tasks.iter().filter(|task| match task.state {
        TaskState::Pending | TaskState::Failed => true,
        TaskState::Partial => settings.cancel_partial_tasks,
        TaskState::Succeeded => false,
    });
    cancelled.map(|task| task.node).collect()
}
