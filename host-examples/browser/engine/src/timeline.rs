//! Moving through a run. It is deterministic, so going back is replaying from a checkpoint.

use crate::Result;
use crate::difference::Difference;
use crate::jobs::JobRecord;
use crate::moment::Moment;
use crate::plan::{Act, Entry};
use crate::run::Run;
use crate::samples::Samples;
use lakepress_core::{Decisions, TxnId};
use serde::Serialize;

pub const MAX_ENTRIES: usize = 500;
/// The partitions that all checkpoints together may hold, which bounds their memory.
const CHECKPOINT_PARTITIONS: usize = 240_000;
const MAX_CHECKPOINTS: usize = 64;
const FIRST_SPACING_MS: u64 = 5_000;

pub struct Timeline {
    pub now: Moment,
    /// In order of time.
    pub script: Vec<ScriptEntry>,
    pub samples: Samples,
    pub difference: Option<Difference>,
    origin: Run,
    /// In order of time, at most one in each stretch of `spacing_ms`.
    checkpoints: Vec<Moment>,
    spacing_ms: u64,
    next_id: u32,
    /// The selected job as each side last had it. A run's own log keeps only the latest jobs.
    followed: [Option<Sighting>; 2],
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ScriptEntry {
    /// Names it for an undo. Unlike its place in the script, this never passes to another entry.
    id: u32,
    #[serde(flatten)]
    pub entry: Entry,
    /// Why it had no effect when its time came, as when an earlier act has ended its job.
    refusal: Option<String>,
}

struct Sighting {
    at_ms: u64,
    job: JobRecord,
}

impl Timeline {
    pub fn new(origin: Run, entries: Vec<Entry>) -> Self {
        let numbered = |(entry, id)| ScriptEntry { id, entry, refusal: None };
        let mut script: Vec<_> = entries.into_iter().zip(0..).map(numbered).collect();
        let mut now = Moment::new(origin.clone());
        follow_script(&mut now, &mut script);
        Self {
            now,
            next_id: script.len() as u32,
            script,
            samples: Samples::new(origin.end_ms()),
            difference: None,
            origin,
            checkpoints: Vec::new(),
            spacing_ms: FIRST_SPACING_MS,
            followed: Default::default(),
        }
    }

    pub fn is_forked(&self) -> bool {
        self.script.iter().any(|it| it.entry.is_fork())
    }

    /// Runs one cycle, and gives each side's polls.
    pub fn step(&mut self) -> Vec<Vec<Decisions>> {
        let at_ms = self.now.now_ms();
        let polls = self.now.step();
        self.samples.offer(at_ms, &self.now);
        if let (None, [ours, theirs]) = (&self.difference, &polls[..]) {
            self.difference = Difference::of(at_ms, [ours, theirs], &self.now.runs[0]);
        }
        follow_script(&mut self.now, &mut self.script);
        self.keep_checkpoint();
        polls
    }

    /// Goes to the known moment from which `time_ms` is reached soonest.
    pub fn approach(&mut self, time_ms: u64) {
        let is_nearer = |it: &Moment| it.now_ms() > self.now.now_ms();
        if !leads_to(&self.now, time_ms) || self.checkpoint_for(time_ms).is_some_and(is_nearer) {
            self.now = self.restore(time_ms);
        }
    }

    /// Goes all the way to the first cycle from `time_ms` on.
    pub fn go_to(&mut self, time_ms: u64) {
        self.approach(time_ms);
        while self.now.now_ms() < time_ms && !self.now.is_over() {
            self.step();
        }
    }

    /// Acts now. Later entries stay, and meet a changed run. A fork replaces an earlier one.
    pub fn add(&mut self, act: Act, side: Option<usize>) -> Result<()> {
        // Until the fork begins there is one run, and what is done to it reaches both sides.
        let side = side.filter(|_| self.now.runs.len() > 1);
        let entry = Entry { at_ms: self.now.now_ms(), act, side };
        if self.now.is_over() {
            return Err("the run is over: go back to an earlier moment first".into());
        } else if self.script.len() >= MAX_ENTRIES {
            return Err(format!("a run takes {MAX_ENTRIES} interventions at most"));
        }
        let fork = self.script.iter().find(|it| it.entry.is_fork()).map(|it| it.id);
        if let Some(id) = fork.filter(|_| entry.is_fork()) {
            self.remove(id);
            self.go_to(entry.at_ms);
        }
        self.now.act(&entry)?;
        self.forget_from(entry.at_ms);
        let added = ScriptEntry { id: self.next_id, entry, refusal: None };
        self.script.insert(self.now.entries_done, added);
        self.next_id += 1;
        self.now.entries_done += 1;
        Ok(())
    }

