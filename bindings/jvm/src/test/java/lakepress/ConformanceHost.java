package lakepress;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;

/**
 * The jar's side of `conformance` and of the parity property. It answers each line {@code [name,
 * argument]} with a line {@code {"Ok": result}} or {@code {"Err": refusal}}.
 */
final class ConformanceHost {
  private Scheduler scheduler;

  public static void main(String[] arguments) throws IOException {
    ConformanceHost host = new ConformanceHost();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      List<?> request = (List<?>) Json.read(line);
      Object answer;
      try {
        answer = Values.ofFields("Ok", host.call((String) request.get(0), request.get(1)));
      } catch (LakepressException refusal) {
        answer = Map.of("Err", describe(refusal));
      }
      out.println(Json.write(answer));
    }
  }

  private Object call(String name, Object argument) throws IOException {
    return switch (name) {
      case "decide" ->
          argument instanceof String text
              ? Lakepress.decide(new ByteArrayInputStream(text.getBytes(UTF_8))).tree()
              : Lakepress.decide(new Snapshot(argument)).tree();
      case "restore" -> {
        scheduler = Scheduler.restore(new Snapshot(argument));
        yield null;
      }
      case "apply" -> trees(apply(argument));
      case "poll" -> scheduler.poll(Values.asInteger(argument)).tree();
      case "snapshot" -> scheduler.snapshot().tree();
      case "cancel" -> scheduler.cancel(Values.asId(argument)).map(Document::tree).orElse(null);
      case "explain" -> trees(scheduler.explain(Values.asInteger(argument)));
      default -> throw new IllegalStateException("no function is named " + name);
    };
  }

  private List<Notice> apply(Object events) {
    if (events instanceof List) {
      return scheduler.apply(Values.asList(events, Event::new));
    }
    // Only text can hold a batch that is not a list.
    try {
      return scheduler.applyJson(Json.write(events));
    } catch (LakepressException refusal) {
      throw refusal.withoutPosition();
    }
  }

  private static Object trees(List<? extends Document> documents) {
    return Values.ofList(documents, Values::ofDocument);
  }

  private static Object describe(LakepressException refusal) {
    Object position = refusal.position().map(it -> List.of(it.line(), it.column())).orElse(null);
    return Values.ofFields(
        "code", refusal.code(),
        "path", refusal.path(),
        "message", refusal.detail(),
        "position", position);
  }
}
