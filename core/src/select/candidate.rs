//! What a policy sees of a partition.

use crate::model::limits::MAX_BYTES;
use crate::model::{
    NodeId, PartitionId, Scores, TableId, TableOptions, Tablet, TabletId, TabletStats, Version,
};
use crate::settings::Settings;
use crate::state::{PartitionState, State, Stats};
use core::fmt;

/// A StarRocks node merges no fewer segments than this.
pub(super) const MERGED_FROM_SCORE: f64 = 5.0;

/// What a policy sees of a partition.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub(crate) partition: &'a PartitionState,
    /// The partition's own, or what they become when its job ends in this cycle.
    pub(crate) stats: &'a Stats,
    pub(crate) settings: &'a Settings,
    pub(crate) options: &'a TableOptions,
    pub(crate) state: &'a State,
}

/// One tablet's part in a job.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub tablet: TabletId,
    pub node: Option<NodeId>,
    /// Its own if that is known, or else the best guess.
    pub score: f64,
    pub bytes: Option<u64>,
    /// False only if it is known to have too little to merge.
    pub has_work: bool,
}

impl<'a> Candidate<'a> {
    /// The partition.
    pub fn partition(&self) -> PartitionId {
        self.partition.id
    }

    /// Its table.
    pub fn table(&self) -> TableId {
        self.partition.table
    }

    /// Its tablets and their nodes.
    pub fn tablets(&self) -> &'a [Tablet] {
        self.partition.tablets()
    }

    /// The score and bytes of each tablet for which the host reported them.
    pub fn tablet_stats(&self) -> impl Iterator<Item = TabletStats> + use<'a> {
        self.partition.tablets_with_stats().filter_map(|(_, stats)| stats)
    }

    /// The bytes that a job would read, if the host reported any.
    pub fn bytes(&self) -> Option<u64> {
        self.partition.tablet_stats_version()?;
        let bytes = self.pieces().filter(|piece| piece.has_work).filter_map(|piece| piece.bytes);
        bytes.reduce(|sum, bytes| (sum + bytes).min(MAX_BYTES))
    }

    /// How often it is read, if the host reported that.
    pub fn reads_per_s(&self) -> Option<f64> {
        self.partition.reads_per_s()
    }

    /// A node's threads, if the host reported them.
    pub fn threads(&self, node: NodeId) -> Option<u16> {
        self.state.nodes.get(node)?.threads
    }

    /// What its table's owner wants. The core itself obeys all but `min_score`.
    pub fn table_options(&self) -> &'a TableOptions {
        self.options
    }

    /// Its table's threshold, or else the cluster's.
    pub fn min_score(&self) -> f64 {
        self.options.min_score.unwrap_or(self.settings.min_score())
    }

    /// Its scores, if the last load or compaction reported any.
    pub fn scores(&self) -> Option<Scores> {
        self.stats.scores()
    }

    /// Its visible version.
    pub fn version(&self) -> Version {
        self.stats.version
    }

    /// The versions added since its last compaction.
    pub fn new_versions(&self) -> u64 {
        self.stats.version.0.saturating_sub(self.stats.compacted_version.0)
    }

    /// When its last compaction became visible, or else when it was first reported.
    pub fn compacted_ms(&self) -> u64 {
        self.stats.compacted_ms
    }

    /// When it reached the threshold, or was last compacted.
    pub fn waiting_since_ms(&self) -> u64 {
        self.stats.waiting_since_ms
    }

    /// Its jobs that failed since the last success, up to 255.
    pub fn failures(&self) -> u8 {
        self.stats.failures
    }

    /// Whether an operator has asked for its compaction.
    pub fn is_requested(&self) -> bool {
        self.stats.manual && self.settings.values().manual_requests
    }

    /// The settings in force.
    pub fn settings(&self) -> &'a Settings {
        self.settings
    }

    /// Whether the tablets' own scores are known, and are those of the visible version.
    pub(crate) fn has_tablet_scores(&self) -> bool {
        self.partition.tablet_stats_version().is_some_and(|version| version >= self.stats.version)
    }

    /// The tablets that a job would list, in catalog order.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = Piece> + Clone + use<'a> {
        let Scores { avg, max, .. } = self.scores().unwrap_or_default();
        let (is_current, least) =
            (self.has_tablet_scores(), self.min_score().min(MERGED_FROM_SCORE));
        let all = self.partition.tablets_with_stats().map(move |(tablet, stats)| {
            let score = if is_current { stats.map_or(max, |stats| stats.score) } else { avg };
            let (bytes, has_work) = (stats.and_then(|it| it.bytes), !is_current || score >= least);
            Piece { tablet: tablet.id, node: tablet.node, score, bytes, has_work }
        });
        let may_leave_out = is_current
            && self.settings.values().list_only_due_tablets
            && self.state.host.some_tablets
            && !self.is_requested()
            && all.clone().any(|piece| piece.has_work);
        all.filter(move |piece| piece.has_work || !may_leave_out)
    }
}

impl fmt::Debug for Candidate<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Candidate").field(self.partition).finish()
    }
}
