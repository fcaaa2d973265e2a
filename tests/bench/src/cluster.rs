//! The clusters that are measured.

use fastrand::Rng;
use lakepress_core::{
    Node, NodeId, Partition, PartitionId, Preset, Scores, SettingsData, SnapshotData, TableId,
    Tablet, TabletId,
};

pub const NODES: u64 = 8;
pub const TABLETS: u64 = 4;
pub const START_MS: u64 = 1_700_000_000_000;
const PARTITIONS_PER_TABLE: u64 = 100;

/// The shape of a cluster. Its partitions are numbered from 0.
#[derive(Clone)]
pub struct Cluster {
    pub partitions: u64,
    pub eligible_share: f64,
    pub settings: SettingsData,
}

impl Cluster {
    pub fn usual(partitions: u64) -> Self {
        Self { partitions, eligible_share: 0.1, settings: Preset::StarRocks31.into() }
    }

    pub fn data(&self) -> SnapshotData {
        let mut random = Rng::with_seed(1);
        let partition = |id| {
            let mut partition = Partition::new(PartitionId(id), TableId(id / PARTITIONS_PER_TABLE));
            let eligible = random.f64() < self.eligible_share;
            partition.scores = Some(scores(&mut random, eligible));
            partition.tablets = tablets(id, TABLETS);
            partition
        };
        let mut data = SnapshotData::default();
        (data.now_ms, data.settings) = (START_MS, self.settings.clone());
        data.nodes = Some((0..NODES).map(|id| Node::new(NodeId(id), true)).collect());
        data.partitions = (0..self.partitions).map(partition).collect();
        data
    }
}

pub fn tablets(partition: u64, count: u64) -> Vec<Tablet> {
    (0..count).map(|id| Tablet::new(TabletId(id), NodeId((partition + id) % NODES))).collect()
}

/// On the chosen side of every preset's threshold.
pub fn scores(random: &mut Rng, eligible: bool) -> Scores {
    let range = if eligible { 10..60 } else { 0..4 };
    Scores::of_tablets(&[(); TABLETS as usize].map(|()| random.u32(range.clone()).into()))
}
