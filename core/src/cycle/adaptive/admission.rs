//! Whether a partition's nodes can take its job now.

use super::node_loads::{NodeLoads, is_hot};
use crate::model::{NodeId, Reason};
use crate::select::cost::Predictor;
use crate::select::{Candidate, Context, urgency};
use alloc::vec;

/// Waiting in a node's queue may add this share to a partition's score, or to its job's time.
const WAIT_SHARE: f64 = 0.1;

/// Why a partition is passed over although slots are free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocker {
    NodeDead(NodeId),
    /// This node would keep it waiting too long.
    NodeFull(NodeId),
    /// No node with its work is about to have a thread free. This names the one that is nearest.
    NodesBusy(Option<NodeId>),
    NodeClaimed(NodeId),
    NotWorthIt,
}

impl Blocker {
    pub fn reason(self) -> Reason {
        match self {
            Self::NodeDead(_) => Reason::NODE_DEAD,
            Self::NodeFull(_) => Reason::NODE_FULL,
            Self::NodesBusy(_) => Reason::NODES_BUSY,
            Self::NodeClaimed(_) => Reason::NODE_CLAIMED,
            Self::NotWorthIt => Reason::NOT_WORTH_IT,
        }
    }

    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::NodeDead(node) | Self::NodeFull(node) | Self::NodeClaimed(node) => Some(node),
            Self::NodesBusy(node) => node,
            Self::NotWorthIt => None,
        }
    }

    /// Whether it only says that others go first, which a table's turn overrides.
    pub fn is_of_order(self) -> bool {
        matches!(self, Self::NodesBusy(_) | Self::NodeClaimed(_))
    }
}

impl NodeLoads {
    pub fn blocker<P>(&self, context: &Context<P>, candidate: &Candidate) -> Option<Blocker> {
        let predictor = Predictor::at(candidate, self.now_ms);
        let refill_s = urgency::max_score(candidate) * predictor.seconds_per_point();
        let tablet_s = candidate.pieces().map(|it| predictor.tablet_s(&it)).fold(0.0, f64::max);
        let patience_ms = (1_000.0 * WAIT_SHARE * (refill_s + tablet_s)) as u64;
        let (mut any_open, mut nearest, mut claimed) = (false, None, None);
        for piece in candidate.pieces() {
            let Some(load) = piece.node.and_then(|node| self.find(node)).map(|at| &self.nodes[at])
            else {
                // Starting it either places this tablet, or finds that it cannot be sent.
                any_open |= self.any_open();
                continue;
            };
            let wait_ms = load.wait_ms(self.now_ms);
            if !load.alive {
                return Some(Blocker::NodeDead(load.node));
            } else if wait_ms > load.lead_ms.saturating_add(patience_ms) {
                return Some(Blocker::NodeFull(load.node));
            } else if is_hot(candidate, &piece) && wait_ms > load.lead_ms {
                nearest = nearest.into_iter().chain([(wait_ms, load.node)]).min();
                claimed = claimed.or(load.claimed.then_some(load.node));
            } else {
                any_open |= is_hot(candidate, &piece);
            }
        }
        if !self.is_worth_it(context, candidate, &predictor, tablet_s) {
            Some(Blocker::NotWorthIt)
        } else if !any_open && (nearest.is_some() || !self.any_open()) {
            Some(Blocker::NodesBusy(nearest.map(|(_, node)| node)))
        } else {
            claimed.map(Blocker::NodeClaimed)
        }
    }

    /// Keeps a passed-over partition's busy nodes from those behind it. Otherwise jobs that are
    /// mostly on idle nodes would keep a few busy ones too busy for it for ever.
    pub fn claim(&mut self, candidate: &Candidate, blocker: Blocker) {
        if matches!(blocker, Blocker::NotWorthIt | Blocker::NodeDead(_)) {
            return;
        }
        for piece in candidate.pieces().filter(|piece| is_hot(candidate, piece)) {
            if let Some(at) = piece.node.and_then(|node| self.find(node)) {
                self.nodes[at].claimed = true;
            }
        }
    }

    /// A long job for a low score may take a node's last threads only if it removes more score than
    /// the other partitions gather while they wait for it.
    fn is_worth_it<P>(
        &self,
        context: &Context<P>,
        candidate: &Candidate,
        predictor: &Predictor,
        tablet_s: f64,
    ) -> bool {
        let score = urgency::max_score(candidate);
        let is_long = 1_000.0 * tablet_s > self.long_ms as f64;
        if !is_long || score >= urgency::high_score(candidate) || candidate.is_requested() {
            return true;
        }
        let mut tablets = vec![0; self.nodes.len()];
        let hot = candidate.pieces().filter(|piece| is_hot(candidate, piece));
        hot.filter_map(|piece| self.find(piece.node?)).for_each(|at| tablets[at] += 1);
        let blocked = self.nodes.iter().zip(tablets).filter(|(load, tablets)| {
            *tablets > 0
                && load.long_threads + tablets > load.sure_threads - load.sure_threads.div_ceil(4)
        });
        let rounds = blocked.map(|(load, tablets)| (tablets / load.sure_threads).max(1)).max();
        let blocked_s = tablet_s * rounds.unwrap_or(0) as f64;
        let gain = score * score * predictor.seconds_per_point() * urgency::weight(candidate);
        gain >= context.state.learned.loads_per_s(self.now_ms) * blocked_s * blocked_s
    }
}
