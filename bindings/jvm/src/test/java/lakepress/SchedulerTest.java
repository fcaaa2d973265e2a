package lakepress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static lakepress.Clusters.STARROCKS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchedulerTest {
  @ParameterizedTest
  @ValueSource(longs = {0, (1L << 53) - 1, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE, -1})
  void idsKeepAllTheirBits(long id) {
    try (Scheduler scheduler = Clusters.withDue(STARROCKS, id)) {
      Start start = scheduler.poll(1).starts().get(0);
      assertEquals(id, start.partition());
      scheduler.apply(Event.began(id, start.startedMs(), ~id));
      assertEquals(~id, scheduler.cancel(~id).orElseThrow().txn());
      assertEquals(Status.RUNNING, scheduler.explain(2, id).status());
      assertEquals(Optional.of(~id), scheduler.jobs().get(0).txn());
      assertEquals(id, Lakepress.explain(scheduler.snapshot(), id).partition());
    }
    assertEquals(id, Node.fromJson("{\"id\": " + Long.toUnsignedString(id) + "}").id());
  }

  @ParameterizedTest
  @ValueSource(doubles = {-1, Double.NaN, Double.POSITIVE_INFINITY})
  void aBadBatchNamesItsFieldAndChangesNothing(double score) {
    try (Scheduler scheduler = Clusters.withDue(STARROCKS, 7)) {
      Snapshot before = scheduler.snapshot();
      Event bad = Event.loaded(7, 3, 0).withScores(Scores.of(score));
      LakepressException error =
          assertThrows(LakepressException.class, () -> scheduler.apply(Event.node(3, true), bad));
      assertEquals("[1].loaded.scores.max", error.path());
      assertEquals(Optional.empty(), error.position());
      assertEquals(before, scheduler.snapshot());
    }
  }

  @Test
  void aNegativeTimeAndAMisspeltSettingAreRefused() {
    try (Scheduler scheduler = Clusters.withDue(STARROCKS, 7)) {
      assertThrows(LakepressException.class, () -> scheduler.poll(-1));
      assertEquals(1, scheduler.poll(0).starts().size());
    }
    Settings misspelt = Settings.fromJson("{\"lake_compaction_max_task\": 1}");
    LakepressException error =
        assertThrows(LakepressException.class, () -> new Scheduler(misspelt, 0));
    assertEquals(ErrorCode.UNKNOWN_SETTING, error.code());
  }

  @Test
  void aFileIsRefusedAtItsLine() {
    LakepressException error =
        assertThrows(
            LakepressException.class, () -> Lakepress.decide(stream("{\n\"now_ms\": true}")));
    assertEquals("now_ms", error.path());
    assertEquals(2, error.position().orElseThrow().line());
  }

  @Test
  void aSnapshotOfManyPiecesComesBackWhole() throws IOException {
    try (Scheduler scheduler = Clusters.withDue(STARROCKS, LongStream.range(0, 6000).toArray())) {
      String name = "\"partitions\":[] 表 😀 \\";
      scheduler.apply(Event.partition(0, List.of(Tablet.of(1).withNode(1))).withName(name));
      StringBuilder text = new StringBuilder();
      scheduler.writeSnapshot(text);
      assertTrue(text.length() > 1 << 20);
      try (Scheduler restored = Scheduler.restore(stream("\uFEFF" + text))) {
        assertEquals(Snapshot.fromJson(text.toString()), restored.snapshot());
        assertEquals(Optional.of(name), restored.explain(0, 0).name());
        assertEquals(scheduler.poll(5), restored.poll(5));
      }
    }
  }

  @Test
  void questionsBookNothing() {
    try (Scheduler scheduler = Clusters.withDue(STARROCKS, 7, 8)) {
      Settings oneJob = Settings.of().withLakeCompactionMaxTasks(2);
      assertEquals(1, scheduler.whatIf(oneJob, 1).starts().size());
      assertEquals(2, scheduler.explain(1).size());
      assertEquals(Lakepress.explain(scheduler.snapshot()), scheduler.explain(0));
      assertEquals(Lakepress.settings(STARROCKS), scheduler.settings());
      assertEquals(2, scheduler.poll(1).starts().size());
    }
    assertTrue(Lakepress.presets().contains("adaptive"));
  }

  @Test
  void aHighScoreDelaysALoadAndThenRefusesIt() {
    try (Scheduler scheduler = new Scheduler(STARROCKS, 0)) {
      long delayMs = scheduler.delayMs(1000, 200);
      assertTrue(delayMs > 0);
      Load load = Load.of(0, 600_000, 1000, 200, 200);
      assertEquals(1000 + delayMs, scheduler.admit(load, 1000).retryAtMs().orElseThrow());
      assertEquals(Admission.COMMIT, scheduler.admit(load, 1000 + delayMs).kind());
      assertEquals(Admission.SCORE_TOO_HIGH, scheduler.admit(load.withScore(1e6), 599_000).kind());
    }
  }

  @Test
  void interruptsBreakNoCallAndAreKept() throws Exception {
    try (Scheduler scheduler = Clusters.withDue(STARROCKS)) {
      FutureTask<Boolean> work =
          new FutureTask<>(
              () -> {
                for (long id = 0; id < 300; id++) {
                  Thread.interrupted();
                  scheduler.apply(Clusters.due(id));
                }
                Thread.currentThread().interrupt();
                scheduler.poll(1);
                return Thread.interrupted();
              });
      Thread worker = new Thread(work);
      worker.start();
      while (!work.isDone()) {
        worker.interrupt();
        Thread.sleep(1);
      }
      assertTrue(work.get());
      assertEquals(300, scheduler.snapshot().partitions().size());
    }
  }

  @Test
  void threadsTakeTurns() {
    try (Scheduler scheduler = Clusters.withDue(STARROCKS)) {
      List<Thread> threads =
          LongStream.range(0, 4)
              .mapToObj(part -> LongStream.range(part * 200, part * 200 + 200))
              .map(ids -> new Thread(() -> ids.forEach(id -> scheduler.apply(Clusters.due(id)))))
              .toList();
      threads.forEach(Thread::start);
      for (long nowMs = 0; threads.stream().anyMatch(Thread::isAlive); nowMs++) {
        scheduler.poll(nowMs);
      }
      assertEquals(800, scheduler.snapshot().partitions().size());
    }
  }

  @Test
  void aClosedSchedulerSaysSo() {
    Scheduler scheduler = Clusters.withDue(STARROCKS, 7);
    scheduler.close();
    scheduler.close();
    assertThrows(IllegalStateException.class, () -> scheduler.poll(0));
    assertEquals(0, scheduler.memoryBytes());
  }

  @Test
  void aTraceThatCannotBeWrittenCostsNoDecision(@TempDir Path folder) throws IOException {
    try (Scheduler scheduler = Clusters.withDue(STARROCKS, 7)) {
      Writer trace = Files.newBufferedWriter(folder.resolve("trace.jsonl"));
      scheduler.record(trace);
      trace.close();
      assertFalse(scheduler.poll(1).starts().isEmpty());
    }
  }

  @Test
  void aFullHeapLosesOneSchedulerAndNoOther() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classes = System.getProperty("java.class.path");
    Process process =
        new ProcessBuilder(
                java, "-Xmx64m", "-XX:+UseG1GC", "-cp", classes, FillTheHeap.class.getName())
            .redirectErrorStream(true)
            .start();
    String said = new String(process.getInputStream().readAllBytes(), UTF_8);
    String lost = "the scheduler is lost: the Java heap is full";
    assertEquals(List.of(lost, lost, "1 start"), said.lines().toList());
  }

  static final class FillTheHeap {
    public static void main(String[] arguments) {
      Scheduler other = Clusters.withDue(STARROCKS, 7);
      Scheduler full = new Scheduler(STARROCKS, 0);
      try {
        // The text and its bytes fit in the heap, but not the core's copy as well.
        full.applyJson(" ".repeat(23 << 20));
      } catch (SchedulerLostException lost) {
        System.out.println(lost.getMessage());
      }
      try {
        full.poll(0);
      } catch (SchedulerLostException lost) {
        System.out.println(lost.getMessage());
      }
      System.out.println(other.poll(0).starts().size() + " start");
    }
  }

  private static InputStream stream(String text) {
    return new ByteArrayInputStream(text.getBytes(UTF_8));
  }
}
