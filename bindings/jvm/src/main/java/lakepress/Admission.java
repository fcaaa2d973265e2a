package lakepress;

import java.util.OptionalLong;

/**
 * The answer to one attempt to commit a load.
 *
 * @param kind one of the constants here, or one that a later release adds
 * @param retryAtMs when to try again, for {@link #RETRY_AT}
 */
public record Admission(String kind, OptionalLong retryAtMs) {
  /** Commit. */
  public static final String COMMIT = "commit";

  /** Try again later. */
  public static final String RETRY_AT = "retry_at";

  /** Fail: the delay would outlast the transaction. */
  public static final String TIMES_OUT = "times_out";

  /** Fail: the score is above the upper bound. */
  public static final String SCORE_TOO_HIGH = "score_too_high";

  static Admission of(Object tree) {
    if (tree instanceof String kind) {
      return new Admission(kind, OptionalLong.empty());
    }
    long atMs = Values.asInteger(Values.asFields(tree).get(RETRY_AT));
    return new Admission(RETRY_AT, OptionalLong.of(atMs));
  }
}
