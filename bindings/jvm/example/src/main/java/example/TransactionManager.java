package example;

import java.util.List;

/** The part of a frontend's transaction manager that compaction uses. Its calls may block. */
public interface TransactionManager {
  /** A compaction's transaction that is neither visible nor aborted. */
  record Active(long txn, long table, long partition) {}

  /** The manager certainly did not do what was asked. */
  final class RefusedException extends Exception {
    private static final long serialVersionUID = 1;

    public RefusedException(String message) {
      super(message);
    }
  }

  long begin(long db, long table, long partition, String label, long timeoutSeconds)
      throws RefusedException;

  /** Succeeds for a transaction that is committed already. A publisher makes it visible later. */
  void commit(long txn, boolean partial) throws RefusedException;

  void abort(long txn, String reason);

  List<Active> activeCompactions();
}
