//! Rust, JavaScript, Java and both entry points of the component decide alike and refuse alike.

mod damage;
mod hosts;

use damage::damages;
use hosts::Hosts;
use lakepress_core::policy::BuiltIn;
use lakepress_core::trace::Line;
use lakepress_core::{Event, Preset, Scores, SnapshotData};
use lakepress_testkit::{check_script, scripts};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

/// Runs `check` on the traces of random histories, under every preset.
fn for_traces<T: std::fmt::Debug>(
    cases: u32,
    extra: impl Strategy<Value = T>,
    check: impl Fn(&mut Hosts, &[Line], T),
) {
    let hosts = RefCell::new(Hosts::start());
    let mut config = Config { cases, failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    config.max_shrink_iters = 200;
    let inputs = (select(Preset::ALL), scripts(), extra);
    let outcome = TestRunner::new(config).run(&inputs, |(preset, script, extra)| {
        let trace = check_script(&BuiltIn, &preset.into(), &script).unwrap();
        check(&mut hosts.borrow_mut(), &trace, extra);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// The same cluster with its partitions' and transactions' ids at the top of the range.
fn widened(mut data: SnapshotData) -> SnapshotData {
    data.partitions.iter_mut().for_each(|it| it.id.0 = !it.id.0);
    for job in &mut data.jobs {
        (job.partition.0, job.txn) = (!job.partition.0, job.txn.map(|txn| (!txn.0).into()));
    }
    data
}

#[test]
fn every_host_decides_alike() {
    let starts = Cell::new(0);
    for_traces(40, any::<Index>(), |hosts, trace, pause| {
        let (before, after) = trace.split_at(pause.index(trace.len()) + 1);
        hosts.play(before);
        let mut data = widened(hosts.look());
        hosts.decide(&json!(data)).unwrap();
        // Most due partitions have a job already, so look again with none and no deadline near.
        (data.jobs, data.now_ms) = (Vec::new(), data.now_ms + 86_400_000);
        starts.set(starts.get() + hosts.decide(&json!(data)).unwrap().starts.len());
        hosts.play(after);
        hosts.look();
    });
    assert!(starts.get() > 10, "the histories start too few jobs to show anything");
}

#[test]
fn every_host_refuses_alike_and_carries_on() {
    let codes = RefCell::new(BTreeSet::new());
    let note =
        |error: lakepress_core::Error| codes.borrow_mut().insert(format!("{:?}", error.code));
    for_traces(25, (any::<Index>(), damages()), |hosts, trace, (pause, damages)| {
        let (before, after) = trace.split_at(pause.index(trace.len()) + 1);
        hosts.play(before);
        let data = hosts.look();
        let events = before.iter().chain(after).filter_map(|line| match line {
            Line::Event(event) => Some(event),
            _ => None,
        });
        let events: Vec<_> = events.collect();
        for damage in &damages {
            hosts.decide(&damage.to(json!(data))).err().map(note);
            let batch = [events[0], *damage.place.get(&events)];
            hosts.apply(&damage.to(json!(batch))).err().map(note);
        }
        // Random damage seldom hits a job's partition.
        let mut orphaned = data.clone();
        orphaned.partitions.clear();
        hosts.decide(&json!(orphaned)).err().map(note);
        hosts.poll(data.now_ms + 1);
        hosts.look();
    });
    for code in ["Duplicate", "InvalidValue", "Shape", "TooLarge", "UnknownId", "UnknownSetting"] {
        assert!(codes.borrow().contains(code), "no damage led to {code}");
    }
}

#[test]
fn broken_text_is_refused_at_the_same_place() {
    let mut hosts = Hosts::start();
    for text in ["", "[]", "{\n\"now_ms\": 1,\n}", "{} {}", r#"{"now_ms": 1, "now_ms": 2}"#] {
        assert!(hosts.decide_text(text).unwrap_err().position.is_some());
    }
}

#[test]
fn a_score_that_json_cannot_hold_is_refused_by_the_typed_entry() {
    let mut hosts = Hosts::start();
    let mut data: SnapshotData =
        serde_json::from_value(json!({"partitions": [{"id": 7}]})).unwrap();
    hosts.restore(&data);
    for score in [f64::NAN, f64::INFINITY] {
        let scores = Some(Scores::uniform(score));
        data.partitions[0].scores = scores;
        assert_eq!(hosts.decide_typed(&data).unwrap_err().path, "partitions[0].scores.max");
        let load = Event::Loaded { partition: 7.into(), version: 2.into(), scores, at_ms: 0 };
        assert_eq!(hosts.apply_typed(&[load]).unwrap_err().path, "[0].loaded.scores.max");
    }
}
