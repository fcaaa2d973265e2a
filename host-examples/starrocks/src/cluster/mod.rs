//! The exports joined into one cluster.

mod links;
mod settings;
mod snapshot;

use crate::exports::facts::{JobRow, NodeRow, PartitionRow, TableRow, TabletRow};
use crate::release::{BUNDLING, TABLETS_OF_COMPUTE_NODES, V3_5, WAREHOUSES};
use crate::text::Kind;
use crate::{Error, Exports, Release, words};
use lakepress_core::Settings;
use settings::Configured;
use std::collections::{BTreeMap, BTreeSet};

/// Ids from here up stand in for those that no export gives. JavaScript still holds them exactly.
pub const FIRST_MADE_UP_ID: u64 = 9_000_000_000_000_000;
/// Those from here up are of partitions that a result lists without their ids.
pub const FIRST_UNNUMBERED_ID: u64 = FIRST_MADE_UP_ID + 1_000_000_000;
const DEFAULT_WAREHOUSE: &str = "default_warehouse";

pub struct Cluster<'a> {
    pub exports: &'a Exports,
    pub release: Release,
    pub release_source: ReleaseSource,
    pub settings: Settings,
    pub configured: Configured,
    pub now_ms: Option<u64>,
    /// The nodes that compaction can use. Never empty.
    pub nodes: Vec<NodeRow>,
    /// As in the exports, with the names that jobs give away.
    pub tables: Vec<TableRow>,
    /// By partition: its jobs, in the order that they ended, and last any that still runs.
    pub jobs: BTreeMap<u64, Vec<&'a JobRow>>,
    /// Some job was matched to a partition by the partition's name alone.
    pub tables_guessed: bool,
    /// The tables with a partial success, which a table that bundles its files cannot have.
    unbundled: BTreeSet<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReleaseSource {
    Given,
    Nodes,
    Columns,
    Nothing,
}

impl<'a> Cluster<'a> {
    pub fn new(exports: &'a Exports, given: Option<Release>) -> Result<Self, Error> {
        let (release, release_source) = release(exports, given);
        let links = links::link(exports, release)?;
        let (settings, configured) = settings::in_force(exports, release)?;
        let is_partial = |job: &&JobRow| job.profile.is_some_and(|it| it.partial_success);
        let partial = links.jobs.iter().filter(|(_, jobs)| jobs.iter().any(is_partial));
        let rows = partial.filter_map(|(id, _)| exports.partition_index.get(id));
        Ok(Self {
            unbundled: rows.map(|row| exports.main_table(exports.partitions[*row].table)).collect(),
            exports,
            release,
            release_source,
            settings,
            configured,
            now_ms: exports.now.map(|(now_ms, _)| now_ms).or_else(|| latest_time_ms(exports)),
            nodes: nodes(exports, release),
            tables: links.tables,
            jobs: links.jobs,
            tables_guessed: links.tables_guessed,
        })
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.exports.seen.contains(&kind)
    }

