//! Transactions and their requests to nodes: the cluster as the scheduler's host.

use super::agenda::Happening;
use super::{Cluster, Work};
use crate::FaultKind;
use crate::random::Purpose;
use lakepress_core::driver::{Host, Outcome};
use lakepress_core::{
    Abort, Commit, Decisions, Event, Job, JobState, Leftover, NodeId, PartitionId, Pin, Start,
    TabletId, Task, TaskState, TxnId,
};

/// Kept until it is visible, or aborted with no node at work on it.
#[derive(Clone, Debug)]
pub struct Txn {
    partition: usize,
    state: State,
    /// Its first tablet will fail.
    doomed: bool,
    /// When the host gives up on a call to a node.
    calls_time_out_ms: u64,
    /// Those that are not done.
    requests: Vec<Request>,
    /// Each tablet compacted, with the segments that it loses.
    merged: Vec<(usize, u32)>,
    rewritten_mb: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Prepared,
    Committed,
    /// Committed, and held back by a fault.
    Stuck,
    Aborted,
}

#[derive(Clone, Debug)]
struct Request {
    node: usize,
    tablets_left: usize,
    failed_tablets: Vec<TabletId>,
}

impl Txn {
    pub fn is_aborted(&self) -> bool {
        self.state == State::Aborted
    }
}

impl Host for Cluster {
    fn begin(&mut self, start: &Start) -> Outcome<TxnId> {
        let draw = self.uniform(Purpose::RefusedBegin, start.partition.0, self.now_ms);
        let refuses = |kind: &FaultKind| matches!(*kind, FaultKind::RefusedBegins { probability } if draw < probability);
        match self.layout.partition(start.partition) {
            Some(partition) if !self.active().any(refuses) => {
                let txn = self.new_txn();
                self.open(txn, partition, start.task_timeout_ms);
                self.tallies.of(partition, |tally| tally.jobs_started += 1);
                Outcome::Done(txn)
            }
            _ => Outcome::Failed("the transaction was refused".into()),
        }
    }

    fn send(&mut self, txn: TxnId, _: &Start, task: &Task) -> Result<(), String> {
        let draw = self.uniform(Purpose::FailingSend, txn.0, task.node.0);
        let fails = |kind: &FaultKind| matches!(*kind, FaultKind::FailingSends { probability, .. } if draw < probability);
        match self.layout.node(task.node) {
            Some(node)
                if !self.nodes[node].unregistered && !self.faults_of_node(node).any(fails) =>
            {
                self.request(txn, node, &task.tablets);
                Ok(())
            }
            _ => Err(format!("node {} cannot be reached", task.node)),
        }
    }

    fn commit(&mut self, commit: &Commit) -> Outcome<()> {
        let draw = self.uniform(Purpose::FailingCommit, commit.txn.0, 0);
        let fails = |kind: &FaultKind| matches!(*kind, FaultKind::FailingCommits { probability } if draw < probability);
        if self.active().any(fails) {
            return Outcome::Failed("the commit was refused".into());
        }
        if let Some(partition) = self.layout.partition(commit.partition) {
            self.tallies.of(partition, |tally| tally.jobs_committed += 1);
        }
        self.plan_publish(commit.txn);
        Outcome::Done(())
    }

    fn abort(&mut self, abort: &Abort) {
        if let Some(partition) = self.layout.partition(abort.partition) {
            self.tallies.of(partition, |tally| tally.jobs_failed += 1);
        }
        self.mark_aborted(abort.txn);
    }

    fn cancel(&mut self, txn: TxnId, node: NodeId) {
        if let Some(node) = self.layout.node(node) {
            self.fail_request(txn, node, "the task was cancelled");
        }
    }

    fn pin(&mut self, pin: &Pin) {
        self.pins.insert(pin.partition);
    }

    fn release(&mut self, partition: PartitionId) {
        self.pins.remove(&partition);
    }

    fn observe(&mut self, decisions: &Decisions) {
        self.note_endings(decisions);
    }
}

