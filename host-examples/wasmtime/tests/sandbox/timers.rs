use crate::*;
use lakepress_core::driver::{Host, Outcome};
use lakepress_core::{Abort, Commit, Start, Task, TxnId};
use lakepress_wasmtime::{Clock, Error, Fault, Message, Notice, Scheduler, run};
use std::sync::mpsc::{Sender, channel};

/// Stops the loop when a job starts for this partition.
struct StopAt(u64, Sender<Message>);

impl Host for StopAt {
    fn begin(&mut self, start: &Start) -> Outcome<TxnId> {
        if start.partition.0 == self.0 {
            self.1.send(Message::Stop).unwrap();
        }
        Outcome::Done(TxnId(start.partition.0))
    }
    fn send(&mut self, _: TxnId, _: &Start, _: &Task) -> Result<(), String> {
        Ok(())
    }
    fn commit(&mut self, _: &Commit) -> Outcome<()> {
        Outcome::Done(())
    }
    fn abort(&mut self, _: &Abort) {}
}

/// Runs until partition 7 starts, swapping to the built-in policy at the first fault.
fn until_started(facts: &str, messages: Vec<Message>) -> (Scheduler, Vec<Notice>) {
    let rescue = BUILT_IN.clone();
    let mut scheduler = Scheduler::restore_json(&FAULTY, facts).unwrap();
    let (outbox, inbox) = channel();
    messages.into_iter().for_each(|message| outbox.send(message).unwrap());
    let watchdog = outbox.clone();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(120));
        watchdog.send(Message::Stop).ok();
    });
    let (mut host, mut notices) = (StopAt(7, outbox.clone()), Vec::new());
    let undelivered = run(&mut scheduler, &mut host, Clock::starting_at(0), &inbox, |notice| {
        if matches!(notice, Notice::Failed(Error::Fault(_))) {
            outbox.send(Message::Swap(rescue.clone())).unwrap();
        }
        notices.push(notice);
    });
    assert_eq!(undelivered, []);
    assert_eq!(scheduler.jobs().unwrap()[0].txn, Some(TxnId(7)));
    (scheduler, notices)
}

#[test]
fn a_deadline_wakes_the_loop_and_a_refused_batch_does_not_stop_it() {
    let facts = r#"{"partitions": [
        {"id": 7, "scores": 42, "not_before_ms": 300, "tablets": [{"id": 1, "node": 1}]}]}"#;
    let (mut scheduler, notices) =
        until_started(facts, vec![Message::Events(vec![load(7, 2, -1.0)])]);
    assert!(scheduler.jobs().unwrap()[0].started_ms >= 300);
    assert!(matches!(notices[..], [Notice::Failed(Error::Refused(_))]), "{notices:?}");
}

#[test]
fn events_that_meet_a_fault_are_kept_for_the_next_component() {
    let facts = r#"{"partitions": [{"id": 7, "tablets": [{"id": 1, "node": 1}]}]}"#;
    let too_many = (2..200_000).map(|version| load(7, version, 42.0)).collect();
    let (_, notices) = until_started(facts, vec![Message::Events(too_many)]);
    let full = Error::Fault(Fault::OutOfMemory(MEMORY));
    assert!(matches!(&notices[..], [Notice::Failed(it), Notice::Swapped] if *it == full));
}
