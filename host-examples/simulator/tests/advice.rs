//! Advice is tried: a cause is planted, the worst-off partition is explained, and a fork in which
//! its first remedy is applied must leave that partition better off than the run without it.

use lakepress_core::{PartitionId, Preset, Settings};
use lakepress_simulator::{Intervention, Scenario, Simulation};

const EXACT: &[Preset] = &[Preset::StarRocks31, Preset::StarRocks35, Preset::StarRocks41];

/// The partition's score, summed every second over the next five minutes.
fn suffering(mut run: Simulation, id: PartitionId) -> u32 {
    let score_after_a_second = |_| {
        run.run_until(run.now_ms() + 1_000).unwrap();
        run.partitions().find(|partition| partition.id == id).unwrap().score
    };
    (0..300).map(score_after_a_second).sum()
}

/// Asks about the group `victims`, on clusters of three sizes and seeds, at two moments each.
fn check(
    presets: &[Preset],
    overrides: &[(&str, &str)],
    causes: &[&str],
    scenario: fn(u32) -> String,
) {
    for (&preset, (seed, nodes)) in
        presets.iter().flat_map(|it| [(1, 2), (2, 3), (3, 5)].map(|size| (it, size)))
    {
        let text =
            format!("seed = {seed}\nnodes = {nodes}\nduration_s = 9000\n{}", scenario(nodes));
        let mut settings = Settings::from(preset);
        overrides.iter().for_each(|(key, value)| settings.set(key, *value).unwrap());
        let mut run = Simulation::new(&Scenario::parse(&text).unwrap(), settings).unwrap();
        for at_ms in [300_000, 437_000] {
            run.run_until(at_ms).unwrap();
            let explainer = run.scheduler().explain(run.clock_ms());
            let victims = run.partitions().filter(|partition| partition.group == "victims");
            // One that is being served at this very moment needs no advice.
            let asked = victims.map(|it| (it.score, explainer.partition(it.id).unwrap()));
            let troubled = asked.filter(|(_, why)| {
                why.remedies.first().is_some_and(|it| it.act != "wait" && it.act != "load")
            });
            let place = format!("{preset} on {nodes} nodes at {at_ms} ms");
            let (_, why) = troubled.max_by_key(|(score, _)| *score).expect(&place);
            assert!(
                causes.contains(&why.cause.as_str()),
                "{place}: {}: {}",
                why.cause,
                why.summary
            );
            let mut fork = run.clone();
            fork.intervene(&Intervention::of_remedy(&why, &why.remedies[0]).unwrap()).unwrap();
            let (without, with) =
                (suffering(run.clone(), why.partition), suffering(fork, why.partition));
            assert!(
                with < without,
                "{place}: {with} against {without} after: {}",
                why.remedies[0].text
            );
        }
    }
}

fn group(name: &str, partitions: u32, more: &str) -> String {
    format!("[[group]]\nname = '{name}'\npartitions = {partitions}\nsegment_mb = 2\n{more}\n")
}

fn light(name: &str, partitions: u32) -> String {
    group(
        name,
        partitions,
        &format!("tablets = 5\ntables = {partitions}\nload_interval_s = [6, 10]"),
    )
}

#[test]
fn one_hot_tablet_behind_even_partitions() {
    check(EXACT, &[], &["ranked_by_average"], |nodes| {
        group("even", 55 * nodes, "tablets = 8\nload_interval_s = [8, 12]")
            + &group(
                "victims",
                3,
                "tablets = 48\nhot_tablets = 1\ncold_every = 1000\nload_interval_s = [3, 4]",
            )
    });
}

#[test]
fn a_limit_that_leaves_threads_idle() {
    check(Preset::ALL, &[("lake_compaction_max_tasks", "1")], &["limit_too_low"], |_| {
        light("victims", 40)
    });
}

#[test]
fn compaction_that_is_switched_off() {
    check(Preset::ALL, &[("lake_compaction_max_tasks", "0")], &["switched_off"], |_| {
        light("victims", 4)
    });
}

#[test]
fn a_failure_loop() {
    check(Preset::ALL, &[("lake_compaction_allow_partial_success", "false")], &["failing"], |_| {
        light("victims", 2)
            + &light("others", 6)
            + "[[fault]]\nkind = 'failing_partitions'\ngroup = 'victims'"
    });
}

#[test]
fn a_slow_node() {
    check(Preset::ALL, &[], &["slow_node"], |nodes| {
        light("victims", 6 * nodes)
            + "[[fault]]\nkind = 'slow_node'\nnode = 1\nfactor = 30\nstart_s = 60"
    });
}

#[test]
fn a_transaction_from_before_a_restart() {
    check(
        &[Preset::StarRocks31, Preset::StarRocks41, Preset::Adaptive],
        &[],
        &["restart_gate"],
        |nodes| {
            light("victims", 12 * nodes)
                + "initial_segments = [20, 20]\n"
                + "[[fault]]\nkind = 'leader_restart'\nstart_s = 0.5\nstop_s = 5\nleftovers_last_s = 8000"
        },
    );
}

#[test]
fn a_commit_that_is_not_published() {
    check(Preset::ALL, &[], &["publish_overdue"], |_| {
        light("victims", 3) + "[[fault]]\nkind = 'stuck_publish'"
    });
}

#[test]
fn refused_begins() {
    check(Preset::ALL, &[], &["begin_refused"], |_| {
        light("victims", 3) + "[[fault]]\nkind = 'refused_begins'"
    });
}

#[test]
fn more_work_than_threads() {
    check(Preset::ALL, &[], &["overloaded"], |nodes| {
        group("busy", 100 * nodes, "tablets = 8\nload_interval_s = [3, 4]")
            + &group(
                "victims",
                2,
                "tablets = 8\ninitial_segments = [0, 0]\nsegments_per_load = 10\nstart_s = 150\nstop_s = 151\nload_interval_s = [1, 1]",
            )
    });
}
