//! The loop.

use super::clock::Clock;
use super::effects::{Done, Effects, STOPPING};
use super::handle::{Handle, Request};
use super::metrics::Metrics;
use super::{Catalog, Failure, Nodes, Transactions, Unfinished};
use crate::locked;
use anyhow::{Context, Result};
use lakepress_core::driver::{Engine, Host, Outcome, finish_begin, run_cycle};
use lakepress_core::trace::{Line, Recorder};
use lakepress_core::{
    Event, JobState, NodeId, Notice, Settings, SettingsData, Snapshot, TaskState,
};
use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{sleep_until, timeout};
use tracing::{debug, info, warn};

/// How long a shutdown waits for transactions to end. The next leader finishes the rest.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);
/// Requests taken before one poll, so that a flood of them cannot put polls off.
const BATCH: usize = 1024;

/// A scheduler that is ready to [`run`](Self::run).
#[derive(Debug)]
pub struct Driver {
    requests: mpsc::UnboundedReceiver<Request>,
    handle: Handle,
}

type Sinks = Arc<Mutex<Vec<mpsc::Sender<Line>>>>;

struct Loop<E, C, T, N> {
    engine: Recorder<E, Box<dyn FnMut(Line) + Send>>,
    sinks: Sinks,
    effects: Effects<C, T, N>,
    /// Whether the core has heard anything since its last poll.
    poll_due: bool,
}

impl Default for Driver {
    fn default() -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        Self { requests, handle: Handle(sender) }
    }
}

impl Driver {
    /// A handle. What it is given before the driver runs waits until then.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Leads with a fresh `engine` until `shutdown` completes. Then it aborts the jobs that are
    /// still on nodes and lets commits finish.
    ///
    /// It fails if the start-up facts cannot be read, or if the engine itself fails.
    pub async fn run(
        mut self,
        mut engine: impl Engine<Error: Error + Send + Sync + 'static>,
        catalog: impl Catalog,
        transactions: impl Transactions,
        nodes: impl Nodes,
        shutdown: impl Future<Output = ()>,
    ) -> Result<()> {
        let snapshot = Snapshot::new(engine.save()?)?;
        let sinks = Sinks::default();
        let shared = sinks.clone();
        let write = move |line: Line| {
            locked(&shared).retain(|sink| sink.try_send(line.clone()).is_ok());
        };
        let mut state = Loop {
            engine: Recorder::new(engine, snapshot.to_data(), Box::new(write)),
            sinks,
            effects: Effects {
                catalog,
                transactions: Arc::new(transactions),
                nodes: Arc::new(nodes),
                settings: snapshot.settings().clone(),
                clock: Clock::start(),
                metrics: Metrics::default(),
                aborts: HashMap::new(),
                open_aborts: HashMap::new(),
                stopping: false,
                tasks: JoinSet::new(),
                requests: JoinSet::new(),
            },
            poll_due: true,
        };
        state.recover().await?;
        state.lead(&mut self.requests, shutdown).await?;
        drop(self);
        state.engine.flush();
        locked(&state.sinks).clear();
        timeout(SHUTDOWN_TIMEOUT, state.wind_down()).await.unwrap_or_else(|_| {
            warn!("some calls did not end in time; the next leader will end their transactions");
            Ok(())
        })
    }
}

