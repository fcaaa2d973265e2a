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
use tokio_util::sync::CancellationToken;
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
    /// Calls of `compact`, which a shutdown does not wait for.
    pub tasks: JoinSet<Event>,
    /// Everything else that is under way.
    pub requests: JoinSet<Done>,
}

/// What came of a request.
pub enum Done {
    Begin(Box<Start>, Result<TxnId, Failure>),
    Commit(TxnId, PartitionId, Result<(), Failure>),
    Event(Event),
    Nothing,
}

impl<C: Catalog, T: Transactions, N: Nodes> Effects<C, T, N> {
    pub fn publish(&mut self, txn: TxnId, partition: PartitionId) {
        self.try_publish(Retry::first(Ending::Publish, txn, partition));
    }

    /// Aborts a transaction. With `report`, the core hears when that is done.
    pub fn discard(&mut self, txn: TxnId, partition: PartitionId, report: bool) {
        self.try_abort(Retry::first(Ending::Abort, txn, partition), report);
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

    fn try_abort(&mut self, attempt: Retry, report: bool) {
        let (transactions, ended) = (self.transactions.clone(), CancellationToken::new());
        let Retry { txn, partition, .. } = attempt;
        self.aborts.retain(|_, ended| !ended.is_cancelled());
        self.aborts.insert(partition, ended.clone());
        self.requests.spawn(async move {
            let _ended = ended.drop_guard();
            match transactions.abort(txn).await {
                Ok(()) if report => return Done::Event(Event::TxnAborted { txn }),
                Ok(()) => {}
                Err(error @ Failure::Unknown(_)) => return Done::Event(failed(&attempt, &error)),
                Err(error) => warn!(txn = txn.0, %error, "abort refused"),
            }
            Done::Nothing
        });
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
            // It may be a leftover's, which holds the restart gate until the core hears of its end.
            _ => self.try_abort(*retry, true),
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
