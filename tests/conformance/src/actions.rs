//! The actions of one cycle, brought to the vectors' canonical form.

use lakepress_core::TxnId;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Each job's actions, kept together: a batch learns of a failure after other jobs' actions.
#[derive(Default)]
pub struct Actions {
    earlier: BTreeMap<TxnId, Vec<Value>>,
    begun: Vec<(Option<TxnId>, Vec<Value>)>,
}

impl Actions {
    pub fn begin(&mut self, txn: Option<TxnId>, action: Value) {
        self.begun.push((txn, vec![action]));
    }

    pub fn push(&mut self, txn: TxnId, action: Value) {
        self.of(txn).push(action);
    }

    pub fn send_failed(&mut self, txn: TxnId) {
        self.of(txn).retain(|action| action["op"] != "send");
        self.push(txn, json!({"op": "send_failed", "txn": txn}));
    }

    pub fn canonical(self) -> Value {
        let jobs = self.earlier.into_values().chain(self.begun.into_iter().map(|(_, job)| job));
        let mut actions: Vec<Value> = jobs.flatten().collect();
        for run in actions.chunk_by_mut(|a, b| a["op"] == b["op"] && a["txn"] == b["txn"]) {
            run.sort_by_key(|action| action["node"].as_u64());
        }
        actions.into()
    }

    fn of(&mut self, txn: TxnId) -> &mut Vec<Value> {
        match self.begun.iter_mut().find(|(begun, _)| *begun == Some(txn)) {
            Some((_, actions)) => actions,
            None => self.earlier.entry(txn).or_default(),
        }
    }
}
