//! The transaction manager and the nodes, as the vectors script them.

use crate::actions::Actions;
use crate::catalog::Catalog;
use crate::vector::{Faults, Release};
use lakepress_core::driver::{Host, Outcome};
use lakepress_core::{Abort, Commit, NodeId, PartitionId, Pin, Start, Task, TxnId, Version};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

pub struct World {
    pub release: Release,
    pub catalog: Catalog,
    pub faults: Faults,
    pub aborted_outside: BTreeSet<TxnId>,
    pub pins: BTreeMap<PartitionId, Version>,
    pub actions: Actions,
    next_txn: u64,
}

impl World {
    pub fn new(release: Release, first_txn: u64) -> Self {
        Self {
            release,
            catalog: Catalog::default(),
            faults: Faults::default(),
            aborted_outside: BTreeSet::new(),
            pins: BTreeMap::new(),
            actions: Actions::default(),
            next_txn: first_txn,
        }
    }

    /// 3.1.7 lacks the `newer` fields, so there they are recorded only if they say something.
    fn record(&mut self, txn: TxnId, mut action: Value, newer: &[(&str, Value)]) {
        for (field, value) in newer {
            if self.release == Release::V35 || (*value != json!(false) && *value != json!([])) {
                action[field] = value.clone();
            }
        }
        self.actions.push(txn, action);
    }
}

impl Host for World {
    fn begin(&mut self, start: &Start) -> Outcome<TxnId> {
        let txn = (!self.faults.begin.contains(&start.partition)).then_some(TxnId(self.next_txn));
        self.next_txn += u64::from(txn.is_some());
        self.actions.begin(
            txn,
            json!({
                "op": "begin", "partition": start.partition, "label": start.label,
                "timeout_s": start.txn_timeout_s, "txn": txn,
            }),
        );
        txn.map_or_else(|| Outcome::Failed("scripted refusal".into()), Outcome::Done)
    }

    fn send(&mut self, txn: TxnId, start: &Start, task: &Task) -> Result<(), String> {
        // All addresses are looked up before anything is sent.
        if let Some(lost) =
            start.tasks.iter().find(|task| !self.catalog.nodes.contains_key(&task.node))
        {
            return Err(format!("node {} has no address", lost.node));
        }
        if self.faults.send.contains(&task.node) {
            self.actions.send_failed(txn);
            return Err("scripted send failure".into());
        }
        let action = json!({
            "op": "send", "txn": txn, "node": task.node, "tablets": task.tablets,
            "version": start.version, "timeout_ms": start.task_timeout_ms,
        });
        let newer = [
            ("allow_partial", start.allow_partial.into()),
            ("force_base", start.force_base.into()),
        ];
        self.record(txn, action, &newer);
        Ok(())
    }

    fn commit(&mut self, commit: &Commit) -> Outcome<()> {
        let txn = commit.txn;
        let ok =
            !self.faults.commit.contains(&commit.partition) && !self.aborted_outside.contains(&txn);
        let action = json!({"op": "commit", "txn": txn, "tablets": pairs(&commit.tasks), "ok": ok});
        self.record(txn, action, &[("force", commit.partial.into())]);
        if ok { Outcome::Done(()) } else { Outcome::Failed("scripted commit failure".into()) }
    }

    fn abort(&mut self, abort: &Abort) {
        let action = json!({"op": "abort_txn", "txn": abort.txn});
        self.record(abort.txn, action, &[("tablets", pairs(&abort.discard))]);
    }

    fn cancel(&mut self, txn: TxnId, node: NodeId) {
        self.actions.push(txn, json!({"op": "abort_task", "txn": txn, "node": node}));
    }

    fn pin(&mut self, pin: &Pin) {
        self.pins.insert(pin.partition, pin.version);
    }

    fn release(&mut self, partition: PartitionId) {
        self.pins.remove(&partition);
    }
}

fn pairs(tasks: &[Task]) -> Value {
    let pairs =
        tasks.iter().flat_map(|task| task.tablets.iter().map(|tablet| (*tablet, task.node)));
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_unstable();
    json!(pairs)
}
