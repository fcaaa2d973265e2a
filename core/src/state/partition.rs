//! All that is kept of one partition.

use super::stats::Stats;
use crate::model::{
    FailureStreak, PartitionId, PartitionLearned, TableId, Tablet, TabletStats, Version,
};
use alloc::boxed::Box;
use alloc::vec::Vec;

#[derive(Clone, Debug)]
pub struct PartitionState {
    pub id: PartitionId,
    pub table: TableId,
    pub stats: Stats,
    rest: Rest,
}

const _: () = assert!(size_of::<PartitionState>() <= 104, "a million of these must stay small");

/// Both variants fit into the space of the first, so optional facts cost nothing until they come.
#[derive(Clone, Debug)]
enum Rest {
    Tablets(Box<[Tablet]>),
    Detailed(Box<Details>),
}

#[derive(Clone, Debug, Default)]
pub struct Details {
    tablets: Box<[Tablet]>,
    /// One for each tablet, in the same order, or none at all.
    backlogs: Box<[Backlog]>,
    pub backlogs_version: Version,
    /// 0 stands for not reported.
    pub reads_per_s: f64,
    pub learned: Option<PartitionLearned>,
    pub failure: Option<Box<FailureStreak>>,
}

/// A [`TabletStats`] in half the space. Values that the validator refuses stand for unknown ones.
#[derive(Clone, Copy, Debug)]
struct Backlog {
    score: f64,
    bytes: u64,
}

const UNKNOWN: Backlog = Backlog { score: f64::NAN, bytes: u64::MAX };

impl PartitionState {
    pub fn new(id: PartitionId, table: TableId, stats: Stats, tablets: Box<[Tablet]>) -> Self {
        Self { id, table, stats, rest: Rest::Tablets(tablets) }
    }

    #[inline]
    pub fn tablets(&self) -> &[Tablet] {
        match &self.rest {
            Rest::Tablets(tablets) => tablets,
            Rest::Detailed(details) => &details.tablets,
        }
    }

    /// Each tablet with what was last reported of it.
    pub fn tablets_with_stats(
        &self,
    ) -> impl Iterator<Item = (&Tablet, Option<TabletStats>)> + Clone {
        let backlogs = self.details().map_or(&[][..], |details| &details.backlogs);
        self.tablets().iter().enumerate().map(|(at, tablet)| {
            let known = backlogs.get(at).filter(|backlog| !backlog.score.is_nan());
            let bytes = |backlog: &Backlog| Some(backlog.bytes).filter(|it| *it != UNKNOWN.bytes);
            (tablet, known.map(|it| TabletStats::new(tablet.id, it.score, bytes(it))))
        })
    }

    /// The version that the tablets' statistics describe, if there are any.
    pub fn tablet_stats_version(&self) -> Option<Version> {
        self.details().filter(|it| !it.backlogs.is_empty()).map(|it| it.backlogs_version)
    }

    pub fn reads_per_s(&self) -> Option<f64> {
        self.details().map(|details| details.reads_per_s).filter(|per_s| *per_s > 0.0)
    }

    pub fn learned(&self) -> Option<&PartitionLearned> {
        self.details()?.learned.as_ref()
    }

    pub fn failure(&self) -> Option<&FailureStreak> {
        self.details()?.failure.as_deref()
    }

    fn details(&self) -> Option<&Details> {
        match &self.rest {
            Rest::Tablets(_) => None,
            Rest::Detailed(details) => Some(details),
        }
    }

    pub(super) fn details_mut(&mut self) -> &mut Details {
        if let Rest::Tablets(tablets) = &mut self.rest {
            let tablets = core::mem::take(tablets);
            self.rest = Rest::Detailed(Box::new(Details { tablets, ..Details::default() }));
        }
        let Rest::Detailed(details) = &mut self.rest else { unreachable!("it was just made so") };
        details
    }

    /// Its first gap between loads is counted from when it was first seen.
    pub fn learned_or_first(&self) -> PartitionLearned {
        let first = PartitionLearned { loaded_ms: self.stats.compacted_ms, ..Default::default() };
        self.learned().copied().unwrap_or(first)
    }

    pub(super) fn learned_mut(&mut self) -> &mut PartitionLearned {
        let learned = self.learned_or_first();
        self.details_mut().learned.insert(learned)
    }

    pub(super) fn tablets_mut(&mut self) -> &mut Box<[Tablet]> {
        match &mut self.rest {
            Rest::Tablets(tablets) => tablets,
            Rest::Detailed(details) => &mut details.tablets,
        }
    }

    /// Gives the statistics of the old tablets, which the caller puts back for those that remain.
    pub(super) fn replace_tablets(&mut self, tablets: &[Tablet]) -> Vec<TabletStats> {
        let old = self.tablets_with_stats().filter_map(|(_, stats)| stats).collect();
        if let Rest::Detailed(details) = &mut self.rest {
            details.backlogs = Box::default();
        }
        *self.tablets_mut() = tablets.into();
        old
    }

    pub(super) fn set_tablet_stats(&mut self, at: usize, stats: &TabletStats) {
        let details = self.details_mut();
        if details.backlogs.is_empty() {
            details.backlogs = details.tablets.iter().map(|_| UNKNOWN).collect();
        }
        details.backlogs[at] =
            Backlog { score: stats.score, bytes: stats.bytes.unwrap_or(UNKNOWN.bytes) };
    }
}
