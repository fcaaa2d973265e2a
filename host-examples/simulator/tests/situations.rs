//! What operators of StarRocks and its peers have reported: each under the exact presets, and
//! under `adaptive`.

use lakepress_core::Preset::{self, Adaptive, StarRocks31, StarRocks35};
use lakepress_core::*;
use lakepress_simulator::{Scenario, Simulation};
use std::collections::BTreeSet;

const EXACT: [Preset; 2] = [StarRocks31, StarRocks35];
/// Begins a scenario whose host tells no more than StarRocks' scheduler knows.
const PLAIN_HOST: &str = "host = { blind = true, all_tablets = true }\n";

struct Run {
    simulation: Simulation,
    polls: Vec<Decisions>,
}

impl Run {
    /// With the safety laws checked.
    fn new(scenario: &str, settings: impl Into<Settings>) -> Self {
        let scenario = Scenario::parse(&format!("duration_s = 100000\n{scenario}")).unwrap();
        let simulation = Simulation::new(&scenario, settings.into()).unwrap().checking_laws();
        Self { simulation, polls: Vec::new() }
    }

    fn until_s(mut self, seconds: u64) -> Self {
        while self.simulation.now_ms() < seconds * 1_000 {
            self.polls.extend(self.simulation.step().unwrap());
        }
        self
    }

    /// Forgets the polls so far.
    fn afresh(self) -> Self {
        Self { polls: Vec::new(), ..self }
    }

    fn starts(&self) -> impl Iterator<Item = &Start> {
        self.polls.iter().flat_map(|poll| &poll.starts)
    }

    fn started(&self) -> BTreeSet<u64> {
        self.starts().map(|start| start.partition.0).collect()
    }

    fn starts_s(&self, partition: u64) -> Vec<u64> {
        let own = self.starts().filter(|start| start.partition.0 == partition);
        own.map(|start| start.started_ms / 1_000).collect()
    }

    fn aborts(&self) -> Vec<&Abort> {
        self.polls.iter().flat_map(|poll| &poll.aborts).collect()
    }

    fn delays_s(&self, partition: u64) -> Vec<u64> {
        let delay = |poll: &Decisions| {
            let own = poll.delays.iter().find(|delay| delay.partition.0 == partition)?;
            Some((own.until_ms - poll.now_ms) / 1_000)
        };
        self.polls.iter().filter_map(delay).collect()
    }

    fn alerts(&self) -> Vec<&Alert> {
        self.polls.iter().flat_map(|poll| &poll.alerts).collect()
    }

    fn last(&self) -> &Decisions {
        self.polls.last().unwrap()
    }

    fn explain(&self, partition: u64) -> Explanation {
        let explainer = self.simulation.scheduler().explain(self.simulation.clock_ms());
        explainer.partition(PartitionId(partition)).unwrap()
    }

    fn highest_score(&self, group: &str) -> u32 {
        let own = self.simulation.partitions().filter(|partition| partition.group == group);
        own.map(|partition| partition.score).max().unwrap()
    }

    fn leftovers(&self) -> BTreeSet<u64> {
        self.simulation.snapshot().to_data().leftovers.iter().map(|it| it.partition.0).collect()
    }
}

/// `exact` with only these of `adaptive`'s settings.
fn with_only(exact: Preset, keys: &[&str]) -> Settings {
    let mut settings = Settings::from(exact);
    for key in keys {
        settings.set(key, Settings::from(Adaptive).get(key).unwrap().value).unwrap();
    }
    settings
}

fn restart(leftovers_last_s: u64) -> String {
    format!(
        r#"nodes = 2
        group = [{{ name = "t", partitions = 30, tablets = 4, segment_mb = 1, load_interval_s = [3, 6] }}]
        fault = [{{ kind = "leader_restart", start_s = 60, stop_s = 70, leftovers_last_s = {leftovers_last_s} }}]"#
    )
}

