package example;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import lakepress.Scores;
import lakepress.Settings;
import lakepress.Tablet;
import org.junit.jupiter.api.Test;

/** The daemon on real threads and the real clock. The test's thread is the publisher. */
class CompactionDaemonTest {
  private static final long PARTITIONS = 30;
  private static final Settings SETTINGS =
      Settings.fromJson(
          """
          {"preset": "starrocks-4.1", "task_timeout_ms": 2000,
           "lake_compaction_interval_ms_on_failure": 100}
          """);

  private final Transactions transactions = new Transactions();
  private final Nodes nodes = new Nodes();
  private final Set<Long> compacted = new HashSet<>();

  @Test
  void everyPartitionIsCompactedThroughFaultsAndAChangeOfLeader() throws InterruptedException {
    try (CompactionDaemon first = lead()) {
      first.start();
      publish(first, PARTITIONS / 3);
      // Step down with a transaction that is committed but not visible.
      transactions.committed.add(nextCommit());
    }
    try (CompactionDaemon second = lead()) {
      transactions.abortUncommitted().forEach(second::onTransactionAborted);
      second.start();
      publish(second, PARTITIONS);
      assertTrue(second.why(0).contains("score"), second.why(0));
    }
    assertEquals(LongStream.range(0, PARTITIONS).boxed().collect(Collectors.toSet()), compacted);
    assertEquals(List.of(), transactions.activeCompactions());
    assertEquals(List.of(), transactions.violations);
  }

  private CompactionDaemon lead() {
    CompactionDaemon daemon = new CompactionDaemon(SETTINGS, transactions, nodes);
    daemon.onHeartbeat(1, true);
    daemon.onHeartbeat(2, true);
    for (long id = 0; id < PARTITIONS; id++) {
      List<Tablet> tablets = List.of(Tablet.of(id).withNode(1), Tablet.of(100 + id).withNode(2));
      daemon.onPartitionAdded(1000, 2000 + id % 3, id, tablets);
      daemon.onLoadVisible(id, 2, Scores.of(compacted.contains(id) ? 1 : 50));
    }
    return daemon;
  }

  private void publish(CompactionDaemon daemon, long until) throws InterruptedException {
    while (compacted.size() < until) {
      TransactionManager.Active active = nextCommit();
      assertTrue(compacted.add(active.partition()), "compacted twice: " + active);
      daemon.onCompactionVisible(active.txn(), active.partition(), 3, Scores.of(1));
      // A new leader that found neither the transaction nor its result would compact again.
      transactions.end(active.txn());
    }
  }

  private TransactionManager.Active nextCommit() throws InterruptedException {
    TransactionManager.Active active = transactions.committed.poll(60, SECONDS);
    assertNotNull(active, "compaction stalled after " + compacted);
    return active;
  }

  /** Refuses one begin and one commit, and loses the answer to a commit that did happen. */
  private static final class Transactions implements TransactionManager {
    final BlockingQueue<Active> committed = new LinkedBlockingQueue<>();
    final List<String> violations = new ArrayList<>();
    private final Map<Long, Active> active = new LinkedHashMap<>();
    private final Set<Long> everCommitted = new HashSet<>();
    private long lastTxn;

    @Override
    public synchronized long begin(long db, long table, long partition, String label, long timeout)
        throws RefusedException {
      if (++lastTxn == 1) {
        throw new RefusedException("too many running transactions");
      }
      if (active.values().stream().anyMatch(it -> it.partition() == partition)) {
        violations.add("two transactions on partition " + partition);
      }
      active.put(lastTxn, new Active(lastTxn, table, partition));
      return lastTxn;
    }

    @Override
    public synchronized void commit(long txn, boolean partial) throws RefusedException {
      if (txn == 2) {
        throw new RefusedException("the table is locked");
      }
      if (everCommitted.add(txn)) {
        committed.add(active.get(txn));
        if (txn == 3) {
          throw new IllegalStateException("the journal timed out");
        }
      }
    }

    @Override
    public synchronized void abort(long txn, String reason) {
      if (everCommitted.contains(txn)) {
        violations.add("aborted after its commit: " + txn);
      }
      end(txn);
    }

    @Override
    public synchronized List<Active> activeCompactions() {
      return List.copyOf(active.values());
    }

    synchronized void end(long txn) {
      active.remove(txn);
    }

    synchronized List<Long> abortUncommitted() {
      List<Long> open = active.keySet().stream().filter(it -> !everCommitted.contains(it)).toList();
      open.forEach(this::end);
      return open;
    }
  }

  /** The first task of tablets 4 to 7 hangs, breaks, fails, and finds no address. */
  private static final class Nodes implements NodeClient {
    private final Set<Long> tried = ConcurrentHashMap.newKeySet();

    @Override
    public CompletableFuture<List<Long>> compact(
        long node, long txn, long version, List<Long> tablets) {
      long tablet = tablets.get(0);
      CompletableFuture<List<Long>> answer = new CompletableFuture<>();
      return switch (tried.add(tablet) ? (int) tablet : -1) {
        case 4 -> answer;
        case 5 -> CompletableFuture.failedFuture(new IOException("connection reset"));
        case 6 -> answer.completeOnTimeout(tablets, 20, MILLISECONDS);
        case 7 -> throw new IllegalStateException("node " + node + " has no address");
        default -> answer.completeOnTimeout(List.of(), 20, MILLISECONDS);
      };
    }

    @Override
    public void abortCompaction(long node, long txn) {}
  }
}
