//! The lists of the Jobs view.

use crate::jobs::{JobRecord, Stage};
use crate::run::Run;
use serde::Serialize;
use std::cmp::Reverse;

const SHOWN: usize = 100;

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Jobs {
    /// The oldest first.
    running: JobList,
    leftovers: JobList,
    /// The latest first. Those that ended unseen after a restart are among the aborted.
    aborted: JobList,
    visible: JobList,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct JobList {
    count: usize,
    shown: Vec<JobRecord>,
}

pub fn jobs(run: &Run) -> Jobs {
    let mut all: Vec<_> = run.jobs().collect();
    all.sort_by_key(|job| (Reverse(job.finished_ms), job.started_ms, job.txn));
    let list = |stages: &[Stage]| {
        let jobs = || all.iter().filter(|job| stages.contains(&job.stage));
        JobList { count: jobs().count(), shown: jobs().take(SHOWN).cloned().collect() }
    };
    Jobs {
        running: list(&[Stage::Running]),
        leftovers: list(&[Stage::Leftover]),
        aborted: list(&[Stage::Aborted, Stage::Ended]),
        visible: list(&[Stage::Visible]),
    }
}