#[test]
fn a_transaction_from_before_a_restart_that_never_ends_holds_only_its_partition() {
    let run = |preset| Run::new(&restart(1_000_000), preset).until_s(70).afresh().until_s(300);
    for preset in EXACT {
        assert_eq!(run(preset).started(), BTreeSet::new());
    }
    let adaptive = run(Adaptive);
    let held = adaptive.leftovers();
    assert!(!held.is_empty());
    assert_eq!(adaptive.started(), &(0..30).collect() - &held);
    assert_eq!(adaptive.explain(*held.first().unwrap()).reason, Reason::RESTART_GATE);
}

#[test]
fn a_transaction_from_before_a_restart_that_aborts_frees_its_partition() {
    let run = |preset| Run::new(&restart(100), preset).until_s(160).afresh().until_s(400);
    assert_eq!(run(StarRocks35).started().len(), 0);
    assert_eq!(run(StarRocks31).started().len(), 30);
    assert_eq!(run(Adaptive).started().len(), 30);
}

#[test]
fn one_hot_tablet_starts_promptly_while_flat_partitions_fill_the_slots() {
    let scenario = r#"nodes = 4
        [[group]]
        name = "skewed"
        partitions = 1
        tablets = 64
        segment_mb = 1
        hot_tablets = 1
        cold_every = 2
        initial_segments = [2, 2]
        segments_per_load = 382
        load_interval_s = [0.001, 0.001]
        start_s = 30
        stop_s = 30.001
        [[group]]
        name = "flat"
        partitions = 200
        tablets = 4
        segment_mb = 1
        initial_segments = [20, 20]
        load_interval_s = [5, 5]"#;
    for preset in EXACT {
        let exact = Run::new(scenario, preset).until_s(400);
        assert_eq!(exact.explain(0).scores.map(|it| (it.max, it.p50)), Some((384.0, 1.0)));
        assert_eq!(exact.explain(0).status, Status::WaitingForSlots);
        assert_eq!(exact.starts_s(0).first(), None);
    }
    for settings in [Adaptive.into(), with_only(StarRocks31, &["score_order"])] {
        assert!(Run::new(scenario, settings).until_s(40).starts_s(0)[0] < 35);
    }
}

#[test]
fn a_quiet_table_has_a_bounded_wait_beside_500_urgent_partitions() {
    let scenario = r#"nodes = 4
        group = [
          { name = "quiet", partitions = 1, tablets = 4, segment_mb = 1, initial_segments = [12, 12] },
          { name = "urgent", partitions = 500, tablets = 4, segment_mb = 1, initial_segments = [100, 200], load_interval_s = [10, 10] },
        ]"#;
    for preset in EXACT {
        assert_eq!(Run::new(scenario, preset).until_s(600).starts_s(0).first(), None);
    }
    let alone = with_only(StarRocks31, &["table_turn_ms"]);
    for (host, settings) in [("", Adaptive.into()), (PLAIN_HOST, Adaptive.into()), ("", alone)] {
        let run = Run::new(&format!("{host}{scenario}"), settings).until_s(140);
        let start = run.starts().find(|start| start.partition.0 == 0).expect("its turn");
        assert_eq!(start.reason, Reason::TABLE_TURN);
    }
}

#[test]
fn a_partition_that_always_fails_waits_longer_up_to_a_cap_until_it_succeeds() {
    let scenario = r#"nodes = 2
        group = [{ name = "broken", partitions = 1, tablets = 2, segment_mb = 1, initial_segments = [50, 50], load_interval_s = [20, 20] }]
        fault = [{ kind = "failing_partitions", stop_s = 700 }, { kind = "failing_partitions", start_s = 1000 }]"#;
    assert_eq!(Run::new(scenario, StarRocks31).until_s(700).delays_s(0)[..6], [2; 6]);
    assert_eq!(Run::new(scenario, StarRocks35).until_s(700).delays_s(0)[..6], [60; 6]);
    let alone = with_only(StarRocks31, &["failure_delay_max_ms"]);
    assert_eq!(Run::new(scenario, alone).until_s(700).delays_s(0)[..5], [2, 8, 30, 30, 30]);

    let adaptive = Run::new(scenario, Adaptive).until_s(140);
    assert_eq!(adaptive.delays_s(0), [2, 8, 30, 30, 30, 30]);
    let why = adaptive.explain(0);
    assert_eq!((why.reason, why.failures), (Reason::BACKING_OFF, 6));
    assert!(why.summary.contains("Its last 6 jobs failed"), "{}", why.summary);

    let healed = adaptive.until_s(1_000);
    assert_eq!(healed.explain(0).failures, 0);
    let delays = healed.afresh().until_s(1_200).delays_s(0);
    assert_eq!(delays.into_iter().filter(|delay| *delay > 0).take(2).collect::<Vec<_>>(), [2, 8]);
}

