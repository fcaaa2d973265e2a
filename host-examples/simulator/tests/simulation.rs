//! The simulator as a debugger or a forecast uses it.

use lakepress_core::trace::{Line, Replay};
use lakepress_core::*;
use lakepress_simulator::{Assumptions, FaultKind, Intervention, Scenario, Simulation};

const SMALL: &str = r#"
duration_s = 300
nodes = 3

[[group]]
name = "t"
partitions = 20
tablets = 4
segment_mb = 1
load_interval_s = [2, 8]
"#;

fn small(preset: Preset) -> Simulation {
    Simulation::new(&Scenario::parse(SMALL).unwrap(), preset.into()).unwrap().checking_laws()
}

fn fault(fault: FaultKind, for_s: impl Into<Option<f64>>) -> Intervention {
    Intervention::Fault { fault, for_s: for_s.into() }
}

fn refusal(text: &str) -> String {
    Scenario::parse(text).unwrap_err().to_string()
}

#[test]
fn stepping_running_and_forking_agree() {
    let mut stepped = small(Preset::Adaptive);
    let mut forks = Vec::new();
    while !stepped.is_over() {
        forks.extend(stepped.now_ms().is_multiple_of(100_000).then(|| stepped.clone()));
        let decided = decide(&stepped.snapshot());
        assert_eq!(stepped.step().unwrap()[0], decided);
    }
    assert_eq!((forks.len(), stepped.step().unwrap().len()), (3, 0));
    for mut fork in forks {
        assert_eq!(fork.run().unwrap(), stepped.metrics());
    }
}

#[test]
fn a_trace_with_interventions_replays() {
    let mut run = small(Preset::StarRocks35).tracing();
    for intervention in [
        fault(FaultKind::NodeOutage { node: 1 }, 40.0),
        fault(FaultKind::LeaderRestart { leftovers_last_s: 5.0 }, 10.0),
        Intervention::Configure(Preset::Adaptive.into()),
        fault(FaultKind::LoadBurst { group: None, segments: 30, probability: 0.5 }, None),
        fault(FaultKind::ClockStep { by_s: -20.0 }, None),
    ] {
        run.run_until(run.now_ms() + 30_000).unwrap();
        run.intervene(&intervention).unwrap();
    }
    run.run().unwrap();
    assert_eq!(run.clock_ms(), 280_000);
    let (trace, mut replay) = (run.take_trace(), Replay::default());
    assert_eq!(trace.iter().filter(|line| matches!(line, Line::Snapshot(_))).count(), 2);
    for line in &trace {
        let replayed = replay.step(line).unwrap();
        assert!(replayed.is_none_or(|decisions| *line == Line::Poll(decisions.into())));
    }
}

#[test]
fn a_dead_nodes_tablets_move_away_and_come_back() {
    let mut run = small(Preset::Adaptive);
    let on_node = |run: &Simulation| {
        let tablets = run.snapshot().to_data().partitions.into_iter().flat_map(|it| it.tablets);
        tablets.filter(|tablet| tablet.node == Some(NodeId(1))).count()
    };
    let at_home = on_node(&run);
    run.intervene(&fault(FaultKind::NodeOutage { node: 1 }, None)).unwrap();
    run.run_until(14_000).unwrap();
    assert_eq!(on_node(&run), at_home);
    run.run_until(15_000).unwrap();
    assert_eq!(on_node(&run), 0);
    run.intervene(&Intervention::Heal { node: Some(1) }).unwrap();
    assert_eq!(on_node(&run), at_home);
}

#[test]
fn failing_a_task_aborts_its_job_and_wastes_its_work() {
    let mut run = small(Preset::Adaptive);
    run.run_until(1_000).unwrap();
    let node = run.nodes().next().unwrap();
    let (txn, node) = (node.running[0].txn, node.id);
    run.intervene(&Intervention::FailTask { txn, node }).unwrap();
    assert_eq!(run.step().unwrap()[0].aborts[0].txn, txn);
    assert!(run.metrics().bytes_wasted > 0);
}

