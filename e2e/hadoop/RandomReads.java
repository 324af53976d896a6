import java.util.Random;
import java.util.zip.CRC32C;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * {@code RandomReads FILE COUNT SIZE} reads at seeded offsets, as a reader of a columnar file does. It prints a
 * checksum of all that it read, and the seconds that the reads took.
 */
public final class RandomReads {
  public static void main(String[] args) throws Exception {
    Path path = new Path(args[0]);
    byte[] buffer = new byte[Integer.parseInt(args[2])];
    Random offsets = new Random(1);
    CRC32C checksum = new CRC32C();
    try (FileSystem fs = path.getFileSystem(new Configuration());
        FSDataInputStream in = fs.open(path)) {
      long limit = fs.getFileStatus(path).getLen() - buffer.length;
      long start = System.nanoTime();
      for (int left = Integer.parseInt(args[1]); left > 0; left--) {
        in.readFully(offsets.nextLong(limit), buffer);
        checksum.update(buffer);
      }
      System.out.println(checksum.getValue() + " " + (System.nanoTime() - start) / 1e9);
    }
  }
}
