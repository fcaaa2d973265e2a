package lakepress;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Optional;

/**
 * The scheduler: events go in, and decisions come out. It reads no clock and starts no thread.
 *
 * <p>Any thread may call it. Calls take turns, and an interrupt stops none of them. Bad input
 * throws {@link LakepressException} and changes nothing. A call that runs out of memory throws
 * {@link SchedulerLostException}.
 */
public final class Scheduler implements AutoCloseable {
  private final CoreInstance core;
  private Writer trace;

  private Scheduler(CoreInstance core) {
    this.core = core;
  }

  /** Starts a scheduler that knows no partitions. */
  public Scheduler(Settings settings, long nowMs) {
    this(new CoreInstance());
    core.callWith("create " + nowMs, settings.tree());
  }

  /** Carries on from a snapshot. */
  public static Scheduler restore(Snapshot snapshot) {
    CoreInstance core = new CoreInstance();
    core.callWith("restore", snapshot.tree());
    return new Scheduler(core);
  }

  /** Carries on from a snapshot file, which is never held whole. It leaves the stream open. */
  public static Scheduler restore(InputStream snapshot) throws IOException {
    CoreInstance core = new CoreInstance();
    core.callWithStream("restore", snapshot);
    return new Scheduler(core);
  }

  /** Takes all the events, or after an error none, and says which it ignored or doubted. */
  public synchronized List<Notice> apply(List<? extends Event> events) {
    return notices(core.callWith("apply", Values.ofList(events, Values::ofDocument)));
  }

  /** As {@link #apply(List)}. */
  public List<Notice> apply(Event... events) {
    return apply(List.of(events));
  }

  /** As {@link #apply(List)}, for a list of events as JSON text. */
  public synchronized List<Notice> applyJson(String events) {
    return notices(core.call("apply", events.getBytes(UTF_8)));
  }

  private List<Notice> notices(String answer) {
    writeTrace();
    return Values.asList(Json.read(answer), Notice::new);
  }

  /** Runs a cycle and books its decisions, so carry them all out. */
  public synchronized Decisions poll(long nowMs) {
    String answer = core.call("poll " + nowMs);
    try {
      writeTrace();
      return Decisions.fromJson(answer);
    } catch (OutOfMemoryError fault) {
      // The decisions are booked, and the core would wait for ever for their outcomes.
      throw core.lose(fault);
    }
  }

  /** Gives what a poll would decide with these changes to the settings, and books nothing. */
  public synchronized Decisions whatIf(Settings changes, long nowMs) {
    return Decisions.fromJson(core.callWith("what_if " + nowMs, changes.tree()));
  }

  /** Says why the next cycle would compact a partition or would not. */
  public synchronized Explanation explain(long nowMs, long partition) {
    String operation = "explain " + nowMs + " " + Long.toUnsignedString(partition);
    return Explanation.fromJson(core.call(operation));
  }

  /** Explains every partition. */
  public synchronized List<Explanation> explain(long nowMs) {
    return core.explanations(core.call("explain " + nowMs));
  }

  /** Names the nodes to tell to stop a job. The job ends when they answer. */
  public synchronized Optional<Cancel> cancel(long txn) {
    Object cancel = Json.read(core.call("cancel " + Long.toUnsignedString(txn)));
    return Optional.ofNullable(cancel).map(Cancel::new);
  }

  /** Gives all that the scheduler knows. For a large cluster, use {@link #writeSnapshot}. */
  public synchronized Snapshot snapshot() {
    return new Snapshot(core.withPartitions(core.call("snapshot")));
  }

  /** Writes the snapshot as JSON, a piece at a time. */
  public synchronized void writeSnapshot(Appendable out) throws IOException {
    core.writeWithPartitions(core.call("snapshot"), out);
  }

  /** Gives the value of every setting. */
  public synchronized Settings settings() {
    return Settings.fromJson(core.call("current_settings"));
  }

  /** Gives the jobs that have not ended. */
  public synchronized List<Job> jobs() {
    return Values.asList(Json.read(core.call("jobs")), Job::new);
  }

  /** Gives the jobs that ended last. */
  public synchronized History history() {
    return History.fromJson(core.call("history"));
  }

  /** Says whether a load may commit now, under the ingest slowdown. */
  public synchronized Admission admit(Load load, long nowMs) {
    return Admission.of(Json.read(core.callWith("admit " + nowMs, load.tree())));
  }

  /** Gives how long a load that wrote for {@code writeMs} waits at this score. */
  public synchronized long delayMs(long writeMs, double score) {
    return Values.asInteger(Json.read(core.callWith("delay " + writeMs, Values.ofNumber(score))));
  }

  /**
   * Records a trace for {@code lakepress replay} from now on, and flushes it after every call. If a
   * later write fails, that is logged and the recording ends, but scheduling goes on.
   */
  public synchronized void record(Writer out) throws IOException {
    try {
      core.writeWithPartitions(core.call("record").strip(), out);
      out.append('\n').flush();
      trace = out;
    } catch (IOException | RuntimeException fault) {
      stopRecording();
      throw fault;
    }
  }

  /** Ends the recording, if there is one. It leaves the writer open. */
  public synchronized void stopRecording() {
    trace = null;
    core.call("stop_recording");
  }

  private void writeTrace() {
    if (trace == null) {
      return;
    }
    String lines = core.call("trace");
    try {
      if (!lines.isEmpty()) {
        trace.append(lines).flush();
      }
    } catch (IOException | RuntimeException fault) {
      // Throwing would lose decisions that are booked already.
      System.getLogger("lakepress")
          .log(Level.ERROR, "the trace cannot be written, and ends", fault);
      stopRecording();
    }
  }

  /** Gives the bytes of the Java heap that the scheduler holds. Only closing it lowers them. */
  public synchronized long memoryBytes() {
    return core.memoryBytes();
  }

  /** Gives the memory back. Later calls throw {@link IllegalStateException}. */
  @Override
  public synchronized void close() {
    core.close();
  }
}
