//! A trace held against the duties of its host, and what a trace leaves out.

use crate::support::*;
use lakepress_core::driver::Engine;
use lakepress_core::laws::Audit;
use lakepress_core::trace::{Followed, Line, Recorder, Replay, Step};

/// A number stands for a poll at that time, and anything else for an event.
fn record(cluster: Value, calls: &[Value]) -> (Vec<Line>, Scheduler) {
    let (scheduler, mut lines) = (scheduler(cluster), Vec::new());
    let start = scheduler.to_data();
    let mut recorder = Recorder::new(scheduler, start, |line| lines.push(line));
    for call in calls {
        match call.as_u64() {
            Some(now_ms) => drop(recorder.poll(now_ms).unwrap()),
            None => drop(recorder.apply_all(&[json::read(call.to_string()).unwrap()]).unwrap()),
        }
    }
    let scheduler = recorder.into_parts().0;
    (lines, scheduler)
}

fn findings(calls: &[Value]) -> Vec<String> {
    let begun = [json!(0), json!({"began": {"partition": 1, "started_ms": 0, "txn": 9}})];
    let (lines, _) = record(
        json!({"partitions": [partition(1, 20), partition(2, 1)]}),
        &[&begun, calls].concat(),
    );
    let mut audit = Audit::default();
    lines.iter().zip(1..).for_each(|(line, number)| drop(audit.observe(line, number).unwrap()));
    audit.finish().iter().map(ToString::to_string).collect()
}

#[test]
fn a_mistake_reads_as_a_short_story_of_its_partition() {
    let other = json!({"loaded": {"partition": 2, "version": 2, "scores": 2, "at_ms": 0}});
    assert_eq!(
        findings(&[other, json!({"task_replied": {"txn": 9, "node": 5}})]),
        ["line 5: the host made a mistake: node 5 has no task of transaction 9
  line 2: the poll at 0 ms started partition 1
  line 3: transaction 9 began for the start of partition 1 at 0 ms
  line 5: node 5 answered transaction 9 with 0 failed tablets"]
    );
}

#[test]
fn a_forgotten_publish_and_a_false_failure_are_found() {
    let committing = [json!({"task_replied": {"txn": 9, "node": 1}}), json!(1)];
    let committed = json!({"committed": {"txn": 9}});
    let published =
        json!({"published": {"txn": 9, "partition": 1, "version": 2, "scores": 0, "at_ms": 2}});
    let after = |calls: &[Value]| findings(&[&committing, calls].concat()).concat();
    assert_eq!(after(&[committed.clone(), published.clone(), json!(2), json!(900_000)]), "");
    assert!(after(&[committed, json!(900_000)]).contains("for the host to report published"));
    assert!(
        after(&[json!({"commit_failed": {"txn": 9}}), json!(2), published])
            .contains("report commit_unknown")
    );
}

#[test]
fn idle_polls_are_left_out_and_the_replay_reaches_the_same_state() {
    let mut calls: Vec<_> = (0..5_000).map(|tick| json!(tick * 20)).collect();
    calls.insert(2_000, json!({"partition": {"partition": 2, "tablets": []}}));
    let (lines, scheduler) = record(json!({"partitions": [partition(1, 1)]}), &calls);
    let mut replay = Replay::default();
    assert!(lines.iter().all(|line| !matches!(replay.verify(line).unwrap(), Step::Differed(_))));
    assert!(lines.len() < 20, "{}", lines.len());
    assert_eq!(replay.scheduler().unwrap().snapshot(), scheduler.snapshot());
}

#[test]
fn the_polls_of_another_policy_are_followed_unless_they_make_no_sense() {
    let (mut lines, _) = record(json!({"partitions": [partition(1, 20)]}), &[json!(0)]);
    let Line::Snapshot(data) = &mut lines[0] else { panic!() };
    (data.policy, data.partitions[0].scores) = (Some("Mine".into()), None);
    let mut replay = Replay::default();
    replay.verify(&lines[0]).unwrap();
    assert_eq!(replay.verify(&lines[1]), Ok(Step::Followed(Followed::OwnPolicy("Mine".into()))));
    assert_eq!(replay.scheduler().unwrap().jobs().count(), 1);
    assert!(replay.verify(&lines[1]).unwrap_err().message.contains("has a job"));
}
