//! What becomes of running jobs.

use super::{Context, Cycle};
use crate::index::Index;
use crate::settings::Values;
use crate::store::Row;
use crate::{
    Abort, Cancel, Commit, Job, JobState, JobTask, NodeId, Reason, Record, Skip, TableState,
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

pub fn run<P>(context: &Context<P>, index: &impl Index, cycle: &mut Cycle) {
    for job in index.jobs(context.store) {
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
                let delay_ms = context.values().failure_delay_ms;
                end(context, cycle, job, row, delay_ms, reason, Some(abort.error.clone()));
                cycle.decisions.aborts.push(abort);
            }
            Verdict::Succeed => {
                let settings = context.values();
                let factor = row.stats.punish_factor.min(settings.punish_factor_max);
                let delay_ms = settings.success_delay_ms.saturating_mul(factor.into());
                end(context, cycle, job, row, delay_ms, Reason::SUCCEEDED, None);
            }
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
    match job.state {
        JobState::Starting | JobState::Committing | JobState::Committed => Verdict::Wait,
        JobState::BeginRefused => Verdict::NeverBegan,
        JobState::SendFailed => Verdict::Abort(Reason::SEND_FAILED),
        JobState::CommitFailed => Verdict::Abort(Reason::COMMIT_FAILED),
        JobState::Visible => Verdict::Succeed,
        JobState::Running => match verdict_of_tasks(job, context.values()) {
            Verdict::Commit { .. }
                if context.store.tables.get(row.table).state == TableState::DbDropped =>
            {
                Verdict::Abort(Reason::DATABASE_DROPPED)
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
    let error = if tasks_failed { task_error(job) } else { job.error.clone() };
    Abort {
        txn,
        partition: job.partition,
        error: error.unwrap_or_else(|| reason.meaning().into()),
        reason,
        cancel_nodes: if tasks_failed { nodes_to_cancel(job, settings) } else { Vec::new() },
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
    delay_ms: u64,
    reason: Reason,
    error: Option<String>,
) {
    let mut stats = row.stats;
    stats.not_before_ms = context.after(delay_ms);
    // A job uses up any manual request made before it ends, unless it never got going.
    stats.manual &= job.state == JobState::SendFailed;
    cycle.ended.push((row.id, stats));
    cycle.delay(row.id, stats.not_before_ms, reason.clone());
    cycle.decisions.slots.used -= job.slots();
    cycle.decisions.finished.push(Record {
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
