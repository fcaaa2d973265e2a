//! Liveness: once the faults stop, everything that is due gets compacted and every job ends.

use super::Failure;
use super::play::Player;
use super::script::{Luck, NODES, Step, create};
use lakepress_core::{
    Event, NodeId, PartitionId, Policy, Reason, SettingsData, Status, Tablet, TabletId,
};
use std::collections::BTreeSet;

/// Far more than the largest script needs.
const MAX_POLLS: usize = 2_000;

pub fn check<P: Policy + Clone>(player: &mut Player<P>) -> Result<(), Failure> {
    heal(player)?;
    let mut unserved = due(player);
    run_until(player, |player, served| {
        let due = due(player);
        unserved.retain(|partition| due.contains(partition) && !served.contains(partition));
        unserved.is_empty()
    })?;
    configure(player, "lake_compaction_max_tasks", "0")?;
    run_until(player, |player, _| player.scheduler.jobs().next().is_none())
}

fn heal<P: Policy + Clone>(player: &mut Player<P>) -> Result<(), Failure> {
    player.report(Event::Role { leader: true, ready: true })?;
    configure(player, "lake_compaction_max_tasks", "3")?;
    configure(player, "lake_compaction_disable_ids", "")?;
    // Here every answer takes a poll, which a short timeout need not allow.
    configure(player, "job_timeout_ms", "900000")?;
    // With this quirk on, the leftover of a dropped partition holds the gate for good.
    configure(player, "restart_gate_needs_publish", "false")?;
    for id in 1..=NODES {
        player.report(Event::Node { node: NodeId(id), alive: true })?;
    }
    let data = player.data();
    for table in &data.tables {
        player.report(Event::SchemaChange { table: table.id, active: false })?;
    }
    for partition in &data.partitions {
        let tablets = (1..=2).map(|id| Tablet::new(TabletId(id), NodeId(id))).collect();
        player.report(create(partition.id, tablets))?;
    }
    data.leftovers.iter().try_for_each(|left| player.publish(left.txn, left.partition, 20.0))
}

fn configure<P: Policy + Clone>(
    player: &mut Player<P>,
    key: &str,
    value: &str,
) -> Result<(), Failure> {
    player.report(Event::Configure(SettingsData::default().with(key, value)))
}

fn due<P: Policy>(player: &Player<P>) -> BTreeSet<PartitionId> {
    let explainer = player.scheduler.explain(player.now_ms);
    let due = explainer.statuses().filter(|(_, status)| *status != Status::BelowThreshold);
    due.map(|(partition, _)| partition).collect()
}

/// With no job running the clock jumps to `next_poll_ms`, so a missed wake-up shows as a stall.
fn run_until<P: Policy + Clone>(
    player: &mut Player<P>,
    mut done: impl FnMut(&Player<P>, &[PartitionId]) -> bool,
) -> Result<(), Failure> {
    let mut now_ms = Some(player.now_ms);
    for _ in 0..MAX_POLLS {
        let Some(poll_ms) = now_ms else { break };
        let decisions = player.poll(poll_ms)?;
        let served = decisions.finished.iter().filter(|record| record.reason == Reason::SUCCEEDED);
        if done(player, &served.map(|record| record.partition).collect::<Vec<_>>()) {
            return Ok(());
        }
        let busy = player.scheduler.jobs().next().is_some();
        now_ms = if busy { Some(poll_ms + 1) } else { decisions.next_poll_ms };
        player.play(&Step::AdvanceAll(Luck::Good(0.0)))?;
    }
    let stuck: Vec<_> = player.scheduler.explain(player.now_ms).partitions().collect();
    Err(Failure(format!("work did not drain: {stuck:#?}")))
}
