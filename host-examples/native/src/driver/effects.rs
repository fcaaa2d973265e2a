//! Decisions become tasks, and what the tasks find becomes events.

use super::clock::Clock;
use super::metrics::Metrics;
use super::{Catalog, Failure, Nodes, Published, TaskError, Transactions};
use lakepress_core::driver::{Host, Outcome};
use lakepress_core::{
    Abort, Commit, Decisions, Event, NodeId, PartitionId, Pin, Reason, Start, Task, TxnId,
};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

/// A cancel is a courtesy to the node, so nothing waits long for it.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Effects<C, T, N> {
    pub catalog: C,
    pub transactions: Arc<T>,
    pub nodes: Arc<N>,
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
        let (transactions, clock) = (self.transactions.clone(), self.clock);
        self.requests.spawn(async move {
            let publish = || transactions.publish(txn);
            let Published { version, scores } = deliver("publish", txn, publish).await;
            Done::Event(Event::Published { txn, partition, version, scores, at_ms: clock.now_ms() })
        });
    }

    /// Aborts a transaction. With `report`, the core hears when that is done.
    pub fn discard(&mut self, txn: TxnId, partition: PartitionId, report: bool) {
        let (transactions, ended) = (self.transactions.clone(), CancellationToken::new());
        self.aborts.retain(|_, ended| !ended.is_cancelled());
        self.aborts.insert(partition, ended.clone());
        self.requests.spawn(async move {
            let _ended = ended.drop_guard();
            let abort = || async {
                match transactions.abort(txn).await {
                    Err(unknown @ Failure::Unknown(_)) => Err(unknown),
                    known => Ok(known),
                }
            };
            match deliver("abort", txn, abort).await {
                Ok(()) if report => return Done::Event(Event::TxnAborted { txn }),
                Ok(()) => {}
                Err(error) => warn!(txn = txn.0, %error, "abort refused"),
            }
            Done::Nothing
        });
    }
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

    fn cancel(&mut self, txn: TxnId, node: NodeId) {
        let nodes = self.nodes.clone();
        self.requests.spawn(async move {
            let _ = timeout(CANCEL_TIMEOUT, nodes.cancel(txn, node)).await;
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

/// Repeats a publish or an abort until it gets through. The transaction's fate is settled by then,
/// so the scheduler has nothing to decide, and giving up would leave the transaction open.
async fn deliver<T, F>(request: &str, txn: TxnId, attempt: impl Fn() -> F) -> T
where
    F: Future<Output = Result<T, Failure>>,
{
    let mut pause = FIRST_PAUSE;
    loop {
        match attempt().await {
            Ok(answer) => return answer,
            Err(error) => warn!(txn = txn.0, request, %error, "will try again"),
        }
        sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}
