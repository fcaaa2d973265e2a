//! The cases that defeat an index. Each may cost the size of what happens, but not its square.

use crate::cluster::{self, Cluster, NODES, START_MS, TABLETS};
use crate::report::{Report, timed};
use crate::steady::polls;
use crate::workload::Workload;
use anyhow::{Result, ensure};
use lakepress_core::driver::{Host, Outcome, run_cycle};
use lakepress_core::{
    Abort, Commit, DbId, Event, Leftover, NodeId, PartitionId, Preset, Scheduler, Scores,
    SettingsData, Snapshot, SnapshotData, Start, Table, TableId, Tablet, Task, TxnId, Version,
};
use std::time::Duration;

const LATER_MS: u64 = START_MS + 30_000;

type Case = fn(SnapshotData) -> Result<Duration>;

pub fn measure(partitions: u64, cycles: u32, report: &mut Report) -> Result<()> {
    let usual = Cluster::usual(partitions);
    // A hundredth of the partitions run: 10,000 jobs in a million.
    let many_slots = usual
        .settings
        .clone()
        .with("lake_compaction_max_tasks", (partitions / 100 * TABLETS) as i64);
    for (case, cluster) in [
        ("poll_all_eligible", Cluster { eligible_share: 1.0, ..usual.clone() }),
        ("poll_many_jobs", Cluster { settings: many_slots, ..usual.clone() }),
    ] {
        report.polls(case, partitions, polls(&Workload::record(&cluster, cycles)?)?);
    }
    let cases: [(_, Case); 10] = [
        ("deadlines_together", deadlines_together),
        ("mass_drop", mass_drop),
        ("mass_db_drop", mass_db_drop),
        ("every_start_refused", every_start_refused),
        ("leftovers_end", leftovers_end),
        ("wide_partition", wide_partition),
        ("wide_partition_moves", wide_partition_moves),
        ("threshold_change", threshold_change),
        ("snapshot", snapshot),
        ("restore", restore),
    ];
    for (case, run) in cases {
        report.once(case, partitions, run(usual.data())?);
    }
    Ok(())
}

/// Its index is built, and it has started nothing.
fn warm(mut data: SnapshotData) -> Result<Scheduler> {
    data.nodes = Some(Vec::new());
    let mut scheduler = Scheduler::restore(Snapshot::new(data)?);
    ensure!(scheduler.poll(START_MS).starts.is_empty(), "a job started without a node");
    (0..NODES).try_for_each(|id| {
        scheduler.apply(&Event::Node { node: NodeId(id), alive: true }).map(drop)
    })?;
    Ok(scheduler)
}

fn deadlines_together(mut data: SnapshotData) -> Result<Duration> {
    for partition in &mut data.partitions {
        partition.not_before_ms = LATER_MS;
        partition.scores = Some(Scores::uniform(10.0 + (partition.id.0 % 997) as f64));
    }
    let mut scheduler = warm(data)?;
    let (time, decisions) = timed(|| scheduler.poll(LATER_MS));
    ensure!(!decisions.starts.is_empty(), "no deadline passed");
    Ok(time)
}

/// Every table of the first half goes, and every partition of the second half by itself.
fn mass_drop(data: SnapshotData) -> Result<Duration> {
    let (first, second) = data.partitions.split_at(data.partitions.len() / 2);
    let mut drops: Vec<_> =
        first.iter().map(|it| Event::TableDropped { table: it.table }).collect();
    drops.dedup();
    drops.extend(second.iter().map(|it| Event::PartitionDropped { partition: it.id }));
    let (partitions, mut scheduler) = (data.partitions.len(), warm(data)?);
    let (time, decisions) = timed(|| {
        scheduler.apply_all(&drops).map(|_| [LATER_MS, LATER_MS + 1].map(|at| scheduler.poll(at)))
    });
    ensure!(decisions?[0].forgets.len() == partitions, "some partitions were not forgotten");
    Ok(time)
}

/// A tenth as many partitions, each with a table and a database of its own, which is dropped.
fn mass_db_drop(mut data: SnapshotData) -> Result<Duration> {
    data.partitions.truncate(data.partitions.len() / 10);
    data.partitions.iter_mut().for_each(|it| it.table = TableId(it.id.0));
    data.tables = data.partitions.iter().map(|it| Table::new(it.table, DbId(it.id.0))).collect();
    let drops: Vec<_> = data.tables.iter().map(|it| Event::DbDropped { db: it.db }).collect();
    let mut scheduler = warm(data)?;
    let (time, decisions) = timed(|| scheduler.apply_all(&drops).map(|_| scheduler.poll(LATER_MS)));
    ensure!(decisions?.forgets.len() == drops.len(), "some partitions were not forgotten");
    Ok(time)
}

