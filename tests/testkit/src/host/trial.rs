//! One scenario, played to its end.

use super::ledger::Ledger;
use super::scenario::{Incident, Scenario};
use super::{Backend, TestedHost};
use crate::{Failure, Laws, START_MS};
use lakepress_core::driver::{Engine, run_cycle};
use lakepress_core::explain::Span;
use lakepress_core::trace::Line;
use lakepress_core::{
    Cancel, Decisions, Error, Event, Explanation, JobState, Notice, PartitionId, Scheduler,
    Settings, SnapshotData, TxnId,
};

/// After the last load a trial waits for this many task time-outs, since several tasks may hang in turn.
const TIMEOUTS_TO_SETTLE: u64 = 8;
const HOUR_MS: u64 = 3_600_000;
/// A host that needs more cycles than this for a dozen loads is spinning.
const MAX_CYCLES: usize = 20_000;
const STORY_LINES: usize = 14;

/// A scheduler that checks all that passes through it against the ledger.
struct Watched {
    scheduler: Scheduler,
    laws: Laws,
    backend: Backend,
}

struct Trial<'a, H, S> {
    start: &'a S,
    settings: &'a Settings,
    backend: Backend,
    host: H,
    engine: Watched,
    cycles: usize,
}

pub fn run<H: TestedHost>(
    start: &impl Fn(Backend) -> H,
    settings: &Settings,
    scenario: &Scenario,
) -> Result<(), Failure> {
    let backend = Backend::new(Ledger::new(scenario));
    let (engine, host) = (Watched::new(settings, &backend)?, start(backend.clone()));
    let mut trial = Trial { start, settings, backend: backend.clone(), host, engine, cycles: 0 };
    if let Err(error) = trial.play(scenario) {
        backend
            .ledger()
            .mistake
            .get_or_insert((None, format!("the scheduler refused an event: {error}")));
    }
    let ledger = backend.ledger();
    let Some((partition, mistake)) = &ledger.mistake else { return Ok(()) };
    Err(Failure(format!("{mistake}\n{}", story(&ledger, *partition))))
}

impl<H: TestedHost, S: Fn(Backend) -> H> Trial<'_, H, S> {
    fn play(&mut self, scenario: &Scenario) -> Result<(), Error> {
        for &(pause_ms, incident) in &scenario.incidents {
            self.run_for(pause_ms, |_| false)?;
            if self.backend.ledger().mistake.is_some() {
                return Ok(());
            }
            match incident {
                Incident::Load(partition) => {
                    let loaded = self.backend.ledger().load(PartitionId(partition));
                    self.engine.apply_all(&[loaded])?;
                }
                Incident::Restart => {
                    self.backend.ledger().tell(None, "the host restarts".into());
                    self.engine = Watched::new(self.settings, &self.backend)?;
                    self.host = (self.start)(self.backend.clone());
                }
            }
        }
        let timeout_ms = self.settings.values().task_timeout_ms;
        let settle_ms = HOUR_MS.max(timeout_ms).min(1_000 * HOUR_MS) * TIMEOUTS_TO_SETTLE;
        self.run_for(settle_ms, |trial| {
            let answers_to_come = !trial.backend.ledger().answers_due_ms.is_empty();
            !answers_to_come && trial.unfinished().is_none()
        })?;
        if let Some((partition, what)) = self.unfinished() {
            let mistake = format!("{} after the last load, {what}", Span(settle_ms));
            self.backend.ledger().mistake.get_or_insert((Some(partition), mistake));
        }
        Ok(())
    }

    fn run_for(&mut self, length_ms: u64, done: impl Fn(&Self) -> bool) -> Result<(), Error> {
        let began_ms = self.backend.now_ms();
        loop {
            let now_ms = self.backend.now_ms();
            self.backend.ledger().answers_due_ms.retain(|due_ms| *due_ms > now_ms);
            self.host.wake(&mut self.engine)?;
            let next_poll_ms = run_cycle(&mut self.engine, &mut self.host, now_ms)?;
            self.cycles += 1;
            let is_over = now_ms >= began_ms + length_ms || done(self);
            let mut ledger = self.backend.ledger();
            if self.cycles > MAX_CYCLES {
                ledger.mistake.get_or_insert((
                    None,
                    format!("the host is still busy after {MAX_CYCLES} cycles"),
                ));
            }
            if is_over || ledger.mistake.is_some() {
                return Ok(());
            }
            // The host's own timers are unknown here, so it is woken at growing intervals too.
            let timer_ms = now_ms + ((now_ms - began_ms) / 20).max(1_000);
            let wakes_ms = [next_poll_ms, ledger.answers_due_ms.first().copied()];
            let wake_ms = wakes_ms.into_iter().flatten().fold(timer_ms, u64::min);
            ledger.now_ms = wake_ms.clamp(now_ms, began_ms + length_ms);
        }
    }

    fn unfinished(&self) -> Option<(PartitionId, String)> {
        let (ledger, scheduler) = (self.backend.ledger(), &self.engine.scheduler);
        if let Some(job) = scheduler.jobs().next() {
            let waits_for = match job.state {
                JobState::Starting => "the answer to its begin",
                JobState::Running => "a node's answer, or the host's timer for `task_timeout_ms`",
                JobState::Committing => "the answer to its commit",
                _ => "`published`",
            };
            return Some((
                job.partition,
                format!("the job of partition {} still waits for {waits_for}", job.partition),
            ));
        }
        if let Some(left) = ledger.leftovers().first() {
            return Some((left.partition, format!("transaction {} is still open", left.txn)));
        }
        let partition = ledger.uncompacted()?;
        let reason = scheduler.explain(ledger.now_ms).partition(partition)?.reason;
        Some((partition, format!("partition {partition} is not compacted: {}", reason.meaning())))
    }
}

