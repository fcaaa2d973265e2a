//! Explanations. They come from running the cycle and asking its own rules, never from a copy.
//!
//! `standing` finds the rule that holds a partition, `cause` what lies behind that, and `remedy`
//! what would help. `words` only phrases what they found.

mod cause;
mod data;
mod queue;
mod remedy;
mod standing;
mod words;

pub use crate::model::Span;
pub use data::{Explanation, Holder, JobProgress, QueuePlace, Remedy, Status};

use crate::cycle::adaptive::NodeLoads;
use crate::cycle::{self, Cycle};
use crate::model::{Decisions, FinishedJob, IdMap, Job, PartitionId, Reason, TxnId, sorted_by_key};
use crate::queue::Reference;
use crate::select::{self, BuiltIn, Candidate, Context, Policy};
use crate::state::{PartitionState, Snapshot};
use alloc::string::String;
use alloc::vec::Vec;
use cause::Troubles;
use core::cmp::Reverse;
use queue::QueueView;

const HOLDERS_SHOWN: usize = 5;

/// One cycle, ready to be asked about any of its partitions. Making it costs a scan and a sort;
/// each answer is then cheap.
pub struct Explainer<'a, P = BuiltIn> {
    context: Context<'a, P>,
    cycle: Cycle,
    loads: Option<NodeLoads>,
    start_reasons: IdMap<PartitionId, Reason>,
    queue: QueueView,
    holders: Vec<Holder>,
    troubles: Troubles,
    last_jobs: IdMap<PartitionId, FinishedJob>,
    first_leftover: Option<TxnId>,
}

impl<'a> Explainer<'a> {
    /// Explains what [`decide`](crate::decide) decides.
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self::with_policy(snapshot, &BuiltIn)
    }
}

impl<'a, P: Policy> Explainer<'a, P> {
    /// Explains what [`decide_with`](crate::decide_with) decides.
    pub fn with_policy(snapshot: &'a Snapshot, policy: &'a P) -> Self {
        Self::of(Context::new(&snapshot.state, policy, snapshot.now_ms()))
    }

    pub(crate) fn of(context: Context<'a, P>) -> Self {
        let queue = Reference::new(&context);
        let (cycle, loads) = cycle::run(&context, &queue);
        let starts = cycle.decisions.starts.iter();
        let records = context.state.history.iter().chain(&cycle.decisions.finished);
        let latest_last = sorted_by_key(records, |record| record.finished_ms).into_iter();
        Self {
            queue: QueueView::new(&context, &queue, &cycle),
            start_reasons: starts.map(|start| (start.partition, start.reason.clone())).collect(),
            loads,
            holders: holders(&context, &cycle),
            troubles: Troubles::new(&context),
            last_jobs: latest_last.map(|record| (record.partition, record.clone())).collect(),
            first_leftover: context.state.leftovers.in_order().first().map(|leftover| leftover.txn),
            context,
            cycle,
        }
    }

    /// The decisions that are being explained.
    pub fn decisions(&self) -> &Decisions {
        &self.cycle.decisions
    }

    /// Why no job at all can start, if none can: the gate is closed, the limit is 0, no node is
    /// alive, it is outside the cluster's windows, or the budget is used up.
    pub fn stopped(&self) -> Option<Reason> {
        let (context, settings) = (&self.context, self.context.values());
        // Before 4.1, StarRocks sends jobs to dead nodes if the limit is a fixed number.
        let needs_live_node = settings.admit_by_load || settings.require_live_nodes;
        let over_budget = || self.cycle.over_budget_until_ms(context).is_some();
        self.cycle.decisions.gate.clone().or(match () {
            () if settings.max_tasks == 0 => Some(Reason::SWITCHED_OFF),
            () if self.cycle.decisions.slots.limit == 0
                || needs_live_node && context.state.nodes.alive_count() == 0 =>
            {
                Some(Reason::NO_LIVE_NODES)
            }
            () if !settings.windows.is_open(context.now_ms) => Some(Reason::OUTSIDE_WINDOW),
            () if over_budget() => Some(Reason::OVER_BUDGET),
            () => None,
        })
    }

    /// Every job that holds slots after the cycle, the largest first.
    pub fn holders(&self) -> &[Holder] {
        &self.holders
    }

    /// One partition, if it is known.
    pub fn partition(&self, partition: PartitionId) -> Option<Explanation> {
        self.context.state.partitions.get(partition).map(|partition| self.explain(partition))
    }

    /// Every partition, in order of id.
    pub fn partitions(&self) -> impl Iterator<Item = Explanation> {
        self.context.state.partitions.in_order().into_iter().map(|it| self.explain(it))
    }

