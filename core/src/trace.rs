//! Recording a scheduler's life, and running it again.

use crate::driver::Engine;
use crate::explain::Explanation;
use crate::model::{
    Alert, Cancel, Decisions, Error, ErrorCode, Event, Notice, PartitionId, Reason, SnapshotData,
    TxnId,
};
use crate::scheduler::Scheduler;
use crate::select::{BuiltIn, Policy};
use crate::settings::Settings;
use crate::state::Snapshot;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

/// One line of a trace, which is stored as JSON Lines.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "TraceLine"))]
#[non_exhaustive]
pub enum Line {
    /// A scheduler starts from this: the first line, and each restart. Its `format` is the trace's.
    Snapshot(Box<SnapshotData>),
    /// An event that it accepted.
    Event(Event),
    /// What a poll decided.
    Poll(Box<Decisions>),
}

/// Leaves idle polls out of a trace. Of each run of them it keeps the first and the last, which is
/// all that a replay needs to reach the same state.
#[derive(Clone, Debug, Default)]
pub struct IdleFilter {
    /// The gate and alerts of the last line, if that was an idle poll.
    idle: Option<(Option<Reason>, Vec<Alert>)>,
    held: Option<Line>,
}

impl IdleFilter {
    /// Takes the next line, and hands those that are kept to `write`.
    pub fn push(&mut self, line: Line, mut write: impl FnMut(Line)) {
        let idle = match &line {
            Line::Poll(poll) if poll.is_empty() && !poll.housekeeping => {
                Some((poll.gate.clone(), poll.alerts.clone()))
            }
            _ => None,
        };
        if idle.is_some() && idle == self.idle {
            self.held = Some(line);
        } else {
            self.held.take().into_iter().chain([line]).for_each(&mut write);
            self.idle = idle;
        }
    }

    /// The latest idle poll, if it is being held back. Write it when the trace ends.
    pub fn flush(&mut self) -> Option<Line> {
        self.held.take()
    }
}

/// An [`Engine`] that hands all that happens to it to `write`, except idle polls.
#[derive(Clone, Debug)]
pub struct Recorder<E, W> {
    engine: E,
    write: W,
    filter: IdleFilter,
}

impl<E: Engine, W: FnMut(Line)> Recorder<E, W> {
    /// `start` is the engine's snapshot now.
    pub fn new(engine: E, start: SnapshotData, mut write: W) -> Self {
        write(Line::Snapshot(Box::new(start)));
        Self { engine, write, filter: IdleFilter::default() }
    }

    /// The engine, for questions that change nothing.
    pub fn engine(&self) -> &E {
        &self.engine
    }

    /// The engine, for questions that need it mutably, as one in a sandbox does. What is applied or
    /// polled through this is not recorded.
    ///
    /// ```
    /// use lakepress_core::{Scheduler, Settings, trace::Recorder};
    ///
    /// let scheduler = Scheduler::new(Settings::default(), 0);
    /// let (start, mut lines) = (scheduler.snapshot().to_data(), 0);
    /// let mut recorder = Recorder::new(scheduler, start, |_| lines += 1);
    /// assert_eq!(recorder.engine_mut().poll(7).now_ms, 7);
    /// assert_eq!(lines, 1);
    /// ```
    pub fn engine_mut(&mut self) -> &mut E {
        &mut self.engine
    }

    /// Writes the latest idle poll, if it is being held back.
    pub fn flush(&mut self) {
        self.filter.flush().into_iter().for_each(&mut self.write);
    }

    /// Stops recording.
    pub fn into_parts(mut self) -> (E, W) {
        self.flush();
        (self.engine, self.write)
    }
}

impl<E: Engine, W: FnMut(Line)> Engine for Recorder<E, W> {
    type Error = E::Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<Vec<Notice>, E::Error> {
        let notices = self.engine.apply_all(events)?;
        events
            .iter()
            .for_each(|event| self.filter.push(Line::Event(event.clone()), &mut self.write));
        Ok(notices)
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, E::Error> {
        let decisions = self.engine.poll(now_ms)?;
        self.filter.push(Line::Poll(Box::new(decisions.clone())), &mut self.write);
        Ok(decisions)
    }

    fn save(&mut self) -> Result<SnapshotData, E::Error> {
        self.engine.save()
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<(), E::Error> {
        self.engine.load(snapshot)?;
        // The engine's own document names its rules and its policy, which the given one need not.
        self.filter.push(Line::Snapshot(Box::new(self.engine.save()?)), &mut self.write);
        Ok(())
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, E::Error> {
        self.engine.cancel_job(txn)
    }

    fn explain_partition(
        &mut self,
        now_ms: u64,
        partition: PartitionId,
    ) -> Result<Option<Explanation>, E::Error> {
        self.engine.explain_partition(now_ms, partition)
    }

    fn refusal<'a>(&self, error: &'a E::Error) -> Option<&'a Error> {
        self.engine.refusal(error)
    }
}

/// Runs a trace again, a line at a time.
#[derive(Clone, Debug)]
pub struct Replay<P = BuiltIn> {
    scheduler: Option<Scheduler<P>>,
    policy: P,
    /// The revision of the rules that recorded the lines since the last snapshot.
    rules: u32,
    /// The user's own policy that decided them, if it is not the one given.
    other_policy: Option<String>,
    /// Once a poll was followed, what was learned differs from the recording's.
    followed: Option<Followed>,
}

/// What became of one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// A scheduler was started from it.
    Restored,
    /// Its event was applied, with this notice.
    Applied(Option<Notice>),
    /// Its poll was decided again, in the same way.
    Matched,
    /// Its poll was decided again, and this is what came out instead.
    Differed(Box<Decisions>),
    /// Its poll was booked as recorded, since it cannot be decided again here.
    Followed(Followed),
}

