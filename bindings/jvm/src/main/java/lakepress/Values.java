package lakepress;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** Java values to ({@code of…}) and from ({@code as…}) the nodes of a {@link Json} tree. */
final class Values {
  private Values() {}

  /** The core writes ids from 2^53 up as strings. Doing the same keeps equal documents equal. */
  static Object ofId(long id) {
    return id >>> 53 == 0 ? (Object) id : Long.toUnsignedString(id);
  }

  static Object ofInteger(long integer) {
    return integer;
  }

  /** JSON has no NaN or infinity. As strings they reach the core, which names the field. */
  static Object ofNumber(double number) {
    return Double.isFinite(number) ? (Object) number : Double.toString(number);
  }

  static Object ofBoolean(boolean flag) {
    return flag;
  }

  static Object ofString(String text) {
    return Objects.requireNonNull(text);
  }

  static Object ofDocument(Document document) {
    return document.tree();
  }

  static <T> Object ofList(List<T> items, Function<T, Object> convert) {
    List<Object> nodes = new ArrayList<>(items.size());
    for (T item : items) {
      nodes.add(convert.apply(item));
    }
    return nodes;
  }

  static <T> Function<List<T>, Object> ofListOf(Function<T, Object> convert) {
    return items -> ofList(items, convert);
  }

  static Map<String, Object> ofFields(Object... namesAndNodes) {
    Map<String, Object> fields = new LinkedHashMap<>();
    for (int i = 0; i < namesAndNodes.length; i += 2) {
      fields.put((String) namesAndNodes[i], namesAndNodes[i + 1]);
    }
    return fields;
  }

  static long asId(Object node) {
    try {
      return node instanceof String text ? Long.parseUnsignedLong(text) : asInteger(node);
    } catch (NumberFormatException fault) {
      throw mismatch("an id", node);
    }
  }

  static long asInteger(Object node) {
    if (node instanceof BigInteger wide && wide.signum() > 0 && wide.bitLength() == Long.SIZE) {
      return wide.longValue();
    }
    return as(Long.class, "a whole number", node);
  }

  static double asNumber(Object node) {
    return as(Number.class, "a number", node).doubleValue();
  }

  static boolean asBoolean(Object node) {
    return as(Boolean.class, "true or false", node);
  }

  static String asString(Object node) {
    return as(String.class, "a string", node);
  }

  static <T> List<T> asList(Object node, Function<Object, T> convert) {
    List<?> nodes = as(List.class, "a list", node);
    List<T> items = new ArrayList<>(nodes.size());
    for (Object item : nodes) {
      items.add(convert.apply(item));
    }
    return Collections.unmodifiableList(items);
  }

  static <T> Function<Object, List<T>> asListOf(Function<Object, T> convert) {
    return node -> asList(node, convert);
  }

  @SuppressWarnings("unchecked") // Every map in a tree has strings as its keys.
  static Map<String, Object> asFields(Object node) {
    return as(Map.class, "an object", node);
  }

  private static <T> T as(Class<T> type, String expected, Object node) {
    if (!type.isInstance(node)) {
      throw mismatch(expected, node);
    }
    return type.cast(node);
  }

  private static LakepressException mismatch(String expected, Object node) {
    String found = node instanceof List ? "a list" : Json.write(node);
    String detail = "expected " + expected + ", found " + found;
    return new LakepressException(ErrorCode.SHAPE, "", detail, null);
  }
}
