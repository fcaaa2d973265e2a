package lakepress;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import lakepress.internal.Core;
import run.endive.runtime.ByteArrayMemory;
import run.endive.runtime.ExportFunction;
import run.endive.runtime.Instance;
import run.endive.runtime.Memory;
import run.endive.wasm.WasmEngineException;

/** One instance of the module, called as docs/module.md describes. It is not thread-safe. */
final class CoreInstance {
  private static final int ANSWER_HEADER_BYTES = 8;
  private static final int PIECE_BYTES = 1 << 20;
  private static final byte[] NO_INPUT = {};

  /** Null once the instance is closed or lost, so that the collector can take its memory. */
  private Exports exports = new Exports();

  private Throwable lostTo;

  /** Runs an operation that takes no input, and gives the text of its answer. */
  String call(String operation) {
    return call(operation, NO_INPUT);
  }

  String call(String operation, byte[] input) {
    if (lostTo != null) {
      throw lost();
    }
    if (exports == null) {
      throw new IllegalStateException("the scheduler is closed");
    }
    try {
      return exports.call(operation.getBytes(UTF_8), input);
    } catch (WasmEngineException | VirtualMachineError fault) {
      throw lose(fault);
    }
  }

  /** Runs an operation on a {@link Json} tree. */
  String callWith(String operation, Object tree) {
    try {
      return call(operation, Json.write(tree).getBytes(UTF_8));
    } catch (LakepressException refusal) {
      throw refusal.withoutPosition();
    }
  }

  /** Runs an operation on a snapshot's text, which crosses in pieces and is never held whole. */
  String callWithStream(String operation, InputStream snapshot) throws IOException {
    byte[] piece = snapshot.readNBytes(PIECE_BYTES);
    while (piece.length == PIECE_BYTES) {
      call("feed", piece);
      piece = snapshot.readNBytes(PIECE_BYTES);
    }
    return call(operation, piece);
  }

  /** Completes an answer whose list of partitions follows it in pieces. */
  Map<String, Object> withPartitions(String head) {
    List<Object> partitions = new ArrayList<>();
    for (String piece = call("more"); !piece.equals("[]"); piece = call("more")) {
      partitions.addAll((List<?>) Json.read(piece));
    }
    Map<String, Object> whole = new LinkedHashMap<>(Values.asFields(Json.read(head)));
    whole.put("partitions", partitions);
    return whole;
  }

  /** As {@link #withPartitions}, but as text and a piece at a time. */
  void writeWithPartitions(String head, Appendable out) throws IOException {
    String opening = "\"partitions\":[";
    int gap = head.indexOf(opening + "]") + opening.length();
    out.append(head, 0, gap);
    String separator = "";
    for (String piece = call("more"); !piece.equals("[]"); piece = call("more")) {
      out.append(separator).append(piece, 1, piece.length() - 1);
      separator = ",";
    }
    out.append(head, gap, head.length());
  }

  List<Explanation> explanations(String head) {
    return Values.asList(withPartitions(head).get("partitions"), Explanation::new);
  }

  long memoryBytes() {
    return exports == null ? 0 : (long) exports.memory.pages() * Memory.PAGE_SIZE;
  }

  void close() {
    exports = null;
  }

  SchedulerLostException lose(Throwable fault) {
    exports = null;
    lostTo = fault;
    return lost();
  }

  private SchedulerLostException lost() {
    String cause =
        lostTo instanceof OutOfMemoryError
            ? "the Java heap is full"
            : "its 2 GiB of memory are full, the thread's stack is, or its policy panicked";
    return new SchedulerLostException("the scheduler is lost: " + cause, lostTo);
  }

  private static final class Exports {
    private final Instance instance =
        Instance.builder(Core.load())
            .withMachineFactory(Core::create)
            .withMemoryFactory(ByteArrayMemory::new)
            .build();
    private final Memory memory = instance.memory();
    private final ExportFunction alloc = instance.export("lakepress_alloc");
    private final ExportFunction free = instance.export("lakepress_free");
    private final ExportFunction call = instance.export("lakepress_call");

    String call(byte[] operation, byte[] input) {
      int operationAt = copyIn(operation);
      int inputAt = copyIn(input);
      int answerAt = (int) call.apply(operationAt, inputAt)[0];
      boolean refused = memory.readInt(answerAt) != 0;
      String text = memory.readString(answerAt + ANSWER_HEADER_BYTES, memory.readInt(answerAt + 4));
      free.apply(answerAt);
      free.apply(inputAt);
      free.apply(operationAt);
      if (refused) {
        throw LakepressException.fromJson(text);
      }
      return text;
    }

    private int copyIn(byte[] bytes) {
      if (bytes.length == 0) {
        return 0;
      }
      int address = (int) alloc.apply(bytes.length)[0];
      if (address == 0) {
        throw new WasmEngineException("no room for " + bytes.length + " bytes");
      }
      memory.write(address, bytes);
      return address;
    }
  }
}
