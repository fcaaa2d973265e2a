package example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import lakepress.Decisions;
import lakepress.Event;
import lakepress.Lakepress;
import lakepress.LakepressException;
import lakepress.Scheduler;
import lakepress.Scores;
import lakepress.Settings;
import lakepress.Snapshot;
import lakepress.Start;
import lakepress.Tablet;

/** The short examples of docs/jvm.md. Each comment gives what its line prints. */
final class Manual {
  private Manual() {}

  static void decide() throws IOException {
    Snapshot snapshot = Snapshot.fromJson(Files.readString(Path.of("cluster.json")));
    Decisions decisions = Lakepress.decide(snapshot);
    System.out.println(decisions.starts().get(0).partition()); // 103
    System.out.println(Lakepress.explain(snapshot, 201).status()); // waiting_for_slots
  }

  static void schedule() {
    try (Scheduler scheduler = new Scheduler(Settings.of().withPreset("starrocks-3.5"), 0)) {
      scheduler.apply(
          Event.node(1, true),
          Event.partition(7, List.of(Tablet.of(70).withNode(1))),
          Event.loaded(7, 2, 0).withScores(Scores.of(42)));

      Start start = scheduler.poll(1000).starts().get(0);
      long txn = Long.MAX_VALUE;
      scheduler.apply(Event.began(7, start.startedMs(), txn), Event.taskReplied(txn, 1));
      System.out.println(scheduler.poll(2000).commits().get(0).txn()); // 9223372036854775807

      scheduler.apply(Event.loaded(7, 3, 2000).withScores(Scores.of(-1)));
    } catch (LakepressException error) {
      System.out.println(error.code() + " " + error.path()); // invalid_value [0].loaded.scores.max
    }
  }
}