    /// Undoes an entry, and with a fork all that was done to it alone. This may go back in time.
    /// Gives whether there was such an entry.
    pub fn remove(&mut self, id: u32) -> bool {
        let Some(index) = self.script.iter().position(|it| it.id == id) else { return false };
        let entry = self.script.remove(index).entry;
        if entry.is_fork() {
            // No act reaches a recording, so all of them were done to its fork.
            let can_change = self.origin.simulation().is_some();
            self.script.retain(|it| can_change && it.entry.side != Some(1));
            self.script.iter_mut().for_each(|it| it.entry.side = None);
        }
        self.forget_from(entry.at_ms);
        if index < self.now.entries_done {
            self.now = self.restore(entry.at_ms);
        }
        true
    }

    /// Keeps track of a job, so that [`job`](Self::job) knows it at every moment.
    pub fn follow_job(&mut self, txn: TxnId) {
        let now_ms = self.now.now_ms();
        for side in 0..self.followed.len() {
            let last = self.followed[side].take().filter(|it| it.job.txn == txn);
            self.followed[side] = match (self.now.side(side).job(txn), last) {
                (Some(job), _) => Some(Sighting { at_ms: now_ms, job }),
                (None, Some(last)) if last.at_ms < now_ms && last.job.finished_ms.is_none() => {
                    self.replay_until_end(side, last)
                }
                (None, last) => last,
            };
        }
    }

    /// The job that is being followed.
    pub fn job(&self, side: usize) -> Option<JobRecord> {
        let Sighting { at_ms, job } = self.followed.get(side)?.as_ref()?;
        Some(if *at_ms > self.now.now_ms() { job.not_begun() } else { job.clone() })
    }

    /// Finds the end of a job that a seek has passed over.
    fn replay_until_end(&mut self, side: usize, last: Sighting) -> Option<Sighting> {
        let mut moment = self.restore(last.at_ms);
        while moment.now_ms() < self.now.now_ms() && !moment.is_over() {
            moment.step();
            follow_script(&mut moment, &mut self.script);
            let job = moment.side(side).job(last.job.txn);
            if let Some(job) = job.filter(|job| job.finished_ms.is_some()) {
                return Some(Sighting { at_ms: moment.now_ms(), job });
            }
        }
        None
    }

    fn checkpoint_for(&self, time_ms: u64) -> Option<&Moment> {
        self.checkpoints.iter().rfind(|it| leads_to(it, time_ms))
    }

    /// The latest known moment that is not past `time_ms`.
    fn restore(&mut self, time_ms: u64) -> Moment {
        let checkpoint = self.checkpoint_for(time_ms).cloned();
        let mut moment = checkpoint.unwrap_or_else(|| Moment::new(self.origin.clone()));
        follow_script(&mut moment, &mut self.script);
        moment
    }

    fn forget_from(&mut self, from_ms: u64) {
        self.checkpoints.retain(|it| it.now_ms() < from_ms);
        self.samples.forget_from(from_ms);
        self.difference.take_if(|it| it.at_ms >= from_ms);
        // A job that had not ended by then may end otherwise now, or its id may go to another.
        let clock_offset_ms = self.now.runs[0].clock_ms() as i64 - self.now.runs[0].now_ms() as i64;
        let from_clock_ms = from_ms.saturating_add_signed(clock_offset_ms);
        for sighting in &mut self.followed {
            sighting.take_if(|it| it.job.finished_ms.is_none_or(|end_ms| end_ms >= from_clock_ms));
        }
    }

    fn keep_checkpoint(&mut self) {
        let last_ms = self.checkpoints.last().map_or(0, Moment::now_ms);
        if self.now.now_ms() / self.spacing_ms <= last_ms / self.spacing_ms {
            return;
        }
        self.checkpoints.push(self.now.clone());
        let partitions = self.now.runs.iter().flat_map(|run| run.scheduler().scores()).count();
        let most = (CHECKPOINT_PARTITIONS / partitions.max(1)).clamp(2, MAX_CHECKPOINTS);
        while self.checkpoints.len() > most {
            self.spacing_ms *= 2;
            self.checkpoints.dedup_by_key(|it| it.now_ms() / self.spacing_ms);
        }
    }
}

/// Whether stepping on from the moment reaches the first cycle from `time_ms` on.
fn leads_to(moment: &Moment, time_ms: u64) -> bool {
    moment.previous_ms.is_none_or(|previous_ms| previous_ms < time_ms)
}

/// Does the entries whose time has come.
fn follow_script(now: &mut Moment, script: &mut [ScriptEntry]) {
    while let Some(next) =
        script.get_mut(now.entries_done).filter(|it| it.entry.at_ms <= now.now_ms())
    {
        next.refusal = now.act(&next.entry).err();
        now.entries_done += 1;
    }
}
