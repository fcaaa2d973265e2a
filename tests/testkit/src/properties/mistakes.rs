//! What a faulty host reports. The scheduler must say so; the laws and the drain then check that it
//! neither commits what failed nor leaves a job stuck.

use super::Failure;
use super::play::Player;
use super::script::{Luck, NODES, create, table_of};
use lakepress_core::{
    Event, Job, JobState, Leftover, NodeId, PartitionId, Policy, Scores, Status, Tablet, TabletId,
    TaskState, Version,
};

/// A mistake about a job.
#[derive(Clone, Copy, Debug)]
pub enum Mistake {
    /// `began` has a `started_ms` that is off by this much.
    WrongStart(i64),
    ReplyBeforeBegan,
    ErrorWithoutTablets,
    ReplyFromOtherNode,
    /// Another transaction of the job's partition is reported after the first poll.
    LateLeftover,
    AbortedWhileCommitting,
    PublishedWithVersionRead,
    PublishedWithoutScores,
}

impl Mistake {
    pub const ALL: &[Self] = &[
        Self::WrongStart(7),
        Self::WrongStart(-7),
        Self::ReplyBeforeBegan,
        Self::ErrorWithoutTablets,
        Self::ReplyFromOtherNode,
        Self::LateLeftover,
        Self::AbortedWhileCommitting,
        Self::PublishedWithVersionRead,
        Self::PublishedWithoutScores,
    ];

    /// The state of the jobs about which a host can make this mistake.
    pub fn state(self) -> JobState {
        match self {
            Self::WrongStart(_) | Self::ReplyBeforeBegan => JobState::Starting,
            Self::ErrorWithoutTablets | Self::ReplyFromOtherNode | Self::LateLeftover => {
                JobState::Running
            }
            Self::AbortedWhileCommitting
            | Self::PublishedWithVersionRead
            | Self::PublishedWithoutScores => JobState::Committing,
        }
    }
}

impl<P: Policy + Clone> Player<'_, P> {
    pub fn make(&mut self, mistake: Mistake, job: &Job) -> Result<(), Failure> {
        let (partition, at_ms) = (job.partition, self.now_ms);
        let pending = job.tasks.iter().find(|task| task.state == TaskState::Pending);
        let txn = job.txn.unwrap_or_else(|| self.new_txn());
        let reply = |node, error: Option<&str>| Event::TaskReplied {
            txn,
            node,
            failed_tablets: Vec::new(),
            error: error.map(Into::into),
        };
        match (mistake, pending.map(|task| task.node)) {
            (Mistake::WrongStart(by_ms), _) => {
                let started_ms = job.started_ms.saturating_add_signed(by_ms);
                self.report_mistake(Event::Began { partition, started_ms, txn })
            }
            (Mistake::ReplyBeforeBegan, Some(node)) => {
                self.report_mistake(reply(node, None))?;
                let began = Event::Began { partition, started_ms: job.started_ms, txn };
                if self.apply(began)?.is_some() {
                    return Ok(());
                }
                let job = self.scheduler.jobs().find(|job| job.txn == Some(txn));
                let kept = job.is_some_and(|it| it.tasks[0].state != TaskState::Pending);
                Failure::unless(kept, || format!("the early reply for transaction {txn} was lost"))
            }
            (Mistake::ErrorWithoutTablets, Some(node)) => {
                self.report_mistake(reply(node, Some("disk full")))
            }
            // A bundled job has one answer, which the scheduler takes from any node.
            (Mistake::ReplyFromOtherNode, _) if job.aggregator.is_none() => {
                self.report_mistake(reply(NodeId(NODES + 1), None))
            }
            (Mistake::LateLeftover, _) => {
                let leftover = Leftover::new(self.new_txn(), table_of(partition), partition);
                self.report(Event::Leftover(leftover))
            }
            (Mistake::AbortedWhileCommitting, _) => {
                self.report(Event::TxnAborted { txn })?;
                let stuck =
                    self.scheduler.jobs().any(|it| it.txn == Some(txn) && it.state == job.state);
                Failure::unless(!stuck, || {
                    format!("transaction {txn} is aborted, yet still committing")
                })
            }
            (Mistake::PublishedWithVersionRead, _) => {
                let (version, scores) =
                    (job.version.unwrap_or_default(), Some(Scores::uniform(3.0)));
                self.report_mistake(Event::Published { txn, partition, version, scores, at_ms })
            }
            (Mistake::PublishedWithoutScores, _) => {
                let version = self.next_version(partition);
                self.report_mistake(Event::Published {
                    txn,
                    partition,
                    version,
                    scores: None,
                    at_ms,
                })
            }
            (_, _) => self.advance(job, Luck::Good(0.0)),
        }
    }

    /// Reports a new table backwards: its drop, a load, and only then its partition.
    pub fn introduce_backwards(&mut self, partition: PartitionId) -> Result<(), Failure> {
        let (scores, at_ms) = (Some(Scores::uniform(30.0)), self.now_ms);
        self.report_mistake(Event::TableDropped { table: table_of(partition) })?;
        self.report_mistake(Event::Loaded { partition, version: Version(2), scores, at_ms })?;
        self.report(create(partition, vec![Tablet::new(TabletId(0), NodeId(1))]))?;
        let found = self.scheduler.explain(at_ms).partition(partition);
        Failure::unless(
            found.is_some_and(|it| it.scores == scores && it.status != Status::Dropped),
            || format!("partition {partition} lost its early load, or counts as dropped"),
        )
    }

    fn report_mistake(&mut self, event: Event) -> Result<(), Failure> {
        let notice = self.apply(event)?;
        Failure::unless(notice.is_some(), || {
            "the last event is a mistake, yet got no notice".into()
        })
    }
}