impl Cluster {
    /// Takes over a snapshot's job. Its unanswered tasks start from the beginning.
    pub fn adopt(&mut self, job: &Job, task_timeout_ms: u64) {
        let Some(partition) = self.layout.partition(job.partition) else { return };
        let Some(txn) = job.txn else {
            let (partition, started_ms) = (job.partition, job.started_ms);
            return self.news.push(Event::BeginRefused { partition, started_ms, error: None });
        };
        if job.state == JobState::Visible {
            return;
        }
        self.open(txn, partition, task_timeout_ms);
        for task in &job.tasks {
            match (task.state, self.layout.node(task.node)) {
                (TaskState::Pending, Some(node)) => self.request(txn, node, &task.tablets),
                (TaskState::Succeeded, _) => {
                    let done = self.work_for(txn, &task.tablets);
                    let merged = done.iter().map(|work| (work.tablet, work.segments));
                    self.txns.entry(txn).and_modify(|it| it.merged.extend(merged));
                }
                _ => {}
            }
        }
        if matches!(job.state, JobState::Committing | JobState::Committed) {
            self.plan_publish(txn);
        }
    }

    /// The transactions that are still active.
    pub fn leftovers(&self) -> impl Iterator<Item = Leftover> {
        let active = self.txns.iter().filter(|(_, it)| !it.is_aborted());
        let own = active.map(|(txn, it)| {
            let shape = &self.layout.partitions[it.partition];
            Leftover::new(*txn, shape.table, shape.id)
        });
        own.chain(self.layout.leftovers.iter().copied())
    }

    /// Ends a request that is not done, and answers that it failed.
    pub fn fail_request(&mut self, txn: TxnId, node: usize, error: &str) -> Option<()> {
        let requests = &self.txns.get(&txn)?.requests;
        let index = requests.iter().position(|request| request.node == node)?;
        self.stop_work(node, txn);
        self.txns.get_mut(&txn)?.requests.remove(index);
        let event = Event::TaskFailed { txn, node: self.node_id(node), error: Some(error.into()) };
        self.answer(txn, node, event)
    }

    pub(super) fn fail_node(&mut self, node: usize) {
        for txn in self.txns.keys().copied().collect::<Vec<_>>() {
            self.fail_request(txn, node, "the node is down");
        }
    }

    /// Leaves the uncommitted transactions without a scheduler.
    pub(super) fn abandon_all(&mut self, last_s: f64) {
        let prepared = self.txns.iter().filter(|(_, it)| it.state == State::Prepared);
        for txn in prepared.map(|(txn, _)| *txn).collect::<Vec<_>>() {
            if last_s > 0.0 {
                self.agenda.add(self.after(last_s), Happening::LeftoverAborts(txn));
            } else {
                self.abort_with_work(txn);
            }
        }
        self.dispatch_all();
        self.pins.clear();
        (0..self.partitions.len()).for_each(|partition| self.set_has_job(partition, false));
    }

    pub(super) fn abort_leftover(&mut self, txn: TxnId) {
        if self.abort_with_work(txn).is_some() {
            self.dispatch_all();
            self.news.push(Event::TxnAborted { txn });
        }
    }

    pub(super) fn count_work(&mut self, work: &Work) {
        self.tallies.of(work.partition, |tally| tally.tablets.fall());
        if let Some(txn) = self.txns.get_mut(&work.txn) {
            let (busy_ms, mb) = work.done_by(self.now_ms);
            self.tallies.of(work.partition, |tally| tally.add_work(busy_ms, mb, txn.is_aborted()));
            txn.rewritten_mb += mb;
        }
    }

    pub(super) fn tablet_done(&mut self, node: usize, work: &Work) -> Option<()> {
        let txn = self.txns.get_mut(&work.txn)?;
        let index = txn.requests.iter().position(|request| request.node == node)?;
        let request = &mut txn.requests[index];
        request.tablets_left -= 1;
        if work.fails {
            request.failed_tablets.push(self.layout.tablets[work.tablet].id);
        } else {
            txn.merged.push((work.tablet, work.segments));
        }
        if request.tablets_left > 0 {
            return None;
        }
        let failed_tablets = txn.requests.remove(index).failed_tablets;
        let (txn, id) = (work.txn, self.node_id(node));
        self.answer(txn, node, Event::TaskReplied { txn, node: id, failed_tablets, error: None })
    }

    pub(super) fn publish(&mut self, txn: TxnId) {
        let Some(partition) = self.txns.get(&txn).map(|it| it.partition) else { return };
        let struck = |is_kind: fn(&FaultKind) -> bool| self.faults_of(partition).any(is_kind);
        let useless = struck(|kind| matches!(kind, FaultKind::UselessCompactions { .. }));
        if struck(|kind| matches!(kind, FaultKind::StuckPublish { .. })) {
            self.txns.entry(txn).and_modify(|it| it.state = State::Stuck);
            return;
        }
        let merged = self.txns.remove(&txn).filter(|_| !useless).map(|it| it.merged);
        for (tablet, segments) in merged.unwrap_or_default() {
            self.segments[tablet] = self.segments[tablet].saturating_sub(segments);
        }
        let (version, scores) = self.new_version(partition);
        let (partition, at_ms) = (self.layout.partitions[partition].id, self.clock_ms());
        self.news.push(Event::Published { txn, partition, version, scores, at_ms });
    }

