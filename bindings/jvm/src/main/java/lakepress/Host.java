package lakepress;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The engine's side of compaction: transactions, nodes and vacuum.
 *
 * <p>A {@link Driver} calls these methods one at a time on its own thread, so they should not
 * block. Their futures may complete on any thread. Except in {@link #send}, throwing is the same as
 * returning a failed future.
 */
public interface Host {
  /** Begins a job's transaction, and gives its id. A failure passes the job's slots on. */
  CompletableFuture<Long> begin(Start start) throws Exception;

  /**
   * Sends one task to its node. If this throws, the job's other tasks are not sent. A future that
   * fails, or outlasts {@link Start#taskTimeoutMs}, fails the task.
   */
  CompletableFuture<Reply> send(long txn, Start start, Task task) throws Exception;

  /**
   * Commits a transaction. Give what it published, or nothing if that comes later, and then report
   * {@link Event#published}.
   *
   * <p>Only a {@link CommitRefusedException} means that the commit did not happen. After any other
   * failure, or no answer within {@code begin_timeout_ms}, it is asked for again, so it must be
   * safe to repeat.
   */
  CompletableFuture<Optional<Published>> commit(Commit commit) throws Exception;

  /**
   * Aborts a transaction. Its nodes have been told to stop already. It is called again until it
   * succeeds, so a transaction that is gone is no failure.
   */
  CompletableFuture<Void> abort(Abort abort) throws Exception;

  /** Makes a commit visible after you reported {@link Event#endingFailed}, until it succeeds. */
  default CompletableFuture<Published> publish(Retry retry) throws Exception {
    throw new UnsupportedOperationException("a publish failed, but the host has no publish");
  }

  /** Sends all of a job's tasks through one node. It is called only under {@code file_bundling}. */
  default CompletableFuture<Reply> sendBundle(long txn, Start start, long aggregator)
      throws Exception {
    throw new UnsupportedOperationException("file_bundling is on, but the host has no sendBundle");
  }

  /** Tells a node to stop work on a transaction. */
  default void cancel(long txn, long node) throws Exception {}

  /** Gives the compactions that an earlier process left active. It is asked before any poll. */
  default List<Leftover> leftovers() {
    return List.of();
  }

  /** Keeps a version from being vacuumed. If this throws, the partition's job does not begin. */
  default void pin(Pin pin) throws Exception {}

  /** Lifts a partition's pin. */
  default void release(long partition) throws Exception {}

  /** Sees each poll's decisions before they are carried out, for logs and metrics. */
  default void observe(Decisions decisions) {}

  /** A node's answer. It is a success only if it has neither failed tablets nor an error. */
  record Reply(List<Long> failedTablets, Optional<String> error) {
    /** Every tablet was compacted. */
    public static final Reply OK = new Reply(List.of(), Optional.empty());

    /** Copies the list. */
    public Reply {
      failedTablets = List.copyOf(failedTablets);
    }

    /** These tablets failed, and the others were compacted. */
    public static Reply failed(List<Long> tablets, String error) {
      return new Reply(tablets, Optional.of(error));
    }
  }

  /** The version that a commit made visible, and the partition's scores in it. */
  record Published(long version, Scores scores) {
    /** Refuses null. */
    public Published {
      Objects.requireNonNull(scores, "scores");
    }
  }
}
