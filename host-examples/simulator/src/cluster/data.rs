//! Partitions: their loads, their scores, and what the catalog says of them.

use super::Cluster;
use super::agenda::Happening;
use super::mistakes::Mistake;
use crate::random::Purpose;
use crate::scenario::milliseconds;
use lakepress_core::{Event, Node, Partition, Scores, SnapshotData, Table, Tablet, Version};
use std::collections::BTreeMap;

impl Cluster {
    pub(super) fn plan_load(&mut self, partition: usize) {
        let Some(interval_ms) = self.layout.partitions[partition].load_interval_ms else { return };
        let (group, loads) = (self.layout.group_of(partition), self.partitions[partition].loads);
        let draw = self.uniform(Purpose::Load, partition as u64, loads);
        let at_ms = match loads {
            0 => milliseconds(group.start_s) + (draw * interval_ms) as u64,
            _ => self.now_ms + libm::ceil((0.5 + draw) * interval_ms) as u64,
        };
        if group.stop_s.is_none_or(|stop_s| at_ms < milliseconds(stop_s)) {
            self.agenda.add(at_ms, Happening::Load(partition));
        }
    }

    pub(super) fn load(&mut self, partition: usize) {
        if self.partitions[partition].dropped {
            return;
        }
        self.partitions[partition].loads += 1;
        let group = self.layout.group_of(partition);
        let writes_all = self.partitions[partition].loads.is_multiple_of(group.cold_every.into());
        let tablets = group.hot_tablets.filter(|_| !writes_all).unwrap_or(u32::MAX);
        self.write(partition, tablets as usize, group.segments_per_load);
        self.plan_load(partition);
    }

    /// Adds segments to the partition's first `tablets`.
    pub(super) fn write(&mut self, partition: usize, tablets: usize, segments: u32) {
        let range = self.layout.partitions[partition].tablets.clone();
        for score in self.segments[range].iter_mut().take(tablets) {
            *score = score.saturating_add(segments);
        }
        let (mut version, scores) = self.new_version(partition);
        if self.errs(Mistake::LoadWithSameVersion, partition as u64) {
            version.0 -= 1;
            self.partitions[partition].version = version;
        }
        let id = self.layout.partitions[partition].id;
        self.news.push(Event::Loaded { partition: id, version, scores, at_ms: self.clock_ms() });
        self.report_tablets(partition, tablets);
    }

    pub(super) fn new_version(&mut self, partition: usize) -> (Version, Option<Scores>) {
        self.measure(partition);
        let version = &mut self.partitions[partition].version;
        version.0 = version.0.saturating_add(1);
        (*version, Some(self.scores(partition)))
    }

    pub fn drop_partition(&mut self, partition: usize) {
        self.measure(partition);
        self.partitions[partition].dropped = true;
        self.news.push(Event::PartitionDropped { partition: self.layout.partitions[partition].id });
    }

    pub fn set_has_job(&mut self, partition: usize, has_job: bool) {
        match (std::mem::replace(&mut self.partitions[partition].has_job, has_job), has_job) {
            (false, true) => self.tallies.of(partition, |tally| tally.jobs.rise(1)),
            (true, false) => self.tallies.of(partition, |tally| tally.jobs.fall()),
            _ => {}
        }
        self.measure(partition);
    }

    pub(super) fn measure(&mut self, partition: usize) {
        let score = self.segments_of(partition).iter().copied().max().unwrap_or(0);
        let it = &mut self.partitions[partition];
        if !it.dropped {
            self.tallies.set(partition, &mut it.gauge, score, it.has_job, self.now_ms);
        }
    }

    pub fn segments_of(&self, partition: usize) -> &[u32] {
        &self.segments[self.layout.partitions[partition].tablets.clone()]
    }

    pub(super) fn scores(&self, partition: usize) -> Scores {
        match self.segments_of(partition) {
            [first, rest @ ..] if rest.iter().all(|it| it == first) => {
                Scores::uniform((*first).into())
            }
            all => Scores::of_tablets(&all.iter().copied().map(f64::from).collect::<Vec<_>>()),
        }
    }

    /// Moves the tablets of dead nodes to live ones, and back.
    pub fn place_tablets(&mut self) {
        let layout = self.layout.clone();
        let alive: Vec<_> = (0..self.nodes.len() as u32)
            .filter(|node| self.nodes[*node as usize].alive())
            .collect();
        for (partition, shape) in layout.partitions.iter().enumerate() {
            let mut moved = false;
            for tablet in shape.tablets.clone() {
                let home = layout.tablets[tablet].home;
                let homeless = home.is_some_and(|home| self.nodes[home as usize].known_dead);
                let refuge = tablet.checked_rem(alive.len()).filter(|_| homeless);
                let node = refuge.map(|index| alive[index]).or(home);
                moved |= std::mem::replace(&mut self.placement[tablet], node) != node;
            }
            if moved && !self.partitions[partition].dropped {
                self.report_partition(partition);
            }
        }
    }

    pub(super) fn report_partition(&mut self, partition: usize) {
        let shape = &self.layout.partitions[partition];
        self.news.push(Event::Partition {
            partition: shape.id,
            table: shape.table,
            db: shape.db,
            name: None,
            version: self.partitions[partition].version,
            tablets: self.tablets(partition),
        });
    }

    fn tablets(&self, partition: usize) -> Vec<Tablet> {
        let tablet = |tablet: usize| {
            let node = self.placement[tablet].map(|node| self.node_id(node as usize));
            Tablet::new(self.layout.tablets[tablet].id, node)
        };
        self.layout.partitions[partition].tablets.clone().map(tablet).collect()
    }

    /// What a new leader finds in the catalog and the log.
    pub fn catalog(&self) -> SnapshotData {
        let mut data = SnapshotData::default();
        data.now_ms = self.clock_ms();
        data.host = self.abilities();
        let node = |index: usize| {
            let mut node = Node::new(self.node_id(index), self.nodes[index].alive());
            node.threads = self.reported_threads(index);
            node
        };
        let registered = (0..self.nodes.len()).filter(|node| !self.nodes[*node].unregistered);
        data.nodes = Some(registered.map(node).collect());
        let mut tables = BTreeMap::new();
        for (index, shape) in self.layout.partitions.iter().enumerate() {
            if self.partitions[index].dropped {
                continue;
            }
            let table = tables.entry(shape.table).or_insert(Table::new(shape.table, shape.db));
            table.options = self.table_options.get(&shape.table).cloned().unwrap_or_default();
            let mut partition = Partition::new(shape.id, shape.table);
            partition.name.clone_from(&shape.name);
            partition.version = self.partitions[index].version;
            partition.scores = Some(self.scores(index));
            partition.tablets = self.tablets(index);
            partition.tablet_stats = self.tablet_stats(index, usize::MAX);
            partition.reads_per_s = self.reported_reads(index);
            partition.compacted_ms = data.now_ms;
            data.partitions.push(partition);
        }
        data.tables = tables.into_values().collect();
        data.leftovers = self.leftovers().collect();
        data
    }
}
