//! One seed's cluster, policy, settings and faults.

use crate::random::{Dice, Purpose};
use crate::{Fault, FaultKind, Group, Intervention, Scenario};
use lakepress_core::{PartitionId, Preset, SettingsData};

/// Every fault and load is over by this time, and every leftover by twice this time.
pub const CALM_S: f64 = 90.0;
/// Long enough for the longest delay and timeout of any preset, several times over.
const DURATION_S: f64 = 4.0 * 3_600.0;

pub struct Case {
    pub scenario: Scenario,
    pub settings: SettingsData,
    /// Each with its time, in order.
    pub interventions: Vec<(u64, Intervention)>,
}

const SETTINGS: &[(&str, &[&str])] = &[
    ("lake_compaction_max_tasks", &["1", "2", "5", "12", "-1"]),
    ("lake_compaction_score_selector_min_score", &["5", "8", "20"]),
    ("lake_compaction_selector", &["SimpleSelector"]),
    ("lake_compaction_sorter", &["RandomSorter"]),
    ("lake_compaction_allow_partial_success", &["true"]),
    ("lake_compaction_history_size", &["1"]),
    ("lake_min_compaction_interval_ms_on_success", &["0", "3000"]),
    ("lake_min_compaction_interval_ms_on_failure", &["0", "1000"]),
    ("cycle_interval_ms", &["500", "3000"]),
    ("sweep_interval_ms", &["2000"]),
    ("score_order", &["avg_first", "max_first", "urgency"]),
    ("fail_fast", &["true", "false"]),
    ("restart_gate", &["partition"]),
    ("ageing_ms", &["0", "5000"]),
    ("table_turn_ms", &["1000", "10000"]),
    ("node_busy_tablets", &["0", "1", "3"]),
    ("oversized_beside_limit", &["true", "false"]),
    ("failure_delay_max_ms", &["20000"]),
    ("no_progress_delay_ms", &["0", "2000"]),
    ("job_timeout_ms", &["1000", "20000"]),
    ("alert_after_ms", &["5000"]),
    ("abort_dropped_jobs", &["true", "false"]),
    ("cancel_half_sent_jobs", &["true", "false"]),
    ("manual_obeys_deadline", &["true", "false"]),
];

impl Case {
    pub fn of(seed: u64) -> Self {
        let dice = &mut Dice::new(seed, Purpose::Stress);
        let nodes = 1 + dice.below(5);
        let groups = (0..=dice.below(3)).map(|index| group(dice, index, nodes)).collect();
        let mut scenario = Scenario::new(seed, DURATION_S, nodes, groups);
        scenario.model.threads = dice.pick(&[1, 2, 4, 4]);
        scenario.model.publish_ms = dice.pick(&[0.0, 300.0, 1_000.0, 6_000.0]);
        scenario.faults = (0..dice.below(8)).map(|_| fault(dice, &scenario)).collect();

        let preset = if dice.one_in(3) { Preset::Adaptive } else { dice.pick(Preset::ALL) };
        let mut settings = SettingsData::from(preset);
        for (key, values) in SETTINGS {
            if dice.one_in(6) {
                settings = settings.with(*key, dice.pick(values));
            }
        }
        let partitions = scenario.groups.iter().map(|group| u64::from(group.partitions)).sum();
        let mut interventions: Vec<_> =
            (0..dice.below(5)).map(|_| intervention(dice, partitions)).collect();
        interventions.sort_by_key(|(at_ms, _)| *at_ms);

        let mut presets = vec![preset];
        if dice.one_in(5) {
            presets.push(dice.pick(Preset::ALL));
            let at_ms = interventions.last().map_or(0, |(at_ms, _)| *at_ms);
            interventions.push((at_ms, Intervention::Configure(presets[1].into())));
        }
        // StarRocks needs help that `adaptive` must do without: calls that time out within a day,
        // and in 3.5 a second restart to free the tables that the first one blocked.
        if presets.iter().any(|preset| *preset != Preset::Adaptive) {
            settings = settings.with("task_timeout_ms", 45_000);
        }
        if presets.iter().any(|preset| matches!(preset, Preset::StarRocks35 | Preset::MaxFirst))
            && scenario.faults.iter().any(|it| matches!(it.kind, FaultKind::LeaderRestart { .. }))
        {
            let restart = FaultKind::LeaderRestart { leftovers_last_s: 0.0 };
            scenario.faults.push(Fault::new(restart, 2.0 * CALM_S, 2.0 * CALM_S + 1.0));
        }
        Self { scenario, settings, interventions }
    }
}

