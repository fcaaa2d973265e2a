//! Clusters made up from a seed, so that a policy is judged on cases that nobody chose.

use super::{Fault, FaultKind, Group, Model, NodeSize, Scenario};
use crate::cluster::cost;
use crate::random::{Dice, Purpose};

/// Demand is reckoned for merges of this many segments, StarRocks' default threshold.
const USUAL_MERGE: u32 = 10;
/// These bound a run to a few seconds. A group that would pass one gets larger segments instead.
const MAX_PARTITIONS: f64 = 1_200.0;
const MAX_WRITES_PER_S: f64 = 250.0;
const MAX_SEGMENT_MB: f64 = 2_000.0;

#[derive(Clone, Copy, PartialEq)]
enum Workload {
    Stream,
    Skewed,
    Wide,
    Batch,
}

impl Scenario {
    /// The cluster of this seed: 1 to 24 nodes of 1 to 32 threads, sometimes of unequal sizes;
    /// streaming, skewed, wide and batch tables with segments of 0.2 MB to 2 GB, whose loads need
    /// about 20% to 120% of the threads; sometimes idle tables; and up to two kinds of fault.
    pub fn generated(seed: u64) -> Self {
        let dice = &mut Dice::new(seed, Purpose::Generator);
        let nodes = dice.pick(&[1, 2, 3, 3, 4, 4, 6, 8, 8, 12, 16, 24]);
        let mut workloads =
            vec![Workload::Stream, Workload::Skewed, Workload::Wide, Workload::Batch];
        for _ in 0..dice.pick(&[1, 2, 2, 3]) {
            workloads.remove(dice.below(workloads.len() as u64) as usize);
        }
        let duration_s = if workloads.contains(&Workload::Batch) { 14_400.0 } else { 3_600.0 };
        // The lower bits alone, since TOML has no larger integers.
        let mut it = Self::new(seed & i64::MAX as u64, duration_s, nodes, Vec::new());
        it.model.threads = dice.pick(&[1, 2, 4, 4, 4, 8, 8, 16, 32]);
        it.model.thread_mb_per_s = dice.pick(&[10.0, 40.0, 40.0, 150.0]);
        it.model.task_fixed_ms = dice.pick(&[300.0, 1_000.0, 1_000.0, 1_000.0, 4_000.0]);
        if dice.one_in(6) {
            let threads = it.model.threads * dice.pick(&[2, 4]);
            it.node_sizes = (0..nodes / 2).map(|id| NodeSize::with_threads(id, threads)).collect();
        }

        // Tablets are dealt out evenly, so the smallest nodes set the capacity.
        let capacity = nodes as f64 * f64::from(it.model.threads);
        let wanted = capacity * (0.2 + dice.share());
        let weights: Vec<_> = workloads.iter().map(|_| 0.3 + dice.share()).collect();
        for (workload, weight) in workloads.into_iter().zip(&weights) {
            let threads = wanted * weight / weights.iter().sum::<f64>();
            it.groups.push(sized(shape(dice, workload), threads, &it.model));
        }
        let needed: f64 = it.groups.iter().map(|group| demand(group, &it.model)).sum();
        it.faults = (0..dice.pick(&[0, 0, 1, 1, 2])).flat_map(|_| faults(dice, &it)).collect();
        if dice.one_in(5) {
            let segment_mb = rounded(dice.scale(5.0, 400.0));
            it.groups.push(Group::new("cold", dice.pick(&[30, 200, 600]), 4, segment_mb));
        }
        for group in &mut it.groups {
            group.tables = dice.pick(&[1, 5, 20]).min(group.partitions);
        }
        it.name = format!("generated-{seed}");
        it.description =
            format!("Its loads need about {:.0}% of the threads.", 100.0 * needed / capacity);
        it
    }
}

