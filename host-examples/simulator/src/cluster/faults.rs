//! Faults as they start and stop, and what they do to the answers of nodes.

use super::Cluster;
use super::agenda::{Edge, Happening};
use crate::random::Purpose;
use crate::scenario::milliseconds;
use crate::{Fault, FaultKind};
use lakepress_core::{Event, NodeId, TxnId};

/// How long missed heartbeats take to show that a node is dead.
const NOTICED_AFTER_S: f64 = 15.0;

impl Cluster {
    pub fn plan_fault(&mut self, fault: Fault) {
        let index = self.faults.len();
        self.agenda.add(milliseconds(fault.start_s), Happening::Fault(index, Edge::Starts));
        if let Some(stop_s) = fault.stop_s {
            self.agenda.add(milliseconds(stop_s), Happening::Fault(index, Edge::Stops));
        }
        self.faults.push(fault);
    }

    /// Stops the active faults, or only those of one node.
    pub fn heal(&mut self, node: Option<u64>) {
        for index in self.active_faults.clone() {
            if node.is_none() || self.faults[index].kind.node() == node {
                self.faults[index].stop_s = Some(self.now_ms as f64 / 1_000.0);
                self.turn_fault(index, Edge::Stops);
            }
        }
    }

    pub fn active(&self) -> impl Iterator<Item = &FaultKind> {
        self.active_faults.iter().map(|index| &self.faults[*index].kind)
    }

    pub fn faults_of_node(&self, node: usize) -> impl Iterator<Item = &FaultKind> {
        self.active().filter(move |kind| kind.node() == Some(self.node_id(node).0))
    }

    pub(super) fn faults_of(&self, partition: usize) -> impl Iterator<Item = &FaultKind> {
        self.active().filter(move |kind| self.strikes(kind, partition))
    }

    pub fn leader_is_ready(&self) -> bool {
        !self.active().any(|kind| matches!(kind, FaultKind::LeaderRestart { .. }))
    }

    pub(super) fn turn_fault(&mut self, index: usize, edge: Edge) {
        let kind = self.faults[index].kind.clone();
        let node = kind.node().and_then(|node| self.layout.node(NodeId(node)));
        match edge {
            Edge::Starts => {
                self.active_faults.push(index);
                self.start_fault(index, &kind, node);
            }
            _ if !self.active_faults.contains(&index) => {}
            Edge::Noticed => node.into_iter().for_each(|node| self.set_known_dead(node, true)),
            Edge::Stops => {
                self.active_faults.retain(|active| *active != index);
                self.stop_fault(&kind, node);
            }
        }
    }

    fn start_fault(&mut self, index: usize, kind: &FaultKind, node: Option<usize>) {
        match (kind, node) {
            (FaultKind::NodeOutage { .. }, Some(node)) => {
                self.nodes[node].down = true;
                self.fail_node(node);
                let noticed = Happening::Fault(index, Edge::Noticed);
                self.agenda.add(self.after(NOTICED_AFTER_S), noticed);
            }
            (&FaultKind::LeaderRestart { leftovers_last_s }, _) => {
                self.abandon_all(leftovers_last_s);
                self.slow_begins.clear();
                self.leader_died = true;
            }
            (FaultKind::HostMistakes { .. }, _) => self.report_late_leftovers(),
            (FaultKind::DropPartitions { .. }, _) => {
                self.victims(kind).into_iter().for_each(|victim| self.drop_partition(victim));
            }
            (&FaultKind::LoadBurst { segments, probability, .. }, _) => {
                for victim in self.victims(kind) {
                    if self.uniform(Purpose::Burst, victim as u64, self.now_ms) < probability {
                        self.write(victim, usize::MAX, segments);
                    }
                }
            }
            (&FaultKind::ClockStep { by_s }, _) => self.clock_offset_ms += (by_s * 1_000.0) as i64,
            _ => {}
        }
    }

    fn stop_fault(&mut self, kind: &FaultKind, node: Option<usize>) {
        let is_outage = |kind: &FaultKind| matches!(kind, FaultKind::NodeOutage { .. });
        match (kind, node) {
            (FaultKind::NodeOutage { .. }, Some(node))
                if !self.faults_of_node(node).any(is_outage) =>
            {
                self.nodes[node].down = false;
                self.set_known_dead(node, false);
            }
            (FaultKind::LeaderRestart { .. }, _) if self.leader_is_ready() => {
                self.news.push(Event::Role { leader: true, ready: true });
            }
            (FaultKind::StuckPublish { .. }, _) => self.retry_publishes(),
            _ => {}
        }
    }

    fn set_known_dead(&mut self, node: usize, dead: bool) {
        if std::mem::replace(&mut self.nodes[node].known_dead, dead) != dead {
            self.news.push(Event::Node { node: self.node_id(node), alive: !dead });
            self.place_tablets();
        }
    }

    fn strikes(&self, kind: &FaultKind, partition: usize) -> bool {
        kind.group().is_none_or(|name| name == self.layout.group_of(partition).name)
    }

    fn victims(&self, kind: &FaultKind) -> Vec<usize> {
        let struck = |it: &usize| !self.partitions[*it].dropped && self.strikes(kind, *it);
        (0..self.partitions.len()).filter(struck).collect()
    }

    /// Sends a node's answer to the scheduler. If it is lost, the call times out instead.
    pub(super) fn transmit(&mut self, txn: TxnId, node: usize, event: Event, time_out_ms: u64) {
        let (id, event) = (self.node_id(node), self.misreport_answer(txn, event));
        let happens = |purpose, share| self.uniform(purpose, txn.0, id.0) < share;
        let (mut is_lost, mut late_s, mut repeat_s) = (false, None, None);
        for kind in self.active() {
            match *kind {
                FaultKind::SilentNode { node } => is_lost |= node == id.0,
                FaultKind::UnreliableReplies { lost, late, repeated, delay_s } => {
                    is_lost |= happens(Purpose::LostReply, lost);
                    late_s = late_s.or(happens(Purpose::LateReply, late).then_some(delay_s));
                    repeat_s =
                        repeat_s.or(happens(Purpose::RepeatedReply, repeated).then_some(delay_s));
                }
                _ => {}
            }
        }
        if is_lost {
            let error = Some("the call timed out".into());
            let timed_out = Event::TaskFailed { txn, node: id, error };
            return self.agenda.post(time_out_ms.max(self.now_ms), timed_out);
        }
        if let Some(repeat_s) = repeat_s {
            self.agenda.post(self.after(late_s.unwrap_or(0.0) + repeat_s), event.clone());
        }
        match late_s {
            Some(late_s) => self.agenda.post(self.after(late_s), event),
            None => self.news.push(event),
        }
    }
}
