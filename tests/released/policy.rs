//! The released page on writing a policy: its two files, and the calls that its prose names.

use lakepress_core::policy::Selection;
use lakepress_core::trace::{Line, Replay};
use lakepress_core::{Reason, Scheduler, json};

mod own_policy {
    include!("rust/own_policy.rs");
}

include!("rust/own_policy_laws.rs");

#[test]
fn a_policy_runs_in_a_host_and_in_a_replay() {
    let _ = Selection::NotDue(Reason::new("your_code"));
    let cluster = include_str!("../../host-examples/cli/examples/cluster.json");
    let scheduler = Scheduler::restore(json::snapshot(cluster).unwrap());
    let decisions = scheduler.with_policy(own_policy::BusiestFirst).poll(60_000);
    assert_eq!(decisions.starts[0].partition.0, 201);

    let mut replay = Replay::with_policy(own_policy::BusiestFirst);
    replay.step(&Line::Snapshot(json::read(cluster).unwrap())).unwrap();
    assert_eq!(replay.step(&Line::Poll(decisions.clone().into())).unwrap(), Some(decisions));
}
