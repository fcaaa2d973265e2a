//! The driver against scripted services, on tokio's virtual clock.

use lakepress_core::trace::{Line, Replay};
use lakepress_core::*;
use lakepress_native::driver::*;
use std::collections::HashMap;
use std::future::pending;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::sleep;

/// Partition `n` has the score `100 - n`, and one tablet on node `n`. Its job is transaction `n`.
#[derive(Clone, Default)]
struct World {
    partitions: u64,
    unfinished: Vec<Unfinished>,
    /// What a call such as `commit 1` does instead of succeeding at once.
    script: HashMap<&'static str, Act>,
    calls: Arc<Mutex<Vec<String>>>,
}

#[derive(Clone, Copy)]
enum Act {
    Hang,
    TakeMs(u64),
    RefuseAfterMs(u64),
    UnknownTimes(usize),
}

impl World {
    fn new(partitions: u64, script: &[(&'static str, Act)]) -> Self {
        Self { partitions, script: script.iter().copied().collect(), ..Self::default() }
    }

    fn count(&self, call: &str) -> usize {
        self.calls.lock().unwrap().iter().filter(|made| *made == call).count()
    }

    async fn call(&self, kind: &str, id: u64) -> Result<(), Failure> {
        let call = format!("{kind} {id}");
        self.calls.lock().unwrap().push(call.clone());
        assert!(self.count(&call) < 1_000, "the loop spins");
        match self.script.get(call.as_str()) {
            Some(Act::Hang) => pending().await,
            Some(Act::TakeMs(ms)) => sleep(Duration::from_millis(*ms)).await,
            Some(Act::RefuseAfterMs(ms)) => {
                sleep(Duration::from_millis(*ms)).await;
                return Err(Failure::Refused("no".into()));
            }
            Some(Act::UnknownTimes(times)) if self.count(&call) <= *times => {
                return Err(Failure::Unknown("who knows".into()));
            }
            _ => {}
        }
        Ok(())
    }

    /// Runs a driver for as long as `test` takes, and checks that its trace replays.
    async fn run(&self, settings: &str, test: impl AsyncFnOnce(&Handle)) -> Vec<Line> {
        let settings = Settings::new(&json::read(settings).unwrap()).unwrap();
        let driver = Driver::default();
        let handle = driver.handle();
        let mut recording = handle.record();
        let (world, scheduler) = (self.clone(), Scheduler::new(settings, 0));
        driver.run(scheduler, world.clone(), world.clone(), world, test(&handle)).await.unwrap();
        let lines: Vec<_> = std::iter::from_fn(|| recording.try_recv().ok()).collect();
        let (mut replay, mut laws) = (Replay::default(), laws::Laws::default());
        for line in &lines {
            if let (Line::Poll(recorded), Some(replayed)) = (line, replay.step(line).unwrap()) {
                assert_eq!(**recorded, replayed);
            }
            laws.observe(line).unwrap();
        }
        lines
    }
}

impl Catalog for World {
    async fn facts(&self) -> Result<Vec<Event>, Failure> {
        let facts = (1..=self.partitions).flat_map(|n| {
            let (partition, table, db, version) = (PartitionId(n), TableId(9), DbId(9), Version(5));
            let tablets = vec![Tablet::new(TabletId(n), NodeId(n))];
            let scores = Some(Scores::uniform(100.0 - n as f64));
            [
                Event::Node { node: NodeId(n), alive: true },
                Event::Partition { partition, table, db, name: None, version, tablets },
                Event::Loaded { partition, version, scores, at_ms: 0 },
            ]
        });
        Ok(facts.collect())
    }

    fn pin(&self, pin: &Pin) {
        self.calls.lock().unwrap().push(format!("pin {}", pin.partition));
    }

    fn release(&self, partition: PartitionId) {
        self.calls.lock().unwrap().push(format!("release {partition}"));
    }
}

impl Transactions for World {
    async fn unfinished(&self) -> Result<Vec<Unfinished>, Failure> {
        Ok(self.unfinished.clone())
    }

    async fn begin(&self, start: &Start) -> Result<TxnId, Failure> {
        self.call("begin", start.partition.0).await.map(|()| TxnId(start.partition.0))
    }

    async fn commit(&self, commit: &Commit) -> Result<(), Failure> {
        self.call("commit", commit.txn.0).await
    }

    async fn publish(&self, txn: TxnId) -> Result<Published, Failure> {
        let published = Published::new(Version(6), Some(Scores::uniform(1.0)));
        self.call("publish", txn.0).await.map(|()| published)
    }

    async fn abort(&self, txn: TxnId) -> Result<(), Failure> {
        self.call("abort", txn.0).await
    }
}

impl Nodes for World {
    async fn compact(&self, txn: TxnId, _: &Start, _: &Task) -> Result<(), TaskError> {
        let failed = |it: Failure| TaskError::new(Vec::new(), it.to_string());
        self.call("compact", txn.0).await.map_err(failed)
    }

    async fn cancel(&self, txn: TxnId, _: NodeId) {
        let _ = self.call("cancel", txn.0).await;
    }
}

async fn seconds(count: f64) {
    sleep(Duration::from_secs_f64(count)).await;
}

async fn outcomes(handle: &Handle) -> Vec<(u64, Reason)> {
    let history = handle.snapshot().await.unwrap().to_data().history;
    history.iter().map(|record| (record.partition.0, record.reason.clone())).collect()
}

#[tokio::test(start_paused = true)]
async fn a_job_goes_through_in_order_and_then_the_loop_sleeps() {
    let world = World::new(1, &[]);
    let trace = world.run("{}", async |_| seconds(36_000.0).await).await;
    let calls = ["pin 1", "begin 1", "compact 1", "release 1", "commit 1", "publish 1"];
    assert_eq!(*world.calls.lock().unwrap(), calls);
    assert!((2..10).contains(&trace.iter().filter(|line| matches!(line, Line::Poll(_))).count()));
}

#[tokio::test(start_paused = true)]
async fn nothing_that_hangs_holds_up_another_job() {
    let hung = ["begin 1", "compact 2", "commit 3", "publish 4"].map(|call| (call, Act::Hang));
    let world = World::new(5, &hung);
    let test = async |handle: &Handle| {
        seconds(1.0).await;
        assert_eq!(outcomes(handle).await, [(5, Reason::SUCCEEDED)]);
    };
    world.run("{}", test).await;
}

#[tokio::test(start_paused = true)]
async fn begins_that_are_always_refused_starve_nobody_and_polls_stay_in_the_present() {
    for (preset, refusal_ms) in
        Preset::ALL.iter().flat_map(|it| [0, 20, 300, 2_000].map(|ms| (it, ms)))
    {
        let refused =
            ["begin 1", "begin 2", "begin 3"].map(|it| (it, Act::RefuseAfterMs(refusal_ms)));
        let world = World::new(6, &refused);
        let test = async |handle: &Handle| {
            for _ in 0..600 {
                let mut lines = handle.record();
                let now_ms = handle.snapshot().await.unwrap().to_data().now_ms;
                handle.report(Event::Node { node: NodeId(1), alive: true });
                seconds(0.1).await;
                let polled_now = |line| matches!(line, Line::Poll(it) if it.now_ms >= now_ms);
                let lines: Vec<_> = std::iter::from_fn(|| lines.try_recv().ok()).collect();
                assert!(lines.into_iter().any(polled_now));
            }
        };
        world
            .run(&format!(r#"{{"preset": "{preset}", "lake_compaction_max_tasks": 1}}"#), test)
            .await;
        let published = ["publish 4", "publish 5", "publish 6"].map(|call| world.count(call));
        assert_eq!(published, [1; 3], "{preset}, refused after {refusal_ms} ms");
    }
}

#[tokio::test(start_paused = true)]
async fn a_begin_that_comes_after_its_timeout_frees_its_slot_and_is_aborted_unsent() {
    let world = World::new(2, &[("begin 1", Act::TakeMs(90_000))]);
    let test = async |_: &Handle| {
        seconds(61.0).await;
        assert_eq!(world.count("publish 2"), 1);
        seconds(30.0).await;
        assert_eq!(["compact 1", "abort 1"].map(|call| world.count(call)), [0, 1]);
    };
    world.run(r#"{"lake_compaction_max_tasks": 1}"#, test).await;
}

#[tokio::test(start_paused = true)]
async fn a_commit_of_unknown_outcome_is_repeated_and_never_aborted() {
    let world =
        World::new(1, &[("commit 1", Act::UnknownTimes(20)), ("publish 1", Act::UnknownTimes(3))]);
    let test = async |handle: &Handle| {
        seconds(600.0).await;
        assert_eq!(outcomes(handle).await, [(1, Reason::SUCCEEDED)]);
    };
    world.run("{}", test).await;
    assert_eq!(["commit 1", "publish 1", "abort 1"].map(|call| world.count(call)), [21, 4, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_commit_a_failed_task_and_a_silent_node_each_abort_their_job() {
    let script = [
        ("commit 1", Act::RefuseAfterMs(1)),
        ("compact 2", Act::RefuseAfterMs(20)),
        ("compact 3", Act::Hang),
        ("abort 1", Act::UnknownTimes(1)),
    ];
    let world = World::new(3, &script);
    let test = async |handle: &Handle| {
        seconds(1.5).await;
        let expected =
            [(1, Reason::COMMIT_FAILED), (2, Reason::TASK_FAILED), (3, Reason::TASK_FAILED)];
        assert_eq!(outcomes(handle).await, expected);
        let metrics = handle.metrics().await.unwrap();
        assert!(metrics.contains("lakepress_jobs_finished_total{reason=\"task_failed\"} 2\n"));
    };
    world.run(r#"{"task_timeout_ms": 1000}"#, test).await;
    let calls = ["abort 1", "abort 2", "abort 3", "cancel 3", "commit 2"];
    assert_eq!(calls.map(|call| world.count(call)), [2, 1, 1, 1, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_partition_begins_again_only_once_its_last_job_is_aborted() {
    let world =
        World::new(1, &[("compact 1", Act::RefuseAfterMs(1)), ("abort 1", Act::TakeMs(5_000))]);
    let test = async |_: &Handle| {
        seconds(4.0).await;
        assert_eq!(world.count("begin 1"), 1);
        seconds(2.0).await;
        assert_eq!(world.count("begin 1"), 2);
    };
    world.run("{}", test).await;

    // Six pauses add up to 6.3 s.
    let world =
        World::new(1, &[("compact 1", Act::RefuseAfterMs(1)), ("abort 1", Act::UnknownTimes(6))]);
    let test = async |handle: &Handle| {
        seconds(6.0).await;
        assert_eq!(world.count("begin 1"), 1);
        assert!(handle.metrics().await.unwrap().contains("lakepress_ignored_events_total 0\n"));
        seconds(1.0).await;
        assert_eq!(world.count("begin 1"), 2);
    };
    world.run("{}", test).await;
}

#[tokio::test(start_paused = true)]
async fn leftovers_hold_the_gate_until_they_end_under_every_preset() {
    for preset in Preset::ALL {
        let mut world =
            World::new(2, &[("publish 71", Act::TakeMs(5_000)), ("abort 72", Act::TakeMs(1_000))]);
        world.unfinished = [(71, 1, true), (72, 2, false)]
            .map(|(txn, partition, committed)| {
                let leftover = Leftover::new(TxnId(txn), TableId(9), PartitionId(partition));
                Unfinished::new(leftover, committed)
            })
            .into();
        let test = async |handle: &Handle| {
            seconds(0.5).await;
            assert_eq!(world.count("begin 2"), 0, "{preset}");
            seconds(3.0).await;
            let held = handle.explain(PartitionId(1)).await.unwrap().unwrap();
            assert_eq!(
                (held.reason, world.count("begin 1")),
                (Reason::RESTART_GATE, 0),
                "{preset}"
            );
            seconds(60.0).await;
            assert_eq!(outcomes(handle).await, [(2, Reason::SUCCEEDED)], "{preset}");
            assert_eq!(handle.snapshot().await.unwrap().to_data().leftovers, [], "{preset}");
        };
        world.run(&format!(r#"{{"preset": "{preset}"}}"#), test).await;
        assert_eq!(["cancel 72", "abort 72", "abort 71"].map(|call| world.count(call)), [2, 1, 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn leftovers_that_fail_to_end_are_retried_on_the_schedulers_word() {
    for preset in Preset::ALL {
        let flaky = ["publish 71", "abort 72"].map(|call| (call, Act::UnknownTimes(3)));
        let mut world = World::new(2, &flaky);
        let leftover = |txn, n| Leftover::new(TxnId(txn), TableId(9), PartitionId(n));
        world.unfinished =
            vec![Unfinished::new(leftover(71, 1), true), Unfinished::new(leftover(72, 2), false)];
        let test = async |handle: &Handle| {
            seconds(5.0).await;
            assert_eq!(outcomes(handle).await, [(2, Reason::SUCCEEDED)], "{preset}");
        };
        let trace = world.run(&format!(r#"{{"preset": "{preset}"}}"#), test).await;
        assert_eq!(["publish 71", "abort 72"].map(|call| world.count(call)), [4, 4], "{preset}");
        let retries = trace.iter().flat_map(|line| match line {
            Line::Poll(poll) => &poll.retries[..],
            _ => &[],
        });
        assert_eq!(retries.filter(|retry| retry.ending == Ending::Publish).count(), 3, "{preset}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_aborts_what_runs_and_publishes_what_commits() {
    let script = [
        ("begin 1", Act::TakeMs(2_000)),
        ("compact 2", Act::Hang),
        ("commit 3", Act::TakeMs(2_000)),
    ];
    let world = World::new(3, &script);
    world.run("{}", async |_| seconds(1.0).await).await;
    let calls = ["compact 1", "abort 1", "cancel 2", "abort 2", "publish 3", "abort 3"];
    assert_eq!(calls.map(|call| world.count(call)), [0, 1, 1, 1, 1, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_sees_failing_publishes_and_aborts_through_and_starts_nothing() {
    for preset in Preset::ALL {
        let script = [
            ("publish 1", Act::UnknownTimes(5)),
            ("compact 2", Act::Hang),
            ("abort 2", Act::UnknownTimes(5)),
        ];
        let world = World::new(2, &script);
        world.run(&format!(r#"{{"preset": "{preset}"}}"#), async |_| seconds(0.5).await).await;
        let calls = ["publish 1", "abort 2", "cancel 2", "begin 2"];
        assert_eq!(calls.map(|call| world.count(call)), [6, 6, 1, 1], "{preset}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_bad_event_or_setting_changes_nothing_and_stops_nothing() {
    let world = World::new(1, &[]);
    let test = async |handle: &Handle| {
        let scores = Some(Scores::uniform(f64::NAN));
        handle.report(Event::Loaded {
            partition: PartitionId(1),
            version: Version(9),
            scores,
            at_ms: 0,
        });
        let on = SettingsData::default().with("lake_compaction_max_tasks", 4);
        assert!(
            handle.configure(on.clone().with("slots_per_node", "many")).await.unwrap().is_err()
        );
        seconds(5.0).await;
        assert_eq!(world.count("begin 1"), 0);
        assert!(handle.metrics().await.unwrap().contains("lakepress_refused_events_total 1\n"));
        handle.configure(on).await.unwrap().unwrap();
        seconds(1.0).await;
        assert_eq!(world.count("publish 1"), 1);
    };
    world.run(r#"{"lake_compaction_max_tasks": 0}"#, test).await;
}
