//! A stand-in for a cluster: every task succeeds after a real delay, and commits publish at once.

use lakepress_core::driver::{Host, Outcome};
use lakepress_core::*;
use lakepress_wasmtime::{Clock, Message};
use std::collections::BTreeMap;
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

pub struct Cluster {
    clock: Clock,
    inbox: Sender<Message>,
    /// Replies, each with the time that its task was sent.
    nodes: Sender<(Instant, Event)>,
    versions: BTreeMap<PartitionId, Version>,
    last_txn: u64,
    pub started: u64,
    pub committed: u64,
    pub aborted: u64,
}

impl Cluster {
    /// Takes up the snapshot's jobs where they stand.
    pub fn new(
        data: &SnapshotData,
        task_time: Duration,
        clock: Clock,
        inbox: Sender<Message>,
    ) -> Self {
        let (nodes, replies) = channel::<(Instant, Event)>();
        let outbox = inbox.clone();
        thread::spawn(move || {
            replies.iter().try_for_each(|(sent, reply)| {
                thread::sleep(task_time.saturating_sub(sent.elapsed()));
                outbox.send(Message::Events(vec![reply])).ok()
            })
        });
        let versions = data.partitions.iter().map(|it| (it.id, it.version)).collect();
        let txns = data.jobs.iter().filter_map(|job| job.txn);
        let txns = txns.chain(data.leftovers.iter().map(|leftover| leftover.txn));
        let last_txn = txns.max().unwrap_or_default().0;
        let mut cluster =
            Self { clock, inbox, nodes, versions, last_txn, started: 0, committed: 0, aborted: 0 };
        data.jobs.iter().for_each(|job| cluster.resume(job));
        data.leftovers.iter().for_each(|it| cluster.publish(it.txn, it.partition));
        cluster
    }

    fn log(&self, text: impl std::fmt::Display) {
        crate::say(format_args!("{:>8} ms  {text}", self.clock.now_ms()));
    }

    fn resume(&mut self, job: &Job) {
        let Job { partition, started_ms, .. } = *job;
        match (job.state, job.txn) {
            (JobState::Starting, _) => {
                self.report(Event::BeginRefused { partition, started_ms, error: None });
            }
            (JobState::Committing | JobState::Committed, Some(txn)) => self.publish(txn, partition),
            (JobState::Running, Some(txn)) => {
                let pending = job.tasks.iter().filter(|task| task.state == TaskState::Pending);
                pending.for_each(|task| self.work(txn, task.node));
            }
            _ => {}
        }
    }

    fn work(&self, txn: TxnId, node: NodeId) {
        let reply = Event::TaskReplied { txn, node, failed_tablets: Vec::new(), error: None };
        self.nodes.send((Instant::now(), reply)).ok();
    }

    fn publish(&mut self, txn: TxnId, partition: PartitionId) {
        let version = self.versions.entry(partition).or_default();
        version.0 = version.0.saturating_add(1);
        let (version, scores) = (*version, Some(Scores::uniform(1.0)));
        self.report(Event::Published {
            txn,
            partition,
            version,
            scores,
            at_ms: self.clock.now_ms(),
        });
    }

    fn report(&self, event: Event) {
        self.inbox.send(Message::Events(vec![event])).ok();
    }
}

impl Host for Cluster {
    fn begin(&mut self, start: &Start) -> Outcome<TxnId> {
        (self.started, self.last_txn) = (self.started + 1, self.last_txn.wrapping_add(1));
        self.log(format_args!("start  partition {} as txn {}", start.partition, self.last_txn));
        Outcome::Done(TxnId(self.last_txn))
    }

    fn send(&mut self, txn: TxnId, _: &Start, task: &Task) -> Result<(), String> {
        self.work(txn, task.node);
        Ok(())
    }

    fn commit(&mut self, &Commit { txn, partition, .. }: &Commit) -> Outcome<()> {
        self.committed += 1;
        self.log(format_args!("commit partition {partition}, txn {txn}"));
        self.publish(txn, partition);
        Outcome::Done(())
    }

    fn abort(&mut self, Abort { txn, partition, error, .. }: &Abort) {
        self.aborted += 1;
        self.log(format_args!("abort  partition {partition}, txn {txn}: {error:?}"));
    }
}
