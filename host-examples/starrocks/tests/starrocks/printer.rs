//! What StarRocks would print for a simulated cluster, in the batch form of `mysql -vv`.

use chrono::DateTime;
use lakepress_core::settings::Release;
use lakepress_core::{
    JobState, PartitionId, Scores, Settings, SnapshotData, TabletId, TaskState, TxnId, Version,
};
use lakepress_simulator::{Scenario, Simulation};
use serde_json::json;
use std::collections::BTreeMap;

/// A run, and what a frontend and its nodes remember of it beyond the scheduler's state.
pub struct Cluster {
    pub run: Simulation,
    release: Release,
    /// Each partition's visible version, and when it became so.
    versions: BTreeMap<PartitionId, (Version, u64)>,
    profiles: BTreeMap<TxnId, Profile>,
}

#[derive(Default)]
struct Profile {
    before: Scores,
    after: Option<Scores>,
    partial: bool,
    tablets: usize,
    queued_ms: BTreeMap<TabletId, u64>,
    ends_ms: BTreeMap<TabletId, u64>,
}

fn time(ms: impl Into<Option<u64>>) -> String {
    let start_s = 1_770_000_000;
    let time = ms.into().and_then(|ms| DateTime::from_timestamp(start_s + ms as i64 / 1_000, 0));
    time.map_or("NULL".into(), |time| time.format("%Y-%m-%d %H:%M:%S").to_string())
}

/// Cells are separated by `|` here, and by tabs in the result.
fn result(statement: &str, header: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: Vec<_> = rows.collect();
    let body = match rows.len() {
        0 => "Empty set".into(),
        count => format!("{header}\n{}\n{count} rows in set", rows.join("\n")).replace('|', "\t"),
    };
    format!("--------------\n{statement}\n--------------\n\n{body}\n\n")
}

impl Cluster {
    pub fn new(scenario: &str, release: &str) -> Self {
        let release: Release = release.parse().unwrap();
        let run = Simulation::new(&Scenario::parse(scenario).unwrap(), Settings::from(release));
        Self { run: run.unwrap(), release, versions: BTreeMap::new(), profiles: BTreeMap::new() }
    }

    pub fn run_until(&mut self, seconds: u64) {
        while self.run.now_ms() < seconds * 1_000 {
            let commits = self.run.step().unwrap().into_iter().flat_map(|poll| poll.commits);
            for commit in commits {
                self.profiles.entry(commit.txn).or_default().partial = commit.partial;
            }
            if self.run.now_ms().is_multiple_of(1_000) {
                self.watch();
            }
        }
    }

    fn watch(&mut self) {
        let data = self.run.snapshot().to_data();
        let scores = |id| data.partitions.iter().find(|it| it.id == id).and_then(|it| it.scores);
        for partition in &data.partitions {
            let known = self.versions.entry(partition.id).or_insert((partition.version, 0));
            if known.0 != partition.version {
                *known = (partition.version, data.now_ms);
            }
        }
        for job in &data.jobs {
            let Some(txn) = job.txn else { continue };
            let now = scores(job.partition).unwrap_or_default();
            let profile =
                self.profiles.entry(txn).or_insert(Profile { before: now, ..Profile::default() });
            profile.tablets = job.tasks.iter().map(|task| task.tablets.len()).sum();
            profile.after = (job.state == JobState::Visible).then_some(now);
        }
        for tablet in self.run.nodes().flat_map(|node| node.running) {
            let job = data.jobs.iter().find(|job| job.txn == Some(tablet.txn));
            if let Some((job, (started_ms, ends_ms))) = job.zip(tablet.span_ms) {
                let profile = self.profiles.entry(tablet.txn).or_default();
                profile.queued_ms.insert(tablet.tablet, started_ms - job.started_ms);
                profile.ends_ms.insert(tablet.tablet, ends_ms);
            }
        }
    }

    /// The id that the exports give a partition, apart from those of tables and transactions.
    pub fn shown_id(partition: PartitionId) -> u64 {
        partition.0 + 50_000
    }

    pub fn print(&self) -> String {
        let data = self.run.snapshot().to_data();
        let settings = self.run.scheduler().settings().entries().filter(|it| it.in_starrocks);
        let config = settings.map(|it| format!("{}|{}", self.release.own_name(it.key), it.value));
        let nodes = self
            .run
            .nodes()
            .map(|it| format!("{}|{}|{}-1a2b3c4", it.id, !it.known_dead, self.release));
        [
            result("ADMIN SHOW FRONTEND CONFIG", "Key|Value", config),
            result("SHOW BACKENDS", "BackendId|Alive|Version", nodes),
            result("SHOW COMPUTE NODES", "", std::iter::empty()),
            self.jobs(&data),
            result("SELECT now()", "now()", [time(data.now_ms)].into_iter()),
            self.tablets(&data),
            self.partitions(&data),
        ]
        .concat()
    }

