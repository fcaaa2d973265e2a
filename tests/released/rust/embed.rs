use lakepress_core::driver::{Host, Outcome, run_cycle};
use lakepress_core::*;

/// Stands in for your transactions and nodes. Their answers wait here for the next cycle.
struct Cluster(Vec<Event>);

impl Host for Cluster {
    fn begin(&mut self, _: &Start) -> Outcome<TxnId> {
        Outcome::Done(TxnId(9001))
    }
    fn send(&mut self, txn: TxnId, _: &Start, &Task { node, .. }: &Task) -> Result<(), String> {
        self.0.push(Event::TaskReplied { txn, node, failed_tablets: vec![], error: None });
        Ok(())
    }
    fn commit(&mut self, &Commit { txn, partition, .. }: &Commit) -> Outcome<()> {
        let (version, scores) = (Version(2), Some(Scores::uniform(1.0)));
        self.0.push(Event::Published { txn, partition, version, scores, at_ms: 200 });
        Outcome::Done(())
    }
    fn abort(&mut self, _: &Abort) {}
}

fn main() -> Result<(), Error> {
    let facts = r#"{"partitions": [{"id": 7, "scores": 42, "tablets": [{"id": 1, "node": 1}]}]}"#;
    let mut scheduler = Scheduler::restore(json::snapshot(facts)?);
    let mut cluster = Cluster(vec![]);
    for now_ms in [0, 200, 400] {
        scheduler.apply_all(&std::mem::take(&mut cluster.0))?;
        run_cycle(&mut scheduler, &mut cluster, now_ms)?;
    }
    assert_eq!(scheduler.history().finished.records[0].reason, Reason::SUCCEEDED);
    Ok(())
}
