package lakepress;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static lakepress.PendingCalls.NO_TIMEOUT;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** Turns decisions into calls of the host, and their outcomes into events. One thread runs it. */
final class Effects {
  private static final Logger LOG = System.getLogger("lakepress");

  private final Scheduler scheduler;
  private final Host host;
  private final InstantSource clock;
  private final PendingCalls pending;

  /** The calls of {@link Host#commit} that have not failed, by transaction. */
  private final Map<Long, List<CompletableFuture<?>>> commitCalls = new HashMap<>();

  /** The scheduler's aborts that have not got through yet, by transaction. */
  private final Map<Long, Abort> aborts = new HashMap<>();

  private interface Action {
    void run() throws Exception;
  }

  Effects(Scheduler scheduler, Host host, InstantSource clock, PendingCalls pending) {
    this.scheduler = scheduler;
    this.host = host;
    this.clock = clock;
    this.pending = pending;
  }

  /** Reports the leftovers, and ends the waits of a restored scheduler, whose futures are gone. */
  void recover() {
    String error = "the host restarted before the answer came";
    List<Event> events = new ArrayList<>();
    for (Job job : scheduler.jobs()) {
      long txn = job.txn().orElse(0L);
      switch (job.state()) {
        case JobState.STARTING ->
            events.add(Event.beginRefused(job.partition(), job.startedMs()).withError(error));
        case JobState.COMMITTING -> events.add(Event.commitUnknown(txn).withError(error));
        case JobState.RUNNING ->
            job.tasks().stream()
                .filter(task -> task.state().equals(TaskState.PENDING))
                .forEach(task -> events.add(Event.taskFailed(txn, task.node()).withError(error)));
        default -> {}
      }
    }
    host.leftovers().forEach(leftover -> events.add(Event.leftover(leftover)));
    scheduler.apply(events);
  }

  void carryOut(Decisions decisions) {
    attempt("observe", () -> host.observe(decisions));
    decisions.cancels().forEach(cancel -> cancel(cancel.txn(), cancel.nodes()));
    decisions.releases().forEach(partition -> attempt("release", () -> host.release(partition)));
    decisions.commits().forEach(this::commit);
    decisions.aborts().forEach(this::abort);
    decisions.retries().forEach(this::retry);
    decisions.finished().forEach(job -> commitCalls.remove(job.txn()));
    Map<Long, Exception> unpinned = new HashMap<>();
    for (Pin pin : decisions.pins()) {
      attempt("pin", () -> host.pin(pin)).ifPresent(fault -> unpinned.put(pin.partition(), fault));
    }
    for (Start start : decisions.starts()) {
      Exception pinFault = unpinned.get(start.partition());
      // The core itself gives up a begin that hangs.
      pending.await(
          pinFault == null ? futureOf(() -> host.begin(start)) : failedFuture(pinFault),
          NO_TIMEOUT,
          txn -> launch(start, txn),
          fault -> refuse(start, describe(fault)));
    }
  }

  void cancel(long txn, List<Long> nodes) {
    nodes.forEach(node -> attempt("cancel", () -> host.cancel(txn, node)));
  }

  private void launch(Start start, Long txn) {
    if (txn == null) {
      refuse(start, "begin gave null, not a transaction");
      return;
    }
    try {
      List<Notice> notices =
          scheduler.apply(Event.began(start.partition(), start.startedMs(), txn));
      if (notices.stream().anyMatch(Notice::ignored)) {
        // The core gave this begin up, and will ask for the transaction's abort.
        return;
      }
    } catch (LakepressException usedTwice) {
      refuse(start, usedTwice.detail());
      return;
    }
    if (start.aggregator().isPresent()) {
      long node = start.aggregator().get();
      send(txn, start, node, () -> host.sendBundle(txn, start, node));
      return;
    }
    for (Task task : start.tasks()) {
      if (!send(txn, start, task.node(), () -> host.send(txn, start, task))) {
        return;
      }
    }
  }

  private void refuse(Start start, String error) {
    scheduler.apply(Event.beginRefused(start.partition(), start.startedMs()).withError(error));
  }

  /** Says whether the task was sent. */
  private boolean send(
      long txn, Start start, long node, Callable<CompletableFuture<Host.Reply>> call) {
    CompletableFuture<Host.Reply> reply;
    try {
      reply = call.call();
    } catch (Exception fault) {
      keepInterrupt(fault);
      scheduler.apply(Event.sendFailed(txn, node).withError(describe(fault)));
      return false;
    }
    pending.await(
        futureOf(() -> reply).thenApply(answer -> replied(txn, node, answer)),
        start.taskTimeoutMs(),
        event -> answer(txn, node, event),
        fault -> answer(txn, node, Event.taskFailed(txn, node).withError(describe(fault))));
    return true;
  }

