//! The third step: commit, abort or end the jobs whose outcome is known.

use super::output::Cycle;
use super::timeouts;
use crate::model::{
    Abort, Cancel, Commit, FailureStreak, FinishedJob, Job, JobState, JobTask, NodeId, Reason,
    Skip, TableState, TaskState, TxnId,
};
use crate::queue::Queue;
use crate::select::Context;
use crate::settings::Values;
use crate::state::{Ended, PartitionState};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use itertools::Itertools;

enum Verdict {
    Wait,
    Commit { partial: bool },
    Abort(Reason),
    Succeed,
    NeverBegan(Reason),
}

pub fn run<P>(context: &Context<P>, queue: &impl Queue, cycle: &mut Cycle) {
    let (mut overdue, next_timeout_ms) = timeouts::overdue(context);
    cycle.wake_by(next_timeout_ms);
    overdue.sort_unstable();
    let to_check = queue.jobs_to_check(context.state).into_iter().merge(overdue).dedup();
    for job in context.state.jobs.of_partitions(to_check) {
        if let Some(partition) = context.state.partitions.get(job.partition) {
            finish(context, cycle, job, partition);
        }
    }
    abort_late_begins(context, cycle);
}

/// A start that was given up may get its transaction after all, which must not stay open.
fn abort_late_begins<P>(context: &Context<P>, cycle: &mut Cycle) {
    let aborts = context.state.abandoned.iter().filter_map(|start| {
        Some(Abort {
            txn: start.txn?,
            partition: start.partition,
            reason: Reason::BEGIN_TIMED_OUT,
            error: "the transaction began after its start was given up".into(),
            cancel_nodes: start.nodes.clone(),
            discard: Vec::new(),
        })
    });
    cycle.decisions.aborts.extend(aborts);
}

fn finish<P>(context: &Context<P>, cycle: &mut Cycle, job: &Job, partition: &PartitionState) {
    let (id, txn) = (job.partition, job.txn.unwrap_or_default());
    match verdict(context, job, partition) {
        Verdict::Wait => {}
        Verdict::Commit { partial } => {
            // A commit that is asked for again had its pin released the first time.
            if job.state == JobState::Running {
                cycle.decisions.releases.push(id);
            }
            let commit = Commit { txn, partition: id, partial, tasks: job.requests() };
            cycle.decisions.commits.push(commit);
        }
        Verdict::Abort(reason) => {
            // A job whose commit failed had its pin released when that commit was decided.
            if job.state != JobState::CommitFailed {
                cycle.decisions.releases.push(id);
            }
            let abort = abort(job, txn, context.values(), reason.clone());
            end(context, cycle, job, partition, reason, Some(abort.error.clone()));
            cycle.decisions.aborts.push(abort);
        }
        Verdict::Succeed => end(context, cycle, job, partition, Reason::SUCCEEDED, None),
        Verdict::NeverBegan(reason) => end_unbegun(context, cycle, job, partition, reason),
    }
}

fn verdict<P>(context: &Context<P>, job: &Job, partition: &PartitionState) -> Verdict {
    let (state, settings) = (context.state, context.values());
    let timed_out = || timeouts::deadline_ms(context, job).is_some_and(|ms| ms <= context.now_ms);
    let db_dropped = || state.tables.get(partition.table).state == TableState::DbDropped;
    match job.state {
        JobState::Starting if timed_out() => Verdict::NeverBegan(Reason::BEGIN_TIMED_OUT),
        JobState::Committing if timed_out() => Verdict::Commit { partial: job.is_partial() },
        JobState::Starting | JobState::Committing | JobState::Committed => Verdict::Wait,
        JobState::BeginRefused => Verdict::NeverBegan(Reason::BEGIN_REFUSED),
        JobState::SendFailed => Verdict::Abort(Reason::SEND_FAILED),
        JobState::CommitFailed => Verdict::Abort(Reason::COMMIT_FAILED),
        JobState::Visible => Verdict::Succeed,
        JobState::Running if settings.abort_dropped_jobs && state.is_dropped(partition) => {
            Verdict::Abort(Reason::DROPPED)
        }
        // The leftover was reported late, and two transactions must not compact one partition.
        JobState::Running if job.beside_leftover => Verdict::Abort(Reason::RESTART_GATE),
        JobState::Running => match verdict_of_tasks(job, settings) {
            Verdict::Wait if timed_out() => Verdict::Abort(Reason::JOB_TIMED_OUT),
            Verdict::Commit { .. } if db_dropped() => Verdict::Abort(Reason::DB_DROPPED),
            verdict => verdict,
        },
    }
}

fn verdict_of_tasks(job: &Job, settings: &Values) -> Verdict {
    let any = |state| job.tasks.iter().any(|task| task.state == state);
    let some_failed = job.is_partial();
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
    } else if reason == Reason::RESTART_GATE {
        (Some("it started beside a transaction from before the restart".into()), pending.collect())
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

pub(super) fn end_unbegun<P>(
    context: &Context<P>,
    cycle: &mut Cycle,
    job: &Job,
    partition: &PartitionState,
    reason: Reason,
) {
    let (id, now_ms) = (partition.id, context.now_ms);
    let stats = partition.stats.after_failed_begin(job, now_ms);
    if now_ms != job.started_ms {
        cycle.delay(id, stats.not_before_ms, reason.clone());
    }
    let error = job.error.clone().unwrap_or_else(|| reason.meaning().into());
    let failure = FailureStreak::after(partition.failure(), reason.clone(), error, now_ms);
    if let Some(bytes) = job.bytes {
        cycle.booking.budget.refund(context.values().bytes_per_hour, bytes, job.started_ms, now_ms);
    }
    cycle.decisions.releases.push(id);
    cycle.decisions.skips.push(Skip { partition: id, reason });
    cycle.decisions.slots.used -= job.slots();
    cycle.booking.ended.push(Ended { partition: id, stats, failure: Some(failure) });
}

pub(super) fn end<P>(
    context: &Context<P>,
    cycle: &mut Cycle,
    job: &Job,
    partition: &PartitionState,
    reason: Reason,
    error: Option<String>,
) {
    let stats = partition.stats.after_job(context.values(), job, &reason, context.now_ms);
    let no_progress = stats.made_no_progress(context.values());
    let delay_reason = if no_progress { Reason::NO_PROGRESS } else { reason.clone() };
    let failed =
        |error| FailureStreak::after(partition.failure(), reason.clone(), error, context.now_ms);
    let failure = error.clone().map(failed);
    cycle.delay(partition.id, stats.not_before_ms, delay_reason);
    cycle.booking.ended.push(Ended { partition: partition.id, stats, failure });
    cycle.decisions.slots.used -= job.slots();
    cycle.decisions.finished.push(FinishedJob {
        partition: partition.id,
        name: context.state.name(partition.id).map(String::from),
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
