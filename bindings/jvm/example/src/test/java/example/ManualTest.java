package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ManualTest {
  private static final Path SOURCES = Path.of("src/main/java/example");

  @Test
  void theShortExamplesPrintWhatTheirCommentsSay() throws IOException {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream out = System.out;
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      Manual.decide();
      Manual.schedule();
    } finally {
      System.setOut(out);
    }
    List<String> promised = find("; // (.*)", Files.readString(SOURCES.resolve("Manual.java")));
    assertEquals(promised, printed.toString(UTF_8).lines().toList());
  }

  @Test
  void everyBlockOfThePageIsCodeOfThisProject() throws IOException {
    StringBuilder code = new StringBuilder();
    try (var files = Files.newDirectoryStream(SOURCES)) {
      for (Path file : files) {
        code.append(squeeze(Files.readString(file)));
      }
    }
    for (String block : find("(?s)```java\n(.*?)```", Files.readString(Path.of("jvm.md")))) {
      assertTrue(code.indexOf(squeeze(block)) >= 0, block);
    }
  }

  private static List<String> find(String pattern, String text) {
    List<String> found =
        Pattern.compile(pattern).matcher(text).results().map(it -> it.group(1)).toList();
    assertFalse(found.isEmpty(), pattern);
    return found;
  }

  private static String squeeze(String code) {
    return code.replaceAll("\\s+", "");
  }
}
