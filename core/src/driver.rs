//! The loop around the scheduler that all Rust hosts share. It does no I/O either: a [`Host`] does.

use crate::explain::Explanation;
use crate::model::{
    Abort, Cancel, Commit, Decisions, Error, Event, NodeId, PartitionId, Pin, SnapshotData, Start,
    Task, TxnId,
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
    fn apply_all(&mut self, events: &[Event]) -> Result<(), Self::Error>;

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

    fn apply_all(&mut self, events: &[Event]) -> Result<(), Error> {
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
    /// It is under way, and the host will apply its event itself. When a late begin is refused,
    /// poll at the start's own time: at any other the same partition is offered first again.
    Later,
}

/// The outside world: transactions, nodes and vacuum. No method should block.
pub trait Host {
    /// Begins a job's transaction. After [`Outcome::Later`], pass the result to [`launch`].
    fn begin(&mut self, start: &Start) -> Outcome<TxnId>;

    /// Sends one task. Its answer comes back as [`Event::TaskReplied`] or [`Event::TaskFailed`].
    fn send(&mut self, txn: TxnId, start: &Start, task: &Task) -> Result<(), String>;

    /// Commits a transaction. [`Event::Published`] follows when it is visible.
    fn commit(&mut self, commit: &Commit) -> Outcome<()>;

    /// Aborts a transaction. Its nodes have been told to stop already.
    fn abort(&mut self, abort: &Abort);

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

/// Sends a job's tasks once its begin has an outcome. Gives the events to apply.
pub fn launch(host: &mut (impl Host + ?Sized), start: &Start, begun: Outcome<TxnId>) -> Vec<Event> {
    match begun {
        Outcome::Later => Vec::new(),
        Outcome::Failed(error) => Vec::from([start.refused(error)]),
        Outcome::Done(txn) => {
            let failure = start.tasks.iter().find_map(|task| {
                let error = Some(host.send(txn, start, task).err()?);
                Some(Event::SendFailed { txn, node: task.node, error })
            });
            core::iter::once(start.began(txn)).chain(failure).collect()
        }
    }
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
            Outcome::Later => {}
        }
    }
    for abort in &decisions.aborts {
        abort.cancel_nodes.iter().for_each(|node| host.cancel(abort.txn, *node));
        host.abort(abort);
    }
    decisions.pins.iter().for_each(|pin| host.pin(pin));
    for start in &decisions.starts {
        let begun = host.begin(start);
        outcomes.extend(launch(host, start, begun));
    }
    outcomes
}
