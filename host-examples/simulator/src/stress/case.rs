//! One seed's cluster, policy, settings and faults.

use super::settings;
use crate::cluster::FIRST_TABLE;
use crate::random::{Dice, Purpose};
use crate::{Fault, FaultKind, Group, Intervention, NodeSize, Scenario};
use lakepress_core::{PartitionId, Preset, SettingsData, TableId, TableOptions};

/// Every fault and load is over by this time, and every leftover by twice this time.
pub const CALM_S: f64 = 90.0;
/// Long enough for the longest delay and timeout of any preset, several times over.
const DURATION_S: f64 = 4.0 * 3_600.0;

pub struct Case {
    pub scenario: Scenario,
    /// The preset, and then changes to it.
    pub settings: Vec<SettingsData>,
    /// Each with its time, in order.
    pub interventions: Vec<(u64, Intervention)>,
}

impl Case {
    pub fn of(seed: u64) -> Self {
        let dice = &mut Dice::new(seed, Purpose::Stress);
        let mut scenario = scenario(dice, seed);
        let preset = if dice.one_in(3) { Preset::Adaptive } else { dice.pick(Preset::ALL) };
        let mut settings = vec![SettingsData::from(preset)];
        settings.extend((0..dice.pick(&[0, 2, 5, 10])).map(|_| settings::change(dice)));
        let mut interventions: Vec<_> =
            (0..dice.below(5)).map(|_| intervention(dice, &scenario)).collect();
        interventions.sort_by_key(|(at_ms, _)| *at_ms);

        let mut last_preset = preset;
        if dice.one_in(5) {
            last_preset = dice.pick(Preset::ALL);
            let at_ms = interventions.last().map_or(0, |(at_ms, _)| *at_ms);
            interventions.push((at_ms, Intervention::Configure(last_preset.into())));
        }
        // A host keeps this timer. At its default of a day, a lost answer would outlast the run.
        settings
            .push(SettingsData::default().with("task_timeout_ms", dice.pick(&[45_000, 1_800_000])));
        // A restart gate that needs a publish is opened only by another restart.
        let leaves_transactions = |it: &Fault| {
            matches!(it.kind, FaultKind::LeaderRestart { .. } | FaultKind::HostMistakes { .. })
        };
        let is_stock = settings.len() == 2
            && !interventions.iter().any(|(_, it)| matches!(it, Intervention::Configure(_)));
        if scenario.faults.iter().any(leaves_transactions)
            && !(is_stock && preset == Preset::Adaptive)
        {
            let restart = FaultKind::LeaderRestart { leftovers_last_s: 0.0 };
            scenario.faults.push(Fault::new(restart, 2.0 * CALM_S, 2.0 * CALM_S + 1.0));
        }
        let calm_ms = CALM_S as u64 * 1_000;
        interventions
            .push((calm_ms, Intervention::Configure(settings::letting_work_run(last_preset))));
        for table in (FIRST_TABLE..).take(tables(&scenario) as usize).map(TableId) {
            let options = TableOptions::default();
            interventions.push((calm_ms, Intervention::TableOptions { table, options }));
        }
        Self { scenario, settings, interventions }
    }
}

fn scenario(dice: &mut Dice, seed: u64) -> Scenario {
    let nodes = 1 + dice.below(5);
    let groups = (0..=dice.below(3)).map(|index| group(dice, index, nodes)).collect();
    let mut it = Scenario::new(seed, DURATION_S, nodes, groups);
    it.model.threads = dice.pick(&[1, 2, 4, 4]);
    it.model.publish_ms = dice.pick(&[0.0, 300.0, 1_000.0, 6_000.0]);
    it.node_sizes.extend(dice.one_in(4).then(|| NodeSize::with_threads(0, dice.pick(&[1, 16]))));
    (it.host.blind, it.host.all_tablets) = (dice.one_in(2), dice.one_in(2));
    it.host.progress = dice.one_in(4);
    it.faults = (0..dice.below(8)).map(|_| fault(dice, &it)).collect();
    it
}

fn tables(scenario: &Scenario) -> u64 {
    scenario.groups.iter().map(|group| u64::from(group.tables)).sum()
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
        reads_per_s: dice.one_in(4).then(|| dice.pick(&[0.1, 50.0])),
        any_node: dice.one_in(6),
        options: dice.one_in(3).then(|| settings::table_options(dice)),
        ..Group::new(&format!("g{index}"), partitions, tablets, dice.pick(&[0.2, 1.0]))
    }
}

fn fault(dice: &mut Dice, scenario: &Scenario) -> Fault {
    let node = dice.below(scenario.nodes);
    let group = Some(format!("g{}", dice.below(scenario.groups.len() as u64)));
    let probability = dice.pick(&[0.2, 0.5, 1.0]);
    let kind = match dice.below(23) {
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
        14 => FaultKind::RefusedPartitions { group },
        15 | 16 => {
            FaultKind::SlowBegins { delay_s: dice.pick(&[0.02, 0.3, 2.0, 70.0]), probability }
        }
        17 => FaultKind::HungBegins { probability },
        18 => FaultKind::UnknownCommits { probability },
        19 | 20 => FaultKind::HostMistakes { probability: probability / 2.0 },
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

fn intervention(dice: &mut Dice, scenario: &Scenario) -> (u64, Intervention) {
    let partitions = scenario.groups.iter().map(|group| u64::from(group.partitions)).sum();
    let intervention = match dice.below(3) {
        0 => Intervention::Manual { partition: PartitionId(dice.below(partitions)) },
        1 => Intervention::Configure(settings::change(dice)),
        _ => Intervention::TableOptions {
            table: TableId(FIRST_TABLE + dice.below(tables(scenario))),
            options: settings::table_options(dice),
        },
    };
    (dice.below(CALM_S as u64 * 1_000), intervention)
}
