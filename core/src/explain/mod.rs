//! Explanations. They come from running the cycle and asking its own rules, never from a copy.

mod data;
mod words;

pub use data::{Explanation, Holder, JobProgress, QueuePlace, Status};
pub use words::Span;

use crate::collections::{IdMap, IdSet, sort_by_number, sorted_by_number};
use crate::index::Index;
use crate::policy::BuiltIn;
use crate::rules::admit::{Claim, Hold};
use crate::rules::start::Obstacle;
use crate::rules::{self, Context, Cycle, gate, patience, select, start};
use crate::store::Row;
use crate::{Decisions, FinishedJob, Job, JobState, PartitionId, Policy, Reason, Snapshot, TxnId};
use alloc::string::String;
use alloc::vec::Vec;

const HOLDERS_SHOWN: usize = 5;

/// One cycle, ready to be asked about any of its partitions. Making it costs a scan and a sort;
/// each answer is then cheap.
pub struct Explainer<'a, P = BuiltIn> {
    context: Context<'a, P>,
    cycle: Cycle,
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
        Self::of(snapshot.context(policy))
    }

    pub(crate) fn of(context: Context<'a, P>) -> Self {
        let cycle = rules::cycle(&context, Index::Scan);
        let mut last_jobs = IdMap::<_, FinishedJob>::default();
        for record in context.store.history.iter().chain(&cycle.decisions.finished) {
            if last_jobs
                .get(&record.partition)
                .is_none_or(|last| last.finished_ms <= record.finished_ms)
            {
                last_jobs.insert(record.partition, record.clone());
            }
        }
        Self {
            queue: queue_places(&context, &cycle),
            holders: holders(&context, &cycle),
            last_jobs,
            first_leftover: context.store.leftovers.in_order().first().map(|leftover| leftover.txn),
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
        self.context.store.rows.get(partition).map(|row| self.explain(row))
    }

    /// Every partition, in order of id.
    pub fn partitions(&self) -> impl Iterator<Item = Explanation> {
        self.context.store.rows.in_order().into_iter().map(|row| self.explain(row))
    }

    /// Every partition's status alone, in order of id. Far cheaper than the whole explanations.
    pub fn statuses(&self) -> impl Iterator<Item = (PartitionId, Status)> {
        self.context.store.rows.in_order().into_iter().map(|row| (row.id, self.standing(row).0))
    }

    fn explain(&self, row: &Row) -> Explanation {
        let store = self.context.store;
        let (status, reason, until_ms) = self.standing(row);
        let leftover = (reason == Reason::RESTART_GATE)
            .then(|| gate::holder(&self.context, row).or(self.first_leftover));
        let shown = if status == Status::WaitingForSlots { HOLDERS_SHOWN } else { 0 };
        let mut explanation = Explanation {
            partition: row.id,
            name: store.name(row.id).map(String::from),
            status,
            reason,
            summary: String::new(),
            unblock: None,
            scores: row.stats.scores(),
            min_score: self.context.values().min_score,
            tablets: row.tablets.len() as u64,
            until_ms,
            leftover: leftover.flatten(),
            node: self.hold(row).filter(|_| status == Status::WaitingForSlots).and_then(Hold::node),
            failures: self.cycle.freed(row.id).unwrap_or(&row.stats).failures,
            queue: self.queue.get(&row.id).copied(),
            slots: self.cycle.decisions.slots,
            holders: self.holders.iter().take(shown).cloned().collect(),
            job: self.job(row).map(progress),
            last_job: self.last_jobs.get(&row.id).cloned(),
        };
        let candidate = self.context.candidate(row, &row.stats);
        (explanation.summary, explanation.unblock) =
            words::describe(&explanation, &candidate, self.context.now_ms);
        explanation
    }

    fn job(&self, row: &Row) -> Option<&'a Job> {
        self.context.store.jobs.get(row.id).filter(|_| self.cycle.freed(row.id).is_none())
    }

    fn standing(&self, row: &Row) -> Standing {
        let (context, decisions) = (&self.context, &self.cycle.decisions);
        if let Some(job) = self.job(row) {
            return (Status::Running, self.stage(job), None);
        }
        if context.store.is_gone(row) {
            return (Status::Dropped, Reason::DROPPED, None);
        }
        let stats = self.cycle.freed(row.id).unwrap_or(&row.stats);
        let candidate = context.candidate(row, stats);
        let due_ms = match select::due_ms(context, &candidate) {
            Ok(due_ms) => due_ms,
            Err(reason) if reason == Reason::DISABLED => return (Status::Disabled, reason, None),
            Err(reason) if reason == Reason::RESTART_GATE => {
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
            let reason = if patience::backs_off(context.values(), stats) {
                Reason::BACKING_OFF
            } else if patience::made_no_progress(context.values(), stats) {
                Reason::NO_PROGRESS
            } else {
                Reason::DELAYED
            };
            (Status::CoolingDown, reason, until_ms)
        } else if let Some(Obstacle::Delay(reason) | Obstacle::Skip(reason)) =
            start::obstacle(context, row)
        {
            let until_ms = self.delayed_until(row, &reason);
            (Status::Blocked, reason, until_ms)
        } else if context.was_tried(row.id) {
            (Status::CoolingDown, Reason::ALREADY_TRIED, None)
        } else if decisions.pins.binary_search_by_key(&row.id, |pin| pin.partition).is_ok() {
            (Status::WouldStart, start::reason(context, &self.cycle, &candidate), None)
        } else {
            let reason = self.shortage(row);
            let until_ms = self.delayed_until(row, &reason);
            (Status::WaitingForSlots, reason, until_ms)
        }
    }

    /// The deadline that this cycle gives the partition for this reason.
    fn delayed_until(&self, row: &Row, reason: &Reason) -> Option<u64> {
        let delays = &self.cycle.decisions.delays;
        let last = delays[..delays.partition_point(|delay| delay.partition <= row.id)].last()?;
        (last.partition == row.id && last.reason == *reason).then_some(last.until_ms)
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
    fn hold(&self, row: &Row) -> Option<Hold> {
        let slots = self.cycle.decisions.slots;
        self.cycle
            .room
            .hold(&self.context, slots.used, row, Claim::Backfill)
            .filter(|_| slots.used < slots.limit)
    }

    fn shortage(&self, row: &Row) -> Reason {
        let slots = self.cycle.decisions.slots;
        if self.context.values().max_tasks == 0 {
            Reason::SWITCHED_OFF
        } else if slots.limit == 0 {
            Reason::NO_LIVE_NODES
        } else if slots.used >= slots.limit {
            Reason::LIMIT_REACHED
        } else if start::awaits_commits(&self.context, &self.cycle) {
            Reason::AWAITING_COMMITS
        } else {
            self.hold(row).map_or(Reason::QUEUE_HELD, Hold::reason)
        }
    }
}

fn queue_places<P: Policy>(context: &Context<P>, cycle: &Cycle) -> IdMap<PartitionId, QueuePlace> {
    let places = start::queue(context, Index::Scan, cycle).ready;
    let rows = places.filter_map(|place| context.store.rows.get(place.partition()));
    let mut rows: Vec<_> = rows.filter(|row| !start::was_swept(context, cycle, row)).collect();
    if let Some(at) = rows.iter().position(|row| cycle.out_of_order == Some(row.id)) {
        let first = rows.remove(at);
        rows.insert(0, first);
    }
    let tried: IdSet<_> = cycle.tried.iter().copied().collect();
    let slots = cycle.decisions.slots;
    let mut used = slots.used;
    let place = |(index, row): (usize, &&Row)| {
        let reached = tried.contains(&row.id);
        let slots_short = if reached { 0 } else { (used + 1).saturating_sub(slots.limit) };
        if !reached && start::obstacle(context, row).is_none() {
            used += row.tablets.len() as u64;
        }
        (row.id, QueuePlace { position: index as u64 + 1, length: rows.len() as u64, slots_short })
    };
    rows.iter().enumerate().map(place).collect()
}

fn holders<P>(context: &Context<P>, cycle: &Cycle) -> Vec<Holder> {
    let holder = |partition, txn, slots, started_ms| {
        let name = context.store.name(partition).map(String::from);
        Holder { partition, name, txn, slots, started_ms }
    };
    let running = context.store.jobs.iter().filter(|job| cycle.freed(job.partition).is_none());
    let running = running.map(|job| holder(job.partition, job.txn, job.slots(), job.started_ms));
    let starting = cycle.decisions.starts.iter().map(|start| {
        let slots = start.tasks.iter().map(|task| task.tablets.len() as u64).sum();
        holder(start.partition, None, slots, start.started_ms)
    });
    let holders = running.chain(starting).filter(|holder| holder.slots > 0);
    let mut holders = sorted_by_number(holders, |holder| holder.partition.0);
    sort_by_number(&mut holders, |holder| u64::MAX - holder.slots);
    holders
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
