//! Generated clusters, comparing and tuning, and what a run reports.

use lakepress_core::policy::{BuiltIn, Candidate, Policy, Rank, Selection};
use lakepress_core::trace::Line;
use lakepress_core::{Event, Preset, Reason, Settings};
use lakepress_simulator::study::*;
use lakepress_simulator::{Scenario, Simulation};
use std::collections::BTreeSet;

const TWO_GROUPS: &str = r#"duration_s = 200
    nodes = 2
    node = [{ id = 1, threads = 16 }]
    group = [
      { name = "even", partitions = 10, tablets = 2, segment_mb = 1, load_interval_s = [3, 6], reads_per_s = 5 },
      { name = "skewed", partitions = 5, tablets = 8, hot_tablets = 1, cold_every = 50, segment_mb = 2, load_interval_s = [3, 6] },
    ]
    fault = [{ kind = "leader_restart", start_s = 100, stop_s = 105 }]"#;

fn two_groups() -> Scenario {
    Scenario::parse(TWO_GROUPS).unwrap()
}

/// Leaves the partitions of even ids alone.
#[derive(Clone)]
struct OnlyOdd;

impl Policy for OnlyOdd {
    fn select(&self, candidate: &Candidate) -> Selection {
        match candidate.partition().0 % 2 {
            0 => Selection::NotDue(Reason::SCORE_TOO_LOW),
            _ => BuiltIn.select(candidate),
        }
    }

    fn rank(&self, candidate: &Candidate, at_ms: u64) -> Rank {
        BuiltIn.rank(candidate, at_ms)
    }
}

#[test]
fn generated_clusters_are_valid_varied_and_can_be_written_out() {
    let all: Vec<_> = (0..300).chain([u64::MAX]).map(Scenario::generated).collect();
    for it in &all {
        assert_eq!(&Scenario::parse(&it.to_toml().unwrap()).unwrap(), it);
    }
    let threads: BTreeSet<_> = all.iter().map(|it| it.model.threads).collect();
    assert_eq!(threads, [1, 2, 4, 8, 16, 32].into());
    let groups = || all.iter().flat_map(|it| &it.groups);
    assert!(groups().any(|it| it.segment_mb <= 0.3) && groups().any(|it| it.segment_mb >= 1_000.0));
    assert!(all.iter().any(|it| it.nodes == 1) && all.iter().any(|it| it.nodes > 16));
    assert!(
        all.iter().any(|it| !it.node_sizes.is_empty()) && all.iter().any(|it| it.faults.len() > 1)
    );
}

#[test]
fn groups_add_up_to_the_whole() {
    let mut simulation = Simulation::new(&two_groups(), Preset::Adaptive.into()).unwrap();
    let whole = simulation.run().unwrap();
    let [even, skewed] = [0, 1].map(|at| simulation.group_metrics()[at].metrics);
    assert_eq!(even.jobs_committed + skewed.jobs_committed, whole.jobs_committed);
    assert!((1..=whole.jobs_started).contains(&whole.jobs_committed));
    assert!(
        (10.0 * even.mean_score + 5.0 * skewed.mean_score - 15.0 * whole.mean_score).abs() < 1e-6
    );
    assert!((even.utilization + skewed.utilization - whole.utilization).abs() < 1e-9);
    assert!((whole.read_score.unwrap() - even.mean_score).abs() < 1e-6);
    assert_eq!(simulation.nodes().map(|node| node.threads).collect::<Vec<_>>(), [4, 16]);
}

#[test]
fn what_the_host_tells_changes_only_what_adaptive_does() {
    let run = |preset: Preset, blind, all_tablets| {
        let mut scenario = two_groups();
        (scenario.host.blind, scenario.host.all_tablets) = (blind, all_tablets);
        let mut simulation = Simulation::new(&scenario, preset.into()).unwrap().tracing();
        (simulation.run().unwrap(), simulation.take_trace())
    };
    for &preset in Preset::ALL.iter().filter(|it| **it != Preset::Adaptive) {
        assert_eq!(run(preset, false, false).0, run(preset, true, true).0);
    }
    for (blind, all_tablets) in [(false, false), (false, true), (true, false), (true, true)] {
        let trace = run(Preset::Adaptive, blind, all_tablets).1;
        let text: String = trace.iter().map(lakepress_core::json::to_string).collect();
        assert_eq!(text.contains("\"bytes\""), !blind);
        assert_eq!(text.contains("\"threads\":16"), !blind);
        assert_eq!(text.contains("reads_per_s"), !(blind && all_tablets));
        let tells_tablets =
            trace.iter().any(|line| matches!(line, Line::Event(Event::TabletStats { .. })));
        assert_eq!(tells_tablets, !(blind && all_tablets));
        let polls = trace
            .iter()
            .filter_map(|line| if let Line::Poll(poll) = line { Some(poll) } else { None });
        let mut skewed =
            polls.flat_map(|poll| &poll.starts).filter(|start| start.partition.0 >= 10);
        assert_eq!(
            skewed.all(|start| start.tasks.iter().map(|it| it.tablets.len()).sum::<usize>() == 8),
            all_tablets
        );
    }
}

#[test]
fn a_policy_of_ones_own_outlasts_a_restart() {
    let simulation = Simulation::new(&two_groups(), Preset::Adaptive.into()).unwrap();
    let mut simulation = simulation.with_policy(OnlyOdd).checking_laws();
    simulation.run().unwrap();
    assert!(simulation.partitions().all(|it| (it.score > 20) == (it.id.0 % 2 == 0)));
}

#[test]
fn compare_and_tune_run_a_policy_of_ones_own() {
    let stock = Contender::new("stock", Preset::StarRocks31.into());
    let own = stock.clone().with_policy(OnlyOdd);
    let comparison = compare(&[two_groups()], &[stock, own.clone()], 1, &InTurn).unwrap();
    assert!(comparison.cases(1, MEAN_SCORE)[0].ratio > 2.0);
    let mut search = Search::default();
    search.seeds = 1;
    let tuning = tune(&two_groups(), &own, search, &InTurn).unwrap();
    assert_eq!(tuning.start().runs, comparison.runs[0][1]);
    assert!(tuning.gains().last().unwrap().goal > 2.0 * comparison.runs[0][0].0[0].mean_score);
    assert!(compare(&[two_groups()], &[own], 0, &InTurn).is_err());
}

#[test]
fn tune_finds_the_one_setting_that_spoils_a_run() {
    let mut search = Search::default();
    search.seeds = 1;
    for (key, value) in [("slots_per_node", 1), ("lake_compaction_interval_ms_on_success", 600_000)]
    {
        let mut settings = Settings::from(Preset::Adaptive);
        settings.set(key, value).unwrap();
        let tuning =
            tune(&two_groups(), &Contender::new("spoilt", settings), search, &InTurn).unwrap();
        let decisive = tuning.decisive().unwrap();
        assert!(decisive.goal < 0.8 * tuning.start().goal, "{key}: {decisive:?}");
        assert!(
            [key, "lake_compaction_max_tasks"].contains(&decisive.changes[0].0),
            "{key}: {decisive:?}"
        );
    }
}
