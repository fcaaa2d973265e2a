//! Lists with an item for every partition, handed out a piece at a time. As one document they
//! would take several times the memory of the state that they describe.

use lakepress_core::{Explanation, Partition, Policy, Scheduler};
use serde::Serialize;
use std::rc::Rc;

/// A piece ends once its partitions and their tablets number this many.
const PIECE_SIZE: usize = 4096;

#[derive(Serialize)]
#[serde(untagged)]
#[allow(
    clippy::large_enum_variant,
    reason = "each is written out at once, so a box would only cost time"
)]
pub enum Item {
    Partition(Partition),
    Explanation(Box<Explanation>),
}

type Items<'a> = Box<dyn Iterator<Item = Item> + 'a>;

/// A scheduler under any policy, since a cell cannot be generic.
trait Source {
    fn partitions(&self) -> Items<'_>;
    fn explanations(&self, now_ms: u64) -> Items<'_>;
}

impl<P: Policy> Source for Scheduler<P> {
    fn partitions(&self) -> Items<'_> {
        let ids = self.partition_ids().into_iter();
        Box::new(ids.filter_map(|id| self.partition(id)).map(Item::Partition))
    }

    fn explanations(&self, now_ms: u64) -> Items<'_> {
        let (ids, explainer) = (self.partition_ids().into_iter(), self.explain(now_ms));
        let explanations = ids.filter_map(move |id| explainer.partition(id));
        Box::new(explanations.map(Box::new).map(Item::Explanation))
    }
}

type Shared = Rc<dyn Source>;

// An explainer borrows its scheduler, and costs a sort to make, so it is kept between calls.
self_cell::self_cell!(
    pub struct Listing {
        owner: Shared,
        #[not_covariant]
        dependent: Items,
    }
);

impl Listing {
    pub fn partitions<P: Policy + 'static>(scheduler: Rc<Scheduler<P>>) -> Self {
        Self::new(scheduler, |source| source.partitions())
    }

    pub fn explanations<P: Policy + 'static>(scheduler: Rc<Scheduler<P>>, now_ms: u64) -> Self {
        Self::new(scheduler, |source| source.explanations(now_ms))
    }

    /// Empty only at the end of the list.
    pub fn next_piece(&mut self) -> Vec<Item> {
        self.with_dependent_mut(|_, items| {
            let (mut piece, mut size) = (Vec::new(), 0);
            while size < PIECE_SIZE
                && let Some(item) = items.next()
            {
                size += match &item {
                    Item::Partition(partition) => 1 + partition.tablets.len(),
                    Item::Explanation(_) => 4,
                };
                piece.push(item);
            }
            piece
        })
    }
}
