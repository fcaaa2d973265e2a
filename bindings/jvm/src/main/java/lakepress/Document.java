package lakepress;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * An immutable JSON object with typed accessors, which are generated from the core's schemas.
 *
 * <p>A document keeps the fields that it has no accessor for, so what a later release wrote passes
 * through whole. The core checks a document when it is given one.
 */
public abstract class Document {
  private final Object tree;

  Document(Object tree) {
    this.tree = tree;
  }

  /** Gives the document in the form that the {@code lakepress} command reads. */
  public final String toJson() {
    return Json.write(tree());
  }

  /** Gives any field as JSON text, even one that this release does not know. */
  public final Optional<String> fieldAsJson(String name) {
    return optional(name, Json::write);
  }

  Object tree() {
    return tree;
  }

  /** Reads a field. {@code absent} is the JSON of the schema's default for it. */
  final <T> T field(String name, String absent, Function<Object, T> convert) {
    Object node = Values.asFields(tree).get(name);
    try {
      return convert.apply(node == null ? Json.read(absent) : node);
    } catch (LakepressException fault) {
      throw new LakepressException(fault.code(), name, fault.detail(), null);
    }
  }

  final <T> Optional<T> optional(String name, Function<Object, T> convert) {
    boolean absent = Values.asFields(tree).get(name) == null;
    return absent ? Optional.empty() : Optional.of(field(name, "null", convert));
  }

  final Map<String, Object> changed(String name, Object node) {
    Map<String, Object> fields = new LinkedHashMap<>(Values.asFields(tree));
    fields.put(name, node);
    return fields;
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof Document document && tree().equals(document.tree());
  }

  @Override
  public final int hashCode() {
    return tree().hashCode();
  }

  @Override
  public final String toString() {
    return toJson();
  }
}
