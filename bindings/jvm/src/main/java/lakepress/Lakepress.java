package lakepress;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/**
 * Answers about one snapshot. Each call has its own instance of the core, so any number of threads
 * may call at once. Bad input throws {@link LakepressException}.
 */
public final class Lakepress {
  private Lakepress() {}

  /** Gives one cycle's decisions. */
  public static Decisions decide(Snapshot snapshot) {
    return Decisions.fromJson(new CoreInstance().callWith("decide", snapshot.tree()));
  }

  /** Gives one cycle's decisions for a snapshot file. It leaves the stream open. */
  public static Decisions decide(InputStream snapshot) throws IOException {
    return Decisions.fromJson(new CoreInstance().callWithStream("decide", snapshot));
  }

  /** Says why a partition is compacted or is not. */
  public static Explanation explain(Snapshot snapshot, long partition) {
    String operation = "explain_snapshot " + Long.toUnsignedString(partition);
    return Explanation.fromJson(new CoreInstance().callWith(operation, snapshot.tree()));
  }

  /** Explains every partition. */
  public static List<Explanation> explain(Snapshot snapshot) {
    CoreInstance core = new CoreInstance();
    return core.explanations(core.callWith("explain_snapshot", snapshot.tree()));
  }

  /** Gives the names of the presets. */
  public static List<String> presets() {
    return Values.asList(Json.read(new CoreInstance().call("presets")), Values::asString);
  }

  /** Checks a preset and its overrides, and gives the value of every setting under them. */
  public static Settings settings(Settings given) {
    return Settings.fromJson(new CoreInstance().callWith("settings", given.tree()));
  }
}