fn group(dice: &mut Dice, index: u64, nodes: u64) -> Group {
    let (partitions, tablets) = (1 + dice.below(6) as u32, dice.pick(&[1, 2, 3, 4, 8, 20]));
    let busiest_s = dice.pick(&[1.0, 4.0, 12.0]);
    Group {
        load_interval_s: (!dice.one_in(5)).then_some([busiest_s, 4.0 * busiest_s]),
        segments_per_load: dice.pick(&[1, 1, 3]),
        stop_s: Some(CALM_S),
        initial_segments: [0, dice.pick(&[9, 30, 60])],
        hot_tablets: dice.one_in(3).then_some(1),
        cold_every: dice.pick(&[1, 10]),
        nodes: dice.one_in(4).then(|| vec![dice.below(nodes)]),
        tables: 1 + dice.below(partitions.into()) as u32,
        ..Group::new(&format!("g{index}"), partitions, tablets, dice.pick(&[0.2, 1.0]))
    }
}

fn fault(dice: &mut Dice, scenario: &Scenario) -> Fault {
    let node = dice.below(scenario.nodes);
    let group = Some(format!("g{}", dice.below(scenario.groups.len() as u64)));
    let probability = dice.pick(&[0.2, 0.5, 1.0]);
    let kind = match dice.below(16) {
        0 => FaultKind::FailingPartitions { group, probability },
        1 => FaultKind::SlowNode { node, factor: dice.pick(&[3.0, 50.0]) },
        2 => FaultKind::NodeOutage { node },
        3 | 4 => FaultKind::LeaderRestart { leftovers_last_s: dice.pick(&[0.0, 5.0, 60.0]) },
        5 => FaultKind::SilentNode { node },
        6 => FaultKind::FailingSends { node, probability },
        7 => FaultKind::RefusedBegins { probability },
        8 => FaultKind::FailingCommits { probability },
        9 => FaultKind::StuckPublish { group },
        10 => FaultKind::UselessCompactions { group },
        11 => FaultKind::DropPartitions { group },
        12 => FaultKind::LoadBurst { group, segments: 25, probability },
        13 => FaultKind::ClockStep { by_s: dice.pick(&[-120.0, -5.0, -0.2, 7.0, 3_600.0]) },
        _ => FaultKind::UnreliableReplies {
            lost: dice.pick(&[0.0, 0.1]),
            late: dice.pick(&[0.0, 0.3]),
            repeated: dice.pick(&[0.0, 0.5]),
            delay_s: dice.pick(&[0.5, 5.0, 70.0]),
        },
    };
    let start_s = dice.share() * CALM_S;
    Fault::new(kind, start_s, CALM_S.min(start_s + dice.pick(&[1.0, 10.0, 30.0, CALM_S])))
}

fn intervention(dice: &mut Dice, partitions: u64) -> (u64, Intervention) {
    let (key, values) = dice.pick(SETTINGS);
    let intervention = match dice.one_in(2) {
        true => Intervention::Manual { partition: PartitionId(dice.below(partitions)) },
        false => Intervention::Configure(SettingsData::default().with(key, dice.pick(values))),
    };
    (dice.below(CALM_S as u64 * 1_000), intervention)
}
