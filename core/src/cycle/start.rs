//! The last step: go down the queue, and start jobs while slots are free.

use super::adaptive::{self, NodeLoads};
use super::output::Cycle;
use super::{new_job, placement};
use crate::model::Reason;
use crate::queue::{Queue, Reference};
use crate::select::{Context, Policy};
use crate::state::PartitionState;
use itertools::Itertools;

pub fn run<P: Policy>(
    context: &Context<P>,
    queue: &impl Queue,
    cycle: &mut Cycle,
) -> Option<NodeLoads> {
    let (settings, now_ms) = (context.values(), context.now_ms);
    let freed = freed_queue(context, cycle);
    cycle.wake_by(queue.next_due_ms());
    cycle.wake_by(freed.next_due_ms());
    cycle.wake_by(context.next_window_change_ms());
    if !settings.windows.is_open(now_ms) {
        return None;
    }
    if awaits_commits(context, cycle) {
        cycle.wake_by(now_ms);
        return None;
    }

    let due = due_partitions(context, queue, &freed);
    let mut loads = None;
    if adaptive::is_on(settings) {
        loads = adaptive::start_jobs(context, queue, due, cycle);
    } else {
        let mut nodes = placement::by_slots(context);
        for partition in due {
            if !cycle.has_room(context) {
                break;
            }
            new_job::try_start(context, cycle, partition, Reason::SELECTED, &mut nodes);
        }
    }
    cycle.wake_by(cycle.over_budget_until_ms(context));

    // A partition that was tried at this time and did not start is offered again at any other.
    let retry_ms = context.after(context.values().cycle_interval_ms);
    if (context.any_tried() || !cycle.booking.tried.is_empty()) && retry_ms > context.now_ms {
        cycle.wake_by(retry_ms);
    }
    loads
}

/// The queue of the partitions whose job ended in this cycle, which may be due again at once.
pub fn freed_queue<P: Policy>(context: &Context<P>, cycle: &Cycle) -> Reference {
    let ended = cycle.booking.ended.iter();
    let partitions = &context.state.partitions;
    Reference::of(context, ended.filter_map(|it| Some((partitions.get(it.partition)?, &it.stats))))
}

/// Both queues as one, best first.
pub fn due_partitions<'a, P>(
    context: &'a Context<'a, P>,
    queue: &impl Queue,
    freed: &Reference,
) -> impl Iterator<Item = &'a PartitionState> {
    let keys = queue.due().merge_by(freed.due(), |first, second| first > second);
    keys.filter_map(|key| context.state.partitions.get(key.partition()))
}

/// StarRocks learns of a failed commit before it starts jobs, and with no failure delay that
/// partition competes for the slots at once. To agree with it, starts then wait for one more poll.
pub fn awaits_commits<P>(context: &Context<P>, cycle: &Cycle) -> bool {
    context.values().failure_delay_ms == 0 && !cycle.decisions.commits.is_empty()
}
