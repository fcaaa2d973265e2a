//! Explanations. They come from running the cycle and asking its own rules, never from a copy.

mod data;
mod words;

pub use crate::model::Span;
pub use data::{Explanation, Holder, JobProgress, QueuePlace, Status};

use crate::cycle::adaptive::{Blocker, NodeLoads};
use crate::cycle::new_job::{self, Obstacle};
use crate::cycle::{self, Cycle, start};
use crate::model::{
    Decisions, FinishedJob, IdMap, IdSet, Job, JobState, PartitionId, Reason, TxnId, sorted_by_key,
};
use crate::queue::Reference;
use crate::select::{self, BuiltIn, Context, Policy};
use crate::state::{PartitionState, Snapshot};
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;

const HOLDERS_SHOWN: usize = 5;

/// One cycle, ready to be asked about any of its partitions. Making it costs a scan and a sort;
/// each answer is then cheap.
pub struct Explainer<'a, P = BuiltIn> {
    context: Context<'a, P>,
    cycle: Cycle,
    loads: Option<NodeLoads>,
    start_reasons: IdMap<PartitionId, Reason>,
    queue: IdMap<PartitionId, QueuePlace>,
    holders: Vec<Holder>,
    last_jobs: IdMap<PartitionId, FinishedJob>,
    first_leftover: Option<TxnId>,
}

/// A status, its reason, and the time that it lasts until.
type Standing = (Status, Reason, Option<u64>);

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
        let mut last_jobs = IdMap::<_, FinishedJob>::default();
        for record in context.state.history.iter().chain(&cycle.decisions.finished) {
            if last_jobs
                .get(&record.partition)
                .is_none_or(|last| last.finished_ms <= record.finished_ms)
            {
                last_jobs.insert(record.partition, record.clone());
            }
        }
        Self {
            queue: queue_places(&context, &queue, &cycle),
            start_reasons: starts.map(|start| (start.partition, start.reason.clone())).collect(),
            loads,
            holders: holders(&context, &cycle),
            last_jobs,
            first_leftover: context.state.leftovers.in_order().first().map(|leftover| leftover.txn),
            context,
            cycle,
        }
    }

    /// The decisions that are being explained.
    pub fn decisions(&self) -> &Decisions {
        &self.cycle.decisions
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
        self.context
            .state
            .partitions
            .in_order()
            .into_iter()
            .map(|partition| self.explain(partition))
    }

    /// Every partition's status alone, in order of id. Far cheaper than the whole explanations.
    pub fn statuses(&self) -> impl Iterator<Item = (PartitionId, Status)> {
        self.context
            .state
            .partitions
            .in_order()
            .into_iter()
            .map(|partition| (partition.id, self.standing(partition).0))
    }

    fn explain(&self, partition: &PartitionState) -> Explanation {
        let state = self.context.state;
        let (status, reason, until_ms) = self.standing(partition);
        let leftover = (reason == Reason::RESTART_GATE)
            .then(|| select::holding_leftover(&self.context, partition).or(self.first_leftover));
        let shown = if status == Status::WaitingForSlots { HOLDERS_SHOWN } else { 0 };
        let mut explanation = Explanation {
            partition: partition.id,
            name: state.name(partition.id).map(String::from),
            status,
            reason,
            summary: String::new(),
            unblock: None,
            scores: partition.stats.scores(),
            min_score: self.context.values().min_score,
            tablets: partition.tablets().len() as u64,
            until_ms,
            leftover: leftover.flatten(),
            node: self
                .blocker(partition)
                .filter(|_| status == Status::WaitingForSlots)
                .and_then(Blocker::node),
            failures: self.cycle.stats(partition).failures,
            failure: self.cycle.failure(partition).cloned(),
            queue: self.queue.get(&partition.id).copied(),
            slots: self.cycle.decisions.slots,
            holders: self.holders.iter().take(shown).cloned().collect(),
            job: self.job(partition).map(progress),
            last_job: self.last_jobs.get(&partition.id).cloned(),
        };
        let candidate = self.context.candidate(partition, &partition.stats);
        (explanation.summary, explanation.unblock) =
            words::describe(&explanation, &candidate, self.context.now_ms);
        explanation
    }

    fn job(&self, partition: &PartitionState) -> Option<&'a Job> {
        self.context
            .state
            .jobs
            .get(partition.id)
            .filter(|_| !self.cycle.booking.has_ended(partition.id))
    }

    fn standing(&self, partition: &PartitionState) -> Standing {
        let (context, decisions) = (&self.context, &self.cycle.decisions);
        if let Some(job) = self.job(partition) {
            return (Status::Running, self.stage(job), None);
        }
        if context.state.is_dropped(partition) {
            return (Status::Dropped, Reason::DROPPED, None);
        }
        let stats = self.cycle.stats(partition);
        let candidate = context.candidate(partition, stats);
        let due_ms = match select::due_ms(context, &candidate) {
            Ok(due_ms) => due_ms,
            Err(reason) if [Reason::DISABLED, Reason::PAUSED].contains(&reason) => {
                return (Status::Disabled, reason, None);
            }
            Err(reason)
                if [Reason::RESTART_GATE, Reason::OUTSIDE_WINDOW, Reason::GAVE_UP]
                    .contains(&reason) =>
            {
                return (Status::Blocked, reason, None);
            }
            Err(reason) => return (Status::BelowThreshold, reason, None),
        };
        let until_ms = Some(due_ms).filter(|due_ms| *due_ms > context.now_ms);
        if until_ms.is_some() && due_ms > stats.not_before_ms {
            (Status::BelowThreshold, Reason::NOT_DUE_YET, until_ms)
        } else if let Some(gate) = &decisions.gate {
            (Status::Blocked, gate.clone(), None)
        } else if until_ms.is_some() {
            let reason = if stats.backs_off(context.values()) {
                Reason::BACKING_OFF
            } else if stats.made_no_progress(context.values()) {
                Reason::NO_PROGRESS
            } else {
                Reason::DELAYED
            };
            (Status::CoolingDown, reason, until_ms)
        } else if let Some(Obstacle::Delay(reason) | Obstacle::Skip(reason)) =
            new_job::obstacle(context, partition)
        {
            let until_ms = self.delayed_until(partition, &reason);
            (Status::Blocked, reason, until_ms)
        } else if context.was_tried(partition.id) {
            (Status::CoolingDown, Reason::ALREADY_TRIED, None)
        } else if let Some(reason) = self.start_reasons.get(&partition.id) {
            (Status::WouldStart, reason.clone(), None)
        } else {
            let reason = self.shortage(partition);
            let until_ms = self.delayed_until(partition, &reason);
            (Status::WaitingForSlots, reason, until_ms)
        }
    }

    /// The deadline that this cycle gives the partition for this reason.
    fn delayed_until(&self, partition: &PartitionState, reason: &Reason) -> Option<u64> {
        let delays = &self.cycle.decisions.delays;
        let last =
            delays[..delays.partition_point(|delay| delay.partition <= partition.id)].last()?;
        (last.partition == partition.id && last.reason == *reason).then_some(last.until_ms)
    }

    fn stage(&self, job: &Job) -> Reason {
        let decisions = &self.cycle.decisions;
        let committed_now = decisions.commits.binary_search_by_key(&job.partition, |c| c.partition);
        match (&decisions.gate, job.state) {
            (Some(gate), _) => gate.clone(),
            (_, JobState::Starting) => Reason::STARTING,
            (_, JobState::Committed) => Reason::AWAITING_PUBLISH,
            (_, JobState::Running) if committed_now.is_err() => Reason::TASKS_RUNNING,
            _ => Reason::COMMITTING,
        }
    }

    /// What passes the partition over while slots are free.
    fn blocker(&self, partition: &PartitionState) -> Option<Blocker> {
        let candidate = self.context.candidate(partition, self.cycle.stats(partition));
        self.loads
            .as_ref()?
            .blocker(&self.context, &candidate)
            .filter(|_| self.cycle.has_room(&self.context))
    }

    fn shortage(&self, partition: &PartitionState) -> Reason {
        let slots = self.cycle.decisions.slots;
        if self.context.values().max_tasks == 0 {
            Reason::SWITCHED_OFF
        } else if slots.limit == 0 {
            Reason::NO_LIVE_NODES
        } else if !self.context.values().windows.is_open(self.context.now_ms) {
            Reason::OUTSIDE_WINDOW
        } else if self.cycle.over_budget_until_ms(&self.context).is_some() {
            Reason::OVER_BUDGET
        } else if slots.used >= slots.limit {
            Reason::LIMIT_REACHED
        } else if start::awaits_commits(&self.context, &self.cycle) {
            Reason::AWAITING_COMMITS
        } else {
            self.blocker(partition).map_or(Reason::QUEUE_HELD, Blocker::reason)
        }
    }
}

