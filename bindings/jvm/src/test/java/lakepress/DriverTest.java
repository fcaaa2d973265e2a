package lakepress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static lakepress.Clusters.STARROCKS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DriverTest {
  private static final Host.Published MERGED = new Host.Published(3, Scores.of(1));

  private final ScriptedHost host = new ScriptedHost();
  private Scheduler scheduler;
  private Driver driver;
  private long nowMs = 1000;

  /** Succeeds at once, except in the calls that a test scripts. It notes every call. */
  private static class ScriptedHost implements Host {
    final List<String> calls = Collections.synchronizedList(new ArrayList<>());
    final Map<String, Callable<CompletableFuture<?>>> script = new HashMap<>();
    List<Leftover> leftovers = List.of();
    long lastTxn = 100;

    @SuppressWarnings("unchecked") // A test scripts each call with a future of its type.
    <T> CompletableFuture<T> answer(String call, T usual) throws Exception {
      calls.add(call);
      Callable<CompletableFuture<?>> scripted = script.remove(call);
      return scripted == null ? completedFuture(usual) : (CompletableFuture<T>) scripted.call();
    }

    @Override
    public CompletableFuture<Long> begin(Start start) throws Exception {
      return answer("begin " + start.partition(), ++lastTxn);
    }

    @Override
    public CompletableFuture<Reply> send(long txn, Start start, Task task) throws Exception {
      return answer("send " + txn + " to " + task.node(), Reply.OK);
    }

    @Override
    public CompletableFuture<Reply> sendBundle(long txn, Start start, long aggregator)
        throws Exception {
      return answer("bundle " + txn, Reply.OK);
    }

    @Override
    public CompletableFuture<Optional<Published>> commit(Commit commit) throws Exception {
      return answer("commit " + commit.txn(), Optional.of(MERGED));
    }

    @Override
    public CompletableFuture<Void> abort(Abort abort) throws Exception {
      return answer("abort " + abort.txn(), null);
    }

    @Override
    public CompletableFuture<Published> publish(Retry retry) throws Exception {
      return answer("publish " + retry.txn(), MERGED);
    }

    @Override
    public void cancel(long txn, long node) throws Exception {
      answer("cancel " + txn + " on " + node, null).get();
    }

    @Override
    public void pin(Pin pin) throws Exception {
      if (script.containsKey("pin")) {
        answer("pin", null).get();
      }
    }

    @Override
    public List<Leftover> leftovers() {
      return leftovers;
    }
  }

  private void drive(Scheduler given) {
    scheduler = given;
    driver = new Driver(scheduler, host, () -> Instant.ofEpochMilli(nowMs));
  }

  /** Runs a cycle after this time, and gives its calls. */
  private List<String> after(long ms) {
    nowMs += ms;
    host.calls.clear();
    driver.runOnce();
    return List.copyOf(host.calls);
  }

  private String lastError() {
    History history = scheduler.history();
    List<FinishedJob> jobs = new ArrayList<>(history.finished().records());
    jobs.addAll(history.failures().records());
    return jobs.get(0).error().orElseThrow();
  }

  @Test
  void aJobRunsFromBeginToPublished() {
    drive(Clusters.withDue(STARROCKS, 7));
    assertEquals(List.of("begin 7", "send 101 to 1", "send 101 to 2", "commit 101"), after(0));
    assertEquals(List.of(), scheduler.jobs());
    assertEquals(3, scheduler.snapshot().partitions().get(0).version());
  }

  @Test
  void aBundledJobIsOneCall() {
    drive(Clusters.withDue(Settings.fromJson("{\"file_bundling\": true}"), 7));
    driver.report(Event.tableOptions(0, TableOptions.of().withBundled(true)));
    assertEquals(List.of("begin 7", "bundle 101", "commit 101"), after(0));
  }

  @Test
  void aRefusedBeginPassesItsSlotsOnInTheSameCycle() {
    drive(Clusters.withDue(STARROCKS.withLakeCompactionMaxTasks(2), 7, 8));
    host.script.put("begin 7", () -> failedFuture(new IOException("locked")));
    assertEquals(List.of("begin 7", "begin 8"), after(0).subList(0, 2));
  }

  @Test
  void aBeginThatComesTooLateIsAbortedAndSendsNothing() {
    drive(Clusters.withDue(STARROCKS.withBeginTimeoutMs(500), 7));
    CompletableFuture<Long> late = new CompletableFuture<>();
    host.script.put("begin 7", () -> late);
    after(0);
    after(600);
    late.complete(55L);
    List<String> calls = after(1);
    assertTrue(calls.contains("abort 55"));
    assertFalse(calls.stream().anyMatch(call -> call.startsWith("send 55")));
  }

  @Test
  void aTransactionIdInUseRefusesTheBeginAndSparesItsOwner() {
    drive(Clusters.withDue(STARROCKS, 7, 8));
    host.script.put("begin 8", () -> completedFuture(101L));
    host.script.put("send 101 to 1", CompletableFuture::new);
    assertEquals(List.of("begin 7", "begin 8", "send 101 to 1", "send 101 to 2"), after(0));
    assertEquals(List.of(7L), scheduler.jobs().stream().map(Job::partition).toList());
  }

  @Test
  void aSendThatThrowsStopsItsJob() {
    drive(Clusters.withDue(STARROCKS, 7));
    host.script.put(
        "send 101 to 1",
        () -> {
          throw new IOException("no address");
        });
    List<String> calls = after(0);
    assertFalse(calls.contains("send 101 to 2"));
    assertTrue(calls.contains("abort 101"));
  }

  @Test
  void aHungTaskFailsAtItsTimeout() {
    drive(Clusters.withDue(STARROCKS.withTaskTimeoutMs(5000), 7));
    host.script.put("send 101 to 2", CompletableFuture::new);
    assertTrue(driver.runOnce().orElseThrow() <= nowMs + 5000);
    assertEquals(List.of(), after(4999));
    assertTrue(after(1).contains("abort 101"));
    assertTrue(lastError().contains("no answer in 5000 ms"), lastError());
  }

  @Test
  void aNullReplyIsNotASuccess() {
    drive(Clusters.withDue(STARROCKS, 7));
    host.script.put("send 101 to 2", () -> completedFuture(null));
    assertTrue(after(0).contains("abort 101"));
  }

  @Test
  void aCommitOfUnknownOutcomeIsRepeatedAndNeverAborted() {
    drive(Clusters.withDue(STARROCKS, 7));
    host.script.put("commit 101", () -> failedFuture(new IOException("timed out")));
    assertFalse(after(0).contains("abort 101"));
    assertEquals(List.of("commit 101"), after(60_000));
  }

  @Test
  void aHungCommitIsRepeatedAndItsLateRefusalCountsForNothing() {
    drive(Clusters.withDue(STARROCKS.withBeginTimeoutMs(500), 7));
    CompletableFuture<?> hung = new CompletableFuture<>();
    host.script.put("commit 101", () -> hung);
    after(0);
    host.script.put("commit 101", CompletableFuture::new);
    List<String> calls = new ArrayList<>(after(500));
    calls.addAll(after(60_000));
    hung.completeExceptionally(new CommitRefusedException("committed already"));
    calls.addAll(after(1));
    assertEquals(List.of("commit 101"), calls);
  }

  @Test
  void aRefusedRepeatAbortsNothingWhileTheFirstCommitMayStillSucceed() {
    drive(Clusters.withDue(STARROCKS.withBeginTimeoutMs(500), 7));
    CompletableFuture<Optional<Host.Published>> slow = new CompletableFuture<>();
    host.script.put("commit 101", () -> slow);
    after(0);
    host.script.put("commit 101", () -> failedFuture(new CommitRefusedException("locked")));
    List<String> calls = new ArrayList<>(after(500));
    calls.addAll(after(60_000));
    slow.complete(Optional.of(MERGED));
    calls.addAll(after(1));
    assertEquals(List.of("commit 101"), calls);
    assertEquals(List.of(), scheduler.jobs());
  }

  @Test
  void abortsAndPublishesThatFailAreMadeAgainUntilTheyGetThrough() {
    host.leftovers = List.of(Leftover.of(9, 7));
    drive(Clusters.withDue(Settings.of().withPreset("starrocks-3.1"), 7));
    driver.report(Event.endingFailed(Ending.ABORT, 9, 7));
    host.script.put("commit 101", () -> failedFuture(new CommitRefusedException("conflict")));
    host.script.put("abort 101", () -> failedFuture(new IOException("down")));
    assertTrue(after(1000).containsAll(List.of("abort 9", "abort 101")));
    assertEquals(List.of("abort 101"), after(100));

    host.script.put("commit 102", () -> completedFuture(Optional.empty()));
    host.script.put("publish 102", () -> failedFuture(new IOException("down")));
    assertTrue(after(2000).contains("commit 102"));
    driver.report(Event.endingFailed(Ending.PUBLISH, 102, 7));
    assertEquals(List.of("publish 102"), after(100));
    assertEquals(List.of(), after(199));
    assertEquals(List.of("publish 102"), after(1));
    assertEquals(List.of(), scheduler.jobs());
  }

  @Test
  void aRefusedCommitIsAborted() {
    drive(Clusters.withDue(STARROCKS, 7));
    CompletableFuture<?> refused = failedFuture(new CommitRefusedException("conflict"));
    host.script.put("commit 101", () -> refused.thenApply(wrapped -> wrapped));
    assertTrue(after(0).contains("abort 101"));
    assertTrue(lastError().contains("conflict"), lastError());
  }

  @Test
  void aJobEndsThoughItsPublisherIsFirstOrItsScoresAreBad() {
    drive(Clusters.withDue(STARROCKS, 7, 8));
    host.script.put(
        "commit 101",
        () -> {
          driver.report(Event.published(101, 7, 3, nowMs).withScores(Scores.of(1)));
          return completedFuture(Optional.empty());
        });
    Host.Published bad = new Host.Published(3, Scores.of(Double.NaN));
    host.script.put("commit 102", () -> completedFuture(Optional.of(bad)));
    after(0);
    assertEquals(List.of(), scheduler.jobs());
  }

  @Test
  void aVersionThatCannotBePinnedIsNotCompacted() {
    drive(Clusters.withDue(STARROCKS, 7));
    host.script.put("pin", () -> failedFuture(new IOException("vacuum is down")));
    assertEquals(List.of("pin"), after(0));
  }

  @Test
  void cancellingTellsEveryNodeThoughOneFails() {
    drive(Clusters.withDue(STARROCKS, 7));
    host.script.put("send 101 to 1", CompletableFuture::new);
    host.script.put("send 101 to 2", CompletableFuture::new);
    host.script.put("cancel 101 on 1", () -> failedFuture(new IOException("down")));
    after(0);
    assertFalse(driver.cancel(5));
    assertTrue(driver.cancel(101));
    assertEquals(List.of("cancel 101 on 1", "cancel 101 on 2"), after(1));
  }

  @Test
  void aLeftoverHoldsItsPartitionUntilItEnds() {
    drive(Clusters.withDue(STARROCKS.withRestartGateNeedsPublish(false), 7));
    host.leftovers = List.of(Leftover.of(9, 7));
    assertEquals(List.of(), after(0));
    driver.report(Event.txnAborted(9));
    assertTrue(after(1).contains("begin 7"));
  }

  @Test
  void aRestoredSchedulerWaitsForNoFutureOfTheOldProcess() {
    drive(Clusters.withDue(STARROCKS, 7, 8, 9));
    host.script.put("begin 7", CompletableFuture::new);
    host.script.put("send 102 to 1", CompletableFuture::new);
    host.script.put("commit 103", CompletableFuture::new);
    after(0);
    drive(Scheduler.restore(scheduler.snapshot()));
    List<String> calls = new ArrayList<>(after(1));
    calls.addAll(after(600_000));
    assertTrue(calls.containsAll(List.of("begin 7", "abort 102", "commit 103")), calls::toString);
    assertEquals(List.of(), scheduler.jobs());
  }

  @Test
  void runWakesForReportsAndAnswersAndEndsOnAnInterrupt() throws Exception {
    driver = new Driver(Clusters.withDue(STARROCKS), host);
    CompletableFuture<Host.Reply> reply = new CompletableFuture<>();
    CompletableFuture<Void> sent = new CompletableFuture<>();
    CompletableFuture<Void> committing = new CompletableFuture<>();
    host.script.put("send 101 to 2", () -> sent.complete(null) ? reply : null);
    host.script.put(
        "commit 101", () -> committing.complete(null) ? new CompletableFuture<>() : null);
    FutureTask<Void> run =
        new FutureTask<>(
            () -> {
              driver.run();
              return null;
            });
    Thread thread = new Thread(run);
    thread.start();
    driver.report(Clusters.due(7));
    sent.get(20, TimeUnit.SECONDS);
    reply.complete(Host.Reply.OK);
    committing.get(20, TimeUnit.SECONDS);
    thread.interrupt();
    Throwable end = assertThrows(ExecutionException.class, run::get).getCause();
    assertInstanceOf(InterruptedException.class, end);
  }

  static List<String> presets() {
    return Lakepress.presets();
  }

  @ParameterizedTest
  @MethodSource("presets")
  void underRandomFaultsAllIsCompactedAndTheTraceKeepsTheLaws(String preset, @TempDir Path folder)
      throws Exception {
    Random random = new Random(20);
    List<Runnable> delayed = new ArrayList<>();
    Host faulty =
        new ScriptedHost() {
          @Override
          <T> CompletableFuture<T> answer(String call, T usual) throws IOException {
            CompletableFuture<T> future = new CompletableFuture<>();
            switch (nowMs > 600_000 || call.startsWith("cancel") ? -1 : random.nextInt(12)) {
              case 0 -> throw new IOException(call + " threw");
              case 1 -> future.completeExceptionally(new CommitRefusedException(call));
              case 2 -> delayed.add(() -> future.completeExceptionally(new IOException(call)));
              case 3, 4, 5, 6 -> delayed.add(() -> future.complete(usual));
              default -> future.complete(usual);
            }
            return future;
          }
        };
    Path file = folder.resolve("trace.jsonl");
    scheduler =
        Clusters.withDue(Settings.of().withPreset(preset), LongStream.range(0, 60).toArray());
    driver = new Driver(scheduler, faulty, () -> Instant.ofEpochMilli(nowMs));
    try (Writer trace = Files.newBufferedWriter(file)) {
      scheduler.record(trace);
      for (; nowMs < 7_200_000; nowMs += random.nextInt(20_000)) {
        if (!delayed.isEmpty()) {
          delayed.remove(random.nextInt(delayed.size())).run();
        }
        driver.runOnce();
      }
    }
    for (Explanation explanation : scheduler.explain(nowMs)) {
      assertEquals(Status.BELOW_THRESHOLD, explanation.status(), explanation::summary);
    }
    for (String command : List.of("replay", "check")) {
      Process process =
          new ProcessBuilder(System.getenv("LAKEPRESS"), command, file.toString())
              .redirectErrorStream(true)
              .start();
      String said = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertEquals(0, process.waitFor(), said);
    }
  }
}
