package example;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import lakepress.Abort;
import lakepress.Commit;
import lakepress.CommitRefusedException;
import lakepress.Host;
import lakepress.Leftover;
import lakepress.Start;
import lakepress.Task;

/** Carries out decisions. As in StarRocks, transactions run on the scheduler's own thread. */
record FrontendHost(TransactionManager transactions, NodeClient nodes) implements Host {
  @Override
  public CompletableFuture<Long> begin(Start start) throws TransactionManager.RefusedException {
    return CompletableFuture.completedFuture(
        transactions.begin(
            start.db(), start.table(), start.partition(), start.label(), start.txnTimeoutS()));
  }

  @Override
  public CompletableFuture<Reply> send(long txn, Start start, Task task) {
    return nodes
        .compact(task.node(), txn, start.version(), task.tablets())
        .thenApply(failed -> failed.isEmpty() ? Reply.OK : Reply.failed(failed, "merge failed"));
  }

  @Override
  public CompletableFuture<Optional<Published>> commit(Commit commit) {
    try {
      transactions.commit(commit.txn(), commit.partial());
    } catch (TransactionManager.RefusedException refusal) {
      throw new CommitRefusedException(refusal.getMessage(), refusal);
    }
    return CompletableFuture.completedFuture(Optional.empty());
  }

  @Override
  public CompletableFuture<Void> abort(Abort abort) {
    transactions.abort(abort.txn(), abort.error());
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public void cancel(long txn, long node) {
    nodes.abortCompaction(node, txn);
  }

  @Override
  public List<Leftover> leftovers() {
    return transactions.activeCompactions().stream()
        .map(active -> Leftover.of(active.txn(), active.partition()).withTable(active.table()))
        .toList();
  }
}
