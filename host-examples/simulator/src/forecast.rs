//! A run that starts from a real cluster's snapshot.

use crate::cluster::{Cluster, Layout, Shape, Site};
use crate::{Group, Model, NodeSize, Scenario, Simulation, scenario};
use lakepress_core::explain::Span;
use lakepress_core::settings::Value;
use lakepress_core::{
    Error, NodeId, Partition, PartitionId, Scores, Snapshot, SnapshotData, TableState,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// What a snapshot does not say, and a run from it must assume. It displays as one paragraph,
/// which belongs beside any result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Assumptions {
    /// How long to run. Default: an hour.
    pub duration_s: f64,
    /// Picks the times of loads.
    pub seed: u64,
    /// The mean time between loads into each partition. Default: no loads.
    pub load_interval_s: Option<f64>,
    /// The same for the partitions that differ.
    pub partition_load_intervals_s: Vec<(PartitionId, f64)>,
    /// The segments that a load adds to every tablet. Default: 1.
    pub segments_per_load: u32,
    /// The size of one segment. Default: 1.
    pub segment_mb: f64,
    /// What work costs.
    pub model: Model,
}

impl Simulation {
    /// A run that starts from a snapshot, under its settings and on its clock.
    ///
    /// The host goes on telling what the snapshot's did. Tablet scores that it lacks are made up to
    /// fit each partition's summary. Unanswered tasks start again.
    /// Dead nodes, schema changes and transactions from before a restart stay as they are.
    pub fn from_snapshot(snapshot: &Snapshot, assumed: &Assumptions) -> Result<Self, Error> {
        let data = snapshot.to_data();
        let (layout, segments) = layout(&data, assumed)?;
        let mut cluster = Cluster::new(layout, segments, data.now_ms, &[]);
        let registered: BTreeMap<_, _> =
            data.nodes.iter().flatten().map(|node| (node.id, node.alive)).collect();
        for (node, id) in cluster.nodes.iter_mut().zip(&cluster.layout.nodes) {
            let alive = registered.get(id).copied();
            (node.down, node.known_dead) = (alive != Some(true), alive == Some(false));
            node.unregistered = alive.is_none();
        }
        let gone = data
            .tables
            .iter()
            .filter(|table| matches!(table.state, TableState::Dropped | TableState::DbDropped));
        let gone: BTreeSet<_> = gone.map(|table| table.id).collect();
        for (index, partition) in data.partitions.iter().enumerate() {
            if partition.dropped || gone.contains(&partition.table) {
                cluster.drop_partition(index);
            }
        }
        cluster.place_tablets();
        let task_timeout_ms = match snapshot.settings().get("task_timeout_ms")?.value {
            Value::Integer(ms) => ms as u64,
            _ => 0,
        };
        data.jobs.iter().for_each(|job| cluster.adopt(job, task_timeout_ms));
        cluster.dispatch_all();
        Ok(Self::start(cluster, snapshot.clone(), assumed.duration_s))
    }
}

fn layout(data: &SnapshotData, assumed: &Assumptions) -> Result<(Layout, Vec<u32>), Error> {
    let intervals_s: BTreeMap<_, _> = assumed.partition_load_intervals_s.iter().copied().collect();
    let scenario = assumed.scenario(data)?;
    let tablets = data.partitions.iter().flat_map(|partition| &partition.tablets);
    let mut nodes: BTreeSet<NodeId> = tablets.filter_map(|tablet| tablet.node).collect();
    nodes.extend(data.nodes.iter().flatten().map(|node| node.id));
    nodes.extend(data.jobs.iter().flat_map(|job| &job.tasks).map(|task| task.node));
    let dbs: BTreeMap<_, _> = data.tables.iter().map(|table| (table.id, table.db)).collect();

    let mut layout = Layout::empty(&scenario, nodes.into_iter().collect());
    let mut segments = Vec::new();
    layout.any_node = data.host.any_node;
    layout.host.all_tablets = !data.host.some_tablets;
    layout.host.blind = data.partitions.iter().all(|it| segment_mb(it).is_none());
    layout.table_options.extend(data.tables.iter().map(|it| (it.id, it.options.clone())));
    for node in data.nodes.iter().flatten() {
        node.threads.inspect(|it| layout.resize(&NodeSize::with_threads(node.id.0, (*it).into())));
    }
    layout.leftovers.clone_from(&data.leftovers);
    layout.taken_txns.extend(data.leftovers.iter().map(|leftover| leftover.txn));
    layout.taken_txns.extend(data.jobs.iter().filter_map(|job| job.txn));
    for partition in &data.partitions {
        let home = |node: Option<NodeId>| layout.node(node?).map(|index| index as u32);
        let sites = partition.tablets.iter().map(|it| Site { id: it.id, home: home(it.node) });
        let mut sites: Vec<_> = sites.collect();
        sites.sort_unstable_by_key(|site| site.id);
        let interval_s = intervals_s.get(&partition.id).copied().or(assumed.load_interval_s);
        layout.partitions.push(Shape {
            id: partition.id,
            table: partition.table,
            db: dbs.get(&partition.table).copied().unwrap_or_default(),
            name: partition.name.clone(),
            version: partition.version.max(partition.compacted_version),
            group: 0,
            tablets: segments.len()..segments.len() + sites.len(),
            load_interval_ms: interval_s.map(|seconds| seconds * 1_000.0),
            segment_mb: segment_mb(partition).unwrap_or(assumed.segment_mb),
            reads_per_s: partition.reads_per_s,
        });
        let known: BTreeMap<_, _> =
            partition.tablet_stats.iter().map(|it| (it.id, it.score)).collect();
        let score = |(site, made_up): (&Site, u32)| {
            known.get(&site.id).map_or(made_up, |it| libm::round(*it) as u32)
        };
        segments.extend(sites.iter().zip(tablet_scores(partition)).map(score));
        layout.tablets.extend(sites);
    }
    Ok((layout, segments))
}