/// One cycle in which every eligible partition is offered and refused.
fn every_start_refused(data: SnapshotData) -> Result<Duration> {
    let eligible =
        data.partitions.iter().filter(|it| it.scores.is_some_and(|it| it.max >= 10.0)).count();
    let (mut scheduler, mut host) = (warm(data)?, Instant { refuses: true, ..Instant::default() });
    let (time, cycle) = timed(|| run_cycle(&mut scheduler, &mut host, START_MS + 1));
    ensure!(
        cycle.is_ok() && host.begins == eligible,
        "{} of {eligible} partitions were offered",
        host.begins
    );
    Ok(time)
}

/// After a restart of `starrocks-3.5`, each table's leftover is published, with a poll after each.
fn leftovers_end(mut data: SnapshotData) -> Result<Duration> {
    data.settings = Preset::StarRocks35.into();
    let tables = data.partitions.chunk_by(|a, b| a.table == b.table);
    data.leftovers =
        tables.map(|it| Leftover::new(TxnId(it[0].id.0), it[0].table, it[0].id)).collect();
    let (leftovers, mut scheduler) = (data.leftovers.clone(), warm(data)?);
    let (time, ended) = timed(|| {
        leftovers.iter().zip(START_MS..).try_for_each(
            |(&Leftover { txn, partition, .. }, at_ms)| {
                let (version, scores) = (Version(2), None);
                let published = Event::Published { txn, partition, version, scores, at_ms };
                scheduler.apply(&published).map(|_| drop(scheduler.poll(at_ms)))
            },
        )
    });
    ensure!(ended.is_ok() && scheduler.jobs().count() > 0, "no table was freed");
    Ok(time)
}

/// From start to commit, a partition with a tenth as many tablets as there are partitions.
fn wide_partition(mut data: SnapshotData) -> Result<Duration> {
    data.partitions[0].tablets = cluster::tablets(0, data.partitions.len() as u64 / 10);
    data.partitions[0].scores = Some(Scores::uniform(1_000.0));
    let (mut scheduler, mut host) = (warm(data)?, Instant::default());
    let (time, cycles) = timed(|| {
        run_cycle(&mut scheduler, &mut host, START_MS + 1)?;
        scheduler.apply_all(&std::mem::take(&mut host.replies))?;
        run_cycle(&mut scheduler, &mut host, START_MS + 2)
    });
    ensure!(
        cycles.is_ok() && host.committed == [PartitionId(0)],
        "the wide partition was not committed"
    );
    Ok(time)
}

/// Every tablet of that partition loses its node, by an event of its own.
fn wide_partition_moves(mut data: SnapshotData) -> Result<Duration> {
    let (partition, count) = (data.partitions[0].id, data.partitions.len() as u64 / 10);
    let mut tablets = cluster::tablets(0, count);
    let moved = |it: &Tablet| Event::TabletMoved { partition, tablet: it.id, node: None };
    let moves: Vec<_> = tablets.iter().map(moved).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut tablets);
    data.partitions[0].tablets = tablets;
    let mut scheduler = warm(data)?;
    let (time, applied) = timed(|| scheduler.apply_all(&moves).map(|_| scheduler.poll(START_MS)));
    applied?;
    let tablets = scheduler.to_data().partitions.swap_remove(0).tablets;
    ensure!(tablets.iter().all(|it| it.node.is_none()), "some tablets did not move");
    Ok(time)
}

fn threshold_change(data: SnapshotData) -> Result<Duration> {
    let mut scheduler = warm(data)?;
    let change = Event::Configure(
        SettingsData::default().with("lake_compaction_score_selector_min_score", 50),
    );
    let (time, decisions) =
        timed(|| scheduler.apply(&change).map(|_| scheduler.poll(START_MS + 1)));
    ensure!(!decisions?.starts.is_empty(), "nothing started under the new threshold");
    Ok(time)
}

/// To the document.
fn snapshot(data: SnapshotData) -> Result<Duration> {
    let scheduler = warm(data)?;
    Ok(timed(|| scheduler.to_data()).0)
}

/// From the document to the end of the first poll.
fn restore(data: SnapshotData) -> Result<Duration> {
    let (time, scheduler) = timed(|| warm(data));
    scheduler.map(|_| time)
}

/// A host that does all at once.
#[derive(Default)]
struct Instant {
    refuses: bool,
    begins: usize,
    replies: Vec<Event>,
    committed: Vec<PartitionId>,
}

impl Host for Instant {
    fn begin(&mut self, _: &Start) -> Outcome<TxnId> {
        self.begins += 1;
        if self.refuses {
            Outcome::Failed(String::new())
        } else {
            Outcome::Done(TxnId(self.begins as u64))
        }
    }

    fn send(&mut self, txn: TxnId, _: &Start, &Task { node, .. }: &Task) -> Result<(), String> {
        self.replies.push(Event::TaskReplied {
            txn,
            node,
            failed_tablets: Vec::new(),
            error: None,
        });
        Ok(())
    }

    fn commit(&mut self, commit: &Commit) -> Outcome<()> {
        self.committed.push(commit.partition);
        Outcome::Done(())
    }

    fn abort(&mut self, _: &Abort) {}
}