/// A group of one partition.
fn shape(dice: &mut Dice, workload: Workload) -> Group {
    let (name, tablets, [small, large], [often, seldom]): (_, &[u32], _, _) = match workload {
        Workload::Stream => ("stream", &[1, 2, 4, 8, 16], [0.2, 20.0], [2.0, 60.0]),
        Workload::Skewed => ("skewed", &[8, 16, 32, 64], [0.5, 20.0], [5.0, 60.0]),
        Workload::Wide => ("wide", &[48, 96, 200], [0.4, 30.0], [6.0, 60.0]),
        Workload::Batch => ("batch", &[1, 2, 4, 8, 16], [80.0, 1_000.0], [250.0, 1_500.0]),
    };
    let mut group = Group::new(name, 1, dice.pick(tablets), rounded(dice.scale(small, large)));
    let busiest_s = libm::round(dice.scale(often, seldom));
    group.load_interval_s = Some([busiest_s, busiest_s * dice.pick(&[1.0, 2.0, 5.0, 5.0, 20.0])]);
    group.segments_per_load = dice.pick(&[1, 1, 1, 1, 1, 1, 2, 3]);
    if workload == Workload::Skewed {
        (group.hot_tablets, group.cold_every) =
            (Some(dice.pick(&[1, 2, 4])), dice.pick(&[5, 20, 100]));
    }
    if dice.one_in(8) {
        group.initial_segments = [5, dice.pick(&[25, 60])];
    }
    group
}

/// With as many partitions as keep these threads busy.
fn sized(mut group: Group, threads: f64, model: &Model) -> Group {
    let most = (MAX_WRITES_PER_S / (loads_per_s(&group) * hot_tablets(&group))).min(MAX_PARTITIONS);
    while threads / demand(&group, model) > most && 2.0 * group.segment_mb <= MAX_SEGMENT_MB {
        group.segment_mb *= 2.0;
    }
    // One partition may be too much for a small cluster, and is then loaded less often.
    let excess = (demand(&group, model) / threads).max(1.0);
    group.load_interval_s =
        group.load_interval_s.map(|range| range.map(|it| libm::ceil(it * excess)));
    group.partitions = libm::round((threads / demand(&group, model)).min(most)).max(1.0) as u32;
    group
}

/// The threads that the group keeps busy, on a host that takes whole partitions.
fn demand(group: &Group, model: &Model) -> f64 {
    let hot = hot_tablets(group);
    let cold = f64::from(group.tablets) - hot;
    let merges = hot + cold / f64::from(group.cold_every);
    let task_ms = |segments| cost(model, segments, group.segment_mb).1;
    let job_s = (merges * task_ms(USUAL_MERGE) + cold * task_ms(0)) / 1_000.0;
    let segments_per_s = loads_per_s(group) * f64::from(group.segments_per_load);
    f64::from(group.partitions) * job_s * segments_per_s / f64::from(USUAL_MERGE)
}

fn hot_tablets(group: &Group) -> f64 {
    group.hot_tablets.unwrap_or(group.tablets).into()
}

/// Of an average partition. Intervals are spread geometrically over their range.
fn loads_per_s(group: &Group) -> f64 {
    match group.load_interval_s {
        Some([low, high]) if high > low => (1.0 / low - 1.0 / high) / libm::log(high / low),
        Some([low, _]) => 1.0 / low,
        None => 0.0,
    }
}

fn faults(dice: &mut Dice, it: &Scenario) -> Vec<Fault> {
    let (node, group) = (dice.below(it.nodes), Some(dice.pick(&it.groups).name));
    let quarter_s = it.duration_s / 4.0;
    let start_s = libm::round(quarter_s * (0.5 + dice.share()));
    let kind = match dice.below(5) {
        0 => FaultKind::SlowNode { node, factor: dice.pick(&[4.0, 4.0, 20.0]) },
        1 if it.nodes > 1 => FaultKind::NodeOutage { node },
        2 => FaultKind::FailingPartitions { group, probability: dice.pick(&[0.1, 0.3, 0.6]) },
        3 => FaultKind::LoadBurst { group, segments: dice.pick(&[20, 60]), probability: 0.3 },
        _ => {
            let restart = |nth: u64| {
                let at_s = start_s + nth as f64 * quarter_s;
                Fault::new(FaultKind::LeaderRestart { leftovers_last_s: 0.0 }, at_s, at_s + 10.0)
            };
            return (0..=dice.below(3)).map(restart).collect();
        }
    };
    vec![Fault::new(kind, start_s, start_s + quarter_s)]
}

fn rounded(mb: f64) -> f64 {
    libm::round(mb * 10.0) / 10.0
}
