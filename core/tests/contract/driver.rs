use crate::support::*;
use lakepress_core::driver::{Engine, Host, Outcome, launch, run_cycle};
use lakepress_core::trace::{Line, Recorder, Replay};

/// Refuses partition 1, cannot reach node 2, and answers every other request as `patient` says.
#[derive(Default)]
struct Log {
    patient: bool,
    calls: Vec<String>,
    polls: usize,
}

impl Host for Log {
    fn begin(&mut self, start: &Start) -> Outcome<TxnId> {
        self.calls.push(format!("begin {}", start.partition));
        match start.partition.0 {
            1 => Outcome::Failed("safe mode".into()),
            _ if self.patient => Outcome::Later,
            id => Outcome::Done(TxnId(id)),
        }
    }

    fn send(&mut self, txn: TxnId, _: &Start, task: &Task) -> Result<(), String> {
        self.calls.push(format!("send {txn} to {}", task.node));
        if task.node.0 == 2 { Err("no route".into()) } else { Ok(()) }
    }

    fn commit(&mut self, commit: &Commit) -> Outcome<()> {
        self.calls.push(format!("commit {}", commit.txn));
        if self.patient { Outcome::Later } else { Outcome::Done(()) }
    }

    fn abort(&mut self, abort: &Abort) {
        self.calls.push(format!("abort {}: {}", abort.txn, abort.error));
    }

    fn observe(&mut self, _: &Decisions) {
        self.polls += 1;
        assert!(self.polls < 10, "the cycle does not end");
    }
}

fn one_slot() -> Scheduler {
    let wide = json!({"id": 2, "scores": 40, "tablets": [{"id": 1, "node": 1}, {"id": 2, "node": 2}, {"id": 3, "node": 3}]});
    let partitions = [partition(1, 50), wide, partition(3, 30), partition(4, 20)];
    scheduler(json!({"settings": {"lake_compaction_max_tasks": 1}, "partitions": partitions}))
}

#[test]
fn failed_starts_pass_their_slots_on_within_the_cycle() {
    let mut host = Log::default();
    assert_eq!(run_cycle(&mut one_slot(), &mut host, 5), Ok(Some(205)));
    assert_eq!(
        host.calls,
        [
            "begin 1",
            "begin 2",
            "send 2 to 1",
            "send 2 to 2",
            "abort 2: no route",
            "begin 3",
            "send 3 to 1"
        ]
    );
    assert_eq!(host.polls, 3);
}

#[test]
fn a_host_may_answer_later_and_the_job_holds_its_slots_meanwhile() {
    let partitions = [partition(2, 2), partition(3, 30), partition(4, 20)];
    let settings =
        json!({"lake_compaction_max_tasks": 1, "lake_min_compaction_interval_ms_on_failure": 0});
    let mut scheduler = scheduler(
        json!({"settings": settings, "partitions": partitions, "jobs": [job(2, "running", &["succeeded"])]}),
    );
    let start = scheduler.what_if(&Settings::default(), 5).starts.remove(0);
    let mut host = Log { patient: true, ..Log::default() };
    for now_ms in [5, 6] {
        run_cycle(&mut scheduler, &mut host, now_ms).unwrap();
    }
    assert_eq!(host.calls, ["commit 102", "begin 3"]);
    scheduler.apply_all(&launch(&mut host, &start, Outcome::Done(TxnId(3)))).unwrap();
    assert_eq!(
        scheduler.jobs().map(|job| job.state).collect::<Vec<_>>(),
        [JobState::Committing, JobState::Running]
    );
}

#[test]
fn a_recording_replays_to_the_same_decisions_and_state() {
    let (mut lines, scheduler) = (Vec::new(), one_slot());
    let start = scheduler.snapshot().to_data();
    let mut recorder = Recorder::new(scheduler, start, |line| lines.push(json::to_string(&line)));
    run_cycle(&mut recorder, &mut Log::default(), 5).unwrap();
    assert!(
        recorder
            .apply_all(&[Event::Configure(SettingsData::default().with("nonsense", 1))])
            .is_err()
    );
    let end = recorder.into_parts().0.snapshot();

    let mut replay = Replay::default();
    for text in &lines {
        let line: Line = json::read(text).unwrap();
        assert_eq!(
            replay.step(&line).unwrap().map(|it| Line::Poll(it.into())),
            matches!(line, Line::Poll(_)).then_some(line)
        );
    }
    assert_eq!((lines.len(), replay.scheduler().unwrap().snapshot()), (8, end));
    assert!(Replay::default().step(&json::read(&lines[1]).unwrap()).is_err());
}

#[test]
fn a_recording_under_your_own_policy_replays_under_that_policy() {
    #[derive(Clone)]
    struct Never;

    impl Policy for Never {
        fn select(&self, _: &policy::Candidate) -> policy::Selection {
            policy::Selection::NotDue(Reason::new("never"))
        }

        fn rank(&self, _: &policy::Candidate, _: u64) -> policy::Rank {
            policy::Rank::new([0.0; 3])
        }
    }

    let (mut lines, scheduler) = (Vec::new(), one_slot().with_policy(Never));
    let start = scheduler.to_data();
    let recorded = Recorder::new(scheduler, start, |line| lines.push(line)).poll(5).unwrap();
    let (mut own, mut built_in) = (Replay::with_policy(Never), Replay::default());
    let replayed = lines.iter().map(|line| (own.step(line).unwrap(), built_in.step(line).unwrap()));
    let (own, built_in) = replayed.last().unwrap();
    assert!(own == Some(recorded) && own != built_in);
}
