//! Liveness: once the faults stop, everything that is due gets compacted and every job ends.

use super::Failure;
use super::play::Player;
use super::script::{Luck, NODES, Step, create};
use lakepress_core::{
    Event, NodeId, PartitionId, Policy, Reason, SettingsData, Status, TableOptions, TableState,
    Tablet, TabletId,
};
use std::collections::BTreeSet;

/// Far more than the largest script needs.
const MAX_POLLS: usize = 400;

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

/// Reports only what has to change, so that a failure's story stays short.
fn heal<P: Policy + Clone>(player: &mut Player<P>) -> Result<(), Failure> {
    let data = player.data();
    if !(data.leader && data.ready) {
        player.report(Event::Role { leader: true, ready: true })?;
    }
    for (key, value) in [
        ("lake_compaction_max_tasks", "3"),
        ("lake_compaction_disable_ids", ""),
        ("disabled_tables", ""),
        ("disabled_partitions", ""),
        ("windows", ""),
        ("bytes_per_hour", "0"),
        ("give_up_after_failures", "0"),
        ("give_up_without_gain", "false"),
        // Here every answer takes a poll, which a short timeout need not allow.
        ("job_timeout_ms", "900000"),
        ("begin_timeout_ms", "60000"),
        // With this quirk on, the leftover of a dropped partition holds the gate for good.
        ("restart_gate_needs_publish", "false"),
    ] {
        configure(player, key, value)?;
    }
    for node in (1..=NODES).map(NodeId) {
        if !data.nodes.iter().flatten().any(|it| it.id == node && it.alive) {
            player.report(Event::Node { node, alive: true })?;
        }
    }
    for table in &data.tables {
        if table.state == TableState::SchemaChange {
            player.report(Event::SchemaChange { table: table.id, active: false })?;
        }
        if table.options != TableOptions::default() {
            player.report(Event::TableOptions { table: table.id, options: Default::default() })?;
        }
    }
    for partition in &data.partitions {
        if partition.tablets.is_empty() || partition.tablets.iter().any(|it| it.node.is_none()) {
            let tablets = (1..=2).map(|id| Tablet::new(TabletId(id), NodeId(id))).collect();
            player.report(create(partition.id, tablets))?;
        }
    }
    player.play(&Step::AnswerHungBegins(Luck::Good(0.0)))?;
    data.leftovers.iter().try_for_each(|left| player.publish(left.txn, left.partition, 20.0))
}

fn configure<P: Policy + Clone>(
    player: &mut Player<P>,
    key: &str,
    value: &str,
) -> Result<(), Failure> {
    let (change, settings) =
        (SettingsData::default().with(key, value), player.scheduler.settings());
    if settings.changed(&change)?.values() == settings.values() {
        return Ok(());
    }
    player.report(Event::Configure(change))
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
    let (mut now_ms, mut idle_polls) = (Some(player.now_ms), 0);
    for _ in 0..MAX_POLLS {
        let Some(poll_ms) = now_ms else { break };
        let decisions = player.poll(poll_ms)?;
        let served = decisions.finished.iter().filter(|record| record.reason == Reason::SUCCEEDED);
        if done(player, &served.map(|record| record.partition).collect::<Vec<_>>()) {
            return Ok(());
        }
        let busy = player.scheduler.jobs().next().is_some();
        // A policy may put a partition off for hours while it asks for a poll in every cycle.
        idle_polls = if busy { 0 } else { idle_polls + 1 };
        let soonest_ms = poll_ms + 10 * idle_polls * idle_polls;
        let next_ms = decisions.next_poll_ms.map(|at_ms| at_ms.max(soonest_ms));
        now_ms = if busy { Some(poll_ms + 1) } else { next_ms };
        player.play(&Step::AdvanceAll(Luck::Good(0.0)))?;
    }
    let explainer = player.scheduler.explain(player.now_ms);
    let stuck = explainer.partitions().filter(|it| it.status != Status::BelowThreshold);
    let stuck: Vec<_> =
        stuck.map(|it| format!("partition {} ({})", it.partition, it.reason)).collect();
    Err(Failure(format!("the faults have stopped, yet work did not drain: {}", stuck.join(", "))))
}
