//! The first cycle in which the original and the fork act differently.

use crate::run::Run;
use lakepress_core::{Decisions, PartitionId};
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Difference {
    pub at_ms: u64,
    /// What only the original does, and what only the fork does.
    only: [Vec<Action>; 2],
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Action {
    verb: &'static str,
    partition: PartitionId,
    name: String,
}

impl Difference {
    pub fn of(at_ms: u64, polls: [&[Decisions]; 2], run: &Run) -> Option<Self> {
        let [ours, theirs] = polls.map(actions);
        let named = |&(verb, partition): &(&'static str, PartitionId)| Action {
            verb,
            partition,
            name: run.name(partition),
        };
        let only = [ours.difference(&theirs), theirs.difference(&ours)];
        (ours != theirs).then(|| Self { at_ms, only: only.map(|it| it.map(named).collect()) })
    }
}

/// What a cycle does to jobs.
fn actions(polls: &[Decisions]) -> BTreeSet<(&'static str, PartitionId)> {
    let mut actions = BTreeSet::new();
    for poll in polls {
        actions.extend(poll.cancels.iter().map(|it| ("cancels", it.partition)));
        actions.extend(poll.commits.iter().map(|it| ("commits", it.partition)));
        actions.extend(poll.aborts.iter().map(|it| ("aborts", it.partition)));
        actions.extend(poll.starts.iter().map(|it| ("starts", it.partition)));
    }
    actions
}
