//! What a careless host gets wrong. The scheduler has a safe reading of each of these.

use super::Cluster;
use super::agenda::Happening;
use crate::FaultKind;
use crate::random::Purpose;
use lakepress_core::driver::{self, Outcome};
use lakepress_core::{Event, Leftover, NodeId, SnapshotData, Start, TxnId, Version};

/// How long after its tasks were sent a begin is reported, so that quick answers come first.
const LATE_BEGAN_S: f64 = 3.0;
/// How long a transaction that is reported late stays active.
const LEFTOVER_S: f64 = 20.0;
/// No scenario has this many nodes.
const STRANGER: NodeId = NodeId(1_000_000);

#[derive(Clone, Copy)]
pub enum Mistake {
    WrongStartTime,
    LateBegan,
    ErrorInReply,
    WrongNode,
    AbortWhileCommitting,
    LoadWithSameVersion,
    PublishWithOldVersion,
    PublishWithoutScores,
    LateLeftover,
    LoadBeforePartition,
}

impl Cluster {
    pub(super) fn errs(&self, mistake: Mistake, subject: u64) -> bool {
        self.active().any(|kind| {
            let FaultKind::HostMistakes { probability } = *kind else { return false };
            self.uniform(Purpose::Mistake, subject, self.now_ms * 16 + mistake as u64) < probability
        })
    }

    /// Gives what the driver should be told, which is nothing if the begin was reported here.
    pub(super) fn misreport_begin(&mut self, start: &Start, txn: TxnId) -> Outcome<TxnId> {
        if self.errs(Mistake::WrongStartTime, txn.0) {
            let mut events = driver::launch(self, start, Outcome::Done(txn));
            events[0] =
                Event::Began { partition: start.partition, started_ms: start.started_ms + 7, txn };
            self.news.extend(events);
        } else if self.errs(Mistake::LateBegan, txn.0) {
            for event in driver::launch(self, start, Outcome::Done(txn)) {
                self.agenda.post(self.after(LATE_BEGAN_S), event);
            }
        } else {
            return Outcome::Done(txn);
        }
        Outcome::Later
    }

    pub(super) fn misreport_answer(&mut self, txn: TxnId, answer: Event) -> Event {
        if self.errs(Mistake::WrongNode, txn.0) {
            let failed_tablets = Vec::new();
            self.news.push(Event::TaskReplied { txn, node: STRANGER, failed_tablets, error: None });
        }
        match answer {
            Event::TaskFailed { node, error, .. } if self.errs(Mistake::ErrorInReply, txn.0) => {
                Event::TaskReplied { txn, node, failed_tablets: Vec::new(), error }
            }
            answer => answer,
        }
    }

    /// `read` is the version at the job's start.
    pub(super) fn report_publish(&mut self, txn: TxnId, index: usize, read: Version) {
        let (version, scores) = self.new_version(index);
        let (partition, at_ms) = (self.layout.partitions[index].id, self.clock_ms());
        if self.errs(Mistake::PublishWithoutScores, txn.0) {
            self.news.push(Event::Published { txn, partition, version, scores: None, at_ms });
        } else if self.errs(Mistake::PublishWithOldVersion, txn.0) {
            self.news.push(Event::Published { txn, partition, version: read, scores, at_ms });
        } else {
            return self.news.push(Event::Published { txn, partition, version, scores, at_ms });
        }
        // No scheduler can know scores that it was never given, so the host's next report has them.
        self.news.push(Event::Loaded { partition, version, scores, at_ms });
    }

    /// Finds transactions of an earlier leader long after the present one has begun to poll.
    pub(super) fn report_late_leftovers(&mut self) {
        for index in 0..self.partitions.len() {
            let it = &self.partitions[index];
            if it.dropped || it.has_job || !self.errs(Mistake::LateLeftover, index as u64) {
                continue;
            }
            let txn = self.new_txn();
            self.open(txn, index, 0);
            self.set_has_job(index, false);
            let shape = &self.layout.partitions[index];
            self.news.push(Event::Leftover(Leftover::new(txn, shape.table, shape.id)));
            self.agenda.add(self.after(LEFTOVER_S), Happening::LeftoverAborts(txn));
        }
    }

    /// Takes partitions out of a new leader's catalog, to report each after a load of it.
    pub fn report_partitions_late(&mut self, data: &mut SnapshotData) {
        for index in 0..self.partitions.len() {
            let (partition, version) =
                (self.layout.partitions[index].id, self.partitions[index].version);
            if self.partitions[index].dropped
                || !self.errs(Mistake::LoadBeforePartition, partition.0)
            {
                continue;
            }
            data.partitions.retain(|it| it.id != partition);
            let (scores, at_ms) = (Some(self.scores(index)), self.clock_ms());
            self.news.push(Event::Loaded { partition, version, scores, at_ms });
            self.report_tablets(index, usize::MAX);
            self.report_partition(index);
        }
    }
}
