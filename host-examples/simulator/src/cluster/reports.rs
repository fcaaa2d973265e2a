//! The optional facts: what the host tells beyond what StarRocks' scheduler knows.

use super::Cluster;
use super::nodes::MAX_SEGMENTS;
use lakepress_core::limits::MAX_BYTES;
use lakepress_core::{Event, HostAbilities, TableId, TableOptions, TabletStats};

impl Cluster {
    pub(super) fn abilities(&self) -> HostAbilities {
        HostAbilities::new(!self.layout.host.all_tablets, self.layout.any_node)
    }

    pub(super) fn reported_threads(&self, node: usize) -> Option<u16> {
        (!self.layout.host.blind).then_some(self.layout.node_models[node].threads as u16)
    }

    pub(super) fn reported_reads(&self, partition: usize) -> Option<f64> {
        self.layout.partitions[partition].reads_per_s.filter(|_| self.layout.host.tells_any())
    }

    /// Those of the partition's first `tablets`, if the host tells any.
    pub(super) fn tablet_stats(&self, partition: usize, tablets: usize) -> Vec<TabletStats> {
        let (shape, host) = (&self.layout.partitions[partition], self.layout.host);
        let stats = |tablet: usize| {
            let score = self.segments[tablet];
            let bytes = (f64::from(score.min(MAX_SEGMENTS)) * shape.segment_mb * 1e6) as u64;
            let bytes = (!host.blind).then_some(bytes.min(MAX_BYTES));
            TabletStats::new(self.layout.tablets[tablet].id, score.into(), bytes)
        };
        shape.tablets.clone().take(if host.tells_any() { tablets } else { 0 }).map(stats).collect()
    }

    pub(super) fn report_tablets(&mut self, partition: usize, tablets: usize) {
        let (tablets, version) =
            (self.tablet_stats(partition, tablets), self.partitions[partition].version);
        if !tablets.is_empty() {
            let partition = self.layout.partitions[partition].id;
            self.news.push(Event::TabletStats { partition, version, tablets });
        }
    }

    /// The catalog keeps them, so they outlast a restart.
    pub fn set_table_options(&mut self, table: TableId, options: TableOptions) {
        self.table_options.insert(table, options.clone());
        self.news.push(Event::TableOptions { table, options });
    }
}