    pub fn row(&self, partition: u64) -> Option<&'a PartitionRow> {
        self.exports.partition_index.get(&partition).map(|index| &self.exports.partitions[*index])
    }

    pub fn table(&self, row: &PartitionRow) -> &TableRow {
        &self.tables[self.exports.main_table(row.table)]
    }

    pub fn name(&self, partition: u64) -> String {
        let name = match (self.row(partition), self.jobs.get(&partition)) {
            (Some(row), _) => full_name(self.table(row), row),
            (None, Some(jobs)) => jobs[0].label.clone(),
            (None, None) => "an unlisted partition".into(),
        };
        words::bounded(name)
    }

    /// Each running job with its partition.
    pub fn running(&self) -> impl Iterator<Item = (u64, &'a JobRow)> {
        let last =
            self.jobs.iter().filter_map(|(partition, jobs)| Some((*partition, *jobs.last()?)));
        last.filter(|(_, job)| job.finished_ms.is_none())
    }

    /// The tablets of a job whose nodes have not answered.
    pub fn tablets(&self, txn: u64) -> impl Iterator<Item = &'a TabletRow> + use<'a> {
        self.exports.tablets.range((txn, 0)..=(txn, u64::MAX)).map(|(_, tablet)| tablet)
    }

    /// Whether its frontends have a setting, given the setting's proper name.
    pub fn has_setting(&self, key: &str) -> bool {
        self.configured.live.contains_key(key)
            || self.settings.get(key).is_ok_and(|entry| entry.in_starrocks)
    }

    /// What the cluster calls a setting.
    pub fn own_name(&self, key: &'static str) -> &'static str {
        settings::own_name(self.exports, self.release, key)
    }

    /// Whether the table at this index is taken to bundle its files. No export says so.
    pub fn is_bundled(&self, table: usize) -> bool {
        self.release.has(BUNDLING) && !self.unbundled.contains(&self.exports.main_table(table))
    }

    /// Whether `be_cloud_native_compactions` would list this node's tablets.
    pub fn shows_tablets(&self, node: &NodeRow) -> bool {
        self.has(Kind::Tablets)
            && (!node.compute_only || self.release.has(TABLETS_OF_COMPUTE_NODES))
    }

    pub fn shows_all_tablets(&self) -> bool {
        self.has(Kind::Tablets) && self.alive().all(|node| self.shows_tablets(node))
    }

    pub fn since(&self, then_ms: u64) -> u64 {
        self.now_ms.unwrap_or(0).saturating_sub(then_ms)
    }

    pub fn alive(&self) -> impl Iterator<Item = &NodeRow> {
        self.nodes.iter().filter(|node| node.alive)
    }
}

fn full_name(table: &TableRow, row: &PartitionRow) -> String {
    let own = match &*row.name {
        "" if row.id >= FIRST_UNNUMBERED_ID => &format!("(line {})", row.place.line),
        "" => &row.id.to_string(),
        name => name,
    };
    let parts = [table.db.as_deref(), table.name.as_deref(), Some(own)];
    parts.into_iter().flatten().collect::<Vec<_>>().join(".")
}

fn release(exports: &Exports, given: Option<Release>) -> (Release, ReleaseSource) {
    // Nodes are upgraded before frontends, so the oldest live one is the best guide.
    let of_nodes =
        exports.nodes.values().filter_map(|node| Some((!node.alive, node.release?))).min();
    match (given, of_nodes, exports.likely_releases.last()) {
        (Some(release), ..) => (release, ReleaseSource::Given),
        (_, Some((_, release)), _) => (release, ReleaseSource::Nodes),
        (.., Some(release)) => (*release, ReleaseSource::Columns),
        _ => (V3_5, ReleaseSource::Nothing),
    }
}

fn latest_time_ms(exports: &Exports) -> Option<u64> {
    let jobs = exports.jobs.values();
    let of_jobs = jobs.flat_map(|job| [Some(job.started_ms), job.committed_ms, job.finished_ms]);
    let of_nodes = exports.nodes.values().map(|node| node.heartbeat_ms);
    let of_partitions = exports.partitions.iter().map(|row| row.version_ms);
    of_jobs.chain(of_nodes).chain(of_partitions).flatten().max()
}

fn nodes(exports: &Exports, release: Release) -> Vec<NodeRow> {
    let configured = exports
        .live
        .warehouse
        .as_deref()
        .or(exports.conf.as_ref().and_then(|it| it.warehouse.as_deref()));
    let warehouse = configured.filter(|name| !name.is_empty()).unwrap_or(DEFAULT_WAREHOUSE);
    let mut nodes = exports.nodes.clone();
    if !exports.seen.contains(&Kind::Backends) || !exports.seen.contains(&Kind::ComputeNodes) {
        for TabletRow { node, .. } in exports.tablets.values() {
            nodes.entry(*node).or_insert(NodeRow { id: *node, alive: true, ..NodeRow::default() });
        }
    }
    let listed = !nodes.is_empty()
        || [Kind::Backends, Kind::ComputeNodes].iter().all(|it| exports.seen.contains(it));
    let is_used = |node: &NodeRow| {
        !release.has(WAREHOUSES)
            || node.warehouse.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(warehouse))
    };
    let mut nodes: Vec<_> = nodes.into_values().filter(is_used).collect();
    if nodes.is_empty() {
        nodes.push(NodeRow { id: FIRST_MADE_UP_ID, alive: !listed, ..NodeRow::default() });
    }
    nodes
}
