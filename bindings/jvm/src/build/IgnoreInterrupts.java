import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * A build step that empties the interrupt check in the bytecode that Endive writes.
 *
 * <p>Endive abandons a call halfway when its thread is interrupted, and has no setting against it.
 * One {@code Future.cancel(true)} on a thread that is reporting a load would then cost the whole
 * scheduler. The core's calls all end by themselves, so they are left to finish.
 */
final class IgnoreInterrupts {
  public static void main(String[] arguments) throws IOException {
    Path file = Path.of(arguments[0]);
    ClassNode helpers = new ClassNode();
    new ClassReader(Files.readAllBytes(file)).accept(helpers, ClassReader.SKIP_DEBUG);
    MethodNode check =
        helpers.methods.stream()
            .filter(method -> method.name.equals("checkInterruption"))
            .findAny()
            .orElseThrow(() -> new IllegalStateException(file + " has no interrupt check"));
    check.instructions.clear();
    check.instructions.add(new InsnNode(Opcodes.RETURN));
    ClassWriter writer = new ClassWriter(0);
    helpers.accept(writer);
    Files.write(file, writer.toByteArray());
  }
}
