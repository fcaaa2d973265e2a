//! Who gained and who lost by a fork's change.

use crate::run::Run;
use lakepress_core::PartitionId;
use lakepress_simulator::Metrics;
use serde::Serialize;
use std::collections::BTreeMap;

/// Scores are read once a second, and in a large cluster once for each this many partitions.
const PARTITIONS_A_SECOND: usize = 2_000;
/// A mean score must move by this share, and by this many points, to count as changed.
const NOTABLE_SHARE: f64 = 0.05;
const NOTABLE_POINTS: f64 = 0.5;
const GROUPS_SHOWN: usize = 50;

#[derive(Clone)]
pub struct Comparison {
    since_ms: u64,
    sampled_ms: u64,
    /// The partition that the change was meant to help.
    subject: Option<PartitionId>,
    /// Without the change, and with it.
    tallies: BTreeMap<PartitionId, [Tally; 2]>,
    wasted_before: u64,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    score_ms: f64,
    ms: f64,
    peak: f64,
}

/// Each pair has the figure without the change, and then with it.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Outcome {
    /// How long the two have been compared.
    span_ms: u64,
    subject: Option<Fortune>,
    /// The groups whose mean score changed most. A group is the partitions whose names agree up to
    /// the last dot: a scenario's group, or a real table.
    groups: Vec<Fortune>,
    /// How many groups gained, and how many lost.
    counts: (usize, usize),
    cluster: Fortune,
    /// What aborted jobs have rewritten since the fork.
    wasted_bytes: [u64; 2],
    /// Of the whole runs, so they include the time before the fork of a simulation.
    metrics: Vec<Metrics>,
}

/// How a partition, a group or the cluster has fared since the fork.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Fortune {
    name: String,
    change: Change,
    mean: (f64, f64),
    peak: (f64, f64),
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
enum Change {
    Gained,
    Lost,
    Same,
}

impl Comparison {
    pub fn new(fork: &Run, subject: Option<PartitionId>) -> Self {
        let (now_ms, wasted_before) = (fork.now_ms(), wasted_bytes(fork));
        Self {
            since_ms: now_ms,
            sampled_ms: now_ms,
            subject,
            tallies: BTreeMap::new(),
            wasted_before,
        }
    }

    pub fn sample(&mut self, now_ms: u64, runs: [&Run; 2]) {
        let period_ms = 1_000 * self.tallies.len().div_ceil(PARTITIONS_A_SECOND) as u64;
        let passed_ms = now_ms.saturating_sub(self.sampled_ms);
        if passed_ms < period_ms.max(1_000) {
            return;
        }
        self.sampled_ms = now_ms;
        for (side, run) in runs.into_iter().enumerate() {
            for partition in run.simulation().into_iter().flat_map(|it| it.partitions()) {
                let (score, ms) = (f64::from(partition.score), passed_ms as f64);
                let tallies = self.tallies.entry(partition.id).or_default();
                tallies[side].add(Tally { score_ms: score * ms, ms, peak: score });
            }
        }
    }

    pub fn outcome(&self, runs: [&Run; 2]) -> Outcome {
        let scheduler = runs[0].scheduler();
        let (mut groups, mut cluster) = (BTreeMap::<_, [Tally; 2]>::new(), [Tally::default(); 2]);
        for (partition, tallies) in &self.tallies {
            let name = scheduler.name(*partition).and_then(|name| name.rsplit_once('.'));
            let group =
                groups.entry(name.map_or("other partitions", |(group, _)| group)).or_default();
            for (side, tally) in tallies.iter().enumerate() {
                group[side].add(*tally);
                cluster[side].add(*tally);
            }
        }
        let mut groups: Vec<_> =
            groups.into_iter().map(|(name, it)| Fortune::new(name.into(), it)).collect();
        let count = |change| groups.iter().filter(|it| it.change == change).count();
        let counts = (count(Change::Gained), count(Change::Lost));
        let size = |it: &Fortune| (it.mean.0 - it.mean.1).abs();
        groups.sort_by(|a, b| size(b).total_cmp(&size(a)));
        groups.truncate(GROUPS_SHOWN);
        let subject = |id| Some(Fortune::new(runs[0].name(id), *self.tallies.get(&id)?));
        Outcome {
            span_ms: self.sampled_ms - self.since_ms,
            subject: self.subject.and_then(subject),
            groups,
            counts,
            wasted_bytes: runs.map(|run| wasted_bytes(run).saturating_sub(self.wasted_before)),
            cluster: Fortune::new("The whole cluster".into(), cluster),
            metrics: runs.iter().filter_map(|run| Some(run.simulation()?.metrics())).collect(),
        }
    }
}

fn wasted_bytes(run: &Run) -> u64 {
    run.simulation().map_or(0, |simulation| simulation.metrics().bytes_wasted)
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.score_ms += other.score_ms;
        self.ms += other.ms;
        self.peak = self.peak.max(other.peak);
    }

    fn mean(self) -> f64 {
        self.score_ms / self.ms.max(1.0)
    }
}

impl Fortune {
    fn new(name: String, [without, with]: [Tally; 2]) -> Self {
        let (before, after) = (without.mean(), with.mean());
        let notable = NOTABLE_POINTS.max(before * NOTABLE_SHARE);
        let change = match before - after {
            fall if fall >= notable => Change::Gained,
            fall if fall <= -notable => Change::Lost,
            _ => Change::Same,
        };
        Self { name, change, mean: (before, after), peak: (without.peak, with.peak) }
    }
}
