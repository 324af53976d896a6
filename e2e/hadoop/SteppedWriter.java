import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/**
 * Writes files one step at a time, so that a test can break things between steps.
 *
 * <p>Each line of input is a step, and gets one line of output. Byte n of a file is n % 251.
 */
public class SteppedWriter {
  public static void main(String[] args) throws Exception {
    DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(new Configuration());
    BufferedReader steps = new BufferedReader(new InputStreamReader(System.in));
    FSDataOutputStream out = null;
    for (String line; (line = steps.readLine()) != null; ) {
      String[] words = line.split(" ");
      Object answer = "done";
      switch (words[0]) {
        case "create" -> out = fs.create(new Path(words[1]), false, 4096, Short.parseShort(words[2]), 4 << 20);
        case "append" -> out = fs.append(new Path(words[1]));
        case "write" -> {
          byte[] bytes = new byte[Integer.parseInt(words[1])];
          for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) ((out.getPos() + i) % 251);
          }
          out.write(bytes);
        }
        case "hflush" -> out.hflush();
        case "hsync" -> out.hsync();
        case "close" -> out.close();
        case "pipeline" -> {
          StringBuilder uuids = new StringBuilder();
          for (var node : ((DFSOutputStream) out.getWrappedStream()).getPipeline()) {
            uuids.append(node.getDatanodeUuid()).append(' ');
          }
          answer = uuids;
        }
        case "recover" -> answer = fs.recoverLease(new Path(words[1]));
        default -> throw new IllegalArgumentException(line);
      }
      System.out.println(answer);
    }
    // No shutdown hook may close the file: the end of input stands for a crash.
    Runtime.getRuntime().halt(0);
  }
}
