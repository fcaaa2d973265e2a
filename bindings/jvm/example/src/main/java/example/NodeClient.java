package example;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Calls to compute nodes. */
public interface NodeClient {
  /** Gives the tablets that failed. It throws if the node has no address. */
  CompletableFuture<List<Long>> compact(long node, long txn, long version, List<Long> tablets);

  void abortCompaction(long node, long txn);
}
