//! The bookkeeping that follows from a cycle's decisions.

use super::change::{Change, Watcher};
use super::stats::Stats;
use super::{State, history};
use crate::model::{Decisions, IdSet, Job, JobState, JobTask, PartitionId, Start, TableId};
use alloc::vec::Vec;

/// What a cycle changes in the state besides what its decisions say.
#[derive(Debug, Default)]
pub struct Booking {
    pub swept: bool,
    /// The partitions whose job ended, in order of id, with their statistics afterwards.
    pub ended: Vec<(PartitionId, Stats)>,
    /// The partitions that the cycle tried to start, with or without success.
    pub tried: Vec<PartitionId>,
    /// If a table's turn was used up, the table that the next turn comes after.
    pub turn_table: Option<TableId>,
}

impl Booking {
    /// The partition's new statistics, if its job ended in this cycle.
    pub fn stats_after_job(&self, partition: PartitionId) -> Option<&Stats> {
        let found = self.ended.binary_search_by_key(&partition, |(id, _)| *id);
        found.ok().map(|at| &self.ended[at].1)
    }

    pub fn has_ended(&self, partition: PartitionId) -> bool {
        self.stats_after_job(partition).is_some()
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
        booking: &Booking,
        watcher: &mut dyn Watcher<Self>,
    ) {
        let ended = booking.ended.iter().map(|(partition, _)| partition);
        for partition in ended.chain(&booking.tried).chain(&decisions.forgets) {
            watcher.before(self, Change::Partition(*partition));
        }
        for (partition, after) in &booking.ended {
            self.jobs.remove(*partition);
            if let Some(stats) = self.partitions.stats_mut(*partition) {
                *stats = *after;
            }
        }
        for commit in &decisions.commits {
            self.jobs.update(commit.partition, |job| {
                (job.state, job.committed_ms) = (JobState::Committing, Some(decisions.now_ms));
            });
        }
        for delay in &decisions.delays {
            if let Some(stats) = self.partitions.stats_mut(delay.partition) {
                stats.delayed(delay.until_ms);
            }
        }
        decisions.starts.iter().for_each(|start| self.jobs.insert(starting_job(start)));
        decisions.forgets.iter().for_each(|partition| self.forget(*partition));
        if booking.swept {
            self.last_sweep_ms = decisions.now_ms;
            self.tables.forget_dropped();
        }
        if let Some(table) = booking.turn_table {
            (self.last_turn_ms, self.last_turn_table) = (decisions.now_ms, table);
        }
        if decisions.gate.is_none() {
            history::record(&mut self.history, &decisions.finished, self.settings.values());
        }
        self.tried.extend(&booking.tried);
        self.leading |= self.leader && self.ready;
    }

    fn forget(&mut self, id: PartitionId) {
        if let Some(partition) = self.partitions.remove(id) {
            self.tables.remove_partition(partition.table);
            self.dropped.remove(&id);
            self.names.remove(&id);
        }
    }
}

fn starting_job(start: &Start) -> Job {
    let tasks = start.tasks.iter().map(|task| JobTask::new(task.node, task.tablets.clone()));
    Job {
        partition: start.partition,
        state: JobState::Starting,
        started_ms: start.started_ms,
        allow_partial: start.allow_partial,
        tasks: tasks.collect(),
        ..Job::default()
    }
}
