import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.crypto.CryptoProtocolVersion;
import org.apache.hadoop.io.EnumSetWritable;

/**
 * {@code NameNodeCalls THREADS} reads lines of the form {@code WORK COUNT}, does that work COUNT times, and answers
 * each with a sum over the NameNode's replies and the seconds that it took.
 */
public final class NameNodeCalls {
  private static final int FILES_A_DIRECTORY = 100;
  private static final String CLIENT = "calls";

  private interface Work {
    long run(int number) throws Exception;
  }

  private static String directory(int number) {
    return "/calls/" + number / FILES_A_DIRECTORY;
  }

  private static String file(int number) {
    return directory(number) + "/part-" + number;
  }

  private static String withData(int number) {
    return "/data/" + number % FILES_A_DIRECTORY;
  }

  private static Work work(String name, DistributedFileSystem fs) {
    ClientProtocol nameNode = fs.getClient().getNamenode();
    EnumSetWritable<CreateFlag> flags = new EnumSetWritable<>(java.util.EnumSet.of(CreateFlag.CREATE));
    FsPermission mode = new FsPermission((short) 0644);
    return switch (name) {
      case "write" -> number -> {
        try (OutputStream out = fs.create(new Path(withData(number)))) {
          out.write(new byte[number + 1]);
        }
        return 1;
      };
      case "create" -> number -> {
        long id = nameNode.create(file(number), mode, CLIENT, flags, true, (short) 1, 128 << 20,
            CryptoProtocolVersion.supported(), null, null).getFileId();
        return nameNode.complete(file(number), CLIENT, null, id) ? 1 : 0;
      };
      case "stat" -> number -> nameNode.getFileInfo(file(number)).getPermission().toShort();
      case "open" -> number -> {
        var block = nameNode.getBlockLocations(withData(number), 0, 1 << 30).get(0);
        return block.getBlockSize() * block.getLocations().length;
      };
      case "list" -> number -> nameNode.getListing(directory(number), new byte[0], false).getPartialListing().length;
      case "rename" -> number -> nameNode.rename(file(number), file(number) + ".done") ? 1 : 0;
      case "delete" -> number -> nameNode.delete(file(number) + ".done", false) ? 1 : 0;
      default -> throw new IllegalArgumentException(name);
    };
  }

  public static void main(String[] args) throws Exception {
    int threads = Integer.parseInt(args[0]);
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try (DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(new Configuration())) {
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
      for (String line; (line = input.readLine()) != null; ) {
        Work work = work(line.split(" ")[0], fs);
        int count = Integer.parseInt(line.split(" ")[1]);
        AtomicInteger next = new AtomicInteger();
        List<Callable<Long>> shares = new ArrayList<>();
        while (shares.size() < threads) {
          shares.add(() -> {
            long sum = 0;
            for (int number; (number = next.getAndIncrement()) < count; ) {
              sum += work.run(number);
            }
            return sum;
          });
        }
        long start = System.nanoTime();
        long sum = 0;
        for (Future<Long> share : pool.invokeAll(shares)) {
          sum += share.get();
        }
        System.out.println(sum + " " + (System.nanoTime() - start) / 1e9);
      }
    } finally {
      pool.shutdownNow();
    }
  }
}
