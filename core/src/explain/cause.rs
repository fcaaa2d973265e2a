//! What lies behind a partition's standing. "Every slot is taken" is a rule; why it is this
//! partition that goes without is the cause, and only that says what would help.

use super::{Explainer, Explanation, Status};
use crate::cycle::alerts;
use crate::model::{Alert, FailureStreak, Job, JobTask, NodeId, Reason, Scores, TaskState};
use crate::select::{self, BuiltIn, Candidate, Context, Policy};
use crate::settings::{ScoreOrder, Sorter};
use alloc::string::String;
use alloc::vec::Vec;

/// A node or a commit is not blamed for a shorter wait than this.
const BLAME_AFTER_MS: u64 = 20_000;
/// A wait for slots is ordinary until it has lasted this long.
const OVERLOADED_AFTER_MS: u64 = 60_000;
/// StarRocks' default `compact_threads`, assumed of a node whose threads were not reported.
const USUAL_THREADS: u16 = 4;

pub enum Cause {
    /// The rule that holds it is the user's own, under this name.
    OwnSelection(String),
    /// No job at all can start, whenever its own delay ends.
    Stopped(Reason),
    Failing(FailureStreak),
    /// These nodes keep its job waiting, or cannot take one.
    OwnNodes(Vec<Alert>),
    /// These nodes hold this many slots.
    NodesHoldSlots(Vec<Alert>, u64),
    /// Jobs that keep failing hold this many slots.
    OthersFailing(u64),
    /// Starts whose begin has long been awaited hold this many slots.
    SlowBegins(u64),
    PublishOverdue,
    /// With the position that it would have by its max score.
    RankedByAverage(u64),
    /// With the highest priority in the queue.
    LowerPriority(i32),
    OwnOrder(String),
    LimitTooLow(Threads),
    /// Nothing is wrong but the amount of work. The flag says whether that has gone on for long.
    Busy(Threads, bool),
}

/// The threads of all live nodes.
#[derive(Clone, Copy)]
pub struct Threads {
    pub count: u64,
    pub are_assumed: bool,
}

impl Cause {
    /// `None` if the standing's own reason says it best.
    pub fn code(&self) -> Option<Reason> {
        Some(match self {
            Self::OwnSelection(_) | Self::Busy(_, false) => return None,
            Self::Stopped(reason) => reason.clone(),
            Self::Failing(failure)
                if failure.reason == Reason::JOB_TIMED_OUT || failure.is_of_begin() =>
            {
                failure.reason.clone()
            }
            Self::Failing(_) => Reason::FAILING,
            Self::OwnNodes(nodes) | Self::NodesHoldSlots(nodes, _) => nodes.first()?.reason.clone(),
            Self::OthersFailing(_) => Reason::OTHERS_FAILING,
            Self::SlowBegins(_) => Reason::SLOW_BEGINS,
            Self::PublishOverdue => Reason::PUBLISH_OVERDUE,
            Self::RankedByAverage(_) => Reason::RANKED_BY_AVERAGE,
            Self::LowerPriority(_) => Reason::LOWER_PRIORITY,
            Self::OwnOrder(_) => Reason::RANKED_BY_POLICY,
            Self::LimitTooLow(_) => Reason::LIMIT_TOO_LOW,
            Self::Busy(_, true) => Reason::OVERLOADED,
        })
    }
}

/// What is wrong with the cluster as a whole, found once for all its partitions.
pub struct Troubles {
    sick_nodes: Vec<Alert>,
    slots_on_sick_nodes: u64,
    slots_of_failing_jobs: u64,
    slots_of_slow_begins: u64,
    threads: Threads,
}