/// The mean size of its segments, if its tablets' bytes were reported.
fn segment_mb(partition: &Partition) -> Option<f64> {
    let sized = partition.tablet_stats.iter().filter_map(|it| Some((it.bytes? as f64, it.score)));
    let (bytes, segments) = sized.fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    (bytes > 0.0 && segments >= 1.0).then(|| bytes / segments / 1e6)
}

/// Highest first: one tablet has the max and one the median, and the rest make up the mean.
fn tablet_scores(partition: &Partition) -> impl Iterator<Item = u32> {
    let Scores { avg, p50, max } = partition.scores.unwrap_or_default();
    let (count, p50) = (partition.tablets.len(), p50.min(max));
    let (median, lower) = (count.saturating_sub(1) / 2, count / 2);
    let mut surplus = avg * count as f64 - max - p50 * (count as f64 - 1.0);
    let shortfall = (-surplus / lower.max(1) as f64).clamp(0.0, p50);
    (0..count).map(move |index| {
        let score = match index {
            0 => max,
            _ if index < median => {
                let extra = surplus.clamp(0.0, max - p50);
                surplus -= extra;
                p50 + extra
            }
            _ if index == median => p50,
            _ => p50 - shortfall,
        };
        libm::round(score) as u32
    })
}

impl Assumptions {
    /// A scenario of the snapshot's size, so that one validator checks both.
    fn scenario(&self, data: &SnapshotData) -> Result<Scenario, Error> {
        let partitions = data.partitions.len().max(1);
        let tablets = data.partitions.iter().map(|it| it.tablets.len()).sum::<usize>() / partitions;
        let group = Group {
            segments_per_load: self.segments_per_load,
            ..Group::new("snapshot", partitions as u32, tablets.max(1) as u32, self.segment_mb)
        };
        let mut scenario = Scenario::new(self.seed, self.duration_s, 1, vec![group]);
        scenario.model = self.model;
        let intervals = self.partition_load_intervals_s.iter().map(|(_, seconds)| Some(*seconds));
        for interval_s in intervals.chain([self.load_interval_s]) {
            scenario.groups[0].load_interval_s = interval_s.map(|seconds| [seconds; 2]);
            scenario::validate(&scenario).map_err(|mut error| {
                let field = error.path.trim_start_matches("group[0].").trim_start_matches("group");
                error.path = field.trim_end_matches("[0]").into();
                error
            })?;
        }
        Ok(scenario)
    }
}

impl Default for Assumptions {
    fn default() -> Self {
        Self {
            duration_s: 3_600.0,
            seed: 0,
            load_interval_s: None,
            partition_load_intervals_s: Vec::new(),
            segments_per_load: 1,
            segment_mb: 1.0,
            model: Model::default(),
        }
    }
}

impl fmt::Display for Assumptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (own, segments) = (self.partition_load_intervals_s.len(), self.segments_per_load);
        let every = self.load_interval_s.map(|seconds| Span(scenario::milliseconds(seconds)));
        match (every, own) {
            (None, 0) => write!(f, "Assumed: no new loads")?,
            (None, _) => write!(f, "Assumed: loads into {own} of the partitions at given rates")?,
            (Some(every), 0) => write!(f, "Assumed: a load into each partition every {every}")?,
            (Some(every), _) => write!(
                f,
                "Assumed: loads into {own} of the partitions at given rates and the rest every {every}"
            )?,
        }
        if every.is_some() || own > 0 {
            write!(f, ", adding {segments} to every tablet's score")?;
        }
        write!(
            f,
            "; segments of {} MB; {} threads a node, unless the snapshot has those; no failures; running tasks start again; dead \
             nodes, schema changes and transactions from before a restart stay as they are; a \
             partition that lists no tablets has a score of 0.",
            self.segment_mb, self.model.threads
        )
    }
}
