//! Transactions and their requests to nodes: the cluster as the scheduler's host.

use super::agenda::Happening;
use super::mistakes::Mistake;
use super::{Cluster, Work};
use crate::FaultKind;
use crate::random::Purpose;
use lakepress_core::driver::{Host, Outcome};
use lakepress_core::{
    Abort, Commit, Decisions, Event, Job, JobState, Leftover, NodeId, PartitionId, Pin, Start,
    TabletId, Task, TaskState, TxnId, Version,
};

/// Kept until it is visible, or aborted with no node at work on it.
#[derive(Clone, Debug)]
pub struct Txn {
    partition: usize,
    state: State,
    /// The version at its start.
    read: Version,
    /// For a bundled job, the node whose one answer stands for all.
    aggregator: Option<usize>,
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
    tablets: usize,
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
        match self.ask_to_begin(start) {
            Outcome::Done(txn) => self.misreport_begin(start, txn),
            other => other,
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

    fn send_bundle(&mut self, txn: TxnId, start: &Start, aggregator: NodeId) -> Result<(), String> {
        let aggregator = self.layout.node(aggregator);
        self.txns.entry(txn).and_modify(|it| it.aggregator = aggregator);
        start.tasks.iter().try_for_each(|task| self.send(txn, start, task))
    }

    fn commit(&mut self, &Commit { txn, .. }: &Commit) -> Outcome<()> {
        // A commit whose outcome was not known is asked for again.
        let Some(&Txn { partition, state: State::Prepared, .. }) = self.txns.get(&txn) else {
            return Outcome::Done(());
        };
        let draw = self.uniform(Purpose::FailingCommit, txn.0, 0);
        let fails = |kind: &FaultKind| matches!(*kind, FaultKind::FailingCommits { probability } if draw < probability);
        if self.active().any(fails) {
            return Outcome::Failed("the commit was refused".into());
        }
        if self.errs(Mistake::AbortWhileCommitting, txn.0) {
            self.mark_aborted(txn);
            self.news.push(Event::TxnAborted { txn });
            return Outcome::Later;
        }
        let draw = |turn| self.uniform(Purpose::UnknownCommit, txn.0, self.now_ms * 2 + turn);
        let hides = |kind: &FaultKind| matches!(*kind, FaultKind::UnknownCommits { probability } if draw(0) < probability);
        let is_unknown = self.active().any(hides);
        if !is_unknown || draw(1) < 0.5 {
            self.tallies.of(partition, |tally| tally.jobs_committed += 1);
            self.plan_publish(txn);
        }
        if is_unknown {
            Outcome::Unknown("the connection was lost".into())
        } else {
            Outcome::Done(())
        }
    }

    fn abort(&mut self, abort: &Abort) {
        if let Some(partition) = self.layout.partition(abort.partition) {
            self.tallies.of(partition, |tally| tally.jobs_failed += 1);
        }
        self.mark_aborted(abort.txn);
    }

    fn cancel(&mut self, txn: TxnId, node: NodeId) {
        let is_bundled = self.txns.get(&txn).is_some_and(|it| it.aggregator.is_some());
        let only = self.layout.node(node).map_or(0..0, |node| node..node + 1);
        for node in if is_bundled { 0..self.nodes.len() } else { only } {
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
        let aggregator = job.aggregator.and_then(|node| self.layout.node(node));
        self.txns.entry(txn).and_modify(|it| it.aggregator = aggregator);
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

    /// One that has committed cannot be aborted, and ends when it is published.
    pub fn end_leftover(&mut self, txn: TxnId) {
        match self.txns.get(&txn).map(|it| it.state) {
            Some(State::Prepared) => self.abort_leftover(txn),
            Some(State::Committed | State::Stuck) => {}
            Some(State::Aborted) | None => self.news.push(Event::TxnAborted { txn }),
        }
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
            if self.layout.host.progress {
                let done = 1.0 - request.tablets_left as f64 / request.tablets as f64;
                let (txn, node, at_ms) = (work.txn, self.node_id(node), self.clock_ms());
                self.news.push(Event::TaskProgress { txn, node, done, at_ms });
            }
            return None;
        }
        let failed_tablets = txn.requests.remove(index).failed_tablets;
        let (txn, id) = (work.txn, self.node_id(node));
        self.answer(txn, node, Event::TaskReplied { txn, node: id, failed_tablets, error: None })
    }

    pub(super) fn publish(&mut self, txn: TxnId) {
        let Some(&Txn { partition, read, .. }) = self.txns.get(&txn) else { return };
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
        self.report_publish(txn, partition, read);
        self.report_tablets(partition, usize::MAX);
    }

    pub(super) fn retry_publishes(&mut self) {
        for (txn, _) in self.txns.iter().filter(|(_, it)| it.state == State::Stuck) {
            self.agenda.add(self.now_ms, Happening::Publish(*txn));
        }
    }

    pub(super) fn open(&mut self, txn: TxnId, partition: usize, task_timeout_ms: u64) {
        let draw =
            self.uniform(Purpose::FailingJob, partition as u64, self.partitions[partition].jobs);
        let dooms = |kind: &FaultKind| matches!(*kind, FaultKind::FailingPartitions { probability, .. } if draw < probability);
        let new = Txn {
            partition,
            state: State::Prepared,
            read: self.partitions[partition].version,
            aggregator: None,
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
        let request = Request {
            node,
            tablets: work.len(),
            tablets_left: work.len(),
            failed_tablets: Vec::new(),
        };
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
        let it = self.txns.get(&txn)?;
        let (calls_time_out_ms, others_work) = (it.calls_time_out_ms, !it.requests.is_empty());
        let (node, event) = match (it.aggregator, event) {
            (None, event) => (node, event),
            (Some(aggregator), Event::TaskReplied { failed_tablets, error, .. }) => {
                if others_work && failed_tablets.is_empty() {
                    return Some(());
                }
                let node = self.node_id(aggregator);
                (aggregator, Event::TaskReplied { txn, node, failed_tablets, error })
            }
            (Some(aggregator), _) => {
                let error = Some(format!("the task on node {} failed", self.node_id(node)));
                (aggregator, Event::TaskFailed { txn, node: self.node_id(aggregator), error })
            }
        };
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