fn queue_places<P: Policy>(
    context: &Context<P>,
    queue: &Reference,
    cycle: &Cycle,
) -> IdMap<PartitionId, QueuePlace> {
    let freed = start::freed_queue(context, cycle);
    let due = start::due_partitions(context, queue, &freed);
    let mut partitions: Vec<_> =
        due.filter(|partition| !cycle.has_swept(context.state, partition)).collect();
    // A table's turn tries one partition ahead of the queue.
    if let Some(first) = cycle.booking.turn_table.and(cycle.booking.tried.first()) {
        partitions.sort_by_key(|partition| partition.id != *first);
    }
    let tried: IdSet<_> = cycle.booking.tried.iter().copied().collect();
    let slots = cycle.decisions.slots;
    let mut used = slots.used;
    let place = |(index, partition): (usize, &&PartitionState)| {
        let reached = tried.contains(&partition.id);
        let slots_short = if reached { 0 } else { (used + 1).saturating_sub(slots.limit) };
        if !reached && new_job::obstacle(context, partition).is_none() {
            used += partition.tablets().len() as u64;
        }
        (
            partition.id,
            QueuePlace { position: index as u64 + 1, length: partitions.len() as u64, slots_short },
        )
    };
    partitions.iter().enumerate().map(place).collect()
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
    JobProgress {
        txn: job.txn,
        state: job.state,
        started_ms: job.started_ms,
        committed_ms: job.committed_ms,
        slots: job.slots(),
        pending_nodes: job.pending_tasks().map(|task| task.node).collect(),
    }
}