    /// Every partition's status alone, in order of id. Far cheaper than the whole explanations.
    pub fn statuses(&self) -> impl Iterator<Item = (PartitionId, Status)> {
        let partitions = self.context.state.partitions.in_order().into_iter();
        partitions.map(|partition| (partition.id, self.standing(partition).status))
    }

    fn explain(&self, partition: &PartitionState) -> Explanation {
        let (context, candidate) = (&self.context, self.candidate(partition));
        let standing::Standing { status, reason, until_ms, node } = self.standing(partition);
        let leftover = (reason == Reason::RESTART_GATE)
            .then(|| select::holding_leftover(context, partition).or(self.first_leftover));
        let shown = if status == Status::WaitingForSlots { HOLDERS_SHOWN } else { 0 };
        let is_high = candidate.scores().is_some_and(|it| it.max >= candidate.min_score());
        let mut it = Explanation {
            partition: partition.id,
            name: context.state.name(partition.id).map(String::from),
            status,
            cause: reason.clone(),
            reason,
            summary: String::new(),
            remedies: Vec::new(),
            unblock: None,
            waited_ms: is_high.then(|| context.now_ms.saturating_sub(candidate.waiting_since_ms())),
            scores: candidate.scores(),
            min_score: candidate.min_score(),
            tablets: partition.tablets().len() as u64,
            bytes: candidate.bytes(),
            reads_per_s: candidate.reads_per_s(),
            until_ms,
            leftover: leftover.flatten(),
            node,
            failures: candidate.failures(),
            failure: self.cycle.failure(partition).cloned(),
            queue: self.queue.place(partition.id),
            slots: self.cycle.decisions.slots,
            holders: self.holders.iter().take(shown).cloned().collect(),
            job: self.job(partition).map(progress),
            last_job: self.last_job(partition).cloned(),
        };
        let causes = self.causes(&it, &candidate);
        it.cause = causes.first().and_then(cause::Cause::code).unwrap_or(it.cause);
        it.summary = words::summary(&it, &causes, &candidate, context.now_ms);
        it.remedies = remedy::all(&it, &causes, &candidate, context.now_ms);
        it.unblock = it.remedies.first().map(|remedy| remedy.text.clone());
        it
    }

    fn candidate<'b>(&'b self, partition: &'b PartitionState) -> Candidate<'b> {
        self.context.candidate(partition, self.cycle.stats(partition))
    }

    /// Successes leave their history sooner than failures leave theirs, so the latest record that
    /// is left may be of a failure that the partition has recovered from.
    fn last_job(&self, partition: &PartitionState) -> Option<&FinishedJob> {
        let has_recovered = |job: &FinishedJob| {
            job.error.is_some()
                && job.finished_ms < partition.stats.compacted_ms
                && partition.stats.failures == 0
        };
        self.last_jobs.get(&partition.id).filter(|job| !has_recovered(job))
    }

    /// Its job, unless that ends in this cycle.
    fn job(&self, partition: &PartitionState) -> Option<&'a Job> {
        let job = self.context.state.jobs.get(partition.id);
        job.filter(|_| !self.cycle.booking.has_ended(partition.id))
    }
}

fn holders<P>(context: &Context<P>, cycle: &Cycle) -> Vec<Holder> {
    let holder = |partition, txn, slots, started_ms| {
        let name = context.state.name(partition).map(String::from);
        Holder { partition, name, txn, slots, started_ms }
    };
    let running = context.state.jobs.iter().filter(|job| !cycle.booking.has_ended(job.partition));
    let running = running.map(|job| holder(job.partition, job.txn, job.slots(), job.started_ms));
    let starting = cycle.decisions.starts.iter().map(|start| {
        let slots = start.tasks.iter().map(|task| task.tablets.len() as u64).sum();
        holder(start.partition, None, slots, start.started_ms)
    });
    let holders = running.chain(starting).filter(|holder| holder.slots > 0);
    sorted_by_key(holders, |holder| (Reverse(holder.slots), holder.partition))
}

fn progress(job: &Job) -> JobProgress {
    let pending = || job.pending_tasks();
    JobProgress {
        txn: job.txn,
        state: job.state,
        started_ms: job.started_ms,
        committed_ms: job.committed_ms,
        slots: job.slots(),
        pending_nodes: pending().map(|task| task.node).collect(),
        done: pending().filter_map(|task| Some(task.progress?.done)).reduce(f64::min),
        expected_ms: pending().filter_map(|task| Some(task.forecast.as_ref()?.end_ms())).max(),
    }
}
