//! What must agree with a poll: `decide`, the explanations and the time of the next poll.

use super::Failure;
use lakepress_core::trace::Line;
use lakepress_core::{
    Decisions, Explainer, PartitionId, Policy, Snapshot, SnapshotData, Status, decide_with, laws,
};

/// The same facts, with every list whose order means nothing in another order.
pub fn reordered(mut data: SnapshotData) -> Result<Snapshot, Failure> {
    let turn = data.now_ms as usize % data.partitions.len().max(1);
    data.partitions.reverse();
    data.partitions.rotate_left(turn);
    data.tables.reverse();
    data.leftovers.reverse();
    data.jobs.reverse();
    data.jobs.iter_mut().for_each(|job| job.tasks.reverse());
    data.nodes.iter_mut().for_each(|nodes| nodes.reverse());
    data.last_poll.iter_mut().for_each(|poll| poll.tried.reverse());
    Ok(Snapshot::new(data)?)
}

pub fn check_poll(
    before: &Snapshot,
    polled: &Decisions,
    after: Snapshot,
    policy: &impl Policy,
) -> Result<(), Failure> {
    Failure::unless_equal("poll and decide differ", polled, &decide_with(before, policy))?;
    let data = after.to_data();
    check_explanations(&Explainer::with_policy(before, policy), polled, &data)?;
    // A partition that was tried is offered again at any other time, though the scheduler asks for
    // that poll only a cycle later.
    let retries = data.last_poll.is_some_and(|poll| !poll.tried.is_empty());
    let last_quiet_ms = polled.next_poll_ms.unwrap_or(u64::MAX) - 1;
    // Ranks and predicted loads change with time alone, and are likewise looked at once a cycle.
    let settings = before.settings();
    let drifts = (policy.rerank_every_ms(settings).is_some() || settings.values().admit_by_load)
        && last_quiet_ms < polled.now_ms + settings.cycle_interval_ms();
    if !retries && !drifts && last_quiet_ms >= polled.now_ms {
        let early = decide_with(&after.at(last_quiet_ms), policy);
        Failure::unless(early.is_empty(), || {
            let asked =
                polled.next_poll_ms.map_or("none".into(), |at_ms| format!("one at {at_ms} ms"));
            let did = laws::story(&Line::Poll(early.into())).pop().map(|it| it.text);
            let did = did.unwrap_or_else(|| "an earlier one had work".into());
            format!("work fell due before next_poll_ms: the last poll asked for {asked}, but {did}")
        })?;
    }
    Ok(())
}

fn check_explanations<P: Policy>(
    explainer: &Explainer<P>,
    polled: &Decisions,
    after: &SnapshotData,
) -> Result<(), Failure> {
    let started: Vec<PartitionId> = polled.starts.iter().map(|start| start.partition).collect();
    let mut said_to_start = Vec::new();
    for it in explainer.partitions() {
        let has_job = after.jobs.iter().any(|job| job.partition == it.partition);
        let agrees = match it.status {
            Status::WouldStart => {
                said_to_start.push((it.queue.map(|place| place.position), it.partition));
                true
            }
            Status::Running => has_job && it.job.is_some(),
            Status::WaitingForSlots => !has_job && it.queue.is_some() && it.unblock.is_some(),
            Status::Dropped => !has_job,
            _ => !has_job && !polled.forgets.contains(&it.partition),
        };
        let waits_for_future = it.reason.as_str() != "delayed" || it.until_ms > Some(polled.now_ms);
        Failure::unless(agrees && waits_for_future, || {
            format!(
                "the last poll contradicts the explanation of partition {}: {} ({})",
                it.partition, it.status, it.reason
            )
        })?;
    }
    said_to_start.sort_unstable();
    let said_to_start: Vec<_> = said_to_start.into_iter().map(|(_, partition)| partition).collect();
    Failure::unless_equal("explanations name other starts", &started, &said_to_start)?;
    let held = explainer.holders().iter().map(|holder| holder.slots).sum();
    Failure::unless_equal("the holders do not add up to the slots used", &polled.slots.used, &held)
}
