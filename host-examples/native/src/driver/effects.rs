//! Decisions become tasks, and what the tasks find becomes events.

use super::clock::Clock;
use super::metrics::Metrics;
use super::{Catalog, Failure, Nodes, Published, TaskError, Transactions};
use lakepress_core::driver::{Host, Outcome};
use lakepress_core::{
    Abort, Commit, Decisions, Ending, Event, NodeId, PartitionId, Pin, Reason, Retry, Settings,
    Start, Task, TxnId,
};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::{info, warn};

pub struct Effects<C, T, N> {
    pub catalog: C,
    pub transactions: Arc<T>,
    pub nodes: Arc<N>,
    pub settings: Settings,
    pub clock: Clock,
    pub metrics: Metrics,
    /// A begin waits for its partition's token, which is cancelled when the last job's abort ends.
    /// The store would refuse the begin before that.
    pub aborts: HashMap<PartitionId, CancellationToken>,
    /// The aborts that are under way or wait for a retry.
    pub open_aborts: HashMap<TxnId, OpenAbort>,
    /// No task is sent once this is set.
    pub stopping: bool,
    /// Calls of `compact`, which a shutdown does not wait for.
    pub tasks: JoinSet<Event>,
    /// Everything else that is under way.
    pub requests: JoinSet<Done>,
}

pub const STOPPING: &str = "the host is stopping";

pub struct OpenAbort {
    /// A leftover holds the restart gate until the core hears of its end.
    is_leftover: bool,
    _ended: DropGuard,
}

/// What came of a request.
pub enum Done {
    Begin(Box<Start>, Result<TxnId, Failure>),
    Commit(TxnId, PartitionId, Result<(), Failure>),
    Abort(Retry, Result<(), Failure>),
    Event(Event),
    Nothing,
}

impl<C: Catalog, T: Transactions, N: Nodes> Effects<C, T, N> {
    pub fn publish(&mut self, txn: TxnId, partition: PartitionId) {
        self.try_publish(Retry::first(Ending::Publish, txn, partition));
    }

    pub fn discard(&mut self, txn: TxnId, partition: PartitionId, is_leftover: bool) {
        let ended = CancellationToken::new();
        self.aborts.retain(|_, ended| !ended.is_cancelled());
        self.aborts.insert(partition, ended.clone());
        self.open_aborts.insert(txn, OpenAbort { is_leftover, _ended: ended.drop_guard() });
        self.try_abort(Retry::first(Ending::Abort, txn, partition));
    }

    /// Gives what the core has to hear of an abort's outcome.
    pub fn aborted(&mut self, attempt: &Retry, outcome: Result<(), Failure>) -> Option<Event> {
        let txn = attempt.txn;
        let is_leftover = self.open_aborts.get(&txn).is_none_or(|it| it.is_leftover);
        match outcome {
            Err(Failure::Refused(error)) if !is_leftover => {
                warn!(txn = txn.0, error, "abort refused")
            }
            Err(error) => return Some(failed(attempt, &error)),
            Ok(()) => {}
        }
        self.open_aborts.remove(&txn);
        is_leftover.then_some(Event::TxnAborted { txn })
    }

    fn try_publish(&mut self, attempt: Retry) {
        let (transactions, clock) = (self.transactions.clone(), self.clock);
        let Retry { txn, partition, .. } = attempt;
        self.requests.spawn(async move {
            Done::Event(match transactions.publish(txn).await {
                Ok(Published { version, scores }) => {
                    Event::Published { txn, partition, version, scores, at_ms: clock.now_ms() }
                }
                Err(error) => failed(&attempt, &error),
            })
        });
    }

    fn try_abort(&mut self, attempt: Retry) {
        let transactions = self.transactions.clone();
        self.requests
            .spawn(async move { Done::Abort(attempt, transactions.abort(attempt.txn).await) });
    }
}

fn failed(attempt: &Retry, error: &Failure) -> Event {
    warn!(txn = attempt.txn.0, %error, "{} failed", attempt.ending);
    attempt.failed(error.to_string())
}

impl<C: Catalog, T: Transactions, N: Nodes> Host for Effects<C, T, N> {
    fn begin(&mut self, start: &Start) -> Outcome<TxnId> {
        let (transactions, start) = (self.transactions.clone(), Box::new(start.clone()));
        let last_abort = self.aborts.remove(&start.partition);
        self.requests.spawn(async move {
            if let Some(ended) = last_abort {
                ended.cancelled().await;
            }
            let begun = transactions.begin(&start).await;
            Done::Begin(start, begun)
        });
        Outcome::Later
    }

    fn send(&mut self, txn: TxnId, start: &Start, task: &Task) -> Result<(), String> {
        if self.stopping {
            return Err(STOPPING.into());
        }
        let (nodes, start, task) = (self.nodes.clone(), start.clone(), task.clone());
        self.tasks.spawn(async move {
            let (node, limit_ms) = (task.node, start.task_timeout_ms);
            let compacted = nodes.compact(txn, &start, &task);
            match timeout(Duration::from_millis(limit_ms), compacted).await {
                Ok(Ok(())) => {
                    Event::TaskReplied { txn, node, failed_tablets: Vec::new(), error: None }
                }
                Ok(Err(TaskError { failed_tablets, message })) if failed_tablets.is_empty() => {
                    Event::TaskFailed { txn, node, error: Some(message) }
                }
                Ok(Err(TaskError { failed_tablets, message })) => {
                    Event::TaskReplied { txn, node, failed_tablets, error: Some(message) }
                }
                Err(_) => {
                    let error = Some(format!("node {node} did not answer within {limit_ms} ms"));
                    Event::TaskFailed { txn, node, error }
                }
            }
        });
        Ok(())
    }

    fn commit(&mut self, commit: &Commit) -> Outcome<()> {
        let (transactions, commit) = (self.transactions.clone(), commit.clone());
        self.requests.spawn(async move {
            Done::Commit(commit.txn, commit.partition, transactions.commit(&commit).await)
        });
        Outcome::Later
    }

    fn abort(&mut self, abort: &Abort) {
        self.discard(abort.txn, abort.partition, false);
    }

    fn retry(&mut self, retry: &Retry) {
        match retry.ending {
            Ending::Publish => self.try_publish(*retry),
            _ => self.try_abort(*retry),
        }
    }

    fn cancel(&mut self, txn: TxnId, node: NodeId) {
        let nodes = self.nodes.clone();
        let limit = match self.settings.values().begin_timeout_ms {
            0 => Duration::MAX,
            limit_ms => Duration::from_millis(limit_ms),
        };
        self.requests.spawn(async move {
            let _ = timeout(limit, nodes.cancel(txn, node)).await;
            Done::Nothing
        });
    }

    fn pin(&mut self, pin: &Pin) {
        self.catalog.pin(pin);
    }

    fn release(&mut self, partition: PartitionId) {
        self.catalog.release(partition);
    }

    fn observe(&mut self, decisions: &Decisions) {
        self.metrics.observe(decisions);
        for skip in decisions.skips.iter().filter(|it| it.reason == Reason::BEGIN_TIMED_OUT) {
            warn!(partition = skip.partition.0, "begin timed out");
        }
        for job in &decisions.finished {
            let (txn, partition, reason) = (job.txn.0, job.partition.0, job.reason.as_str());
            let took_ms = job.finished_ms.saturating_sub(job.started_ms);
            match job.error.as_deref() {
                None => info!(txn, partition, took_ms, "job succeeded"),
                Some(error) => warn!(txn, partition, took_ms, reason, error, "job failed"),
            }
        }
    }
}
