//! The example host passes its trials, and each bug that is planted in it is caught and told.

#[allow(dead_code)]
#[path = "../examples/host.rs"]
mod example;

use example::MyHost;
use lakepress_core::driver::{Engine, Host, Outcome};
use lakepress_core::*;
use lakepress_testkit::host::{Backend, TestedHost, check_host};

#[test]
fn the_example_passes_under_every_preset() {
    let cases = std::env::var("PROPTEST_CASES").map_or(96, |cases| cases.parse().unwrap());
    for preset in Preset::ALL {
        check_host(MyHost::start, &(*preset).into(), cases)
            .unwrap_or_else(|it| panic!("{preset}: {it}"));
    }
}

/// The example, with its reports changed or withheld on their way to the scheduler.
struct Buggy {
    host: MyHost,
    misreport: Misreport,
    aborts: bool,
}

type Misreport = fn(Event) -> Option<Event>;

struct Misreporting<'a>(&'a mut dyn Engine<Error = Error>, Misreport);

impl Host for Buggy {
    fn begin(&mut self, start: &Start) -> Outcome<TxnId> {
        self.host.begin(start)
    }

    fn send(&mut self, txn: TxnId, start: &Start, task: &Task) -> Result<(), String> {
        self.host.send(txn, start, task)
    }

    fn commit(&mut self, commit: &Commit) -> Outcome<()> {
        self.host.commit(commit)
    }

    fn abort(&mut self, abort: &Abort) {
        if self.aborts {
            self.host.abort(abort);
        }
    }
}

impl TestedHost for Buggy {
    fn wake(&mut self, engine: &mut dyn Engine<Error = Error>) -> Result<(), Error> {
        self.host.wake(&mut Misreporting(engine, self.misreport))
    }
}

impl Engine for Misreporting<'_> {
    type Error = Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<Vec<Notice>, Error> {
        self.0.apply_all(&events.iter().cloned().filter_map(self.1).collect::<Vec<_>>())
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions, Error> {
        self.0.poll(now_ms)
    }

    fn save(&mut self) -> Result<SnapshotData, Error> {
        self.0.save()
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<(), Error> {
        self.0.load(snapshot)
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>, Error> {
        self.0.cancel_job(txn)
    }

    fn explain_partition(
        &mut self,
        now_ms: u64,
        id: PartitionId,
    ) -> Result<Option<Explanation>, Error> {
        self.0.explain_partition(now_ms, id)
    }

    fn refusal<'a>(&self, error: &'a Error) -> Option<&'a Error> {
        Some(error)
    }
}

fn story(misreport: Misreport, aborts: bool) -> String {
    let start = |backend: Backend| Buggy { host: MyHost::start(backend), misreport, aborts };
    let story = check_host(start, &Settings::default(), 500).expect_err("the bug went unnoticed");
    println!("{story}\n");
    assert!(story.to_string().lines().count() <= 15, "{story}");
    story.to_string()
}

fn broken_commit_counts_as_failed(event: Event) -> Option<Event> {
    match event {
        Event::CommitUnknown { txn, error } => Some(Event::CommitFailed { txn, error }),
        other => Some(other),
    }
}

#[test]
fn each_planted_bug_is_caught() {
    let bugs: [(Misreport, &str); 7] = [
        (broken_commit_counts_as_failed, "certainly not committed, which is untrue"),
        (
            |event| match event {
                Event::CommitUnknown { txn, .. } => Some(Event::Committed { txn }),
                other => Some(other),
            },
            "1 committed, which is untrue",
        ),
        (
            |event| match event {
                Event::TaskFailed { txn, node, .. } => {
                    Some(Event::TaskReplied { txn, node, failed_tablets: vec![], error: None })
                }
                other => Some(other),
            },
            "reported a success that node",
        ),
        (
            |event| match event {
                Event::TaskFailed { error: Some(error), .. } if error.contains("timed out") => None,
                other => Some(other),
            },
            "the host's timer for `task_timeout_ms`",
        ),
        (
            |event| match event {
                Event::Published { txn, .. } => Some(Event::Committed { txn }),
                other => Some(other),
            },
            "still waits for `published`",
        ),
        (
            |event| match event {
                Event::Began { partition, started_ms, txn } => {
                    Some(Event::Began { partition, started_ms: started_ms + 20, txn })
                }
                other => Some(other),
            },
            "has started_ms",
        ),
        (
            |event| match event {
                Event::Published { txn, partition, version, at_ms, .. } => {
                    let scores = Some(Scores::uniform(f64::NAN));
                    Some(Event::Published { txn, partition, version, scores, at_ms })
                }
                other => Some(other),
            },
            "the scheduler refused an event",
        ),
    ];
    for (misreport, cause) in bugs {
        let story = story(misreport, true);
        assert!(story.lines().next().unwrap().contains(cause), "{story}");
    }
    assert!(story(Some, false).contains("is still open"));
}

/// Aborts every transaction that it has just committed.
struct Hasty(MyHost, Backend);

impl Host for Hasty {
    fn begin(&mut self, start: &Start) -> Outcome<TxnId> {
        self.0.begin(start)
    }

    fn send(&mut self, txn: TxnId, start: &Start, task: &Task) -> Result<(), String> {
        self.0.send(txn, start, task)
    }

    fn commit(&mut self, commit: &Commit) -> Outcome<()> {
        let outcome = self.0.commit(commit);
        self.1.abort(commit.txn);
        outcome
    }

    fn abort(&mut self, abort: &Abort) {
        self.0.abort(abort);
    }
}

impl TestedHost for Hasty {
    fn wake(&mut self, engine: &mut dyn Engine<Error = Error>) -> Result<(), Error> {
        self.0.wake(engine)
    }
}

#[test]
fn aborting_a_committed_transaction_is_caught() {
    let start = |backend: Backend| Hasty(MyHost::start(backend.clone()), backend);
    let story = check_host(start, &Settings::default(), 50).unwrap_err().to_string();
    assert!(story.starts_with("the host aborted transaction 1, which is committed"), "{story}");
}

#[test]
fn the_manual_shows_a_real_story() {
    let story = story(broken_commit_counts_as_failed, true);
    assert!(include_str!("../../../docs/testing.md").contains(&story), "{story}");
}
