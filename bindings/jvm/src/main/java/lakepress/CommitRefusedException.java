package lakepress;

/** From {@link Host#commit}: the commit certainly did not happen, so it is safe to abort. */
public final class CommitRefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The message becomes the job's error. */
  public CommitRefusedException(String message) {
    super(message);
  }

  /** The message becomes the job's error. */
  public CommitRefusedException(String message, Throwable cause) {
    super(message, cause);
  }
}
