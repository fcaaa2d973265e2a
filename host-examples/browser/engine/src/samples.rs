//! What the charts draw: a fixed number of samples, however long the run.

use crate::moment::Moment;
use crate::run::Run;
use lakepress_core::{PartitionId, limits, slowdown};
use serde::Serialize;
use std::rc::Rc;

const SAMPLES: u64 = 400;
/// Above this, single partitions' scores are not kept.
const MAX_FOLLOWED: usize = 25_000;

pub struct Samples {
    period_ms: u64,
    taken: Vec<(u64, Vec<Sample>)>,
}

struct Sample {
    highest: f64,
    mean: f64,
    threshold: f64,
    slowdown: Option<f64>,
    used: u64,
    limit: Option<u64>,
    /// Shared with the sample before, unless a partition came or went.
    ids: Rc<[PartitionId]>,
    scores: Box<[f32]>,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Series {
    at_ms: Vec<u64>,
    highest: Vec<f32>,
    mean: Vec<f32>,
    selected: Vec<Option<f32>>,
    threshold: Vec<f32>,
    slowdown: Vec<Option<f64>>,
    used: Vec<u64>,
    limit: Vec<Option<u64>>,
}

impl Samples {
    pub fn new(duration_ms: u64) -> Self {
        Self { period_ms: duration_ms.div_ceil(SAMPLES).max(1), taken: Vec::new() }
    }

    /// Call it after the cycle of `at_ms`. A stretch that is played again adds nothing.
    pub fn offer(&mut self, at_ms: u64, moment: &Moment) {
        let last = self.taken.last();
        if last.is_none_or(|(last_ms, _)| at_ms / self.period_ms > last_ms / self.period_ms) {
            let before = last.and_then(|(_, sides)| sides.first());
            let sides = moment.runs.iter().map(|run| Sample::of(run, before)).collect();
            self.taken.push((at_ms, sides));
        }
    }

    pub fn forget_from(&mut self, from_ms: u64) {
        self.taken.retain(|(at_ms, _)| *at_ms < from_ms);
    }

    pub fn series(&self, side: usize, selected: Option<PartitionId>) -> Series {
        let mut series = Series::default();
        for (at_ms, sides) in &self.taken {
            let sample = sides.get(side).unwrap_or(&sides[0]);
            let index = selected.and_then(|id| sample.ids.binary_search(&id).ok());
            series.at_ms.push(*at_ms);
            series.highest.push(sample.highest as f32);
            series.mean.push(sample.mean as f32);
            series.selected.push(index.map(|index| sample.scores[index]));
            series.threshold.push(sample.threshold as f32);
            series.slowdown.push(sample.slowdown);
            series.used.push(sample.used);
            series.limit.push(sample.limit);
        }
        series
    }
}

impl Sample {
    fn of(run: &Run, before: Option<&Self>) -> Self {
        let (mut ids, mut scores): (Vec<_>, Vec<_>) = run.highest_scores().unzip();
        let highest = scores.iter().copied().fold(0.0, f64::max);
        let mean = scores.iter().sum::<f64>() / scores.len().max(1) as f64;
        if ids.len() > MAX_FOLLOWED {
            (ids, scores) = Default::default();
        }
        let same_ids = before.map(|it| &it.ids).filter(|it| it[..] == ids[..]).cloned();
        let settings = run.scheduler().settings();
        Self {
            highest,
            mean,
            threshold: settings.min_score(),
            slowdown: slowdown::threshold(settings),
            used: run.slots.used,
            limit: Some(run.slots.limit).filter(|limit| *limit != limits::NO_LIMIT),
            ids: same_ids.unwrap_or_else(|| ids.into()),
            scores: scores.into_iter().map(|score| score as f32).collect(),
        }
    }
}