    fn jobs(&self, data: &SnapshotData) -> String {
        let label = |id: PartitionId| {
            let table = data.partitions.iter().find(|it| it.id == id).unwrap().table;
            let prefix = if self.release >= Release(3, 2, 3) { "" } else { "p" };
            format!("db.t{table}.{prefix}{}", Self::shown_id(id))
        };
        let finished = data.history.finished.records.iter().chain(&data.history.failures.records);
        let finished = finished.map(|it| {
            let times =
                [Some(it.started_ms), it.committed_ms, Some(it.finished_ms)].map(time).join("|");
            let error = it.error.as_deref().unwrap_or("NULL");
            format!("{}|{}|{times}|{error}|{}", label(it.partition), it.txn, self.profile(it.txn))
        });
        let running = data.jobs.iter().filter_map(|it| {
            let times = [Some(it.started_ms), it.committed_ms, None].map(time).join("|");
            Some(format!("{}|{}|{times}|NULL|NULL", label(it.partition), it.txn?))
        });
        let header = "Partition|TxnID|StartTime|CommitTime|FinishTime|Error|Profile";
        result("SHOW PROC '/compactions'", header, finished.chain(running))
    }

    fn profile(&self, txn: TxnId) -> String {
        let profile = self.profiles.get(&txn).filter(|_| self.release >= Release(3, 3, 0));
        let Some(it) = profile else { return "NULL".into() };
        let queued_s = it.queued_ms.values().sum::<u64>() / 1_000;
        let mut profile = json!({"sub_task_count": it.tablets, "in_queue_sec": queued_s});
        if self.release >= Release(4, 0, 0) {
            (profile["score_before"], profile["score_after"]) = (json!(it.before), json!(it.after));
            profile["partial_success"] = json!(it.partial);
        }
        profile.to_string()
    }

    fn tablets(&self, data: &SnapshotData) -> String {
        let nodes: BTreeMap<_, _> = self.run.nodes().map(|node| (node.id, node)).collect();
        let mut rows = Vec::new();
        for job in &data.jobs {
            for task in job.tasks.iter().filter(|task| task.state == TaskState::Pending) {
                let node = &nodes[&task.node];
                for id in &task.tablets {
                    let work = node.running.iter().chain(&node.queued).find(|it| it.tablet == *id);
                    let (started_ms, percent) = match work.map(|it| it.span_ms) {
                        Some(Some((from, to))) => {
                            (Some(from), 100 * (data.now_ms - from) / (to - from))
                        }
                        Some(None) => (None, 0),
                        None => (Some(job.started_ms), 100),
                    };
                    let ended_ms =
                        self.profiles[&job.txn.unwrap()].ends_ms.get(id).or(Some(&job.started_ms));
                    let times = [started_ms, ended_ms.copied().filter(|_| work.is_none())]
                        .map(time)
                        .join("|");
                    rows.push(format!("{}|{}|{id}|{times}|{percent}", node.id, job.txn.unwrap()));
                }
            }
        }
        let statement = "SELECT * FROM information_schema.be_cloud_native_compactions";
        result(
            statement,
            "BE_ID|TXN_ID|TABLET_ID|START_TIME|FINISH_TIME|PROGRESS",
            rows.into_iter(),
        )
    }

    fn partitions(&self, data: &SnapshotData) -> String {
        let rows = data.partitions.iter().map(|it| {
            let (id, Scores { avg, p50, max }) =
                (Self::shown_id(it.id), it.scores.unwrap_or_default());
            let unpublished = data
                .jobs
                .iter()
                .any(|job| job.partition == it.id && job.state == JobState::Committed);
            let next = it.version.0 + 1 + u64::from(unpublished);
            let versions = format!(
                "{}|{}|{}|{next}",
                it.compacted_version,
                it.version,
                time(self.versions[&it.id].1)
            );
            format!("db|t{}|p{id}|{id}|{versions}|{}|{avg}|{p50}|{max}", it.table, it.tablets.len())
        });
        let header = "DB_NAME|TABLE_NAME|PARTITION_NAME|PARTITION_ID|COMPACT_VERSION|VISIBLE_VERSION|\
                      VISIBLE_VERSION_TIME|NEXT_VERSION|BUCKETS|AVG_CS|P50_CS|MAX_CS";
        result("SELECT * FROM information_schema.partitions_meta", header, rows)
    }
}
