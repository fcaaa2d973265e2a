//! Plays a script as a host whose every outcome arrives whenever the script says.

use super::script::{FIRST_NEWCOMER, Luck, Step, table_of};
use super::{Failure, equalities};
use crate::{Law, Laws, START_MS, Violation};
use lakepress_core::trace::Line;
use lakepress_core::{
    Decisions, Event, History, Job, JobState, Leftover, Notice, PartitionId, Policy, Reason,
    Scheduler, Scores, Settings, Snapshot, SnapshotData, TabletId, TabletStats, TaskState, TxnId,
    Version, json,
};
use std::collections::BTreeMap;

pub struct Player<'a, P> {
    pub scheduler: Scheduler<P>,
    pub now_ms: u64,
    pub trace: Vec<Line>,
    /// The partition that a failure is about, where that is known.
    pub subject: Option<PartitionId>,
    /// A planted bug: how the schedulers, but not the laws, misread each event.
    pub misread: fn(&mut Event),
    policy: &'a P,
    /// Gets the same calls, but is restored from a snapshot before each poll.
    twin: Scheduler<P>,
    laws: Laws,
    reported: Vec<Event>,
    versions: BTreeMap<PartitionId, u64>,
    /// The partition and time of each start that was given up and has had no answer since.
    hung_begins: Vec<(PartitionId, u64)>,
    last_txn: u64,
    newcomers: u64,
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
            subject: None,
            misread: |_| {},
            hung_begins: Vec::new(),
            last_txn: 0,
            newcomers: 0,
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
            Step::Stats(partition, versions_ago, ref tablets) => {
                let version = self.versions.get(&partition).map_or(1, |it| it - versions_ago);
                let stats = |(&(score, bytes), id)| TabletStats::new(TabletId(id), score, bytes);
                let tablets = tablets.iter().zip((0..4).rev()).map(stats).collect();
                self.report(Event::TabletStats { partition, version: Version(version), tablets })
            }
            Step::Progress(done) => jobs.iter().try_for_each(|job| {
                let (txn, node) = (job.txn.unwrap_or_default(), job.tasks[0].node);
                self.report(Event::TaskProgress { txn, node, done, at_ms: self.now_ms })
            }),
            Step::AnswerHungBegins(luck) => std::mem::take(&mut self.hung_begins)
                .into_iter()
                .try_for_each(|(partition, started_ms)| self.begin(partition, started_ms, luck)),
            Step::Mistake(mistake) => match jobs.iter().find(|job| job.state == mistake.state()) {
                Some(job) => self.make(mistake, job),
                None => Ok(()),
            },
            Step::Newcomer => {
                self.newcomers += 1;
                self.introduce_backwards(PartitionId(FIRST_NEWCOMER + self.newcomers))
            }
            Step::Repeat(which) => self.report(which.get(&self.reported).clone()),
            Step::Poll(by_ms) => self.poll(self.now_ms.saturating_add_signed(by_ms)).map(drop),
            Step::Restart => self.restart(&jobs),
        }
    }

    pub fn report(&mut self, event: Event) -> Result<(), Failure> {
        self.apply(event).map(drop)
    }

    pub fn apply(&mut self, event: Event) -> Result<Option<Notice>, Failure> {
        let mut read = event.clone();
        (self.misread)(&mut read);
        self.reported.push(event.clone());
        self.record(Line::Event(event))?;
        let notice = self.scheduler.apply(&read)?;
        let twins = self.twin.apply(&read)?;
        Failure::unless_equal("a restored scheduler gave another notice", &notice, &twins)?;
        Ok(notice)
    }

    pub fn new_txn(&mut self) -> TxnId {
        self.last_txn += 1;
        TxnId(self.last_txn)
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
        let starts: Vec<_> = data.jobs.iter().map(|job| (job.partition, job.started_ms)).collect();
        let before = equalities::reordered(data)?.at(now_ms);
        self.twin = self.restored(before.clone());
        let decisions = self.scheduler.poll(now_ms);
        // The laws come second, since they take for granted that the policy has no hidden state.
        let lawful = self.record(Line::Poll(decisions.clone().into()));
        Failure::unless_equal(
            "a restored scheduler polled otherwise",
            &decisions,
            &self.twin.poll(now_ms),
        )?;
        lawful?;
        equalities::check_poll(&before, &decisions, self.scheduler.snapshot(), self.policy)?;
        for skip in decisions.skips.iter().filter(|skip| skip.reason == Reason::BEGIN_TIMED_OUT) {
            self.hung_begins.extend(starts.iter().find(|start| start.0 == skip.partition));
        }
        Ok(decisions)
    }

    fn begin(
        &mut self,
        partition: PartitionId,
        started_ms: u64,
        luck: Luck,
    ) -> Result<(), Failure> {
        let event = match luck {
            Luck::Bad => {
                Event::BeginRefused { partition, started_ms, error: Some("planted".into()) }
            }
            _ => Event::Began { partition, started_ms, txn: self.new_txn() },
        };
        self.report(event)
    }

    pub fn advance(&mut self, job: &Job, luck: Luck) -> Result<(), Failure> {
        let (partition, error) = (job.partition, Some("planted".into()));
        let Some(txn) = job.txn else { return self.begin(partition, job.started_ms, luck) };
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
            (JobState::Committing, _, Luck::Bad) => Event::CommitFailed { txn, error },
            (JobState::Committing, _, Luck::Partial) => Event::CommitUnknown { txn, error },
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
        (data.abandoned, self.hung_begins) = (Vec::new(), Vec::new());
        // Through JSON, as a real restart would go.
        self.scheduler = self.restored(json::snapshot(json::to_string(&data))?);
        self.twin = self.restored(Snapshot::new(data.clone())?);
        self.record(Line::Snapshot(data.into()))
    }

    fn restored(&self, snapshot: Snapshot) -> Scheduler<P> {
        Scheduler::restore(snapshot).with_policy(self.policy.clone())
    }

    pub fn next_version(&mut self, partition: PartitionId) -> Version {
        // Above any version that a stray event names.
        let version = self.versions.entry(partition).or_insert(9);
        *version += 1;
        Version(*version)
    }

    fn record(&mut self, line: Line) -> Result<(), Failure> {
        let observed = self.laws.observe(&line);
        self.trace.push(line);
        // Other partitions use up the budget and the limit too.
        let is_own = |violation: &&Violation| !matches!(violation.law, Law::Budget | Law::Limit);
        self.subject = observed.as_ref().err().filter(is_own).and_then(|it| it.partition);
        Ok(observed?)
    }
}
