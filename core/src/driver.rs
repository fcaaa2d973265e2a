//! The loop around the scheduler that all Rust hosts share. It does no I/O either: a [`Host`] does.

use crate::explain::Explanation;
use crate::model::{
    Abort, Cancel, Commit, Decisions, Error, Event, NodeId, Notice, PartitionId, Pin, Retry,
    SnapshotData, Start, Task, TxnId,
};
use crate::scheduler::Scheduler;
use crate::select::Policy;
use alloc::string::String;
use alloc::vec::Vec;

/// A scheduler, wherever it runs: linked in, in a sandbox, in another process, or behind a
/// [`Recorder`](crate::trace::Recorder). Even questions take `&mut self`, as a sandbox needs.
pub trait Engine {
    /// Bad input, or a fault of whatever the scheduler runs in.
    type Error;

    /// As [`Scheduler::apply_all`].
    fn apply_all(&mut self, events: &[Event]) -> Result<Vec<Notice>, Self::Error>;

    /// As [`Scheduler::poll`].
    fn poll(&mut self, now_ms: u64) -> Result<Decisions, Self::Error>;

    /// As [`Scheduler::to_data`].
    fn save(&mut self) -> Result<SnapshotData, Self::Error>;

    /// Replaces all that the scheduler knows by this snapshot. After an error it is unchanged.
    fn load(&mut self, snapshot: SnapshotData) -> Result<(), Self::Error>;

    /// As [`Scheduler::cancel`].
    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, Self::Error>;

    /// As [`Scheduler::explain`], for one partition. It gives `None` for an unknown one.
    fn explain_partition(
        &mut self,
        now_ms: u64,
        partition: PartitionId,
    ) -> Result<Option<Explanation>, Self::Error>;

    /// The core's error inside this one if it means bad input, and `None` for the engine's own fault.
    fn refusal<'a>(&self, error: &'a Self::Error) -> Option<&'a Error>;
}

impl<P: Policy> Engine for Scheduler<P> {
    type Error = Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<Vec<Notice>, Error> {
        Scheduler::apply_all(self, events)
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, Error> {
        Ok(Scheduler::poll(self, now_ms))
    }

    fn save(&mut self) -> Result<SnapshotData, Error> {
        Ok(self.to_data())
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<(), Error> {
        self.replace_state(snapshot.try_into()?);
        Ok(())
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, Error> {
        Ok(self.cancel(txn))
    }

    fn explain_partition(
        &mut self,
        now_ms: u64,
        partition: PartitionId,
    ) -> Result<Option<Explanation>, Error> {
        Ok(self.explain(now_ms).partition(partition))
    }

    fn refusal<'a>(&self, error: &'a Error) -> Option<&'a Error> {
        Some(error)
    }
}

/// What became of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome<T> {
    /// It succeeded.
    Done(T),
    /// It failed, with this text.
    Failed(String),
    /// It is under way, and the host will apply its event itself whenever that is known.
    Later,
    /// It may or may not have happened, with this text. A commit is then asked for again after a
    /// pause, and a begin is given up after `begin_timeout_ms`.
    Unknown(String),
}

/// The outside world: transactions, nodes and vacuum. No method should block.
pub trait Host {
    /// Begins a job's transaction. After [`Outcome::Later`], pass the result to [`finish_begin`].
    fn begin(&mut self, start: &Start) -> Outcome<TxnId>;

    /// Sends one task. Its answer comes back as [`Event::TaskReplied`] or [`Event::TaskFailed`].
    fn send(&mut self, txn: TxnId, start: &Start, task: &Task) -> Result<(), String>;

    /// Sends all of a file-bundled job's tasks in one call, whose one answer names `aggregator`.
    fn send_bundle(
        &mut self,
        _txn: TxnId,
        _start: &Start,
        _aggregator: NodeId,
    ) -> Result<(), String> {
        Err("this host cannot send the job of a file-bundled table".into())
    }

    /// Commits a transaction. [`Event::Published`] follows when it is visible. Fail only if it
    /// certainly did not happen; otherwise give [`Outcome::Unknown`].
    fn commit(&mut self, commit: &Commit) -> Outcome<()>;

    /// Aborts a transaction. Its nodes have been told to stop already.
    fn abort(&mut self, abort: &Abort);

    /// Makes a publish or an abort again. Only a host that reports [`Event::EndingFailed`] is asked.
    fn retry(&mut self, _retry: &Retry) {}