#[test]
fn when_the_third_of_three_sends_fails_the_first_two_nodes_are_told_to_stop() {
    let scenario = r#"nodes = 3
        group = [{ name = "t", partitions = 1, tablets = 3, segment_mb = 1, initial_segments = [50, 50] }]
        fault = [{ kind = "failing_sends", node = 2 }]"#;
    let outcome = |settings: Settings| {
        let run = Run::new(scenario, settings).until_s(1);
        let at_work = run.simulation.nodes().filter(|node| !node.running.is_empty()).count();
        (run.aborts()[0].cancel_nodes.clone(), at_work)
    };
    for preset in EXACT {
        assert_eq!(outcome(preset.into()), (vec![], 2));
    }
    for settings in [Adaptive.into(), with_only(StarRocks35, &["cancel_half_sent_jobs"])] {
        assert_eq!(outcome(settings), (vec![NodeId(0), NodeId(1)], 0));
    }
}

fn sick_node(partitions: u32, fault: &str) -> String {
    format!(
        r#"nodes = 4
        group = [
          {{ name = "there", partitions = {partitions}, tablets = 1, segment_mb = 1, nodes = [3], initial_segments = [100, 200] }},
          {{ name = "elsewhere", partitions = 20, tablets = 3, segment_mb = 1, nodes = [0, 1, 2], load_interval_s = [10, 10] }},
        ]
        fault = [{{ node = 3, {fault} }}]"#
    )
}

fn assert_contained(scenario: &str) {
    for preset in EXACT {
        let exact = Run::new(scenario, preset).until_s(400);
        assert!(exact.highest_score("elsewhere") > 30);
        assert!(exact.alerts().is_empty());
    }
    let plain = Run::new(&format!("{PLAIN_HOST}{scenario}"), Adaptive).until_s(400);
    let adaptive = Run::new(scenario, Adaptive).until_s(400);
    assert!(adaptive.highest_score("elsewhere") < 10 && plain.highest_score("elsewhere") < 10);
    let named: BTreeSet<_> = adaptive.alerts().iter().map(|it| (&it.reason, it.node)).collect();
    assert_eq!(named, BTreeSet::from([(&Reason::SLOW_NODE, Some(NodeId(3)))]));
    let mut waiting = (0..100).map(|partition| adaptive.explain(partition));
    let why = waiting.find(|why| why.status == Status::WaitingForSlots).unwrap();
    assert_eq!(why.node, Some(NodeId(3)));
}

