//! The publishes and aborts that wait to be asked for again.

use crate::model::{Retry, TxnId};
use alloc::vec::Vec;

/// At most one for each transaction, in order of id. They are too few to need a map.
#[derive(Clone, Debug, Default)]
pub struct Retries(Vec<Retry>);

impl Retries {
    pub fn in_order(&self) -> &[Retry] {
        &self.0
    }

    pub(super) fn put(&mut self, retry: Retry) {
        self.take(retry.txn);
        self.0.insert(self.0.partition_point(|it| it.txn < retry.txn), retry);
    }

    pub(super) fn take(&mut self, txn: TxnId) -> Option<Retry> {
        let at = self.0.binary_search_by_key(&txn, |it| it.txn).ok()?;
        Some(self.0.remove(at))
    }
}
