package lakepress;

import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/**
 * The loop between a {@link Scheduler} and a {@link Host}. It polls, carries out the decisions in
 * order, times the tasks, and reports each outcome. It starts no thread: give one to {@link #run},
 * or call {@link #runOnce} from a loop of your own.
 */
public final class Driver {
  private final Scheduler scheduler;
  private final InstantSource clock;
  private final PendingCalls pending;
  private final Effects effects;

  /** What other threads leave for the driver's thread, which alone calls the host. */
  private final Queue<Runnable> inbox = new ConcurrentLinkedQueue<>();

  private final Semaphore wakeUps = new Semaphore(0);
  private boolean recovered;

  /** Uses the system's clock. */
  public Driver(Scheduler scheduler, Host host) {
    this(scheduler, host, InstantSource.system());
  }

  /** Uses another clock, such as a test's. */
  public Driver(Scheduler scheduler, Host host, InstantSource clock) {
    this.scheduler = scheduler;
    this.clock = clock;
    this.pending = new PendingCalls(clock, this::post);
    this.effects = new Effects(scheduler, host, clock, pending);
  }

  /** As {@link Scheduler#apply(List)}, from any thread, and wakes the loop. */
  public List<Notice> report(List<? extends Event> events) {
    List<Notice> notices = scheduler.apply(events);
    wake();
    return notices;
  }

  /** As {@link #report(List)}. */
  public List<Notice> report(Event... events) {
    return report(List.of(events));
  }

  /** Has a job's nodes told to stop, from any thread. It says whether there is such a job. */
  public boolean cancel(long txn) {
    Optional<Cancel> cancel = scheduler.cancel(txn);
    cancel.ifPresent(found -> post(() -> effects.cancel(found.txn(), found.nodes())));
    return cancel.isPresent();
  }

  /**
   * Runs cycles until this thread is interrupted. A cycle that has begun is finished first. Jobs
   * stay as they are, and another run of this driver carries on with them.
   */
  public void run() throws InterruptedException {
    while (true) {
      wakeUps.drainPermits();
      OptionalLong nextMs = runOnce();
      long waitMs = nextMs.isPresent() ? nextMs.getAsLong() - clock.millis() : Long.MAX_VALUE;
      // Being woken and running out of time both lead to the next cycle.
      boolean unused = wakeUps.tryAcquire(waitMs, TimeUnit.MILLISECONDS);
    }
  }

  /** Runs one cycle, and gives the time of the next, unless only an event can change anything. */
  public synchronized OptionalLong runOnce() {
    if (!recovered) {
      effects.recover();
      recovered = true;
    }
    long nowMs = clock.millis();
    drainInbox();
    pending.expire(nowMs);
    Optional<Long> nextPollMs;
    // An outcome that is known at once may free slots, which pass on within the cycle. This ends
    // because the core tries each partition once at one time.
    do {
      Decisions decisions = scheduler.poll(nowMs);
      effects.carryOut(decisions);
      nextPollMs = decisions.nextPollMs();
    } while (drainInbox() || nextPollMs.equals(Optional.of(nowMs)));
    return LongStream.concat(
            nextPollMs.stream().mapToLong(ms -> ms), pending.nextDeadlineMs().stream())
        .min();
  }

  private boolean drainInbox() {
    boolean any = false;
    for (Runnable work = inbox.poll(); work != null; work = inbox.poll()) {
      work.run();
      any = true;
    }
    return any;
  }

  private void post(Runnable work) {
    inbox.add(work);
    wake();
  }

  /** Under {@link #runOnce} nobody takes the permits, so their count must not grow. */
  private void wake() {
    if (wakeUps.availablePermits() == 0) {
      wakeUps.release();
    }
  }
}