impl Troubles {
    pub fn new<P>(context: &Context<P>) -> Self {
        let state = context.state;
        let mut sick_nodes = alerts::sick_nodes(context, BLAME_AFTER_MS);
        let successes = state.history.iter().filter(|job| job.error.is_none());
        let longest_ms = successes.map(|job| job.finished_ms.saturating_sub(job.started_ms)).max();
        let age_ms = |job: &Job| context.now_ms.saturating_sub(job.started_ms);
        // With nothing to compare it with, a long wait may be only a long job.
        let can_compare = |job: &Job| {
            let has_measure = |task: &JobTask| {
                let forecast =
                    task.forecast.as_ref().is_some_and(|it| it.measured || it.from_bytes);
                task.state != TaskState::Pending || forecast || task.progress.is_some()
            };
            job.tasks.iter().any(has_measure) || longest_ms.is_some_and(|ms| age_ms(job) / 4 > ms)
        };
        let is_slow = |node| {
            let awaiting = state.jobs.index().pending_on(node).map(|task| task.partition);
            let mut late =
                state.jobs.of_partitions(awaiting).take_while(|job| age_ms(job) >= BLAME_AFTER_MS);
            late.any(can_compare) && !keeps_pace(context, node)
        };
        sick_nodes.retain(|it| it.reason != Reason::SLOW_NODE || it.node.is_some_and(is_slow));
        let begins_slowly = |job: &&Job| job.txn.is_none() && age_ms(job) >= BLAME_AFTER_MS;
        let tasks = sick_nodes
            .iter()
            .filter_map(|it| it.node)
            .flat_map(|it| state.jobs.index().pending_on(it));
        let keeps_failing = |job: &&Job| {
            state.partitions.get(job.partition).is_some_and(|it| it.stats.failures > 1)
        };
        let live = || state.nodes.iter().filter(|node| node.alive);
        Self {
            slots_on_sick_nodes: tasks.map(|task| task.tablets).sum(),
            slots_of_failing_jobs: state.jobs.iter().filter(keeps_failing).map(Job::slots).sum(),
            slots_of_slow_begins: state.jobs.iter().filter(begins_slowly).map(Job::slots).sum(),
            threads: Threads {
                count: live().map(|node| u64::from(node.threads.unwrap_or(USUAL_THREADS))).sum(),
                are_assumed: live().any(|node| node.threads.is_none()),
            },
            sick_nodes,
        }
    }
}

/// Whether a node's late answers are due only to a longer queue than the others'. The wait of its
/// oldest task, divided by its queue, is about the time that it takes for each tablet.
fn keeps_pace<P>(context: &Context<P>, node: NodeId) -> bool {
    let (nodes, index) = (&context.state.nodes, context.state.jobs.index());
    let wait_and_queue = |node| {
        let wait_ms = context.now_ms.saturating_sub(index.pending_on(node).next()?.started_ms);
        let threads = nodes.get(node)?.threads.unwrap_or(USUAL_THREADS);
        let tablets: u64 = index.pending_on(node).map(|task| task.tablets).sum();
        Some((u128::from(wait_ms), u128::from(tablets.max(threads.into()))))
    };
    let others = index.awaited_nodes().filter_map(wait_and_queue);
    let prompt = others.filter(|(wait_ms, _)| *wait_ms < BLAME_AFTER_MS.into());
    let (waits_ms, queues) = prompt.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    wait_and_queue(node).is_some_and(|(wait_ms, queue)| wait_ms * queues < 2 * waits_ms * queue)
}

