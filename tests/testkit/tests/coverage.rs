//! The generators reach what the properties are meant to be tried on.

use lakepress_core::Preset;
use lakepress_core::policy::BuiltIn;
use lakepress_core::trace::{Line, Replay, Step};
use lakepress_testkit::{check_script, scripts};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use std::collections::BTreeSet;

#[test]
fn histories_hold_every_new_fact_every_mistake_and_slow_begins() {
    let (mut runner, mut seen) = (TestRunner::deterministic(), BTreeSet::new());
    for preset in Preset::ALL.iter().cycle().take(300) {
        let script = scripts().new_tree(&mut runner).unwrap().current();
        let mut replay = Replay::default();
        for line in check_script(&BuiltIn, &(*preset).into(), &script).unwrap() {
            if let Step::Applied(Some(notice)) = replay.verify(&line).unwrap() {
                seen.insert(format!("notice {}", notice.reason));
            }
            match line {
                Line::Event(event) => {
                    let event = serde_json::to_value(event).unwrap();
                    seen.extend(event.as_object().unwrap().keys().map(|it| format!("event {it}")));
                }
                Line::Poll(poll) => {
                    seen.extend(poll.aborts.iter().map(|it| format!("abort {}", it.reason)));
                    seen.extend(poll.retries.iter().map(|it| format!("retry {}", it.ending)));
                    seen.extend(poll.delays.iter().map(|it| format!("delay {}", it.reason)));
                    seen.extend(
                        poll.starts
                            .iter()
                            .filter_map(|it| it.aggregator.map(|_| "start bundled".into())),
                    );
                    let explainer = replay.scheduler().unwrap().explain(poll.now_ms);
                    seen.extend(explainer.partitions().map(|it| format!("wait {}", it.reason)));
                }
                _ => {}
            }
        }
    }
    let expected = [
        (
            "event",
            "host node_threads tablet_stats reads task_progress table_options commit_unknown",
        ),
        ("event", "gain ending_failed"),
        ("retry", "publish abort"),
        ("notice", "late early unknown_id wrong_start wrong_node error_in_reply old_version"),
        ("notice", "version_not_risen scores_missing late_leftover ambiguous_id begin_timed_out"),
        ("abort", "begin_timed_out restart_gate"),
        ("delay", "begin_refused begin_timed_out"),
        ("start", "bundled"),
        ("wait", "paused outside_window over_budget spread min_interval"),
    ];
    let expected = expected
        .iter()
        .flat_map(|(kind, names)| names.split(' ').map(move |it| format!("{kind} {it}")));
    assert_eq!(expected.filter(|it| !seen.contains(it)).collect::<Vec<_>>(), [""; 0]);
}
