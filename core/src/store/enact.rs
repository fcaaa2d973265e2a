//! The bookkeeping that follows from a cycle's decisions.

use super::{Stats, Store};
use crate::rules::Cycle;
use crate::{Job, JobState, JobTask, PartitionId, Start};

impl Store {
    pub fn move_clock(&mut self, now_ms: u64) {
        if self.last_poll_ms != Some(now_ms) {
            // Clearing would cost the most that it ever held.
            self.tried = Default::default();
            self.history.begin_instant();
        }
        (self.now_ms, self.last_poll_ms) = (now_ms, Some(now_ms));
    }

    pub fn enact(&mut self, cycle: &Cycle) {
        let decisions = &cycle.decisions;
        for (partition, stats) in &cycle.ended {
            self.jobs.remove(*partition);
            if let Some(mut row) = self.rows.get_mut(*partition) {
                row.stats = Stats { has_job: false, ..*stats };
            }
        }
        for commit in &decisions.commits {
            self.jobs.update(commit.partition, None, &|job| {
                (job.state, job.committed_ms) = (JobState::Committing, Some(decisions.now_ms));
                Some(())
            });
        }
        for delay in &decisions.delays {
            if let Some(mut row) = self.rows.get_mut(delay.partition) {
                row.stats.not_before_ms = delay.until_ms;
            }
        }
        for start in &decisions.starts {
            self.add_job(starting(start));
        }
        for partition in &decisions.forgets {
            self.forget(*partition);
        }
        if cycle.swept {
            self.last_sweep_ms = decisions.now_ms;
            self.tables.sweep();
        }
        if let Some(table) = cycle.turn_table {
            (self.last_turn_ms, self.last_turn_table) = (decisions.now_ms, table);
        }
        if decisions.gate.is_none() {
            self.history.record(&decisions.finished, &self.settings.values);
        }
        self.tried.extend(&cycle.tried);
        self.leading |= self.leader && self.ready;
    }

    fn forget(&mut self, partition: PartitionId) {
        if let Some(row) = self.rows.remove(partition) {
            self.tables.remove_partition(row.table);
            self.dropped.remove(&partition);
            self.names.remove(&partition);
        }
    }
}

fn starting(start: &Start) -> Job {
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
