//! A bug is planted for each law, to show that stress runs would find it.

use super::run_prepared;
use lakepress_core::trace::Line;
use lakepress_core::{
    Abort, Commit, Decisions, JobState, Snapshot, SnapshotData, TaskState, decide,
};

fn assert_caught(sign: &str, bug: fn(&mut Decisions, &Snapshot)) {
    let with_bug = |mut simulation: crate::Simulation| {
        simulation.watched.bug = Some(bug);
        simulation
    };
    // Odd seeds, where no comparison with `decide` can notice the bug first.
    let failure =
        (1..2_000).step_by(2).find_map(|seed| run_prepared(seed, with_bug).err()).unwrap();
    assert!(failure.cause.contains(sign), "{failure}");
    assert!(matches!(failure.trace[..], [Line::Snapshot(_), .., Line::Poll(_)]));
}

/// What a scheduler with a wrong belief would decide.
fn deluded(before: &Snapshot, delusion: impl FnOnce(&mut SnapshotData)) -> Decisions {
    let mut data = before.to_data();
    delusion(&mut data);
    decide(&Snapshot::new(data).unwrap())
}

#[test]
fn forgetting_a_job_that_is_not_yet_visible_is_caught() {
    assert_caught("OneJob", |decisions, before| {
        *decisions = deluded(before, |it| it.jobs.retain(|job| job.state != JobState::Committed));
    });
}

#[test]
fn deciding_before_the_log_is_replayed_is_caught() {
    assert_caught("Gate", |decisions, before| *decisions = deluded(before, |it| it.ready = true));
}

#[test]
fn ignoring_the_restart_gate_is_caught() {
    assert_caught("Gate", |decisions, before| {
        *decisions = deluded(before, |it| it.leftovers.clear());
    });
}

#[test]
fn committing_a_failed_job_is_caught() {
    assert_caught("Outcome", |decisions, before| {
        let failed = |abort: &mut Abort| {
            let jobs = before.to_data().jobs;
            let job = jobs.iter().find(|job| job.partition == abort.partition).unwrap();
            job.tasks.iter().all(|task| task.state == TaskState::Failed)
        };
        for abort in decisions.aborts.extract_if(.., failed) {
            let mut commit = Commit::default();
            (commit.txn, commit.partition) = (abort.txn, abort.partition);
            decisions.commits.push(commit);
        }
    });
}

#[test]
fn aborting_a_committed_job_is_caught() {
    assert_caught("Outcome", |decisions, _| {
        for commit in &decisions.commits {
            let mut abort = Abort::default();
            (abort.txn, abort.partition) = (commit.txn, commit.partition);
            decisions.aborts.push(abort);
        }
    });
}

#[test]
fn leaving_out_a_tablet_is_caught() {
    assert_caught("Tablets", |decisions, before| {
        if !decisions.starts.is_empty() && !before.to_data().host.some_tablets {
            let tasks = decisions.starts.iter_mut().flat_map(|start| &mut start.tasks);
            tasks.for_each(|task| task.tablets.truncate(3));
        }
    });
}

#[test]
fn ignoring_deadlines_is_caught() {
    assert_caught("Deadline", |decisions, before| {
        let early = deluded(before, |data| {
            let failed = data.partitions.iter_mut().filter(|partition| partition.failures > 0);
            failed.for_each(|partition| partition.not_before_ms = 0);
        });
        if decisions.is_empty() {
            *decisions = early;
        }
    });
}

#[test]
fn passing_the_limit_is_caught() {
    assert_caught("Limit", |decisions, before| {
        let mut settings = before.settings().clone();
        settings.set("lake_compaction_max_tasks", 1_000).unwrap();
        if decisions.is_empty() && decisions.slots.used >= decisions.slots.limit {
            *decisions = decide(&before.clone().with_settings(settings));
        }
    });
}

#[test]
fn keeping_the_pin_of_an_aborted_job_is_caught() {
    assert_caught("Pins", |decisions, _| {
        let Decisions { releases, aborts, .. } = decisions;
        releases.retain(|partition| aborts.iter().all(|abort| abort.partition != *partition));
    });
}

#[test]
fn a_job_that_never_ends_is_caught() {
    assert_caught("did not drain", |decisions, _| {
        decisions.commits.clear();
        let Decisions { releases, aborts, .. } = decisions;
        releases.retain(|partition| aborts.iter().any(|abort| abort.partition == *partition));
    });
}

#[test]
fn ignoring_windows_is_caught() {
    assert_caught("Window", |decisions, before| {
        let mut settings = before.settings().clone();
        settings.set("windows", "").unwrap();
        if decisions.is_empty() {
            *decisions = decide(&before.clone().with_settings(settings));
        }
    });
}

#[test]
fn charging_for_a_thousandth_of_the_bytes_is_caught() {
    assert_caught("Budget", |decisions, _| {
        let bytes = decisions.starts.iter_mut().filter_map(|start| start.bytes.as_mut());
        bytes.for_each(|bytes| *bytes *= 1_000);
    });
}
