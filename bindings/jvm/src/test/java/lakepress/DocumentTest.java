package lakepress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentTest {
  private final Set<Class<?>> seen = new HashSet<>();

  @Test
  void fieldsAndWordsOfALaterReleaseAreKept() {
    String later = "{\"partition\":7,\"status\":\"hibernating\",\"warmth\":{\"of\":[1,2.5]}}";
    Explanation explanation = Explanation.fromJson(later);
    assertEquals("hibernating", explanation.status());
    assertEquals(Optional.of("{\"of\":[1,2.5]}"), explanation.fieldAsJson("warmth"));
    assertEquals(later, explanation.toJson());
    assertEquals(
        "{\"id\":2,\"rack\":4}", Node.fromJson("{\"id\":1,\"rack\":4}").withId(2).toJson());
  }

  @Test
  void anAbsentFieldHasTheCoresDefaultUnlessItIsASetting() {
    assertTrue(Node.of(1).alive());
    assertEquals(List.of(), Snapshot.of().partitions());
    assertEquals(Optional.empty(), Settings.of().failFast());
  }

  @Test
  void aDocumentDoesNotFollowTheListThatItWasMadeFrom() {
    List<Tablet> tablets = new ArrayList<>(List.of(Tablet.of(1)));
    PartitionEvent event = Event.partition(7, tablets);
    tablets.clear();
    assertEquals(List.of(Tablet.of(1)), event.tablets());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{", "{} {}", "{'id': 1}", "{\"id\": 1,}", "{\"id\": NaN}"})
  void brokenTextIsRefused(String text) {
    LakepressException error = assertThrows(LakepressException.class, () -> Node.fromJson(text));
    assertEquals(ErrorCode.SYNTAX, error.code());
    assertTrue(error.detail().contains("at line 1, column "), error.detail());
  }

  @Test
  void aFieldGivenTwiceOrWithTheWrongTypeIsNamed() {
    String twice = "{\"nodes\": [{\"id\": 1, \"id\": 2}]}";
    assertEquals(
        "nodes[0].id",
        assertThrows(LakepressException.class, () -> Snapshot.fromJson(twice)).path());
    Node node = Node.fromJson("{\"id\": \"seven\"}");
    assertEquals("id", assertThrows(LakepressException.class, node::id).path());
  }

  @Test
  void everyFieldThatTheCoreWritesHasAnAccessorThatGivesIt() throws Exception {
    Settings settings = Settings.of().withPreset("adaptive").withLakeCompactionMaxTasks(4);
    try (Scheduler scheduler = Clusters.withDue(settings, -1, -2, -3, -4, -5)) {
      for (long nowMs = 0; nowMs < 400_000; nowMs += 100_000) {
        Decisions decisions = scheduler.poll(nowMs);
        check(decisions);
        for (Commit commit : decisions.commits()) {
          scheduler.apply(
              Event.committed(commit.txn()),
              Event.published(commit.txn(), commit.partition(), 9, nowMs).withScores(Scores.of(1)));
        }
        for (Start start : decisions.starts()) {
          long txn = start.partition();
          Event last = txn % 2 == 0 ? Event.taskFailed(txn, 2) : Event.taskReplied(txn, 2);
          scheduler.apply(Event.began(txn, nowMs, txn), Event.taskReplied(txn, 1), last);
        }
        check(scheduler.snapshot());
        for (Explanation explanation : scheduler.explain(nowMs)) {
          check(explanation);
        }
      }
      check(scheduler.apply(Event.committed(404)).get(0));
    }
    assertTrue(seen.containsAll(List.of(Abort.class, Commit.class, Job.class, FinishedJob.class)));
  }

  private void check(Document document) throws Exception {
    seen.add(document.getClass());
    Map<String, Object> fields = Values.asFields(document.tree());
    Set<String> unread = new HashSet<>(fields.keySet());
    for (Method method : document.getClass().getDeclaredMethods()) {
      int modifiers = method.getModifiers();
      if (method.getParameterCount() == 0
          && Modifier.isPublic(modifiers)
          && !Modifier.isStatic(modifiers)) {
        String field = method.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
        Object value = method.invoke(document);
        if (unread.remove(field)) {
          compare(fields.get(field), value);
        } else if (unread.remove(field.replace("_json", ""))) {
          assertEquals(document.fieldAsJson(field.replace("_json", "")), value);
        }
      }
    }
    assertEquals(Set.of(), unread, document.getClass().getName());
  }

  private void compare(Object node, Object value) throws Exception {
    if (value instanceof Optional<?> optional) {
      compare(node, optional.orElse(null));
    } else if (value instanceof List<?> items) {
      assertEquals(((List<?>) node).size(), items.size());
      for (int i = 0; i < items.size(); i++) {
        compare(((List<?>) node).get(i), items.get(i));
      }
    } else if (value instanceof Document document) {
      check(document);
    } else if (value instanceof Long number) {
      assertEquals(node.toString(), Long.toUnsignedString(number));
    } else {
      assertEquals(node, value);
    }
  }
}
