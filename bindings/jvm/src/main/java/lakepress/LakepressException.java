package lakepress;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Input that was refused. Whatever refused it is unchanged. */
public final class LakepressException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** A place in JSON text. Both numbers count from 1. */
  public record Position(long line, long column) implements Serializable {}

  private final String code;
  private final String path;
  private final String detail;
  private final Position position;

  LakepressException(String code, String path, String detail, Position position) {
    super(
        (position == null ? "" : "line " + position.line + ", column " + position.column + ": ")
            + (path.isEmpty() ? "" : path + ": ")
            + detail);
    this.code = code;
    this.path = path;
    this.detail = detail;
    this.position = position;
  }

  static LakepressException fromJson(String text) {
    Map<String, Object> error = Values.asFields(Json.read(text));
    Position position = null;
    if (error.get("position") != null) {
      List<Long> place = Values.asList(error.get("position"), Values::asInteger);
      position = new Position(place.get(0), place.get(1));
    }
    return new LakepressException(
        Values.asString(error.get("code")),
        Values.asString(error.get("path")),
        Values.asString(error.get("message")),
        position);
  }

  /** For input that the caller gave as a document, and so never saw as text. */
  LakepressException withoutPosition() {
    return new LakepressException(code, path, detail, null);
  }

  /** Gives the kind of fault: one of {@link ErrorCode}, or one that a later release adds. */
  public String code() {
    return code;
  }

  /** Gives the field, such as {@code partitions[3].scores.max}, or "" for the whole document. */
  public String path() {
    return path;
  }

  /** Gives the message without its place. */
  public String detail() {
    return detail;
  }

  /** Gives the place of the fault, if it was met while the core was reading text. */
  public Optional<Position> position() {
    return Optional.ofNullable(position);
  }
}
