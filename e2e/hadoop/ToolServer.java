import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs Hadoop's stock command-line tools one after another in one JVM, whose start costs far more than a command.
 *
 * <p>A request is two fields: the tool's class and its arguments, joined by NUL, then its standard input. The reply
 * is the exit status, then two fields: standard output and standard error. A field is a length and that many bytes.
 */
public final class ToolServer {
  public static void main(String[] unused) throws IOException {
    DataInputStream requests = new DataInputStream(System.in);
    DataOutputStream replies = new DataOutputStream(System.out);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    System.setOut(new PrintStream(out, true, UTF_8));
    System.setErr(new PrintStream(err, true, UTF_8));
    for (byte[] command; (command = readField(requests)) != null; ) {
      String[] words = new String(command, UTF_8).split("\0", -1);
      System.setIn(new ByteArrayInputStream(readField(requests)));
      replies.writeInt(run(words[0], Arrays.copyOfRange(words, 1, words.length)));
      for (ByteArrayOutputStream captured : new ByteArrayOutputStream[] {out, err}) {
        replies.writeInt(captured.size());
        captured.writeTo(replies);
        captured.reset();
      }
      replies.flush();
    }
  }

  private static byte[] readField(DataInputStream in) throws IOException {
    try {
      return in.readNBytes(in.readInt());
    } catch (EOFException end) {
      return null;
    }
  }

  private static Tool create(Class<? extends Tool> tool, Configuration conf) throws ReflectiveOperationException {
    try {
      return tool.getConstructor(Configuration.class).newInstance(conf);
    } catch (NoSuchMethodException e) {
      return ReflectionUtils.newInstance(tool, conf);
    }
  }

  private static int run(String tool, String[] args) throws IOException {
    Configuration conf = new Configuration();
    try {
      return ToolRunner.run(conf, create(Class.forName(tool).asSubclass(Tool.class), conf), args);
    } catch (Exception e) {
      e.printStackTrace();
      return 1;
    } finally {
      // A cached file system would keep this command's -D options for the next.
      FileSystem.closeAll();
    }
  }
}