/// Why the polls of a trace cannot be decided again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Followed {
    /// A user's own policy of this name decided them.
    OwnPolicy(String),
    /// The `adaptive` of an earlier release decided them.
    EarlierAdaptive,
    /// An earlier release did not back off a start that was slow to fail.
    EarlierRules,
}

impl core::fmt::Display for Followed {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::OwnPolicy(name) => write!(f, "they were decided by your own policy, {name}"),
            Self::EarlierAdaptive => f.write_str(
                "they were decided by the `adaptive` of an earlier release, which counted a node's \
                 load in tablets; today's counts it in predicted seconds, and so decides otherwise",
            ),
            Self::EarlierRules => f.write_str(
                "an earlier release decided them, which did not back off a start that was slow \
                 to fail, or give up one that hung",
            ),
        }
    }
}

impl Default for Replay {
    fn default() -> Self {
        Self::with_policy(BuiltIn)
    }
}

impl<P: Policy + Clone> Replay<P> {
    /// For a trace that was recorded under a policy of your own.
    pub fn with_policy(policy: P) -> Self {
        Self {
            scheduler: None,
            policy,
            rules: SnapshotData::RULES,
            other_policy: None,
            followed: None,
        }
    }

    /// Takes the next line. For a poll it gives the decisions made now, to compare with the line's.
    pub fn step(&mut self, line: &Line) -> Result<Option<Decisions>, Error> {
        match (line, &mut self.scheduler) {
            (Line::Poll(recorded), Some(scheduler)) => Ok(Some(scheduler.poll(recorded.now_ms))),
            _ => self.verify(line).map(|_| None),
        }
    }

    /// Takes the next line, and says what became of it. Unlike [`step`](Self::step), it knows which
    /// polls cannot be decided again, and books those as recorded.
    pub fn verify(&mut self, line: &Line) -> Result<Step, Error> {
        let no_start = || Error::new(ErrorCode::Shape, "", "a trace starts with a `snapshot` line");
        match line {
            Line::Snapshot(data) => {
                let snapshot = Snapshot::new((**data).clone()).map_err(|e| e.within("snapshot"))?;
                let mut scheduler = Scheduler::restore(snapshot).with_policy(self.policy.clone());
                self.other_policy = data.policy.clone().filter(|_| self.policy.name().is_none());
                if self.other_policy.is_some() {
                    scheduler.set_policy_name(self.other_policy.clone());
                }
                (self.scheduler, self.rules, self.followed) = (Some(scheduler), data.rules, None);
                Ok(Step::Restored)
            }
            Line::Event(event) => {
                let scheduler = self.scheduler.as_mut().ok_or_else(no_start)?;
                scheduler.apply(event).map(Step::Applied).map_err(|error| error.within("event"))
            }
            Line::Poll(recorded) => {
                self.followed = self.followed.take().or_else(|| self.cannot_decide(recorded));
                let scheduler = self.scheduler.as_mut().ok_or_else(no_start)?;
                if let Some(why) = &self.followed {
                    return scheduler.follow(recorded).map(|()| Step::Followed(why.clone()));
                }
                let decided = scheduler.poll(recorded.now_ms);
                let same = agree(&decided, recorded, self.rules);
                Ok(if same { Step::Matched } else { Step::Differed(Box::new(decided)) })
            }
        }
    }

    /// The scheduler as of the last line taken.
    pub fn scheduler(&self) -> Option<&Scheduler<P>> {
        self.scheduler.as_ref()
    }

    fn cannot_decide(&self, recorded: &Decisions) -> Option<Followed> {
        if let Some(name) = &self.other_policy {
            return Some(Followed::OwnPolicy(name.clone()));
        }
        let scheduler = self.scheduler.as_ref().filter(|_| self.rules < SnapshotData::RULES)?;
        let settings: &Settings = scheduler.settings();
        if settings.values().learns() || settings.notes().next().is_some() {
            return Some(Followed::EarlierAdaptive);
        }
        // The earlier rules waited for a begin for ever, and set no delay after a refusal.
        let mut unbegun = scheduler.jobs().filter(|job| job.txn.is_none() || job.error.is_some());
        let may_differ = unbegun.any(|job| job.started_ms != recorded.now_ms);
        let differs =
            || !agree(&scheduler.what_if(settings, recorded.now_ms), recorded, self.rules);
        (may_differ && differs()).then_some(Followed::EarlierRules)
    }
}

/// Earlier rules had fewer alerts, and so fewer reasons to be woken.
fn agree(decided: &Decisions, recorded: &Decisions, rules: u32) -> bool {
    let Decisions { alerts, next_poll_ms, housekeeping, .. } = recorded;
    let (alerts, next_poll_ms, housekeeping) = (alerts.clone(), *next_poll_ms, *housekeeping);
    decided == recorded
        || rules < SnapshotData::RULES
            && Decisions { alerts, next_poll_ms, housekeeping, ..decided.clone() } == *recorded
}