    /// Tells a node to stop work on a transaction.
    fn cancel(&mut self, _txn: TxnId, _node: NodeId) {}

    /// Keeps a version from being vacuumed.
    fn pin(&mut self, _pin: &Pin) {}

    /// Lifts a partition's pin.
    fn release(&mut self, _partition: PartitionId) {}

    /// Sees each poll's decisions before they are carried out, for logs and metrics.
    fn observe(&mut self, _decisions: &Decisions) {}
}

/// Runs one whole cycle: polls, carries out the decisions, and polls again at the same time while
/// a failure has slots to pass on. Gives the time of the next cycle, if no event comes first.
pub fn run_cycle<E: Engine + ?Sized>(
    engine: &mut E,
    host: &mut (impl Host + ?Sized),
    now_ms: u64,
) -> Result<Option<u64>, E::Error> {
    // This ends because a job is committed once and a partition is tried once at one time.
    loop {
        let decisions = engine.poll(now_ms)?;
        let outcomes = carry_out(host, &decisions);
        if !outcomes.is_empty() {
            engine.apply_all(&outcomes)?;
        }
        let went_well =
            |event: &Event| matches!(event, Event::Began { .. } | Event::Committed { .. });
        if outcomes.iter().all(went_well) && decisions.next_poll_ms != Some(decisions.now_ms) {
            return Ok(decisions.next_poll_ms);
        }
    }
}

/// Reports the outcome of a begin that came later, and sends the job's tasks unless the scheduler
/// has given the start up meanwhile. Run a cycle afterwards.
pub fn finish_begin<E: Engine + ?Sized>(
    engine: &mut E,
    host: &mut (impl Host + ?Sized),
    start: &Start,
    begun: Outcome<TxnId>,
) -> Result<Vec<Notice>, E::Error> {
    let Outcome::Done(txn) = begun else { return engine.apply_all(&launch(host, start, begun)) };
    let mut notices = engine.apply_all(&[start.began(txn)])?;
    if !notices.iter().any(|notice| notice.ignored)
        && let Some(failure) = send(host, start, txn)
    {
        notices.extend(engine.apply_all(&[failure])?);
    }
    Ok(notices)
}

/// Sends a job's tasks once its begin has an outcome. Gives the events to apply.
pub fn launch(host: &mut (impl Host + ?Sized), start: &Start, begun: Outcome<TxnId>) -> Vec<Event> {
    match begun {
        Outcome::Later | Outcome::Unknown(_) => Vec::new(),
        Outcome::Failed(error) => Vec::from([start.refused(error)]),
        Outcome::Done(txn) => {
            core::iter::once(start.began(txn)).chain(send(host, start, txn)).collect()
        }
    }
}

/// Stops at the first task that cannot be sent, and gives the event for it.
fn send(host: &mut (impl Host + ?Sized), start: &Start, txn: TxnId) -> Option<Event> {
    let (node, error) = match start.aggregator {
        Some(node) => (node, host.send_bundle(txn, start, node).err()?),
        None => {
            start.tasks.iter().find_map(|it| Some((it.node, host.send(txn, start, it).err()?)))?
        }
    };
    Some(Event::SendFailed { txn, node, error: Some(error) })
}

fn carry_out(host: &mut (impl Host + ?Sized), decisions: &Decisions) -> Vec<Event> {
    let mut outcomes = Vec::new();
    host.observe(decisions);
    for cancel in &decisions.cancels {
        cancel.nodes.iter().for_each(|node| host.cancel(cancel.txn, *node));
    }
    decisions.releases.iter().for_each(|partition| host.release(*partition));
    for commit in &decisions.commits {
        let txn = commit.txn;
        match host.commit(commit) {
            Outcome::Done(()) => outcomes.push(Event::Committed { txn }),
            Outcome::Failed(error) => {
                outcomes.push(Event::CommitFailed { txn, error: Some(error) })
            }
            Outcome::Unknown(error) => {
                outcomes.push(Event::CommitUnknown { txn, error: Some(error) })
            }
            Outcome::Later => {}
        }
    }
    for abort in &decisions.aborts {
        abort.cancel_nodes.iter().for_each(|node| host.cancel(abort.txn, *node));
        host.abort(abort);
    }
    decisions.retries.iter().for_each(|retry| host.retry(retry));
    decisions.pins.iter().for_each(|pin| host.pin(pin));
    for start in &decisions.starts {
        let begun = host.begin(start);
        outcomes.extend(launch(host, start, begun));
    }
    outcomes
}
