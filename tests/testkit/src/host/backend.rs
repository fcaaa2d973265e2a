//! The simulated transactions and nodes that a tested host calls.

use super::ledger::{Ledger, TxnState};
use super::scenario::{Ending, Fate};
use lakepress_core::{Leftover, NodeId, PartitionId, Scores, Task, TxnId, Version};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Stands in for your transaction manager and your nodes. Its calls are slow, fail and hang as the
/// trial's seed says. Clones share one state, which outlives a restart of the host.
#[derive(Clone)]
pub struct Backend(Arc<Mutex<Ledger>>);

/// A call that was made. Its answer may come at once, later or never.
pub struct Call<T> {
    backend: Backend,
    answer: Option<(u64, Result<T, CallError>)>,
}

/// Why a call did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallError {
    /// It certainly had no effect.
    Refused,
    /// The connection broke, so it may or may not have had its effect.
    Broken,
}

/// A compaction that is committed and visible.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Visible {
    /// The version that it made.
    pub version: Version,
    /// The partition's scores at that version.
    pub scores: Scores,
}

impl Backend {
    pub(super) fn new(ledger: Ledger) -> Self {
        Self(Arc::new(Mutex::new(ledger)))
    }

    /// The simulated time.
    pub fn now_ms(&self) -> u64 {
        self.ledger().now_ms
    }

    /// Begins a transaction. It may be refused, or hang without beginning one.
    pub fn begin(&self, partition: PartitionId) -> Call<TxnId> {
        let mut ledger = self.ledger();
        let fate = ledger.begins.pop_front().unwrap_or_default();
        let txn = (fate.ending == Ending::Succeeds).then(|| ledger.open(partition));
        let gives = txn.map_or(String::new(), |txn| format!(" transaction {txn}"));
        ledger.tell(partition, format!("the host begins{gives}: {fate}"));
        self.call(&mut ledger, fate, txn)
    }

    /// Runs a task on its node. It may fail, or hang.
    pub fn compact(&self, txn: TxnId, task: &Task) -> Call<()> {
        let mut ledger = self.ledger();
        let mut fate = ledger.tasks.pop_front().unwrap_or_default();
        let done_ms = ledger.now_ms + fate.takes_ms;
        match ledger.txns.get_mut(&txn).filter(|known| known.state == TxnState::Open) {
            None => fate = Fate { ending: Ending::Refused, takes_ms: 0 },
            Some(_) if fate.ending != Ending::Succeeds => {}
            Some(known) => known.merged_ms.extend(task.tablets.iter().map(|it| (*it, done_ms))),
        }
        let node = task.node;
        ledger.tell_of(txn, format!("the host sends transaction {txn} to node {node}: {fate}"));
        self.call(&mut ledger, fate, Some(()))
    }

    /// Commits and publishes. It may be refused or break, but it does not hang. Repeating it is
    /// harmless, and a committed transaction is never refused.
    pub fn commit(&self, txn: TxnId) -> Call<Visible> {
        let mut ledger = self.ledger();
        let mut fate = ledger.commits.pop_front().unwrap_or_default();
        match (ledger.txns.get(&txn).map(|known| known.state), fate.ending) {
            (Some(TxnState::Open), Ending::Succeeds | Ending::AnswerLost) => ledger.publish(txn),
            (Some(TxnState::Committed(_)), Ending::Refused) => fate.ending = Ending::Succeeds,
            (Some(TxnState::Aborted) | None, _) => fate.ending = Ending::Refused,
            (Some(TxnState::Open | TxnState::Committed(_)), _) => {}
        }
        ledger.tell_of(txn, format!("the host commits transaction {txn}: {fate}"));
        let visible = ledger.visible(txn);
        self.call(&mut ledger, fate, visible)
    }

    /// Aborts a transaction at once. Aborting a committed one fails the trial.
    pub fn abort(&self, txn: TxnId) {
        let mut ledger = self.ledger();
        ledger.tell_of(txn, format!("the host aborts transaction {txn}"));
        match ledger.txns.get_mut(&txn) {
            Some(known) if matches!(known.state, TxnState::Committed(_)) => {
                ledger
                    .blame(txn, format!("the host aborted transaction {txn}, which is committed"));
            }
            Some(known) => known.state = TxnState::Aborted,
            None => {}
        }
    }

    /// Tells a node to stop. The answer to its task still comes when it would have.
    pub fn cancel(&self, txn: TxnId, node: NodeId) {
        self.ledger().tell_of(txn, format!("the host cancels transaction {txn} on node {node}"));
    }

    /// The transactions that are neither committed nor aborted, which a new host has to end.
    pub fn open_transactions(&self) -> Vec<Leftover> {
        self.ledger().leftovers()
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn call<T>(&self, ledger: &mut Ledger, fate: Fate, value: Option<T>) -> Call<T> {
        let result = match fate.ending {
            Ending::Succeeds => Some(value.ok_or(CallError::Refused)),
            Ending::Refused => Some(Err(CallError::Refused)),
            Ending::RequestLost | Ending::AnswerLost => Some(Err(CallError::Broken)),
            Ending::Hangs => None,
        };
        let due_ms = ledger.now_ms + fate.takes_ms;
        ledger.answers_due_ms.insert(due_ms);
        Call { backend: self.clone(), answer: result.map(|result| (due_ms, result)) }
    }
}

impl<T: Clone> Call<T> {
    /// The answer, once it has come.
    pub fn answer(&self) -> Option<Result<T, CallError>> {
        let now_ms = self.backend.now_ms();
        self.answer.clone().filter(|(due_ms, _)| *due_ms <= now_ms).map(|(_, result)| result)
    }
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ending = match self.ending {
            Ending::Succeeds => "it succeeds",
            Ending::Refused => "it is refused",
            Ending::RequestLost => "the call breaks, without effect,",
            Ending::AnswerLost => "it takes effect, but the call breaks",
            Ending::Hangs => return f.write_str("it hangs"),
        };
        match self.takes_ms {
            0 => write!(f, "{ending} at once"),
            takes_ms => write!(f, "{ending} after {}", lakepress_core::explain::Span(takes_ms)),
        }
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "the call was refused",
            Self::Broken => "the connection broke",
        })
    }
}

impl std::error::Error for CallError {}