impl<P: Policy> Explainer<'_, P> {
    /// The weightiest first.
    pub(super) fn causes(&self, it: &Explanation, candidate: &Candidate) -> Vec<Cause> {
        let mut causes = Vec::new();
        match it.status {
            Status::Dropped | Status::Disabled => return causes,
            Status::BelowThreshold => {
                let policy = self.context.policy;
                let own =
                    policy.name().filter(|_| policy.select(candidate) != BuiltIn.select(candidate));
                return own.map(|name| Cause::OwnSelection(name.into())).into_iter().collect();
            }
            Status::CoolingDown => {
                causes.extend(self.stopped().filter(is_lasting).map(Cause::Stopped))
            }
            Status::Running | Status::Blocked | Status::WouldStart | Status::WaitingForSlots => {}
        }
        // A gate or the catalog is a cause in itself, which earlier failures must not hide.
        let is_stopped =
            it.status == Status::Blocked && it.reason != Reason::GAVE_UP || is_lasting(&it.reason);
        if is_stopped {
            return causes;
        }
        let nodes = self.sick_nodes_of(it, candidate);
        let (nodes, failure) = ((!nodes.is_empty()).then_some(nodes), failure_of(it));
        let is_unreachable = nodes.iter().flatten().any(|node| node.reason != Reason::SLOW_NODE);
        let mut own = [failure.map(Cause::Failing), nodes.map(Cause::OwnNodes)];
        if is_unreachable {
            own.reverse();
        }
        causes.extend(own.into_iter().flatten());
        let committed_ms = it.job.as_ref().and_then(|job| job.committed_ms);
        if committed_ms.is_some_and(|ms| self.context.now_ms.saturating_sub(ms) >= BLAME_AFTER_MS) {
            causes.insert(0, Cause::PublishOverdue);
        }
        let for_room = ["limit_reached", "nodes_busy", "node_full", "node_claimed", "queue_held"];
        if for_room.contains(&it.reason.as_str()) {
            self.add_causes_of_waiting(it, candidate, &mut causes);
        }
        causes
    }

    fn add_causes_of_waiting(
        &self,
        it: &Explanation,
        candidate: &Candidate,
        causes: &mut Vec<Cause>,
    ) {
        let Troubles {
            sick_nodes,
            slots_on_sick_nodes,
            slots_of_failing_jobs,
            slots_of_slow_begins,
            threads,
        } = &self.troubles;
        let (settings, policy) = (self.context.values(), self.context.policy);
        let (first, at_limit) = (causes.len(), it.reason == Reason::LIMIT_REACHED);
        if at_limit && slots_on_sick_nodes * 2 >= it.slots.used {
            causes.push(Cause::NodesHoldSlots(sick_nodes.clone(), *slots_on_sick_nodes));
        }
        if slots_of_slow_begins * 2 >= it.slots.used.max(1) {
            causes.push(Cause::SlowBegins(*slots_of_slow_begins));
        }
        if *slots_of_failing_jobs > 0 && slots_of_failing_jobs * 4 >= it.slots.used {
            causes.push(Cause::OthersFailing(*slots_of_failing_jobs));
        }
        let rank_ms = select::rank_ms(&self.context);
        let own_order = policy
            .name()
            .filter(|_| policy.rank(candidate, rank_ms) != BuiltIn.rank(candidate, rank_ms));
        let Scores { avg, max, .. } = it.scores.unwrap_or_default();
        let (position, by_max) =
            (it.queue.map_or(0, |it| it.position), self.queue.position_by_max(max));
        if self.queue.top_priority > candidate.options.priority {
            causes.push(Cause::LowerPriority(self.queue.top_priority));
        } else if let Some(name) = own_order.filter(|_| position > 1) {
            causes.push(Cause::OwnOrder(name.into()));
        } else if (settings.sorter, settings.score_order) == (Sorter::Score, ScoreOrder::AvgFirst)
            && max >= 2.0 * avg
            && by_max * 2 <= position
        {
            // The order is a certain fact, whereas a slow node is only inferred.
            causes.insert(first, Cause::RankedByAverage(by_max));
        }
        let since_ms = select::startable_since_ms(&self.context, candidate);
        let waited_ms = self.context.now_ms.saturating_sub(since_ms);
        // A node answers only when a task's last tablet is done, so one slot a thread is too few.
        causes.push(match at_limit && it.slots.limit < 2 * threads.count {
            true => Cause::LimitTooLow(*threads),
            false => Cause::Busy(*threads, waited_ms >= OVERLOADED_AFTER_MS),
        });
    }

    /// Of the nodes that its job waits for, or would need, those that are gone or slow.
    fn sick_nodes_of(&self, it: &Explanation, candidate: &Candidate) -> Vec<Alert> {
        let state = self.context.state;
        let sick = |node: NodeId| {
            self.troubles.sick_nodes.iter().find(|it| it.node == Some(node)).cloned()
        };
        let gone = |node: NodeId| {
            let reason = if state.nodes.get(node).is_none() {
                Reason::UNKNOWN_NODE
            } else {
                Reason::NODE_DEAD
            };
            let alert =
                Alert { reason, partition: it.partition, node: Some(node), ..Alert::default() };
            (!state.nodes.is_alive(node)).then_some(alert)
        };
        let Some(job) = self.job(candidate.partition) else {
            let mut nodes = candidate.tablets().iter().filter_map(|tablet| tablet.node);
            return nodes.find_map(gone).or_else(|| sick(it.node?)).into_iter().collect();
        };
        job.pending_tasks().filter_map(|task| gone(task.node).or_else(|| sick(task.node))).collect()
    }
}

fn is_lasting(stop: &Reason) -> bool {
    ["not_leader", "not_ready", "restart_gate", "switched_off", "no_live_nodes", "outside_window"]
        .contains(&stop.as_str())
}

/// A snapshot from an earlier release, or from StarRocks' exports, has only a count or a history.
fn failure_of(it: &Explanation) -> Option<FailureStreak> {
    let last = it.last_job.as_ref().filter(|job| job.error.is_some());
    it.failure.clone().or_else(|| {
        (it.failures > 0 || last.is_some()).then(|| FailureStreak {
            count: it.failures.max(1).into(),
            since_ms: last.map_or(0, |job| job.finished_ms),
            reason: last.map_or(Reason::TASK_FAILED, |job| job.reason.clone()),
            error: last.and_then(|job| job.error.clone()).unwrap_or_default(),
        })
    })
}
