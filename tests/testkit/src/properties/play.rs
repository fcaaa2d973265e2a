//! Plays a script as a host whose every outcome arrives whenever the script says.

use super::script::{Luck, Step, table_of};
use super::{Failure, equalities};
use crate::Laws;
use lakepress_core::trace::Line;
use lakepress_core::{
    Decisions, Event, History, Job, JobState, Leftover, PartitionId, Policy, Scheduler, Scores,
    Settings, Snapshot, SnapshotData, TaskState, TxnId, Version, json,
};
use std::collections::BTreeMap;

const START_MS: u64 = 1_700_000_000_000;

pub struct Player<'a, P> {
    pub scheduler: Scheduler<P>,
    pub now_ms: u64,
    pub trace: Vec<Line>,
    policy: &'a P,
    /// Gets the same calls, but is restored from a snapshot before each poll.
    twin: Scheduler<P>,
    laws: Laws,
    reported: Vec<Event>,
    versions: BTreeMap<PartitionId, u64>,
    last_txn: u64,
}

impl<'a, P: Policy + Clone> Player<'a, P> {
    pub fn new(policy: &'a P, settings: &Settings) -> Result<Self, Failure> {
        let scheduler = Scheduler::new(settings.clone(), START_MS).with_policy(policy.clone());
        let mut player = Self {
            twin: scheduler.clone(),
            scheduler,
            now_ms: START_MS,
            trace: Vec::new(),
            policy,
            laws: Laws::default(),
            reported: Vec::new(),
            versions: BTreeMap::new(),
            last_txn: 0,
        };
        player.record(Line::Snapshot(player.data().into()))?;
        Ok(player)
    }

    pub fn data(&self) -> SnapshotData {
        self.scheduler.snapshot().to_data()
    }

    pub fn play(&mut self, step: &Step) -> Result<(), Failure> {
        let jobs: Vec<Job> = self.scheduler.jobs().cloned().collect();
        match *step {
            Step::Report(ref event) => self.report(event.clone()),
            Step::Load(partition, scores) => {
                let version = self.next_version(partition);
                self.report(Event::Loaded { partition, version, scores, at_ms: self.now_ms })
            }
            Step::Advance(_, _) if jobs.is_empty() => Ok(()),
            Step::Advance(which, luck) => self.advance(which.get(&jobs), luck),
            Step::AdvanceAll(luck) => jobs.iter().try_for_each(|job| self.advance(job, luck)),
            Step::Repeat(which) => self.report(which.get(&self.reported).clone()),
            Step::Poll(by_ms) => self.poll(self.now_ms.saturating_add_signed(by_ms)).map(drop),
            Step::Restart => self.restart(&jobs),
        }
    }

    pub fn report(&mut self, event: Event) -> Result<(), Failure> {
        self.scheduler.apply(&event)?;
        self.twin.apply(&event)?;
        self.reported.push(event.clone());
        self.record(Line::Event(event))
    }

    pub fn publish(
        &mut self,
        txn: TxnId,
        partition: PartitionId,
        score: f64,
    ) -> Result<(), Failure> {
        let (version, scores) = (self.next_version(partition), Some(Scores::uniform(score)));
        self.report(Event::Published { txn, partition, version, scores, at_ms: self.now_ms })
    }

    pub fn poll(&mut self, now_ms: u64) -> Result<Decisions, Failure> {
        self.now_ms = now_ms;
        let data = self.data();
        Failure::unless_equal(
            "a restored scheduler went its own way",
            &data,
            &self.twin.snapshot().to_data(),
        )?;
        let before = equalities::reordered(data)?.at(now_ms);
        self.twin = self.restored(before.clone());
        let decisions = self.scheduler.poll(now_ms);
        Failure::unless_equal(
            "a restored scheduler polled otherwise",
            &decisions,
            &self.twin.poll(now_ms),
        )?;
        equalities::check_poll(&before, &decisions, self.scheduler.snapshot(), self.policy)?;
        self.record(Line::Poll(decisions.clone().into()))?;
        Ok(decisions)
    }

    fn advance(&mut self, job: &Job, luck: Luck) -> Result<(), Failure> {
        let (partition, started_ms, error) =
            (job.partition, job.started_ms, Some("planted".into()));
        let Some(txn) = job.txn else {
            self.last_txn += 1;
            return self.report(match luck {
                Luck::Bad => Event::BeginRefused { partition, started_ms, error },
                _ => Event::Began { partition, started_ms, txn: TxnId(self.last_txn) },
            });
        };
        let pending = job.tasks.iter().find(|task| task.state == TaskState::Pending);
        let event = match (job.state, pending.map(|task| (task.node, task.tablets[0])), luck) {
            (JobState::Running, Some((node, tablet)), _) => match luck {
                Luck::Good(_) => {
                    Event::TaskReplied { txn, node, failed_tablets: vec![], error: None }
                }
                Luck::Partial => {
                    Event::TaskReplied { txn, node, failed_tablets: vec![tablet], error }
                }
                Luck::Odd => Event::SendFailed { txn, node, error },
                Luck::Bad => Event::TaskFailed { txn, node, error },
            },
            (JobState::Committing, _, Luck::Good(_)) => Event::Committed { txn },
            (JobState::Committing, _, Luck::Bad | Luck::Partial) => {
                Event::CommitFailed { txn, error }
            }
            (JobState::Committing, _, Luck::Odd) => return self.publish(txn, partition, 20.0),
            (JobState::Committed, _, Luck::Good(score)) => {
                return self.publish(txn, partition, score);
            }
            _ => return Ok(()),
        };
        self.report(event)
    }

    fn restart(&mut self, jobs: &[Job]) -> Result<(), Failure> {
        let mut data = self.data();
        let active = jobs.iter().filter(|job| job.state != JobState::Visible);
        let active = active.filter_map(|job| {
            Some(Leftover::new(job.txn?, table_of(job.partition), job.partition))
        });
        data.leftovers.extend(active);
        (data.jobs, data.history, data.last_poll) = (Vec::new(), History::default(), None);
        // Through JSON, as a real restart would go.
        self.scheduler = self.restored(json::snapshot(json::to_string(&data))?);
        self.twin = self.restored(Snapshot::new(data.clone())?);
        self.record(Line::Snapshot(data.into()))
    }

    fn restored(&self, snapshot: Snapshot) -> Scheduler<P> {
        Scheduler::restore(snapshot).with_policy(self.policy.clone())
    }

    fn next_version(&mut self, partition: PartitionId) -> Version {
        // Above any version that a stray event names.
        let version = self.versions.entry(partition).or_insert(9);
        *version += 1;
        Version(*version)
    }

    fn record(&mut self, line: Line) -> Result<(), Failure> {
        self.laws.observe(&line)?;
        self.trace.push(line);
        Ok(())
    }
}
