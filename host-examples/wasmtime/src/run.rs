//! A host loop on real timers.

use crate::{Component, Error, Scheduler};
use lakepress_core::driver::{Engine, Host, run_cycle};
use lakepress_core::{
    Cancel, Decisions, Event, Explanation, PartitionId, Settings, SnapshotData, TxnId,
};
use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A flood of messages must not put off the cycle for ever.
const MESSAGES_PER_CYCLE: usize = 10_000;

/// What wakes [`run`], besides its timer.
#[derive(Debug)]
#[non_exhaustive]
pub enum Message {
    /// Facts, applied as one batch.
    Events(Vec<Event>),
    /// Go on under this component, as [`Scheduler::swap`] does.
    Swap(Component),
    /// Return.
    Stop,
}

/// What [`run`] reports. It carries on after each.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// The new component has taken over.
    Swapped,
    /// The old component stays.
    SwapFailed(Error),
    /// An event was ignored, or not taken as given. Its index counts within its batch.
    Event(lakepress_core::Notice),
    /// A batch that was refused is dropped. After a fault, the events are kept and tried again.
    Failed(Error),
}

/// Milliseconds that pass in real time and never step back.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    start_ms: u64,
    started: Instant,
}

impl Clock {
    /// A clock that reads `now_ms` now.
    pub fn starting_at(now_ms: u64) -> Self {
        Self { start_ms: now_ms, started: Instant::now() }
    }

    /// The time.
    pub fn now_ms(&self) -> u64 {
        self.start_ms.saturating_add(self.started.elapsed().as_millis() as u64)
    }
}

/// Runs a cycle after messages and whenever the scheduler asks for one, until [`Message::Stop`] or
/// until every sender is gone. Gives the events that a failing component has still not taken.
pub fn run(
    scheduler: &mut Scheduler,
    host: &mut impl Host,
    clock: Clock,
    inbox: &Receiver<Message>,
    mut notify: impl FnMut(Notice),
) -> Vec<Event> {
    let mut engine = Lossless { scheduler, waiting: VecDeque::new(), notify: &mut notify };
    let (mut wake_ms, mut failing) = (Some(0), false);
    loop {
        let wait = wake_ms.map_or(Duration::MAX, |at_ms: u64| {
            Duration::from_millis(at_ms.saturating_sub(clock.now_ms()))
        });
        let first = match inbox.recv_timeout(wait) {
            Err(RecvTimeoutError::Disconnected) => Some(Message::Stop),
            message => message.ok(),
        };
        for message in first.into_iter().chain(inbox.try_iter().take(MESSAGES_PER_CYCLE)) {
            match message {
                Message::Events(events) => engine.waiting.push_back(events),
                Message::Swap(component) => {
                    let swapped = engine.scheduler.swap(&component);
                    failing &= swapped.is_err();
                    (engine.notify)(swapped.map_or_else(Notice::SwapFailed, |()| Notice::Swapped));
                }
                Message::Stop => return engine.finish(),
            }
        }
        if failing && wake_ms > Some(clock.now_ms()) {
            continue;
        }
        let cycle = run_cycle(&mut engine, host, clock.now_ms());
        failing = cycle.is_err();
        wake_ms = cycle.unwrap_or_else(|error| {
            (engine.notify)(Notice::Failed(error));
            // Asking rebuilds the sandbox, which must not use up the pause.
            let pause_ms = cycle_interval_ms(engine.scheduler);
            Some(clock.now_ms().saturating_add(pause_ms))
        });
    }
}

/// A poll that fails gives no `next_poll_ms`, so the loop falls back on polling by the timer.
fn cycle_interval_ms(scheduler: &mut Scheduler) -> u64 {
    let settings = scheduler.settings().ok().and_then(|data| Settings::new(&data).ok());
    settings.unwrap_or_default().values().cycle_interval_ms
}

/// Keeps each batch until the component has answered it. Were a `began` lost in a fault, its job
/// would hold its slots for ever.
struct Lossless<'a> {
    scheduler: &'a mut Scheduler,
    waiting: VecDeque<Vec<Event>>,
    notify: &'a mut dyn FnMut(Notice),
}

impl Lossless<'_> {
    fn deliver(&mut self) -> Result<(), Error> {
        while let Some(batch) = self.waiting.front() {
            match self.scheduler.apply_all(batch) {
                Err(refusal @ Error::Refused(_)) => (self.notify)(Notice::Failed(refusal)),
                answer => answer?.into_iter().map(Notice::Event).for_each(&mut self.notify),
            }
            self.waiting.pop_front();
        }
        Ok(())
    }

    fn finish(mut self) -> Vec<Event> {
        if let Err(error) = self.deliver() {
            (self.notify)(Notice::Failed(error));
        }
        self.waiting.into_iter().flatten().collect()
    }
}

impl Engine for Lossless<'_> {
    type Error = Error;

    fn apply_all(&mut self, outcomes: &[Event]) -> Result<Vec<lakepress_core::Notice>, Error> {
        let answer = self.deliver().and_then(|()| self.scheduler.apply_all(outcomes));
        if let Err(Error::Fault(_)) = answer {
            self.waiting.push_back(outcomes.to_vec());
        }
        answer
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, Error> {
        self.deliver()?;
        self.scheduler.poll(now_ms)
    }

    fn save(&mut self) -> Result<SnapshotData, Error> {
        self.deliver()?;
        self.scheduler.save()
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<(), Error> {
        self.deliver()?;
        self.scheduler.load(snapshot)
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, Error> {
        self.deliver()?;
        self.scheduler.cancel_job(txn)
    }

    fn explain_partition(
        &mut self,
        now_ms: u64,
        id: PartitionId,
    ) -> Result<Option<Explanation>, Error> {
        self.deliver()?;
        self.scheduler.explain_partition(now_ms, id)
    }

    fn refusal<'a>(&self, error: &'a Error) -> Option<&'a lakepress_core::Error> {
        self.scheduler.refusal(error)
    }
}
