package example;

import java.util.List;
import lakepress.Driver;
import lakepress.Event;
import lakepress.Scheduler;
import lakepress.Scores;
import lakepress.Settings;
import lakepress.Tablet;

/**
 * A frontend's compaction thread. Make one on becoming the leader, report the catalog, start it,
 * and close it on stepping down. The other methods are for the frontend's other threads.
 */
public final class CompactionDaemon implements AutoCloseable {
  private static final long INTERVAL_MS = 200;

  private final Scheduler scheduler;
  private final Driver driver;
  private final Thread thread = new Thread(this::loop, "compaction-scheduler");

  public CompactionDaemon(Settings settings, TransactionManager transactions, NodeClient nodes) {
    scheduler = new Scheduler(settings, System.currentTimeMillis());
    driver = new Driver(scheduler, new FrontendHost(transactions, nodes));
    thread.setDaemon(true);
  }

  public void start() {
    thread.start();
  }

  private void loop() {
    try {
      while (true) {
        driver.runOnce();
        Thread.sleep(INTERVAL_MS);
      }
    } catch (InterruptedException stepDown) {
      // The next leader finds the open transactions as leftovers.
    }
  }

  public void onHeartbeat(long node, boolean alive) {
    driver.report(Event.node(node, alive));
  }

  public void onPartitionAdded(long db, long table, long partition, List<Tablet> tablets) {
    driver.report(Event.partition(partition, tablets).withDb(db).withTable(table));
  }

  public void onPartitionDropped(long partition) {
    driver.report(Event.partitionDropped(partition));
  }

  public void onLoadVisible(long partition, long version, Scores scores) {
    driver.report(Event.loaded(partition, version, System.currentTimeMillis()).withScores(scores));
  }

  public void onCompactionVisible(long txn, long partition, long version, Scores scores) {
    long nowMs = System.currentTimeMillis();
    driver.report(Event.published(txn, partition, version, nowMs).withScores(scores));
  }

  public void onTransactionAborted(long txn) {
    driver.report(Event.txnAborted(txn));
  }

  /** CANCEL COMPACTION. */
  public boolean cancel(long txn) {
    return driver.cancel(txn);
  }

  /** Says in a sentence why a partition is being compacted, or is not. */
  public String why(long partition) {
    return scheduler.explain(System.currentTimeMillis(), partition).summary();
  }

  @Override
  public void close() {
    thread.interrupt();
    try {
      thread.join();
    } catch (InterruptedException again) {
      Thread.currentThread().interrupt();
    } finally {
      scheduler.close();
    }
  }
}