    pub(super) fn retry_publishes(&mut self) {
        for (txn, _) in self.txns.iter().filter(|(_, it)| it.state == State::Stuck) {
            self.agenda.add(self.now_ms, Happening::Publish(*txn));
        }
    }

    fn new_txn(&mut self) -> TxnId {
        loop {
            self.last_txn += 1;
            let txn = TxnId(self.last_txn);
            if !self.layout.taken_txns.contains(&txn) {
                return txn;
            }
        }
    }

    fn open(&mut self, txn: TxnId, partition: usize, task_timeout_ms: u64) {
        let draw =
            self.uniform(Purpose::FailingJob, partition as u64, self.partitions[partition].jobs);
        let dooms = |kind: &FaultKind| matches!(*kind, FaultKind::FailingPartitions { probability, .. } if draw < probability);
        let new = Txn {
            partition,
            state: State::Prepared,
            doomed: self.faults_of(partition).any(dooms),
            calls_time_out_ms: self.now_ms + task_timeout_ms,
            requests: Vec::new(),
            merged: Vec::new(),
            rewritten_mb: 0.0,
        };
        self.txns.insert(txn, new);
        self.partitions[partition].jobs += 1;
        self.set_has_job(partition, true);
    }

    fn work_for(&self, txn: TxnId, tablets: &[TabletId]) -> Vec<Work> {
        let Some(&Txn { partition, doomed, .. }) = self.txns.get(&txn) else { return Vec::new() };
        let first = self.layout.partitions[partition].tablets.start;
        let work = |tablet: usize| {
            Work::new(txn, partition, tablet, self.segments[tablet], doomed && tablet == first)
        };
        tablets.iter().filter_map(|id| self.layout.tablet(partition, *id)).map(work).collect()
    }

    fn request(&mut self, txn: TxnId, node: usize, tablets: &[TabletId]) {
        let work = self.work_for(txn, tablets);
        let request = Request { node, tablets_left: work.len(), failed_tablets: Vec::new() };
        self.txns.entry(txn).and_modify(|it| it.requests.push(request));
        if self.nodes[node].down {
            self.fail_request(txn, node, "the node is down");
        } else if work.is_empty() {
            self.fail_request(txn, node, "the node has none of these tablets");
        } else {
            self.tallies.of(work[0].partition, |tally| tally.tablets.rise(work.len() as u64));
            self.nodes[node].queue.extend(work);
        }
    }

    fn answer(&mut self, txn: TxnId, node: usize, event: Event) -> Option<()> {
        let calls_time_out_ms = self.txns.get(&txn)?.calls_time_out_ms;
        self.forget_if_over(txn);
        self.transmit(txn, node, event, calls_time_out_ms);
        Some(())
    }

    fn plan_publish(&mut self, txn: TxnId) {
        self.txns.entry(txn).and_modify(|it| it.state = State::Committed);
        let at_ms = self.now_ms + libm::ceil(self.layout.model.publish_ms) as u64;
        self.agenda.add(at_ms, Happening::Publish(txn));
    }

    fn abort_with_work(&mut self, txn: TxnId) -> Option<()> {
        let it = self.txns.get_mut(&txn).filter(|it| !it.is_aborted())?;
        for request in std::mem::take(&mut it.requests) {
            self.stop_work(request.node, txn);
        }
        self.mark_aborted(txn);
        Some(())
    }

    /// Nodes that were not told to stop work on, for nothing.
    fn mark_aborted(&mut self, txn: TxnId) {
        if let Some(it) = self.txns.get_mut(&txn) {
            it.state = State::Aborted;
            self.tallies.of(it.partition, |tally| tally.wasted_mb += it.rewritten_mb);
        }
        self.forget_if_over(txn);
    }

    fn forget_if_over(&mut self, txn: TxnId) {
        if self.txns.get(&txn).is_some_and(|it| it.is_aborted() && it.requests.is_empty()) {
            self.txns.remove(&txn);
        }
    }
}