#[test]
fn a_bad_intervention_changes_nothing() {
    let mut run = small(Preset::StarRocks31);
    for intervention in [
        fault(FaultKind::NodeOutage { node: 3 }, None),
        fault(FaultKind::SlowNode { node: 0, factor: f64::NAN }, None),
        fault(FaultKind::SilentNode { node: 0 }, -1.0),
        Intervention::FailTask { txn: TxnId(7), node: NodeId(0) },
        Intervention::Configure(SettingsData::default().with("table_turn_ms", -1)),
    ] {
        assert!(run.intervene(&intervention).is_err(), "{intervention:?}");
    }
    assert_eq!(run.run(), small(Preset::StarRocks31).run());
}

#[test]
fn a_run_from_a_snapshot_carries_on_its_jobs_and_drains_unless_loads_are_assumed() {
    let mut first = small(Preset::StarRocks35);
    first.run_until(100_000).unwrap();
    assert!(first.scheduler().jobs().next().is_some());
    let mut assumed = Assumptions::default();
    assumed.duration_s = 300.0;
    let forecast = |assumed: &Assumptions| {
        let mut run =
            Simulation::from_snapshot(&first.snapshot(), assumed).unwrap().checking_laws();
        assert!(run.partitions().map(|it| it.score).eq(first.partitions().map(|it| it.score)));
        (run.run().unwrap(), run)
    };
    let (quiet, run) = forecast(&assumed);
    assert!(run.partitions().all(|it| it.score < 10) && run.scheduler().jobs().next().is_none());
    assumed.load_interval_s = Some(2.0);
    assert!(forecast(&assumed).0.jobs_started > 5 * quiet.jobs_started);
    assumed.load_interval_s = Some(0.0);
    let error = Simulation::from_snapshot(&first.snapshot(), &assumed).unwrap_err();
    assert_eq!(error.path, "load_interval_s");
}

#[test]
fn made_up_tablet_scores_fit_the_summary() {
    let tablets: Vec<_> = (0..8).map(|id| format!(r#"{{"id": {id}, "node": 1}}"#)).collect();
    for scores in [[90, 30, 2, 2, 2, 2, 2, 2], [20, 20, 20, 20, 4, 4, 4, 4]] {
        let tablets = tablets.join(",");
        let text = format!(
            r#"{{"partitions": [{{"id": 1, "scores": {scores:?}, "tablets": [{tablets}]}}]}}"#
        );
        let run = Simulation::from_snapshot(&json::snapshot(text).unwrap(), &Default::default());
        assert_eq!(run.unwrap().partitions().next().unwrap().tablet_scores, scores);
    }
}

#[test]
fn a_bad_scenario_is_refused_with_its_place() {
    let with_fault = |fault: &str| refusal(&format!("{SMALL}[[fault]]\n{fault}"));
    for (message, expected) in [
        (refusal(""), "missing field `duration_s`"),
        (refusal(&SMALL.replace("tablets", "tablet")), "line 8, column 1: unknown field `tablet`"),
        (refusal(&SMALL.replace("nodes = 3", "nodes = 0")), "nodes: expected a number from 1"),
        (refusal(&SMALL.replace("300", "nan")), "duration_s: expected a number"),
        (refusal(&SMALL.replace("[2, 8]", "[8, 2]")), "group[0].load_interval_s[1]"),
        (refusal(&SMALL.replace("= 20", "= 2000000").replace("= 4", "= 999")), "exceed the limit"),
        (refusal(&format!("format = 2\n{SMALL}")), "reads scenarios of format 1"),
        (refusal(&format!("name = {}", "[".repeat(100_000))), "line 1"),
        (with_fault("kind = 'slow'"), "unknown variant `slow`"),
        (
            with_fault("kind = 'slow_node'\nnode = 3\nfactor = 2"),
            "fault[0].node: there is no node 3",
        ),
        (with_fault("kind = 'leader_restart'\nstop = 5"), "unknown field `stop`"),
        (with_fault("kind = 'stuck_publish'\ngroup = 'u'"), "no group is named `u`"),
        (with_fault("kind = 'leader_restart'\nstart_s = 9\nstop_s = 5"), "fault[0].stop_s"),
    ] {
        assert!(message.contains(expected), "{message}");
    }
}

/// The sample is never edited: every later release must open it.
#[test]
fn scenario_format_1_opens_and_runs() {
    let scenario = Scenario::parse(include_str!("frozen/scenario-1.toml")).unwrap();
    assert_eq!(scenario.faults.len(), 14);
    for preset in Preset::ALL {
        let mut run = Simulation::new(&scenario, (*preset).into()).unwrap().checking_laws();
        assert!(run.run().unwrap().jobs_failed > 0);
    }
}
