package lakepress;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.JsonWriter;
import com.google.gson.stream.MalformedJsonException;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** JSON text to and from trees of maps, lists, strings, numbers, booleans and null. */
final class Json {
  private Json() {}

  static Object read(String text) {
    JsonReader reader = new JsonReader(new StringReader(text));
    reader.setStrictness(Strictness.STRICT);
    try {
      Object tree = read(reader);
      if (reader.peek() != JsonToken.END_DOCUMENT) {
        throw new MalformedJsonException("more text follows the document");
      }
      return tree;
    } catch (IOException fault) {
      String detail = "the text is not one whole JSON document" + place(reader);
      throw new LakepressException(ErrorCode.SYNTAX, path(reader), detail, null);
    }
  }

  private static Object read(JsonReader reader) throws IOException {
    switch (reader.peek()) {
      case BEGIN_OBJECT -> {
        Map<String, Object> fields = new LinkedHashMap<>();
        reader.beginObject();
        while (reader.hasNext()) {
          String name = reader.nextName();
          if (fields.containsKey(name)) {
            String detail = "`" + name + "` is given twice";
            throw new LakepressException(ErrorCode.DUPLICATE, path(reader), detail, null);
          }
          fields.put(name, read(reader));
        }
        reader.endObject();
        return fields;
      }
      case BEGIN_ARRAY -> {
        List<Object> items = new ArrayList<>();
        reader.beginArray();
        while (reader.hasNext()) {
          items.add(read(reader));
        }
        reader.endArray();
        return items;
      }
      case NUMBER -> {
        return number(reader.nextString());
      }
      case BOOLEAN -> {
        return reader.nextBoolean();
      }
      case NULL -> {
        reader.nextNull();
        return null;
      }
      default -> {
        return reader.nextString();
      }
    }
  }

  /** Whole numbers never pass through a double, which would round an id. */
  private static Object number(String text) {
    if (text.indexOf('.') >= 0 || text.indexOf('e') >= 0 || text.indexOf('E') >= 0) {
      return Values.ofNumber(Double.parseDouble(text));
    }
    if (text.length() < 19) {
      return Long.parseLong(text);
    }
    BigInteger wide = new BigInteger(text);
    return wide.bitLength() < Long.SIZE ? (Object) wide.longValue() : wide;
  }

  private static String path(JsonReader reader) {
    return reader.getPath().replaceAll("^\\$\\.?|\\.$", "");
  }

  /** Gson tells its line and column only in its description of itself. */
  private static String place(JsonReader reader) {
    return reader.toString().replaceFirst("(?s)^\\w+( at line \\d+)( column \\d+).*", "$1,$2");
  }

  static String write(Object tree) {
    StringWriter text = new StringWriter(256);
    try {
      write(tree, new JsonWriter(text));
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return text.toString();
  }

  private static void write(Object tree, JsonWriter writer) throws IOException {
    if (tree instanceof Long number) {
      writer.value(number.longValue());
    } else if (tree instanceof Number number) {
      writer.value(number);
    } else if (tree instanceof Boolean flag) {
      writer.value(flag);
    } else if (tree instanceof Map<?, ?> fields) {
      writer.beginObject();
      for (Map.Entry<?, ?> field : fields.entrySet()) {
        write(field.getValue(), writer.name((String) field.getKey()));
      }
      writer.endObject();
    } else if (tree instanceof List<?> items) {
      writer.beginArray();
      for (Object item : items) {
        write(item, writer);
      }
      writer.endArray();
    } else {
      writer.value((String) tree);
    }
  }
}
