//! The bookkeeping that follows from a cycle's decisions.

use super::change::{Change, Watcher};
use super::stats::Stats;
use super::{State, history};
use crate::model::limits::later;
use crate::model::{
    AbandonedStart, Budget, Decisions, FailureStreak, Forecast, IdSet, Job, JobState, JobTask,
    PartitionId, Reason, Start, TableId,
};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// How many starts that were given up are remembered, in case their begin is reported after all.
pub const MAX_ABANDONED: usize = 4_096;

/// What a cycle changes in the state besides what its decisions say.
#[derive(Debug, Default)]
pub struct Booking {
    pub swept: bool,
    /// In order of partition id.
    pub ended: Vec<Ended>,
    /// The partitions that the cycle tried to start, with or without success.
    pub tried: Vec<PartitionId>,
    /// Under `admit_by_load`, one for each task of each start, in their order.
    pub forecasts: Vec<Forecast>,
    /// Under it too, what the starts are expected to gain, and their predicted thread-seconds.
    pub gain_and_work_s: (f64, f64),
    /// If a table's turn was used up, the table that the next turn comes after.
    pub turn_table: Option<TableId>,
    /// How much later than usual that next turn comes.
    pub turn_rest_ms: u64,
    /// The budget after this cycle's starts.
    pub budget: Budget,
}

/// A partition whose job ended in this cycle, with what is remembered of it afterwards.
#[derive(Debug)]
pub struct Ended {
    pub partition: PartitionId,
    pub stats: Stats,
    pub failure: Option<FailureStreak>,
}

impl Booking {
    pub fn ended(&self, partition: PartitionId) -> Option<&Ended> {
        let found = self.ended.binary_search_by_key(&partition, |ended| ended.partition);
        found.ok().map(|at| &self.ended[at])
    }

    pub fn has_ended(&self, partition: PartitionId) -> bool {
        self.ended(partition).is_some()
    }
}

impl State {
    /// Sets the time for a poll. At a new time, every partition may be tried again.
    pub fn move_clock(&mut self, now_ms: u64, watcher: &mut dyn Watcher<Self>) {
        if self.last_poll_ms != Some(now_ms) {
            self.tried.iter().for_each(|id| watcher.before(self, Change::Partition(*id)));
            // A new set, since clearing one takes as long as the most that it has ever held.
            self.tried = IdSet::default();
            history::clock_moved(&mut self.history);
        }
        (self.now_ms, self.last_poll_ms) = (now_ms, Some(now_ms));
    }

    /// Books a cycle's decisions as requested of the host.
    pub fn book(
        &mut self,
        decisions: &Decisions,
        booking: Booking,
        watcher: &mut dyn Watcher<Self>,
    ) {
        let ended = booking.ended.iter().map(|ended| &ended.partition);
        for partition in ended.chain(&booking.tried).chain(&decisions.forgets) {
            watcher.before(self, Change::Partition(*partition));
        }
        self.learn_from_answers();
        if decisions.gate.is_none() {
            // The cycle has aborted the transaction of each start that was given up and then began.
            self.abandoned.retain(|start| start.txn.is_none());
        }
        booking.ended.into_iter().for_each(|ended| self.end_job(ended));
        for commit in &decisions.commits {
            self.jobs.update(commit.partition, |job| {
                (job.state, job.recommit_ms) = (JobState::Committing, None);
                job.committed_ms.get_or_insert(decisions.now_ms);
            });
        }
        for retry in &decisions.retries {
            self.retries.take(retry.txn);
        }
        for delay in &decisions.delays {
            if let Some(stats) = self.partitions.stats_mut(delay.partition) {
                stats.delayed(delay.until_ms);
            }
        }
        self.early.drop_answers(self.jobs.index().starting().first().map(|(at_ms, _)| *at_ms));
        let mut forecasts = booking.forecasts.into_iter();
        for start in &decisions.starts {
            self.jobs.insert(starting_job(start, &mut forecasts));
        }
        if self.settings.values().admit_by_load {
            self.note_running_tasks();
            if !decisions.starts.is_empty() {
                let (gain, work_s) = booking.gain_and_work_s;
                self.learned.note_starts(gain, work_s, decisions.now_ms);
            }
        }
        self.budget = booking.budget;
        decisions.forgets.iter().for_each(|partition| self.forget(*partition));
        if booking.swept {
            self.last_sweep_ms = decisions.now_ms;
            self.tables.forget_dropped();
            self.early.sweep();
        }
        if let Some(table) = booking.turn_table {
            self.last_turn_ms = later(decisions.now_ms, booking.turn_rest_ms);
            self.last_turn_table = table;
        }
        if decisions.gate.is_none() {
            history::record(&mut self.history, &decisions.finished, self.settings.values());
        }
        self.tried.extend(&booking.tried);
        self.leading |= self.leader && self.ready;
    }

    fn end_job(&mut self, Ended { partition, stats, failure }: Ended) {
        let hung = failure.as_ref().is_some_and(|it| it.reason == Reason::BEGIN_TIMED_OUT);
        if let Some(job) = self.jobs.get(partition).filter(|_| hung) {
            let (started_ms, nodes) =
                (job.started_ms, job.tasks.iter().map(|it| it.node).collect());
            self.abandoned.drain(..(self.abandoned.len() + 1).saturating_sub(MAX_ABANDONED));
            self.abandoned.push_back(AbandonedStart { partition, started_ms, nodes, txn: None });
        }
        self.jobs.remove(partition);
        self.set_failure(partition, failure);
        if let Some(known) = self.partitions.stats_mut(partition) {
            *known = stats;
        }
    }

    pub(super) fn note_begin_succeeded(&mut self, id: PartitionId) {
        if self
            .partitions
            .get(id)
            .and_then(|it| it.failure())
            .is_some_and(FailureStreak::is_of_begin)
        {
            self.set_failure(id, None);
        }
    }

    pub(super) fn set_failure(&mut self, id: PartitionId, failure: Option<FailureStreak>) {
        let Some(partition) = self.partitions.get_mut(id) else { return };
        match partition.failure() {
            Some(old) => drop(self.failing_begins.remove(&(old.since_ms, id))),
            None if failure.is_none() => return,
            None => {}
        }
        // One refusal is ordinary. A hang has cost the whole timeout already.
        let alerts = |it: &&FailureStreak| {
            it.reason == Reason::BEGIN_TIMED_OUT || it.is_of_begin() && it.count > 1
        };
        self.failing_begins.extend(failure.as_ref().filter(alerts).map(|it| (it.since_ms, id)));
        partition.details_mut().failure = failure.map(Box::new);
    }

    fn forget(&mut self, id: PartitionId) {
        self.set_failure(id, None);
        if let Some(partition) = self.partitions.remove(id) {
            self.tables.remove_partition(partition.table);
            self.dropped.remove(&id);
            self.names.remove(&id);
        }
    }
}

fn starting_job(start: &Start, forecasts: &mut impl Iterator<Item = Forecast>) -> Job {
    let tasks = start.tasks.iter().map(|task| JobTask {
        forecast: forecasts.next(),
        ..JobTask::new(task.node, task.tablets.clone())
    });
    Job {
        partition: start.partition,
        state: JobState::Starting,
        started_ms: start.started_ms,
        allow_partial: start.allow_partial,
        tasks: tasks.collect(),
        version: Some(start.version),
        bytes: start.bytes,
        aggregator: start.aggregator,
        ..Job::default()
    }
}
