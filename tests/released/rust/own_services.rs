use lakepress_core::{
    Commit, DbId, Event, NodeId, PartitionId, Scheduler, Scores, Settings, Start, TableId, Tablet,
    TabletId, Task, TxnId, Version,
};
use lakepress_native::driver::{
    Catalog, Driver, Failure, Nodes, Published, TaskError, Transactions, Unfinished,
};
use std::time::Duration;

/// Stands in for your catalog, your transaction manager and your workers.
struct Mine;

impl Catalog for Mine {
    async fn facts(&self) -> Result<Vec<Event>, Failure> {
        let (node, partition, version) = (NodeId(1), PartitionId(7), Version(30));
        let (table, db, tablets) = (TableId(2), DbId(1), vec![Tablet::new(TabletId(70), node)]);
        Ok(vec![
            Event::Node { node, alive: true },
            Event::Partition { partition, table, db, name: None, version, tablets },
            Event::Loaded { partition, version, scores: Some(Scores::uniform(29.0)), at_ms: 0 },
        ])
    }
}

impl Transactions for Mine {
    async fn unfinished(&self) -> Result<Vec<Unfinished>, Failure> {
        Ok(Vec::new())
    }

    async fn begin(&self, _: &Start) -> Result<TxnId, Failure> {
        Ok(TxnId(500))
    }

    async fn commit(&self, _: &Commit) -> Result<(), Failure> {
        Ok(())
    }

    async fn publish(&self, _: TxnId) -> Result<Published, Failure> {
        Ok(Published::new(Version(31), Some(Scores::uniform(1.0))))
    }

    async fn abort(&self, _: TxnId) -> Result<(), Failure> {
        Ok(())
    }
}

impl Nodes for Mine {
    async fn compact(&self, txn: TxnId, _: &Start, task: &Task) -> Result<(), TaskError> {
        println!("transaction {txn}: node {} merges {:?}", task.node, task.tablets);
        Ok(())
    }

    async fn cancel(&self, _: TxnId, _: NodeId) {}
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let driver = Driver::default();
    let handle = driver.handle();
    // A service would wait for a signal instead.
    let one_job_done = async {
        while handle.snapshot().await.is_ok_and(|it| it.to_data().history.iter().count() == 0) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        let explanation = handle.explain(PartitionId(7)).await.unwrap().unwrap();
        assert_eq!(explanation.scores, Some(Scores::uniform(1.0)));
    };
    driver.run(Scheduler::new(Settings::default(), 0), Mine, Mine, Mine, one_job_done).await
}