impl<E: Engine<Error: Error + Send + Sync + 'static>, C: Catalog, T: Transactions, N: Nodes>
    Loop<E, C, T, N>
{
    /// Tells the core what exists and what an earlier leader left, and sets about ending the latter.
    async fn recover(&mut self) -> Result<()> {
        let facts = self.effects.catalog.facts().await.context("cannot read the catalog")?;
        self.engine.apply_all(&facts).context("the scheduler refused the catalog")?;
        let unfinished = self.effects.transactions.unfinished().await;
        let nodes: Vec<NodeId> = facts
            .iter()
            .filter_map(|fact| if let Event::Node { node, .. } = fact { Some(*node) } else { None })
            .collect();
        let abort_opens_gate = !self.effects.settings.values().restart_gate_needs_publish;
        for Unfinished { leftover, committed } in unfinished.context("cannot read transactions")? {
            let (txn, partition) = (leftover.txn, leftover.partition);
            info!(txn = txn.0, partition = partition.0, committed, "found a leftover");
            if committed {
                self.effects.publish(txn, partition);
            } else {
                nodes.iter().for_each(|node| self.effects.cancel(txn, *node));
                // Under `restart_gate_needs_publish` an aborted leftover would hold the gate for
                // ever, so the transaction is aborted here and never reported.
                if !abort_opens_gate && self.effects.transactions.abort(txn).await.is_ok() {
                    continue;
                }
                self.effects.discard(txn, partition, true);
            }
            if committed || abort_opens_gate {
                self.apply(&[Event::Leftover(leftover)])?;
            }
        }
        Ok(())
    }

    async fn lead(
        &mut self,
        requests: &mut mpsc::UnboundedReceiver<Request>,
        shutdown: impl Future<Output = ()>,
    ) -> Result<()> {
        let mut shutdown = std::pin::pin!(shutdown);
        let mut next_poll_ms = None;
        loop {
            // Everything that has already arrived is applied first, so that one poll covers it.
            for request in std::iter::from_fn(|| requests.try_recv().ok()).take(BATCH) {
                self.answer(request)?;
            }
            while let Some(event) = self.effects.tasks.try_join_next() {
                self.apply(&[event?])?;
            }
            while let Some(done) = self.effects.requests.try_join_next() {
                self.finish(done?)?;
            }
            if std::mem::take(&mut self.poll_due) {
                let now_ms = self.effects.clock.now_ms();
                next_poll_ms = run_cycle(&mut self.engine, &mut self.effects, now_ms)?;
            }
            tokio::select! {
                () = &mut shutdown => return Ok(()),
                () = sleep_until(self.effects.clock.wake(next_poll_ms)) => self.poll_due = true,
                Some(request) = requests.recv() => self.answer(request)?,
                Some(event) = self.effects.tasks.join_next() => self.apply(&[event?])?,
                Some(done) = self.effects.requests.join_next() => self.finish(done?)?,
            }
        }
    }

    fn apply(&mut self, events: &[Event]) -> Result<(), E::Error> {
        let notices = self.engine.apply_all(events)?;
        self.applied(&notices);
        Ok(())
    }

    fn applied(&mut self, notices: &[Notice]) {
        self.poll_due = true;
        for notice in notices {
            self.effects.metrics.ignored_events.inc_by(notice.ignored.into());
            if notice.is_mistake() {
                warn!(%notice, "event not taken as given");
            } else {
                debug!(%notice, "event not taken as given");
            }
        }
    }

    fn finish(&mut self, done: Done) -> Result<(), E::Error> {
        let event = match done {
            Done::Begin(start, Ok(txn)) => {
                let (partition, version) = (start.partition.0, start.version.0);
                info!(txn = txn.0, partition, version, reason = %start.reason, "job started");
                let begun = Outcome::Done(txn);
                let notices = finish_begin(&mut self.engine, &mut self.effects, &start, begun)?;
                self.applied(&notices);
                return Ok(());
            }
            Done::Begin(start, Err(error)) => {
                warn!(partition = start.partition.0, %error, "begin refused");
                self.effects.metrics.refused_begins.inc();
                start.refused(error.to_string())
            }
            Done::Commit(txn, partition, Ok(())) => {
                self.effects.publish(txn, partition);
                Event::Committed { txn }
            }
            Done::Commit(txn, _, Err(Failure::Refused(error))) => {
                Event::CommitFailed { txn, error: Some(error) }
            }
            Done::Commit(txn, _, Err(Failure::Unknown(error))) => {
                warn!(txn = txn.0, error, "the commit may or may not have happened");
                Event::CommitUnknown { txn, error: Some(error) }
            }
            Done::Abort(attempt, outcome) => match self.effects.aborted(&attempt, outcome) {
                Some(event) => event,
                None => return Ok(()),
            },
            Done::Event(event) => event,
            Done::Nothing => return Ok(()),
        };
        self.apply(&[event])
    }

    /// Sending an answer fails only if its caller has gone away, which is no error.
    fn answer(&mut self, request: Request) -> Result<()> {
        let now_ms = self.effects.clock.now_ms();
        match request {
            Request::Report(event) => match self.apply(std::slice::from_ref(&event)) {
                Ok(()) if matches!(event, Event::Configure(_)) => {
                    self.effects.settings = Settings::new(&self.engine.save()?.settings)?;
                }
                Ok(()) => {}
                Err(error) if self.engine.refusal(&error).is_some() => {
                    warn!(%error, "event refused");
                    self.effects.metrics.refused_events.inc();
                }
                Err(fault) => return Err(fault.into()),
            },
            Request::Configure(changes, answer) => {
                let changed = self.effects.settings.changed(&changes);
                if let Ok(settings) = &changed {
                    info!(changes = lakepress_core::json::to_string(&changes), "settings changed");
                    self.apply(&[Event::Configure(changes)])?;
                    self.effects.settings = settings.clone();
                }
                drop(answer.send(changed));
            }
            Request::Settings(answer) => drop(answer.send(self.effects.settings.clone())),
            Request::Snapshot(answer) => {
                drop(answer.send(Snapshot::new(self.engine.save()?)?.at(now_ms)));
            }
            Request::Explain(partition, answer) => {
                drop(answer.send(self.engine.explain_partition(now_ms, partition)?));
            }
            Request::Cancel(txn, answer) => {
                let cancel = self.engine.cancel_job(txn)?;
                let nodes = cancel.map(|cancel| cancel.nodes).unwrap_or_default();
                info!(txn = txn.0, nodes = nodes.len(), "cancel requested");
                nodes.iter().for_each(|node| self.effects.cancel(txn, *node));
                drop(answer.send(nodes));
            }
            Request::Metrics(answer) => {
                drop(answer.send(self.effects.metrics.text(&self.engine.save()?)))
            }
            Request::Record(sink) => {
                // The recorder may be holding back an idle poll, which is older than this snapshot.
                self.engine.flush();
                let start = self.engine.save()?;
                if sink.try_send(Line::Snapshot(Box::new(start))).is_ok() {
                    locked(&self.sinks).push(sink);
                }
            }
        }
        Ok(())
    }

    /// Has the core end the open transactions, to spare the next leader, and start no more.
    async fn wind_down(&mut self) -> Result<()> {
        self.effects.stopping = true;
        self.effects.tasks.abort_all();
        let no_starts = SettingsData::default().with("lake_compaction_max_tasks", 0);
        // A failed send aborts its job under any settings, and this has the job's nodes told.
        let mut events = vec![Event::Configure(no_starts.with("cancel_half_sent_jobs", true))];
        for job in self.engine.save()?.jobs {
            let pending = job.tasks.iter().find(|task| task.state == TaskState::Pending);
            if let (Some(txn), JobState::Running, Some(task)) = (job.txn, job.state, pending) {
                self.effects.cancel(txn, task.node);
                events.push(Event::SendFailed {
                    txn,
                    node: task.node,
                    error: Some(STOPPING.into()),
                });
            }
        }
        self.apply(&events)?;
        loop {
            let now_ms = self.effects.clock.now_ms();
            let next_poll_ms = run_cycle(&mut self.engine, &mut self.effects, now_ms)?;
            // The next leader learns from the store whether a commit of unknown outcome happened.
            if self.effects.requests.is_empty() && self.engine.save()?.retries.is_empty() {
                return Ok(());
            }
            tokio::select! {
                () = sleep_until(self.effects.clock.wake(next_poll_ms)) => {}
                Some(done) = self.effects.requests.join_next() => self.finish(done?)?,
            }
        }
    }
}
