//! What never changes in a run: the partitions, their tablets and their homes.

use crate::random::{Purpose, uniform};
use crate::{Group, Model, NodeSize, Reporting, Scenario};
use lakepress_core::{
    DbId, Leftover, NodeId, PartitionId, TableId, TableOptions, TabletId, TxnId, Version,
};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Above every partition id, since one setting lists both kinds of id.
pub const FIRST_TABLE: u64 = 10_000_001;

#[derive(Debug)]
pub struct Layout {
    pub seed: u64,
    pub model: Model,
    pub host: Reporting,
    /// Whether the scheduler chooses the node of a tablet that has none.
    pub any_node: bool,
    pub groups: Vec<Group>,
    /// As they are at the start.
    pub table_options: BTreeMap<TableId, TableOptions>,
    /// What work costs on each node.
    pub node_models: Vec<Model>,
    /// In order of id.
    pub nodes: Vec<NodeId>,
    /// In order of id.
    pub partitions: Vec<Shape>,
    /// Each partition's are in order of id.
    pub tablets: Vec<Site>,
    /// A snapshot's transactions from before a restart. They never end.
    pub leftovers: Vec<Leftover>,
    /// The transaction ids that a snapshot uses.
    pub taken_txns: BTreeSet<TxnId>,
}

#[derive(Debug)]
pub struct Shape {
    pub id: PartitionId,
    pub table: TableId,
    pub db: DbId,
    pub name: Option<String>,
    pub version: Version,
    pub group: usize,
    pub tablets: Range<usize>,
    pub load_interval_ms: Option<f64>,
    pub segment_mb: f64,
    pub reads_per_s: Option<f64>,
}

#[derive(Debug)]
pub struct Site {
    pub id: TabletId,
    pub home: Option<u32>,
}

impl Layout {
    /// With no partitions yet.
    pub fn empty(scenario: &Scenario, nodes: Vec<NodeId>) -> Self {
        Self {
            seed: scenario.seed,
            model: scenario.model,
            host: scenario.host,
            any_node: scenario.groups.iter().any(|group| group.any_node),
            groups: scenario.groups.clone(),
            table_options: BTreeMap::new(),
            node_models: vec![scenario.model; nodes.len()],
            nodes,
            partitions: Vec::new(),
            tablets: Vec::new(),
            leftovers: Vec::new(),
            taken_txns: BTreeSet::new(),
        }
    }

    /// Also gives each tablet's segments at the start.
    pub fn of(scenario: &Scenario) -> (Self, Vec<u32>) {
        let mut layout = Self::empty(scenario, (0..scenario.nodes).map(NodeId).collect());
        let (mut segments, mut first_table) = (Vec::new(), FIRST_TABLE);
        scenario.node_sizes.iter().for_each(|size| layout.resize(size));
        let all_nodes: Vec<_> = (0..scenario.nodes).collect();
        for (group_index, group) in scenario.groups.iter().enumerate() {
            let nodes = group.nodes.as_ref().unwrap_or(&all_nodes);
            for index in 0..group.partitions {
                let (id, first) = (layout.partitions.len() as u64, layout.tablets.len());
                let draw = |purpose, count: f64| uniform(scenario.seed, purpose, id, 0) * count;
                let first_node = draw(Purpose::Placement, nodes.len() as f64) as usize;
                let [low, high] = group.initial_segments;
                let hot = low + draw(Purpose::InitialScore, f64::from(high - low + 1)) as u32;
                for tablet in 0..group.tablets {
                    let home = Some(nodes[(first_node + tablet as usize) % nodes.len()] as u32);
                    let home = home.filter(|_| !group.any_node);
                    layout.tablets.push(Site { id: TabletId(segments.len() as u64), home });
                    let is_hot = group.hot_tablets.is_none_or(|count| tablet < count);
                    segments.push(if is_hot { hot } else { hot / group.cold_every });
                }
                let share = (f64::from(index) + 0.5) / f64::from(group.partitions);
                let interval = |[low, high]: [f64; 2]| 1_000.0 * low * libm::pow(high / low, share);
                layout.partitions.push(Shape {
                    id: PartitionId(id),
                    table: TableId(first_table + u64::from(index % group.tables)),
                    db: DbId(1),
                    name: Some(format!("{}.p{index}", group.name)),
                    version: Version(1),
                    group: group_index,
                    tablets: first..layout.tablets.len(),
                    load_interval_ms: group.load_interval_s.map(interval),
                    segment_mb: group.segment_mb,
                    reads_per_s: group.reads_per_s,
                });
            }
            if let Some(options) = &group.options {
                let tables = (first_table..).take(group.tables as usize);
                layout.table_options.extend(tables.map(|id| (TableId(id), options.clone())));
            }
            first_table += u64::from(group.tables);
        }
        (layout, segments)
    }

    pub fn resize(&mut self, size: &NodeSize) {
        if let Some(node) = self.node(NodeId(size.id)) {
            let model = &mut self.node_models[node];
            model.threads = size.threads.unwrap_or(model.threads);
            model.thread_mb_per_s = size.thread_mb_per_s.unwrap_or(model.thread_mb_per_s);
        }
    }

    pub fn node(&self, id: NodeId) -> Option<usize> {
        self.nodes.binary_search(&id).ok()
    }

    pub fn partition(&self, id: PartitionId) -> Option<usize> {
        self.partitions.binary_search_by_key(&id, |shape| shape.id).ok()
    }

    pub fn tablet(&self, partition: usize, id: TabletId) -> Option<usize> {
        let range = &self.partitions[partition].tablets;
        let found = self.tablets[range.clone()].binary_search_by_key(&id, |site| site.id);
        found.ok().map(|offset| range.start + offset)
    }

    pub fn group_of(&self, partition: usize) -> &Group {
        &self.groups[self.partitions[partition].group]
    }
}
