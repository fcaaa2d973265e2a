use lakepress_core::driver::{Engine, Host, Outcome, finish_begin};
use lakepress_core::{
    Abort, Commit, Error, Event, NodeId, PartitionId, Preset, Start, Task, TxnId,
};
use lakepress_testkit::host::{Backend, Call, CallError, TestedHost, Visible, check_host};

/// A host whose every call is answered later.
pub struct MyHost {
    backend: Backend,
    begins: Vec<(Start, Call<TxnId>)>,
    /// With the time at which each is given up.
    tasks: Vec<(TxnId, NodeId, u64, Call<()>)>,
    commits: Vec<(TxnId, PartitionId, Call<Visible>)>,
}

impl MyHost {
    pub fn start(backend: Backend) -> Self {
        backend.open_transactions().iter().for_each(|leftover| backend.abort(leftover.txn));
        Self { backend, begins: Vec::new(), tasks: Vec::new(), commits: Vec::new() }
    }
}

impl Host for MyHost {
    fn begin(&mut self, start: &Start) -> Outcome<TxnId> {
        self.begins.push((start.clone(), self.backend.begin(start.partition)));
        Outcome::Later
    }

    fn send(&mut self, txn: TxnId, start: &Start, task: &Task) -> Result<(), String> {
        let deadline_ms = self.backend.now_ms() + start.task_timeout_ms;
        self.tasks.push((txn, task.node, deadline_ms, self.backend.compact(txn, task)));
        Ok(())
    }

    fn commit(&mut self, commit: &Commit) -> Outcome<()> {
        self.commits.push((commit.txn, commit.partition, self.backend.commit(commit.txn)));
        Outcome::Later
    }

    fn abort(&mut self, abort: &Abort) {
        self.backend.abort(abort.txn);
    }
}

impl TestedHost for MyHost {
    fn wake(&mut self, engine: &mut dyn Engine<Error = Error>) -> Result<(), Error> {
        for (start, call) in std::mem::take(&mut self.begins) {
            let begun = match call.answer() {
                Some(Ok(txn)) => Outcome::Done(txn),
                Some(Err(error)) => Outcome::Failed(error.to_string()),
                None => {
                    self.begins.push((start, call));
                    continue;
                }
            };
            finish_begin(engine, self, &start, begun)?;
        }
        let (at_ms, mut events) = (self.backend.now_ms(), Vec::new());
        self.tasks.retain(|&(txn, node, deadline_ms, ref call)| {
            let failed = |error: String| Event::TaskFailed { txn, node, error: Some(error) };
            events.push(match call.answer() {
                Some(Ok(())) => {
                    Event::TaskReplied { txn, node, failed_tablets: vec![], error: None }
                }
                Some(Err(error)) => failed(error.to_string()),
                None if at_ms >= deadline_ms => failed("it timed out".into()),
                None => return true,
            });
            false
        });
        self.commits.retain(|&(txn, partition, ref call)| {
            events.push(match call.answer() {
                Some(Ok(Visible { version, scores, .. })) => {
                    Event::Published { txn, partition, version, scores: Some(scores), at_ms }
                }
                Some(Err(CallError::Refused)) => Event::CommitFailed { txn, error: None },
                Some(Err(CallError::Broken)) => Event::CommitUnknown { txn, error: None },
                None => return true,
            });
            false
        });
        engine.apply_all(&events).map(drop)
    }
}

pub fn main() {
    check_host(MyHost::start, &Preset::Adaptive.into(), 50).unwrap();
}