  private static Event replied(long txn, long node, Host.Reply reply) {
    Objects.requireNonNull(reply, "send gave null, not a reply");
    TaskRepliedEvent event = Event.taskReplied(txn, node).withFailedTablets(reply.failedTablets());
    return reply.error().map(event::withError).orElse(event);
  }

  private void answer(long txn, long node, Event event) {
    try {
      scheduler.apply(event);
    } catch (LakepressException badReply) {
      scheduler.apply(Event.taskFailed(txn, node).withError(badReply.getMessage()));
    }
  }

  private void commit(Commit commit) {
    long txn = commit.txn();
    CompletableFuture<Optional<Host.Published>> outcome = futureOf(() -> host.commit(commit));
    commitCalls.computeIfAbsent(txn, unused -> new ArrayList<>()).add(outcome);
    pending.await(
        outcome,
        outcome.isDone() ? NO_TIMEOUT : scheduler.settings().beginTimeoutMs().orElseThrow(),
        published -> {
          commitCalls.remove(txn);
          scheduler.apply(Event.committed(txn));
          // A future of null is an easy slip for one of nothing.
          Objects.requireNonNullElse(published, Optional.<Host.Published>empty())
              .ifPresent(found -> publish(txn, commit.partition(), found));
        },
        fault -> failCommit(txn, fault));
  }

  private void failCommit(long txn, Throwable fault) {
    // A refusal proves nothing while an earlier call that timed out may yet succeed.
    List<CompletableFuture<?>> calls = commitCalls.getOrDefault(txn, new ArrayList<>());
    calls.removeIf(CompletableFuture::isCompletedExceptionally);
    if (fault instanceof CommitRefusedException && calls.isEmpty()) {
      scheduler.apply(Event.commitFailed(txn).withError(describe(fault)));
    } else {
      scheduler.apply(Event.commitUnknown(txn).withError(describe(fault)));
    }
  }

  private void publish(long txn, long partition, Host.Published published) {
    PublishedEvent event = Event.published(txn, partition, published.version(), clock.millis());
    List<Notice> notices;
    try {
      notices = scheduler.apply(event.withScores(published.scores()));
    } catch (LakepressException badScores) {
      // The job must end all the same, or its partition would never get another.
      LOG.log(Level.ERROR, "the host's commit gave scores that were refused", badScores);
      notices = scheduler.apply(event);
    }
    notices.forEach(notice -> LOG.log(Level.WARNING, notice.message()));
  }

  private void abort(Abort abort) {
    cancel(abort.txn(), abort.cancelNodes());
    aborts.put(abort.txn(), abort);
    tryAbort(abort, Event.endingFailed(Ending.ABORT, abort.txn(), abort.partition()));
  }

  private void retry(Retry retry) {
    long txn = retry.txn();
    EndingFailedEvent failed =
        Event.endingFailed(retry.ending(), txn, retry.partition()).withFailures(retry.failures());
    if (retry.ending().equals(Ending.ABORT)) {
      Map<String, Object> fields = retry.changed("reason", Values.ofString("retry"));
      tryAbort(aborts.getOrDefault(txn, new Abort(fields)), failed);
      return;
    }
    pending.await(
        futureOf(() -> host.publish(retry)).thenApply(Objects::requireNonNull),
        NO_TIMEOUT,
        published -> publish(txn, retry.partition(), published),
        fault -> failEnding(failed, fault));
  }

  private void tryAbort(Abort abort, EndingFailedEvent failed) {
    pending.await(
        futureOf(() -> host.abort(abort)),
        NO_TIMEOUT,
        unused -> {
          // An abort that the scheduler did not decide is a leftover's, whose end it waits for.
          if (aborts.remove(abort.txn()) == null) {
            scheduler.apply(Event.txnAborted(abort.txn()));
          }
        },
        fault -> failEnding(failed, fault));
  }

  private void failEnding(EndingFailedEvent failed, Throwable fault) {
    String call = failed.ending() + " of transaction " + Long.toUnsignedString(failed.txn());
    LOG.log(Level.WARNING, "the host's " + call + " failed", fault);
    scheduler.apply(failed.withError(describe(fault)));
  }

  private static <T> CompletableFuture<T> futureOf(Callable<CompletableFuture<T>> call) {
    try {
      return Objects.requireNonNull(call.call(), "the host gave null, not a future");
    } catch (Exception fault) {
      keepInterrupt(fault);
      return failedFuture(fault);
    }
  }

  /** Calls the host where no answer is expected. A failure must not cost the other decisions. */
  private static Optional<Exception> attempt(String method, Action action) {
    try {
      action.run();
      return Optional.empty();
    } catch (Exception fault) {
      keepInterrupt(fault);
      LOG.log(Level.WARNING, "the host's " + method + " failed", fault);
      return Optional.of(fault);
    }
  }

  private static void keepInterrupt(Exception fault) {
    if (fault instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
  }

  private static String describe(Throwable fault) {
    return Objects.requireNonNullElseGet(fault.getMessage(), fault::toString);
  }
}