/// The last things that happened to the partition, or to any.
fn story(ledger: &Ledger, partition: Option<PartitionId>) -> String {
    let concerns = |of: &Option<_>| partition.is_none() || of.is_none() || *of == partition;
    let lines: Vec<_> = ledger.story.iter().filter(|(_, of, _)| concerns(of)).collect();
    let last = lines[lines.len().saturating_sub(STORY_LINES)..].iter().map(|(at_ms, of, line)| {
        let subject = of.map_or(String::new(), |partition| format!("partition {partition}: "));
        format!("{:>8}  {subject}{line}", Span(at_ms - START_MS).to_string())
    });
    last.collect::<Vec<_>>().join("\n")
}

impl Watched {
    fn new(settings: &Settings, backend: &Backend) -> Result<Self, Error> {
        let mut scheduler = Scheduler::new(settings.clone(), backend.now_ms());
        scheduler.apply_all(&backend.ledger().facts())?;
        let mut watched = Self { scheduler, laws: Laws::default(), backend: backend.clone() };
        watched.observe(&Line::Snapshot(watched.scheduler.to_data().into()));
        Ok(watched)
    }

    fn observe(&mut self, line: &Line) {
        if let Err(violation) = self.laws.observe(line) {
            self.backend.ledger().mistake.get_or_insert((None, violation.to_string()));
        }
    }
}

impl Engine for Watched {
    type Error = Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<Vec<Notice>, Error> {
        let notices = self.scheduler.apply_all(events)?;
        for event in events {
            self.backend.ledger().check_report(event);
            self.observe(&Line::Event(event.clone()));
        }
        if let Some(notice) = notices.iter().find(|notice| notice.is_mistake()) {
            self.backend.ledger().mistake.get_or_insert((None, notice.message.clone()));
        }
        Ok(notices)
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, Error> {
        let decisions = self.scheduler.poll(now_ms);
        self.observe(&Line::Poll(decisions.clone().into()));
        self.backend.ledger().check_decisions(&decisions);
        Ok(decisions)
    }

    fn save(&mut self) -> Result<SnapshotData, Error> {
        self.scheduler.save()
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<(), Error> {
        self.scheduler.load(snapshot)?;
        self.observe(&Line::Snapshot(self.scheduler.to_data().into()));
        Ok(())
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, Error> {
        self.scheduler.cancel_job(txn)
    }

    fn explain_partition(
        &mut self,
        now_ms: u64,
        partition: PartitionId,
    ) -> Result<Option<Explanation>, Error> {
        self.scheduler.explain_partition(now_ms, partition)
    }

    fn refusal<'a>(&self, error: &'a Error) -> Option<&'a Error> {
        Some(error)
    }
}
