//! Where a partition stands, and the rule that put it there.

use super::{Explainer, Status};
use crate::cycle::new_job::{self, Obstacle};
use crate::cycle::start;
use crate::model::{Job, JobState, NodeId, Reason};
use crate::select::{self, Candidate, Policy, Selection};
use crate::state::PartitionState;

pub struct Standing {
    pub status: Status,
    pub reason: Reason,
    /// When the reason ends by itself.
    pub until_ms: Option<u64>,
    /// The node that the reason is about.
    pub node: Option<NodeId>,
}

fn standing(status: Status, reason: Reason) -> Standing {
    Standing { status, reason, until_ms: None, node: None }
}

impl<P: Policy> Explainer<'_, P> {
    pub(super) fn standing(&self, partition: &PartitionState) -> Standing {
        let (context, candidate) = (&self.context, self.candidate(partition));
        if let Some(job) = self.job(partition) {
            return standing(Status::Running, self.stage(job));
        }
        if context.state.is_dropped(partition) {
            return standing(Status::Dropped, Reason::DROPPED);
        }
        let due_ms = match select::due_ms(context, &candidate) {
            Ok(due_ms) => due_ms,
            // A user's policy may give any code, even one of the core's own.
            Err(reason)
                if context.policy.select(&candidate) == Selection::NotDue(reason.clone()) =>
            {
                return standing(Status::BelowThreshold, reason);
            }
            Err(reason) => return self.not_due(&candidate, reason),
        };
        let until_ms = Some(due_ms).filter(|due_ms| *due_ms > context.now_ms);
        let core_ms = [select::spread_ms(context, &candidate), select::interval_end_ms(&candidate)];
        if until_ms.is_some()
            && due_ms > candidate.stats.not_before_ms
            && !core_ms.contains(&due_ms)
        {
            Standing { until_ms, ..standing(Status::BelowThreshold, Reason::NOT_DUE_YET) }
        } else if let Some(gate) = &self.cycle.decisions.gate {
            standing(Status::Blocked, gate.clone())
        } else if let Some(Obstacle::Delay(reason) | Obstacle::Skip(reason)) =
            new_job::obstacle(context, partition)
        {
            // This goes before the deadline, which the obstacle itself keeps renewing.
            let mut nodes = partition.tablets().iter().filter_map(|tablet| tablet.node);
            let node = match reason.as_str() {
                "unknown_node" => nodes.find(|node| context.state.nodes.get(*node).is_none()),
                "node_dead" => nodes.find(|node| !context.state.nodes.is_alive(*node)),
                _ => None,
            };
            let lacks_any_node =
                reason == Reason::TABLET_WITHOUT_NODE && context.state.host.any_node;
            let reason = if lacks_any_node { Reason::NO_LIVE_NODES } else { reason };
            Standing { node, ..standing(Status::Blocked, reason) }
        } else if until_ms.is_some() {
            Standing {
                until_ms,
                ..standing(Status::CoolingDown, self.delay_reason(&candidate, due_ms))
            }
        } else if context.was_tried(partition.id) {
            standing(Status::CoolingDown, Reason::ALREADY_TRIED)
        } else if let Some(reason) = self.start_reasons.get(&partition.id) {
            standing(Status::WouldStart, reason.clone())
        } else {
            self.shortage(&candidate)
        }
    }

    fn not_due(&self, candidate: &Candidate, reason: Reason) -> Standing {
        match reason.as_str() {
            "disabled" | "paused" => standing(Status::Disabled, reason),
            "restart_gate" | "gave_up" | "no_gain" => standing(Status::Blocked, reason),
            "outside_window" => {
                let until_ms = self.next_opening_ms(candidate);
                Standing { until_ms, ..standing(Status::Blocked, reason) }
            }
            _ => standing(Status::BelowThreshold, reason),
        }
    }

    fn next_opening_ms(&self, candidate: &Candidate) -> Option<u64> {
        self.context
            .values()
            .windows
            .next_open_with(&candidate.options.windows, self.context.now_ms)
    }

    fn delay_reason(&self, candidate: &Candidate, due_ms: u64) -> Reason {
        let (stats, settings) = (candidate.stats, self.context.values());
        if due_ms == select::interval_end_ms(candidate) {
            Reason::MIN_INTERVAL
        } else if due_ms > stats.not_before_ms {
            Reason::SPREAD
        } else if stats.backs_off(settings) || stats.failed_starts > 0 {
            Reason::BACKING_OFF
        } else if stats.made_no_progress(settings) {
            Reason::NO_PROGRESS
        } else {
            Reason::DELAYED
        }
    }

    fn stage(&self, job: &Job) -> Reason {
        let decisions = &self.cycle.decisions;
        let committed_now = decisions.commits.binary_search_by_key(&job.partition, |c| c.partition);
        match (&decisions.gate, job.state) {
            (Some(gate), _) => gate.clone(),
            (_, JobState::Starting) => Reason::STARTING,
            (_, JobState::Committed) => Reason::AWAITING_PUBLISH,
            (_, JobState::Running) if committed_now.is_err() => Reason::TASKS_RUNNING,
            _ => Reason::COMMITTING,
        }
    }

    /// Why a partition that is due does not start in this cycle.
    fn shortage(&self, candidate: &Candidate) -> Standing {
        let (context, slots) = (&self.context, self.cycle.decisions.slots);
        let waiting = |reason| standing(Status::WaitingForSlots, reason);
        if let Some(reason) = self.stopped() {
            let until_ms = match reason.as_str() {
                "outside_window" => self.next_opening_ms(candidate),
                "over_budget" => self.cycle.over_budget_until_ms(context),
                _ => None,
            };
            Standing { until_ms, ..waiting(reason) }
        } else if slots.used >= slots.limit {
            waiting(Reason::LIMIT_REACHED)
        } else if start::awaits_commits(context, &self.cycle) {
            waiting(Reason::AWAITING_COMMITS)
        } else if let Some(blocker) =
            self.loads.as_ref().and_then(|it| it.blocker(context, candidate))
        {
            // A partition that steps aside for those behind it is delayed in this cycle.
            let delays = &self.cycle.decisions.delays;
            let own =
                delays[..delays.partition_point(|it| it.partition <= candidate.partition())].last();
            let own = own
                .filter(|it| it.partition == candidate.partition() && it.until_ms > context.now_ms);
            Standing {
                until_ms: own.map(|it| it.until_ms),
                node: blocker.node(),
                ..waiting(blocker.reason())
            }
        } else {
            waiting(Reason::QUEUE_HELD)
        }
    }
}
