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
    /// The transactions that were committed as partial successes.
    pub partial: BTreeSet<TxnId>,
    /// The node that each bundled job was sent to. StarRocks picks it at random, so no vector has it.
    pub aggregators: BTreeMap<TxnId, NodeId>,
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
            partial: BTreeSet::new(),
            aggregators: BTreeMap::new(),
            next_txn: first_txn,
        }
    }

    /// Adds the fields that every request has to those that say where it goes.
    fn record_send(&mut self, txn: TxnId, start: &Start, mut action: Value) {
        (action["op"], action["txn"]) = (json!("send"), json!(txn));
        action["version"] = json!(start.version);
        action["timeout_ms"] = json!(start.task_timeout_ms);
        let newer = [
            ("allow_partial", start.allow_partial.into()),
            ("force_base", start.force_base.into()),
        ];
        self.record(txn, action, &newer);
    }

    /// 3.1.7 lacks the `newer` fields, so there they are recorded only if they say something.
    fn record(&mut self, txn: TxnId, mut action: Value, newer: &[(&str, Value)]) {
        for (field, value) in newer {
            if self.release != Release::V31 || (*value != json!(false) && *value != json!([])) {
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
        self.record_send(txn, start, json!({"node": task.node, "tablets": task.tablets}));
        Ok(())
    }

    fn send_bundle(&mut self, txn: TxnId, start: &Start, aggregator: NodeId) -> Result<(), String> {
        if self.catalog.nodes.get(&aggregator) != Some(&true) {
            self.actions.push(txn, json!({"op": "send_to_dead_aggregator", "node": aggregator}));
        }
        if start.tasks.iter().any(|task| self.faults.send.contains(&task.node)) {
            self.actions.send_failed(txn);
            return Err("scripted send failure".into());
        }
        self.aggregators.insert(txn, aggregator);
        let parts: BTreeMap<_, _> = start.tasks.iter().map(|it| (it.node, &it.tablets)).collect();
        self.record_send(txn, start, json!({"node": null, "parts": Vec::from_iter(parts)}));
        Ok(())
    }

    fn commit(&mut self, commit: &Commit) -> Outcome<()> {
        let txn = commit.txn;
        let ok =
            !self.faults.commit.contains(&commit.partition) && !self.aborted_outside.contains(&txn);
        let action = json!({"op": "commit", "txn": txn, "tablets": pairs(&commit.tasks), "ok": ok});
        self.record(txn, action, &[("force", commit.partial.into())]);
        self.partial.extend(commit.partial.then_some(txn));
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
