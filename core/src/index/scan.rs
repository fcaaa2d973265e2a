//! No index at all: the specification that the scheduler's index must equal.

use super::{ByTable, Queue, Sieve};
use crate::Policy;
use crate::rules::Context;
use crate::rules::select::Place;
use crate::store::Row;
use alloc::collections::BinaryHeap;
use core::cmp::Reverse;

/// The places that a first scan keeps. A walk that goes further costs a second one.
const HEAD: usize = 128;

pub fn queue<'a, P: Policy>(
    context: &'a Context<'a, P>,
) -> Queue<impl Iterator<Item = Place> + use<'a, P>> {
    let mut head = BinaryHeap::new();
    let next_due_ms = each_ready(context, &mut |_, place| {
        if head.len() < HEAD {
            head.push(Reverse(place));
        } else if let Some(mut worst) = head.peek_mut().filter(|worst| worst.0 < place) {
            worst.0 = place;
        }
    });
    let head = head.into_sorted_vec();
    let tail = head.get(HEAD - 1).copied().into_iter().flat_map(|Reverse(last)| {
        let mut tail = BinaryHeap::new();
        each_ready(context, &mut |_, place| tail.extend((place < last).then_some(place)));
        core::iter::from_fn(move || tail.pop())
    });
    Queue { ready: head.into_iter().map(|Reverse(place)| place).chain(tail), next_due_ms }
}

pub fn by_table<P: Policy>(context: &Context<P>) -> ByTable {
    let mut ready = ByTable::default();
    each_ready(context, &mut |row, _| ready.insert(row));
    ready
}

/// Gives the time at which the next of the other partitions falls due.
fn each_ready<P: Policy>(context: &Context<P>, visit: &mut dyn FnMut(&Row, Place)) -> Option<u64> {
    let mut sieve = Sieve::new(context);
    context.store.rows.each_reaching(context.policy.score_floor(context.settings), |row| {
        if !row.stats.has_job
            && let Some(place) = sieve.place(row, &row.stats)
        {
            visit(row, place);
        }
    });
    sieve.next_due_ms
}
