use lakepress_core::driver::{Host, Outcome, run_cycle};
use lakepress_core::*;

/// A cluster whose nodes answer and whose commits publish at once.
struct Cluster {
    last_txn: u64,
    news: Vec<Event>,
}

impl Host for Cluster {
    fn begin(&mut self, _: &Start) -> Outcome<TxnId> {
        self.last_txn += 1;
        Outcome::Done(TxnId(self.last_txn))
    }
    fn send(&mut self, txn: TxnId, _: &Start, task: &Task) -> Result<(), String> {
        self.news.push(Event::TaskReplied {
            txn,
            node: task.node,
            failed_tablets: vec![],
            error: None,
        });
        Ok(())
    }
    fn commit(&mut self, &Commit { txn, partition, .. }: &Commit) -> Outcome<()> {
        let scores = Some(Scores::uniform(1.0));
        self.news.push(Event::Published {
            txn,
            partition,
            version: Version(2),
            scores,
            at_ms: 200,
        });
        Outcome::Done(())
    }
    fn abort(&mut self, abort: &Abort) {
        eprintln!("aborted: {}", abort.error)
    }
}

fn main() -> Result<(), Error> {
    let mut scheduler = Scheduler::restore(json::snapshot(
        r#"{"partitions": [{"id": 7, "scores": [42, 9], "tablets": [{"id": 1, "node": 1}, {"id": 2, "node": 2}]}]}"#,
    )?);
    let mut cluster = Cluster { last_txn: 0, news: vec![] };
    for now_ms in [0, 200, 400] {
        scheduler.apply_all(&std::mem::take(&mut cluster.news))?;
        run_cycle(&mut scheduler, &mut cluster, now_ms)?;
    }
    assert_eq!(scheduler.history().finished.records[0].reason, Reason::SUCCEEDED);
    Ok(())
}
