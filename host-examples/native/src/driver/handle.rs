//! How the rest of a program talks to the loop.

use lakepress_core::trace::Line;
use lakepress_core::{
    Event, Explanation, NodeId, PartitionId, Settings, SettingsData, Snapshot, TxnId,
};
use std::fmt;
use tokio::sync::{mpsc, oneshot};

/// Lines that a trace's reader may fall behind before its recording ends.
const TRACE_BACKLOG: usize = 1 << 16;

/// Reports facts to a [`Driver`](super::Driver) and asks it questions, from any thread.
#[derive(Clone, Debug)]
pub struct Handle(pub(super) mpsc::UnboundedSender<Request>);

/// The driver has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stopped;

type Answer<T> = oneshot::Sender<T>;

pub(super) enum Request {
    Report(Event),
    Configure(SettingsData, Answer<Result<Settings, lakepress_core::Error>>),
    Settings(Answer<Settings>),
    Snapshot(Answer<Snapshot>),
    Explain(PartitionId, Answer<Option<Explanation>>),
    Cancel(TxnId, Answer<Vec<NodeId>>),
    Metrics(Answer<String>),
    Record(mpsc::Sender<Line>),
}

impl Handle {
    /// Passes on a fact, such as a load or a node's death. One that the core refuses is logged.
    pub fn report(&self, event: Event) {
        let _ = self.0.send(Request::Report(event));
    }

    /// Changes settings, in memory. Gives those now in force; after a bad value none has changed.
    pub async fn configure(
        &self,
        changes: SettingsData,
    ) -> Result<Result<Settings, lakepress_core::Error>, Stopped> {
        self.ask(|answer| Request::Configure(changes, answer)).await
    }

    /// The settings in force.
    pub async fn settings(&self) -> Result<Settings, Stopped> {
        self.ask(Request::Settings).await
    }

    /// All that the scheduler knows now, with its jobs and histories.
    pub async fn snapshot(&self) -> Result<Snapshot, Stopped> {
        self.ask(Request::Snapshot).await
    }

    /// Why a partition is or is not being compacted, if the scheduler knows it.
    pub async fn explain(&self, partition: PartitionId) -> Result<Option<Explanation>, Stopped> {
        self.ask(|answer| Request::Explain(partition, answer)).await
    }

    /// Tells a job's nodes to stop, and gives those told. The job ends when they answer.
    pub async fn cancel(&self, txn: TxnId) -> Result<Vec<NodeId>, Stopped> {
        self.ask(|answer| Request::Cancel(txn, answer)).await
    }

    /// The metrics, in Prometheus' text format.
    pub async fn metrics(&self) -> Result<String, Stopped> {
        self.ask(Request::Metrics).await
    }

    /// Records a trace until the receiver is dropped. A reader that falls far behind sees the trace
    /// end, so what it has is whole and the loop never waits for it.
    pub fn record(&self) -> mpsc::Receiver<Line> {
        let (sink, lines) = mpsc::channel(TRACE_BACKLOG);
        let _ = self.0.send(Request::Record(sink));
        lines
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.0.is_closed()
    }

    async fn ask<T>(&self, request: impl FnOnce(Answer<T>) -> Request) -> Result<T, Stopped> {
        let (answer, answered) = oneshot::channel();
        self.0.send(request(answer)).map_err(|_| Stopped)?;
        answered.await.map_err(|_| Stopped)
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the scheduler has stopped")
    }
}

impl std::error::Error for Stopped {}
