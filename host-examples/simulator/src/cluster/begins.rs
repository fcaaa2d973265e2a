//! Beginning a transaction, which may be refused, take long or hang.

use super::Cluster;
use super::agenda::Happening;
use crate::FaultKind;
use crate::random::Purpose;
use lakepress_core::driver::Outcome;
use lakepress_core::{Start, TxnId};

impl Cluster {
    pub(super) fn ask_to_begin(&mut self, start: &Start) -> Outcome<TxnId> {
        let draw = self.uniform(Purpose::SlowBegin, start.partition.0, self.now_ms);
        let mut delay_s = None;
        for kind in self.active() {
            match *kind {
                FaultKind::HungBegins { probability } if draw < probability => {
                    return Outcome::Later;
                }
                FaultKind::SlowBegins { delay_s: own_s, probability } if draw < probability => {
                    delay_s = delay_s.or(Some(own_s));
                }
                _ => {}
            }
        }
        let Some(delay_s) = delay_s else { return self.begin_now(start) };
        let serial = self.agenda.serial();
        self.slow_begins.insert(serial, start.clone());
        self.agenda.add(self.after(delay_s), Happening::BeginEnds(serial));
        Outcome::Later
    }

    pub fn begin_now(&mut self, start: &Start) -> Outcome<TxnId> {
        let draw = self.uniform(Purpose::RefusedBegin, start.partition.0, self.now_ms);
        let refuses = |kind: &FaultKind| match *kind {
            FaultKind::RefusedBegins { probability } => draw < probability,
            FaultKind::RefusedPartitions { .. } => true,
            _ => false,
        };
        match self.layout.partition(start.partition) {
            Some(partition) if !self.faults_of(partition).any(refuses) => {
                let txn = self.new_txn();
                self.open(txn, partition, start.task_timeout_ms);
                self.tallies.of(partition, |tally| tally.jobs_started += 1);
                Outcome::Done(txn)
            }
            _ => Outcome::Failed("the transaction was refused".into()),
        }
    }

    pub(super) fn new_txn(&mut self) -> TxnId {
        loop {
            self.last_txn += 1;
            let txn = TxnId(self.last_txn);
            if !self.layout.taken_txns.contains(&txn) {
                return txn;
            }
        }
    }
}
