package lakepress;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The jar's side of `bench`. A line of input sets the cluster up, or holds a round of cycles. For a
 * round it prints each cycle's time and starts, and the heap in use after them.
 */
final class BenchmarkHost {
  public static void main(String[] arguments) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Scheduler scheduler = null;
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      Map<String, Object> request = Values.asFields(Json.read(line));
      if (request.get("create") instanceof List<?> create) {
        scheduler = new Scheduler(new Settings(create.get(0)), Values.asInteger(create.get(1)));
      }
      if (request.containsKey("facts")) {
        scheduler.apply(Values.asList(request.get("facts"), Event::new));
      }
      if (request.get("cycles") instanceof List<?> cycles) {
        List<Object> runs = new ArrayList<>();
        for (Object cycle : cycles) {
          runs.add(run(scheduler, Values.asFields(cycle)));
        }
        System.gc();
        long heapBytes = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        System.out.println(Json.write(Map.of("cycles", runs, "heap_bytes", heapBytes)));
      }
    }
  }

  private static Object run(Scheduler scheduler, Map<String, Object> cycle) {
    List<Event> events = Values.asList(cycle.get("events"), Event::new);
    long nowMs = Values.asInteger(cycle.get("now_ms"));
    long start = System.nanoTime();
    scheduler.apply(events);
    List<Long> started = scheduler.poll(nowMs).starts().stream().map(Start::partition).toList();
    return List.of(System.nanoTime() - start, started);
  }
}
