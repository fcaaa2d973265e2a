package lakepress;

import java.util.ArrayList;
import java.util.List;

/** Small clusters for tests. Every partition has one tablet on node 1 and one on node 2. */
final class Clusters {
  static final Settings STARROCKS = Settings.of().withPreset("starrocks-3.5");

  private Clusters() {}

  static Scheduler withDue(Settings settings, long... partitions) {
    Scheduler scheduler = new Scheduler(settings, 0);
    scheduler.apply(Event.node(1, true), Event.node(2, true));
    List<Event> events = new ArrayList<>();
    for (long id : partitions) {
      events.addAll(due(id));
    }
    scheduler.apply(events);
    return scheduler;
  }

  static List<Event> due(long id) {
    return List.of(
        Event.partition(id, List.of(Tablet.of(1).withNode(1), Tablet.of(2).withNode(2))),
        Event.loaded(id, 2, 0).withScores(Scores.of(50)));
  }
}
