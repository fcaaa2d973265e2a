//! Decisions become tasks, and what the tasks find becomes events.

use super::clock::Clock;
use super::metrics::Metrics;
use super::{Catalog, Failure, Nodes, Published, TaskError, Transactions};
use lakepress_core::driver::{Host, Outcome};
use lakepress_core::{
    Abort, Commit, Decisions, Event, NodeId, PartitionId, Pin, Start, Task, TxnId,
};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a begin waits for the abort of its partition's last job, which would make it fail.
const ABORT_WAIT: Duration = Duration::from_secs(30);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(5);

pub struct Effects<C, T, N> {
    pub catalog: C,
    pub transactions: Arc<T>,
    pub nodes: Arc<N>,
    pub clock: Clock,
    pub metrics: Metrics,
    /// Each token is cancelled when its partition's abort has ended.
    pub aborts: HashMap<PartitionId, CancellationToken>,
    /// Calls of `compact`, which a shutdown does not wait for.
    pub tasks: JoinSet<Event>,
    /// Everything else that is under way.
    pub requests: JoinSet<Done>,
}

/// What came of a request.
pub enum Done {
    /// With the time that it took.
    Begin(Box<Start>, Result<TxnId, Failure>, Duration),
    Commit(TxnId, PartitionId, Result<(), Failure>),
    Event(Event),
    Nothing,
}

impl<C: Catalog, T: Transactions, N: Nodes> Effects<C, T, N> {
    pub fn publish(&mut self, txn: TxnId, partition: PartitionId) {
        let (transactions, clock) = (self.transactions.clone(), self.clock);
        self.requests.spawn(async move {
            let mut retries = Retries::new("publish", txn);
            let Published { version, scores } = loop {
                match transactions.publish(txn).await {
                    Ok(published) => break published,
                    Err(error) => retries.wait(&error.to_string()).await,
                }
            };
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
            match Retries::new("abort", txn).until_known(|| transactions.abort(txn)).await {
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
            let asked = Instant::now();
            if let Some(ended) = last_abort {
                let _ = timeout(ABORT_WAIT, ended.cancelled()).await;
            }
            let begun = transactions.begin(&start).await;
            Done::Begin(start, begun, asked.elapsed())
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
                // To the core, a reply that lists no tablet is a success whatever else it says.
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
            let retries = Retries::new("commit", commit.txn);
            let outcome = retries.until_known(|| transactions.commit(&commit)).await;
            Done::Commit(commit.txn, commit.partition, outcome)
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

/// The growing pauses between attempts at a request that must not be given up.
struct Retries {
    request: &'static str,
    txn: TxnId,
    pause: Duration,
}

impl Retries {
    fn new(request: &'static str, txn: TxnId) -> Self {
        Self { request, txn, pause: FIRST_RETRY }
    }

    async fn wait(&mut self, error: &str) {
        warn!(txn = self.txn.0, request = self.request, error, "will try again");
        sleep(self.pause).await;
        self.pause = (self.pause * 2).min(LONGEST_RETRY);
    }

    async fn until_known<F>(mut self, attempt: impl Fn() -> F) -> Result<(), Failure>
    where
        F: Future<Output = Result<(), Failure>>,
    {
        loop {
            match attempt().await {
                Err(Failure::Unknown(error)) => self.wait(&error).await,
                known => return known,
            }
        }
    }
}
