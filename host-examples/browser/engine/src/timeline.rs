//! Moving through a run. It is deterministic, so going back is replaying from a checkpoint.

use crate::Result;
use crate::moment::Moment;
use crate::plan::{Act, Entry};
use crate::run::Run;
use crate::samples::Samples;
use lakepress_core::{Decisions, PartitionId};
use serde::Serialize;
use std::collections::BTreeSet;

pub const MAX_ENTRIES: usize = 500;
/// The partitions that all checkpoints together may hold, which bounds their memory.
const CHECKPOINT_PARTITIONS: usize = 240_000;
const MAX_CHECKPOINTS: usize = 64;
const FIRST_SPACING_MS: u64 = 5_000;

pub struct Timeline {
    pub now: Moment,
    pub script: Vec<Entry>,
    pub samples: Samples,
    pub difference: Option<Difference>,
    origin: Run,
    /// In order of time, at most one in each stretch of `spacing_ms`.
    checkpoints: Vec<Moment>,
    spacing_ms: u64,
}

/// The first cycle in which the original and the fork act differently.
#[derive(Serialize)]
pub struct Difference {
    at_ms: u64,
    /// What only the original does, and what only the fork does.
    only: [Vec<Action>; 2],
}

#[derive(Serialize)]
struct Action {
    verb: &'static str,
    partition: PartitionId,
    name: String,
}

impl Timeline {
    pub fn new(origin: Run, script: Vec<Entry>) -> Self {
        let mut timeline = Self {
            now: Moment::new(origin.clone()),
            script,
            samples: Samples::new(origin.end_ms()),
            difference: None,
            origin,
            checkpoints: Vec::new(),
            spacing_ms: FIRST_SPACING_MS,
        };
        timeline.follow_script();
        timeline
    }

    pub fn is_forked(&self) -> bool {
        self.script.iter().any(Entry::is_fork)
    }

    /// Runs one cycle, and gives each side's polls.
    pub fn step(&mut self) -> Vec<Vec<Decisions>> {
        let at_ms = self.now.now_ms();
        let polls = self.now.step();
        self.samples.offer(at_ms, &self.now);
        if let (None, [ours, theirs]) = (&self.difference, &polls[..]) {
            self.difference = Difference::of(at_ms, [ours, theirs], &self.now.runs[0]);
        }
        self.follow_script();
        self.keep_checkpoint();
        polls
    }

    /// Goes to the known moment from which `time_ms` is reached soonest.
    pub fn approach(&mut self, time_ms: u64) {
        let leads_there = |it: &Moment| it.previous_ms.is_none_or(|previous| previous < time_ms);
        let best = self.checkpoints.iter().rfind(|it| leads_there(it));
        if !leads_there(&self.now) || best.is_some_and(|it| it.now_ms() > self.now.now_ms()) {
            self.now = best.cloned().unwrap_or_else(|| Moment::new(self.origin.clone()));
            self.follow_script();
        }
    }

    /// Acts now. Later entries stay, and meet a changed run.
    pub fn add(&mut self, act: Act, side: Option<usize>) -> Result<()> {
        let entry = Entry { at_ms: self.now.now_ms(), act, side };
        if self.now.is_over() {
            return Err("the run is over: go back to an earlier moment first".into());
        } else if self.script.len() >= MAX_ENTRIES {
            return Err(format!("a run takes {MAX_ENTRIES} interventions at most"));
        } else if entry.is_fork() && self.is_forked() {
            return Err("there is a fork already: close it first".into());
        }
        self.now.act(&entry)?;
        self.forget_from(entry.at_ms);
        self.script.insert(self.now.entries_done, entry);
        self.now.entries_done += 1;
        Ok(())
    }

    /// Undoes an entry, and with a fork all that was done to it alone. This may go back in time.
    pub fn remove(&mut self, index: usize) -> Result<()> {
        if index >= self.script.len() {
            return Err("there is no such intervention".into());
        }
        let entry = self.script.remove(index);
        if entry.is_fork() {
            self.script.retain(|it| it.side != Some(1));
            self.script.iter_mut().for_each(|it| it.side = None);
        }
        self.forget_from(entry.at_ms);
        if index < self.now.entries_done {
            let last = self.checkpoints.last().cloned();
            self.now = last.unwrap_or_else(|| Moment::new(self.origin.clone()));
            self.follow_script();
        }
        Ok(())
    }

    fn follow_script(&mut self) {
        let now = &mut self.now;
        while let Some(entry) =
            self.script.get(now.entries_done).filter(|entry| entry.at_ms <= now.now_ms())
        {
            // After a change to the past, a task that was to fail may no longer exist.
            now.act(entry).ok();
            now.entries_done += 1;
        }
    }

    fn forget_from(&mut self, from_ms: u64) {
        self.checkpoints.retain(|it| it.now_ms() < from_ms);
        self.samples.forget_from(from_ms);
        self.difference.take_if(|it| it.at_ms >= from_ms);
    }

    fn keep_checkpoint(&mut self) {
        let last_ms = self.checkpoints.last().map_or(0, Moment::now_ms);
        if self.now.now_ms() / self.spacing_ms <= last_ms / self.spacing_ms {
            return;
        }
        self.checkpoints.push(self.now.clone());
        let partitions = self.now.runs.iter().flat_map(|run| run.scheduler().scores()).count();
        let room = (CHECKPOINT_PARTITIONS / partitions.max(1)).clamp(2, MAX_CHECKPOINTS);
        while self.checkpoints.len() > room {
            self.spacing_ms *= 2;
            self.checkpoints.dedup_by_key(|it| it.now_ms() / self.spacing_ms);
        }
    }
}

impl Difference {
    fn of(at_ms: u64, polls: [&[Decisions]; 2], run: &Run) -> Option<Self> {
        let [ours, theirs] = polls.map(actions);
        let named = |&(verb, partition): &(&'static str, PartitionId)| Action {
            verb,
            partition,
            name: run.name(partition),
        };
        let only = [ours.difference(&theirs), theirs.difference(&ours)];
        (ours != theirs).then(|| Self { at_ms, only: only.map(|it| it.map(named).collect()) })
    }
}

/// What a cycle does to jobs.
fn actions(polls: &[Decisions]) -> BTreeSet<(&'static str, PartitionId)> {
    let mut actions = BTreeSet::new();
    for poll in polls {
        actions.extend(poll.cancels.iter().map(|it| ("cancels", it.partition)));
        actions.extend(poll.commits.iter().map(|it| ("commits", it.partition)));
        actions.extend(poll.aborts.iter().map(|it| ("aborts", it.partition)));
        actions.extend(poll.starts.iter().map(|it| ("starts", it.partition)));
    }
    actions
}
