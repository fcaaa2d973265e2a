//! Whether a partition's nodes can take its job now.

use super::node_loads::{NodeLoads, is_hot};
use crate::model::{NodeId, Reason};
use crate::select::cost::Predictor;
use crate::select::{Candidate, Context, Policy, urgency};
use crate::settings::Selector;
use alloc::vec::Vec;

/// Waiting in a node's queue may add this share to a partition's score.
const WAIT_SHARE: f64 = 0.05;
/// A job for a low score must gain this share of what recent jobs gained for their work.
const WORTH_SHARE: f64 = 0.6;
/// A waiting partition with this score keeps long jobs for low scores even from its idle nodes.
const DIRE_SCORE: f64 = 30.0;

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
    pub fn blocker<P: Policy>(
        &self,
        context: &Context<P>,
        candidate: &Candidate,
    ) -> Option<Blocker> {
        if must_pay(context, candidate) {
            let predictor = Predictor::latest(candidate);
            if !self.is_worth_it(candidate, &predictor) {
                return Some(Blocker::NotWorthIt);
            } else if let Some(node) = self.needed_sooner(candidate, &predictor) {
                return Some(Blocker::NodeClaimed(node));
            }
        }
        let patience_ms = patience_ms(candidate, self.now_ms);
        let (mut any_open, mut nearest, mut claimed) = (false, None, None);
        for piece in candidate.pieces() {
            let Some(load) = piece.node.and_then(|node| self.find(node)).map(|at| &self.nodes[at])
            else {
                // Starting it either places this tablet, or finds that it cannot be sent.
                any_open = any_open || self.any_open();
                continue;
            };
            let wait_ms = load.wait_ms(self.now_ms);
            if !load.alive {
                return Some(Blocker::NodeDead(load.node));
            } else if wait_ms > self.lead_ms.saturating_add(patience_ms) {
                return Some(Blocker::NodeFull(load.node));
            } else if is_hot(candidate, &piece) && wait_ms > self.lead_ms {
                nearest = nearest.into_iter().chain([(wait_ms, load.node)]).min();
                claimed = claimed.or(load.claimed.then_some(load.node));
            } else {
                any_open |= is_hot(candidate, &piece);
            }
        }
        if !any_open && (nearest.is_some() || !self.any_open()) {
            Some(Blocker::NodesBusy(nearest.map(|(_, node)| node)))
        } else {
            claimed.map(Blocker::NodeClaimed)
        }
    }

    /// From now on in this cycle, every job counts as worth its work.
    pub fn waive_worth(&mut self) {
        (self.going_rate, self.long_ms) = (0.0, u64::MAX);
    }

    /// A job for a low score must gain enough for its work. If it is long, it must also not join
    /// other long ones on more than half of a node's threads: the short ones would all wait for it.
    fn is_worth_it(&self, candidate: &Candidate, predictor: &Predictor) -> bool {
        if urgency::of(candidate, predictor) < WORTH_SHARE * self.going_rate {
            return false;
        }
        let long =
            candidate.pieces().filter(|it| 1_000.0 * predictor.tablet_s(it) > self.long_ms as f64);
        let mut nodes: Vec<_> = long.filter_map(|piece| self.find(piece.node?)).collect();
        nodes.sort_unstable();
        nodes.chunk_by(|a, b| a == b).all(|own| {
            let load = &self.nodes[own[0]];
            load.long_tablets == 0 || load.long_tablets + own.len() <= load.threads / 2
        })
    }

    /// A node of the job on which it would take longer than a partition with a dire score can wait.
    /// A wide partition needs all its nodes at once, and long jobs would fill each as it fell idle.
    fn needed_sooner(&self, candidate: &Candidate, predictor: &Predictor) -> Option<NodeId> {
        candidate.pieces().find_map(|piece| {
            let load = &self.nodes[self.find(piece.node?)?];
            let tablet_ms = (1_000.0 * predictor.tablet_s(&piece)) as u64;
            (tablet_ms > load.dire_patience_ms).then_some(load.node)
        })
    }

    /// Keeps a passed-over partition's busy nodes from those behind it. Otherwise jobs that are
    /// mostly on idle nodes would keep a few busy ones too busy for it for ever.
    pub fn claim(&mut self, candidate: &Candidate) {
        let patience_ms = match urgency::max_score(candidate) >= DIRE_SCORE {
            true => self.lead_ms.saturating_add(patience_ms(candidate, self.now_ms)),
            false => u64::MAX,
        };
        for piece in candidate.pieces().filter(|piece| is_hot(candidate, piece)) {
            if let Some(at) = piece.node.and_then(|node| self.find(node)) {
                let load = &mut self.nodes[at];
                load.claimed = true;
                load.dire_patience_ms = load.dire_patience_ms.min(patience_ms);
            }
        }
    }
}

/// Whether the partition gets a job only if that is worth its work. A job that somebody asked for,
/// by a request, a table's options or a policy of their own, is never held back for that.
pub fn must_pay<P: Policy>(context: &Context<P>, candidate: &Candidate) -> bool {
    let options = candidate.table_options();
    urgency::max_score(candidate) < urgency::HIGH_SCORE
        && !candidate.is_requested()
        && options.priority <= 0
        && options.min_score.is_none()
        && context.policy.name().is_none()
        && context.values().selector == Selector::Score
        && super::orders_by_urgency(context.values())
}

/// How long its job may wait in a node's queue. A job's input is fixed when it starts, so what is
/// loaded meanwhile stays behind. That is nothing where loads have stopped.
fn patience_ms(candidate: &Candidate, now_ms: u64) -> u64 {
    let seconds_per_point = candidate.partition.learned_or_first().seconds_per_point(now_ms);
    (1_000.0 * WAIT_SHARE * urgency::max_score(candidate) * seconds_per_point) as u64
}
