package lakepress;

import java.time.InstantSource;
import java.util.Comparator;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** The host's futures and their deadlines. Their handlers run on the driver's thread. */
final class PendingCalls {
  static final long NO_TIMEOUT = 0;

  private record Timer(long deadlineMs, long number, Runnable expire) {}

  private final InstantSource clock;
  private final Executor driverThread;
  private final TreeSet<Timer> timers =
      new TreeSet<>(Comparator.comparingLong(Timer::deadlineMs).thenComparingLong(Timer::number));
  private long calls;

  PendingCalls(InstantSource clock, Executor driverThread) {
    this.clock = clock;
    this.driverThread = driverThread;
  }

  /** A timeout is the call's one fault. A value that comes after it is still passed on. */
  <T> void await(
      CompletableFuture<T> call, long timeoutMs, Consumer<T> onValue, Consumer<Throwable> onFault) {
    Timer timer =
        new Timer(
            timeoutMs == NO_TIMEOUT ? Long.MAX_VALUE : clock.millis() + timeoutMs,
            calls++,
            () -> onFault.accept(new TimeoutException("no answer in " + timeoutMs + " ms")));
    if (timeoutMs != NO_TIMEOUT) {
      timers.add(timer);
    }
    // The handlers run from the driver's loop, not inside a future, so that a lost scheduler's
    // exception ends the loop and is not swallowed.
    var unused =
        call.whenComplete(
            (value, fault) ->
                driverThread.execute(
                    () -> {
                      boolean inTime = timeoutMs == NO_TIMEOUT || timers.remove(timer);
                      if (fault == null) {
                        onValue.accept(value);
                      } else if (inTime) {
                        onFault.accept(unwrap(fault));
                      }
                    }));
  }

  void expire(long nowMs) {
    while (!timers.isEmpty() && timers.first().deadlineMs <= nowMs) {
      timers.pollFirst().expire.run();
    }
  }

  OptionalLong nextDeadlineMs() {
    return timers.isEmpty() ? OptionalLong.empty() : OptionalLong.of(timers.first().deadlineMs);
  }

  private static Throwable unwrap(Throwable fault) {
    boolean wraps = fault instanceof CompletionException || fault instanceof ExecutionException;
    return wraps && fault.getCause() != null ? unwrap(fault.getCause()) : fault;
  }
}
