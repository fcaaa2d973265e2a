package lakepress;

/**
 * A call broke off halfway, usually because memory ran out. Its scheduler has given its memory
 * back, and throws this from now on. Make a new one, as after a restart.
 */
public final class SchedulerLostException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  SchedulerLostException(String message, Throwable cause) {
    super(message, cause);
  }
}
