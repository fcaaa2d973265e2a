//! The lake as the driver and the writers see it.

use super::cluster::Cluster;
use crate::driver::{Catalog, Exporter, Failure, Handle, Published, Transactions, Unfinished};
use crate::lake::{self, Lake, PartitionInfo};
use crate::node::merge;
use crate::segment::MAX_INPUTS;
use crate::{blocking, wall_clock_ms};
use anyhow::Result;
use lakepress_core::slowdown::{self, Admission, Load};
use lakepress_core::{
    Commit, Event, HostAbilities, PartitionId, Pin, Start, TabletId, TabletStats, TxnId,
};
use prometheus::{Gauge, IntCounter};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::sleep;

#[derive(Clone)]
pub struct Store {
    lake: Arc<Lake>,
    cluster: Cluster,
    pub handle: Handle,
    pub metrics: StoreMetrics,
}

#[derive(Clone)]
pub struct StoreMetrics {
    pub exporter: Exporter,
    pub vacuumed_files: IntCounter,
    pub missing_segments: Gauge,
    errors: IntCounter,
}

impl Store {
    pub fn new(lake: Arc<Lake>, cluster: Cluster, handle: Handle) -> Self {
        let it = Exporter::default();
        let metrics = StoreMetrics {
            vacuumed_files: it.counter("vacuumed_files_total", "Files that vacuum deleted."),
            missing_segments: it
                .gauge("missing_segments", "Needed segments that are missing or cut short."),
            errors: it.counter("store_errors_total", "Failed reads and writes of the store."),
            exporter: it,
        };
        Self { lake, cluster, handle, metrics }
    }

    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Lake) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lake = self.lake.clone();
        blocking(move || work(&lake)).await.inspect_err(|error| {
            self.metrics.errors.inc_by(u64::from(!lake::is_refusal(error)));
        })
    }

    // The next two methods report to the scheduler from the blocking thread, because that thread
    // finishes its change even if the client hangs up.

    pub async fn create_partition(&self, name: String, tablets: u32) -> Result<PartitionInfo> {
        let Self { cluster, handle, .. } = self.clone();
        self.with(move |lake| {
            let info = lake.create_partition(&name, tablets)?;
            cluster.add_partition(&info, |event| handle.report(event));
            Ok(info)
        })
        .await
    }

    pub async fn commit_load(
        &self,
        txn: TxnId,
        tablets: BTreeSet<TabletId>,
    ) -> Result<PartitionInfo> {
        self.admit(txn).await?;
        let handle = self.handle.clone();
        let commit = move |lake: &Lake| lake.commit_load(txn, &tablets);
        self.with(move |lake| {
            commit(lake).inspect(|info| loaded(info).into_iter().for_each(|it| handle.report(it)))
        })
        .await
    }

    /// Waits or refuses as the core's ingest slowdown says.
    async fn admit(&self, txn: TxnId) -> Result<()> {
        let settings = self.handle.settings().await?;
        if slowdown::threshold(&settings).is_none() {
            return Ok(());
        }
        let mut first_attempt = None;
        loop {
            let known = self.with(move |lake| lake.txn(txn)).await?;
            if known.version.is_some() || known.kind != "load" {
                return Ok(());
            }
            let score = self.with(move |lake| lake.partition(known.partition)).await?.scores.max;
            let now_ms = wall_clock_ms();
            let (first_attempt_ms, first_attempt_score) =
                *first_attempt.get_or_insert((now_ms, score));
            let (began_ms, timeout_ms) = (known.began_ms, known.deadline_ms - known.began_ms);
            let mut load = Load::new(began_ms, timeout_ms, first_attempt_ms, first_attempt_score);
            load.score = score;
            let cause = match slowdown::admit(&settings, &load, now_ms) {
                Admission::Commit => return Ok(()),
                Admission::RetryAt(at_ms) => {
                    sleep(Duration::from_millis(at_ms - now_ms)).await;
                    continue;
                }
                Admission::ScoreTooHigh => "it is above lake_compaction_score_upper_bound",
                _ => "the load would time out before its delay ends",
            };
            let refusal = Failure::Refused(format!("the partition's score is {score}: {cause}"));
            return self.with(move |lake| lake.abort_if_refused(txn, Err(refusal.into()))).await;
        }
    }
}

fn loaded(info: &PartitionInfo) -> [Event; 2] {
    let PartitionInfo { id: partition, version, scores, .. } = *info;
    let at_ms = wall_clock_ms();
    // The statistics come first, so that no poll sees the new scores without the new bytes.
    [tablet_stats(info), Event::Loaded { partition, version, scores: Some(scores), at_ms }]
}

/// A tablet's bytes are those of the segments that a node would choose to merge.
fn tablet_stats(info: &PartitionInfo) -> Event {
    let tablets = info.segments.iter().map(|(&tablet, segments)| {
        let bytes: u64 = merge::choose(segments, MAX_INPUTS, false).iter().map(|it| it.bytes).sum();
        TabletStats::new(tablet, segments.len() as f64, bytes)
    });
    Event::TabletStats { partition: info.id, version: info.version, tablets: tablets.collect() }
}

impl Catalog for Store {
    async fn facts(&self) -> Result<Vec<Event>, Failure> {
        let partitions = self.with(Lake::partitions).await.map_err(lake::failure)?;
        let mut facts = self.cluster.node_facts();
        // A job may leave tablets out, since a commit replaces only the files of those it lists.
        facts.push(Event::Host(HostAbilities::new(true, false)));
        for info in &partitions {
            self.cluster.add_partition(info, |event| facts.push(event));
            if info.rows > 0 {
                facts.extend(loaded(info));
            }
        }
        Ok(facts)
    }

    fn pin(&self, pin: &Pin) {
        self.lake.pin(pin.partition, pin.version);
    }

    fn release(&self, partition: PartitionId) {
        self.lake.release(partition);
    }
}

impl Transactions for Store {
    async fn unfinished(&self) -> Result<Vec<Unfinished>, Failure> {
        self.with(Lake::unfinished_compactions).await.map_err(lake::failure)
    }

    async fn begin(&self, start: &Start) -> Result<TxnId, Failure> {
        let start = start.clone();
        self.with(move |lake| lake.begin_compaction(&start)).await.map_err(lake::failure)
    }

    async fn commit(&self, commit: &Commit) -> Result<(), Failure> {
        let commit = commit.clone();
        self.with(move |lake| lake.commit_compaction(&commit)).await.map_err(lake::failure)
    }

    async fn publish(&self, txn: TxnId) -> Result<Published, Failure> {
        let (version, info) =
            self.with(move |lake| lake.publish(txn)).await.map_err(lake::failure)?;
        self.handle.report(tablet_stats(&info));
        Ok(Published { version, scores: Some(info.scores) })
    }

    async fn abort(&self, txn: TxnId) -> Result<(), Failure> {
        self.with(move |lake| lake.abort(txn)).await.map_err(lake::failure)
    }
}