#[test]
fn a_node_50_times_slower_is_named_and_work_elsewhere_goes_on() {
    assert_contained(&sick_node(100, r#"kind = "slow_node", factor = 50"#));
}

#[test]
fn a_node_that_never_answers_is_named_and_work_elsewhere_goes_on() {
    assert_contained(&sick_node(100, r#"kind = "silent_node""#));
}

#[test]
fn a_node_with_long_jobs_is_not_called_slow_beside_one_with_short_jobs() {
    let scenario = r#"nodes = 2
        group = [
          { name = "batch", partitions = 100, tablets = 1, segment_mb = 600, nodes = [0], load_interval_s = [900, 900] },
          { name = "stream", partitions = 10, tablets = 1, segment_mb = 1, nodes = [1], load_interval_s = [5, 5] },
        ]"#;
    for host in ["", PLAIN_HOST] {
        let run = Run::new(&format!("{host}{scenario}"), Adaptive).until_s(3_600);
        assert!(run.started().len() > 50);
        assert_eq!(run.alerts().first(), None, "{host}");
    }
}

#[test]
fn a_silent_node_is_named_by_a_host_that_reports_no_facts() {
    let scenario = r#"nodes = 3
        group = [{ name = "t", partitions = 20, tablets = 3, segment_mb = 1, load_interval_s = [10, 10] }]
        fault = [{ kind = "silent_node", node = 1, start_s = 100 }]"#;
    let run = Run::new(&format!("{PLAIN_HOST}{scenario}"), Adaptive).until_s(200);
    let named: BTreeSet<_> = run.alerts().iter().map(|it| (&it.reason, it.node)).collect();
    assert_eq!(named, BTreeSet::from([(&Reason::SLOW_NODE, Some(NodeId(1)))]));
}

#[test]
fn work_elsewhere_goes_on_behind_more_stuck_partitions_than_one_walk_passes() {
    let run = Run::new(&sick_node(3_000, r#"kind = "silent_node""#), Adaptive).until_s(120);
    assert!(run.highest_score("elsewhere") < 10);
}

#[test]
fn a_hung_job_times_out() {
    let scenario = r#"nodes = 2
        group = [{ name = "t", partitions = 1, tablets = 2, segment_mb = 1, initial_segments = [50, 50] }]
        fault = [{ kind = "silent_node", node = 1, stop_s = 60 }]"#;
    for preset in EXACT {
        assert_eq!(Run::new(scenario, preset).until_s(3_600).explain(0).status, Status::Running);
    }
    for settings in [Adaptive.into(), with_only(StarRocks31, &["job_timeout_ms"])] {
        let run = Run::new(scenario, settings).until_s(930);
        let abort = run.aborts()[0];
        assert_eq!(
            (&abort.reason, &abort.cancel_nodes),
            (&Reason::JOB_TIMED_OUT, &vec![NodeId(1)])
        );
        assert_eq!(abort.error, "node 1 did not answer in time");
        assert_eq!(run.highest_score("t"), 0);
    }
}

#[test]
fn a_long_healthy_job_is_never_cancelled() {
    // Every job takes 40 minutes, which nothing that the host tells would suggest.
    let scenario = r#"nodes = 1
        model = { task_fixed_ms = 2400000 }
        group = [{ name = "t", partitions = 1, tablets = 1, segment_mb = 1, initial_segments = [50, 50], load_interval_s = [100, 100] }]"#;
    for (host, preset) in [("", StarRocks35), ("", Adaptive), (PLAIN_HOST, Adaptive)] {
        let run = Run::new(&format!("{host}{scenario}"), preset).until_s(8_000);
        let finished = run.polls.iter().flat_map(|poll| &poll.finished);
        assert_eq!(
            finished.map(|job| job.reason.to_string()).collect::<Vec<_>>(),
            ["succeeded"; 3]
        );
    }
}

#[test]
fn a_job_that_queues_behind_long_ones_is_never_cancelled() {
    let scenario = r#"nodes = 2
        model = { threads = 1, thread_mb_per_s = 1 }
        group = [
          { name = "long", partitions = 3, tablets = 1, segment_mb = 100, nodes = [0], initial_segments = [50, 50] },
          { name = "short", partitions = 1, tablets = 2, segment_mb = 0.01, initial_segments = [12, 12] },
        ]"#;
    for host in ["", PLAIN_HOST] {
        let run = Run::new(&format!("{host}{scenario}"), Adaptive).until_s(15_500);
        assert_eq!(run.aborts(), [] as [&Abort; 0], "{host}");
        assert_eq!((run.highest_score("long"), run.highest_score("short")), (0, 0));
    }
}

#[test]
fn a_lost_answer_that_cannot_be_timed_out_does_not_close_its_node_for_good() {
    let scenario = r#"nodes = 1
        group = [
          { name = "lost", partitions = 1, tablets = 8, segment_mb = 1, initial_segments = [50, 50] },
          { name = "others", partitions = 5, tablets = 1, segment_mb = 1, initial_segments = [0, 0], load_interval_s = [10, 10] },
        ]
        fault = [{ kind = "silent_node", node = 0, stop_s = 30 }]"#;
    let run = Run::new(scenario, Adaptive).until_s(1_000);
    assert_eq!(run.explain(0).status, Status::Running);
    assert!(run.highest_score("others") < 10);
}

#[test]
fn a_reply_for_an_attempt_that_was_given_up_does_not_harm_the_next() {
    // The first attempt fails on one node at once. The other node's answer to the cancel is late,
    // and arrives while the second attempt runs there.
    let scenario = r#"nodes = 2
        model = { task_fixed_ms = 60000 }
        group = [{ name = "t", partitions = 1, tablets = 2, segment_mb = 1, initial_segments = [50, 50] }]
        fault = [
          { kind = "node_outage", node = 0, start_s = 1.1, stop_s = 2 },
          { kind = "unreliable_replies", late = 1, delay_s = 30, start_s = 1.15, stop_s = 2 },
        ]"#;
    for preset in [StarRocks31, Adaptive] {
        let mut run = Run::new(scenario, preset).until_s(10);
        run.simulation = run.simulation.tracing();
        let mut run = run.until_s(40);
        let late = |line: &trace::Line| {
            matches!(line, trace::Line::Event(Event::TaskFailed { txn: TxnId(1), .. }))
        };
        assert!(run.simulation.take_trace().iter().any(late));
        assert_eq!(run.explain(0).job.unwrap().pending_nodes.len(), 2);
        let run = run.until_s(90);
        assert_eq!((run.starts_s(0).len(), run.aborts().len(), run.highest_score("t")), (2, 1, 0));
    }
}

#[test]
fn a_commit_that_is_never_published_is_reported_and_others_go_on() {
    let scenario = r#"nodes = 2
        group = [
          { name = "stuck", partitions = 1, tablets = 2, segment_mb = 1, initial_segments = [50, 50] },
          { name = "others", partitions = 5, tablets = 2, segment_mb = 1, load_interval_s = [5, 5] },
        ]
        fault = [{ kind = "stuck_publish", group = "stuck" }]"#;
    for preset in EXACT {
        let exact = Run::new(scenario, preset).until_s(300);
        assert!(exact.alerts().is_empty() && exact.highest_score("others") < 15);
    }
    let adaptive = Run::new(scenario, Adaptive).until_s(300);
    let commit = |poll: &Decisions| {
        let own = poll.commits.iter().find(|commit| commit.partition.0 == 0)?;
        Some((Some(own.txn), poll.now_ms))
    };
    let [alert] = &adaptive.last().alerts[..] else { panic!("{:?}", adaptive.last()) };
    assert_eq!(alert.reason, Reason::PUBLISH_OVERDUE);
    assert_eq!(Some((alert.txn, alert.since_ms)), adaptive.polls.iter().find_map(commit));
    assert!(adaptive.highest_score("others") < 10);
}

#[test]
fn a_partition_dropped_during_its_job_is_cancelled_and_aborted_at_once() {
    let scenario = r#"nodes = 2
        model = { task_fixed_ms = 100000 }
        group = [{ name = "t", partitions = 1, tablets = 4, segment_mb = 1, initial_segments = [50, 50] }]
        fault = [{ kind = "drop_partitions", start_s = 5 }]"#;
    let slots = |preset, seconds| Run::new(scenario, preset).until_s(seconds).last().slots.used;
    assert_eq!((slots(StarRocks31, 6), slots(StarRocks31, 60)), (4, 4));
    assert_eq!((slots(StarRocks35, 6), slots(StarRocks35, 60)), (4, 0));
    for settings in [Adaptive.into(), with_only(StarRocks31, &["abort_dropped_jobs"])] {
        let run = Run::new(scenario, settings).until_s(6);
        let abort = run.aborts()[0];
        assert_eq!((&abort.reason, abort.cancel_nodes.len()), (&Reason::DROPPED, 2));
        assert_eq!(run.last().slots.used, 0);
        assert!(run.simulation.nodes().all(|node| node.running.is_empty()));
    }
}

#[test]
fn a_partition_with_more_tablets_than_the_limit_runs_without_shutting_out_the_rest() {
    let scenario = r#"nodes = 4
        group = [
          { name = "huge", partitions = 1, tablets = 1000, segment_mb = 1, nodes = [0, 1], initial_segments = [50, 50] },
          { name = "rest", partitions = 10, tablets = 2, segment_mb = 1, nodes = [2, 3], initial_segments = [0, 0], load_interval_s = [5, 5] },
        ]"#;
    for preset in EXACT {
        assert_eq!(Run::new(scenario, preset).until_s(400).started(), BTreeSet::from([0]));
    }
    for host in ["", PLAIN_HOST] {
        let run = Run::new(&format!("{host}{scenario}"), Adaptive).until_s(400);
        assert_eq!(run.explain(0).status, Status::Running);
        assert!(run.highest_score("rest") < 15);
        assert_eq!(run.until_s(900).highest_score("huge"), 0);
    }
}

#[test]
fn a_compaction_that_leaves_the_score_unchanged_is_not_repeated_at_once() {
    let scenario = r#"nodes = 1
        group = [{ name = "t", partitions = 1, tablets = 1, segment_mb = 1, initial_segments = [20, 20] }]
        fault = [{ kind = "useless_compactions" }]"#;
    assert_eq!(Run::new(scenario, StarRocks31).until_s(300).delays_s(0)[..4], [0; 4]);
    assert_eq!(Run::new(scenario, StarRocks35).until_s(300).delays_s(0)[..4], [20, 40, 80, 160]);
    for settings in [Adaptive.into(), with_only(StarRocks31, &["no_progress_delay_ms"])] {
        let run = Run::new(scenario, settings).until_s(300);
        assert_eq!(run.delays_s(0), [30, 60, 120, 240]);
        assert_eq!(run.explain(0).reason, Reason::NO_PROGRESS);
    }
}

#[test]
fn a_delay_after_useless_jobs_ends_when_loads_raise_the_score() {
    let scenario = r#"nodes = 2
        group = [{ name = "t", partitions = 1, tablets = 2, segment_mb = 1, initial_segments = [12, 12] }]
        fault = [
          { kind = "useless_compactions", stop_s = 1000 },
          { kind = "load_burst", start_s = 1010, segments = 400 },
        ]"#;
    let run = Run::new(scenario, Adaptive).until_s(1_009);
    assert_eq!(run.explain(0).reason, Reason::NO_PROGRESS);
    assert_eq!(run.afresh().until_s(1_200).starts_s(0), [1_010]);
}

#[test]
fn a_thousand_partitions_that_fall_due_together_can_be_spread() {
    let scenario = r#"nodes = 64
        group = [{ name = "t", partitions = 1000, tablets = 1, segment_mb = 8, initial_segments = [4, 4] }]
        fault = [{ kind = "load_burst", start_s = 60, segments = 6 }]"#;
    let outcome = |settings: Settings| {
        let run = Run::new(scenario, settings).until_s(180);
        assert_eq!(run.started().len(), 1_000);
        (
            run.polls.iter().map(|poll| poll.starts.len()).max().unwrap(),
            run.simulation.metrics().peak_jobs,
        )
    };
    assert_eq!(outcome(StarRocks31.into()), (1_000, 1_000));
    for preset in [StarRocks31, Adaptive] {
        let mut settings = Settings::from(preset);
        settings.set("start_spread_ms", 60_000).unwrap();
        let (at_once, peak) = outcome(settings);
        assert!(at_once <= 100 && peak < 200, "{preset}: {at_once}, {peak}");
    }
}

#[test]
fn slow_refusals_of_partitions_that_fill_the_limit_do_not_starve_the_rest() {
    for (delay_s, preset) in
        [0.02, 2.0].into_iter().flat_map(|it| Preset::ALL.iter().map(move |preset| (it, *preset)))
    {
        let scenario = format!(
            r#"nodes = 1
            group = [
              {{ name = "refused", partitions = 3, tablets = 16, segment_mb = 1, initial_segments = [90, 90] }},
              {{ name = "healthy", partitions = 20, tablets = 1, segment_mb = 1, initial_segments = [12, 12] }},
            ]
            fault = [{{ kind = "refused_partitions", group = "refused" }}, {{ kind = "slow_begins", delay_s = {delay_s} }}]"#
        );
        assert_eq!(
            Run::new(&scenario, preset).until_s(300).highest_score("healthy"),
            0,
            "{preset}, {delay_s}"
        );
    }
}

#[test]
fn a_large_idle_table_with_low_scores_waits_while_streams_need_the_threads() {
    let scenario = r#"nodes = 1
        group = [
          { name = "archive", partitions = 10, tablets = 4, segment_mb = 1000, initial_segments = [0, 0] },
          { name = "stream", partitions = 10, tablets = 2, segment_mb = 1, load_interval_s = [4, 4], stop_s = 600 },
        ]
        fault = [{ kind = "load_burst", group = "archive", start_s = 100, segments = 6 }]"#;
    let busy = Run::new(scenario, Adaptive).until_s(600);
    assert_eq!(busy.explain(0).reason, Reason::NOT_WORTH_IT);
    assert!(busy.highest_score("stream") < 8);
    assert_eq!(busy.until_s(2_400).highest_score("archive"), 0);
}

#[test]
fn long_jobs_for_low_scores_do_not_fill_the_nodes_that_a_wide_partition_waits_for() {
    let scenario = r#"nodes = 16
        seed = 49
        model = { task_fixed_ms = 300, thread_mb_per_s = 150 }
        group = [
          { name = "skewed", partitions = 84, tablets = 32, segment_mb = 8.9, load_interval_s = [6, 6], segments_per_load = 2, hot_tablets = 4, cold_every = 20 },
          { name = "wide", partitions = 19, tablets = 48, segment_mb = 27.9, load_interval_s = [7, 35] },
          { name = "batch", partitions = 1200, tablets = 2, segment_mb = 1606.4, load_interval_s = [1084, 2168], tables = 20 },
        ]"#;
    let [own, exact] = [Adaptive, Preset::MaxFirst]
        .map(|preset| Run::new(scenario, preset).until_s(3_600).simulation.metrics().peak_score);
    // The cluster is overloaded, and StarRocks keeps its peak lower by leaving the batch tables.
    assert!(own <= 2 * exact, "{own} against {exact}");
}

#[test]
fn tasks_that_may_have_had_no_work_do_not_inflate_the_estimate_of_threads() {
    let scenario = r#"nodes = 8
        model = { threads = 2 }
        group = [{ name = "t", partitions = 300, tablets = 16, segment_mb = 1, hot_tablets = 2, cold_every = 100, initial_segments = [0, 0], load_interval_s = [10, 10] }]"#;
    let run = Run::new(&format!("{PLAIN_HOST}{scenario}"), Adaptive).until_s(600);
    let threads = run.simulation.snapshot().to_data().learned.threads;
    // It may pass three times the two threads that can be seen by one small step.
    assert!(run.starts().count() > 1_000 && threads < 7.0, "{threads}");
}

#[test]
fn on_a_busy_cluster_partitions_that_are_read_keep_lower_scores() {
    let group = |name, reads| {
        format!(
            r#"{{ name = "{name}", partitions = 40, tablets = 2, segment_mb = 2, load_interval_s = [8, 8], reads_per_s = {reads} }}"#
        )
    };
    let scenario = format!("nodes = 1\ngroup = [{}, {}]", group("unread", 0), group("read", 20));
    let read_score = |host: &str| {
        Run::new(&format!("{host}{scenario}"), Adaptive)
            .until_s(900)
            .simulation
            .metrics()
            .read_score
            .unwrap()
    };
    assert!(read_score("") < 0.8 * read_score(PLAIN_HOST));
}

#[test]
fn threads_are_used_whether_they_are_told_or_learned() {
    let scenario = r#"nodes = 2
        model = { threads = 32 }
        group = [{ name = "t", partitions = 2000, tablets = 2, segment_mb = 4, initial_segments = [50, 50] }]"#;
    for host in ["", PLAIN_HOST] {
        let metrics =
            Run::new(&format!("{host}{scenario}"), Adaptive).until_s(400).simulation.metrics();
        assert!(
            metrics.utilization > 0.85 && metrics.peak_tablets <= 8 * 64,
            "{host}: {metrics:?}"
        );
    }
}
