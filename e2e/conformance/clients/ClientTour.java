import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.util.VersionInfo;

/** What programs do with HDFS, in calls that every release since 2.7 has. Works in the directory given, and prints the release. */
public final class ClientTour {
  private static final int BLOCK = 1 << 20;
  private static final byte[] DATA = new byte[2 * BLOCK + 12345];

  private final Configuration conf = new Configuration();
  private final DistributedFileSystem fs;
  private final Path directory;

  private ClientTour(Path directory) throws IOException {
    conf.setInt("dfs.blocksize", BLOCK);
    conf.setBoolean("dfs.client.block.write.replace-datanode-on-failure.enable", false);
    fs = (DistributedFileSystem) FileSystem.get(conf);
    this.directory = directory;
  }

  public static void main(String[] args) throws Exception {
    new Random(1).nextBytes(DATA);
    ClientTour tour = new ClientTour(new Path(args[0]));
    tour.writeListMoveAndRead();
    tour.readWhileStillOpen();
    tour.appendWithMoreReplicasThanDataNodes();
    tour.truncateAndRecoverALease();
    tour.setAttributes();
    tour.catchErrorsByClass();
    check(tour.fs.delete(tour.directory, true), "the directory is deleted");
    System.out.println(VersionInfo.getVersion());
  }

  private void writeListMoveAndRead() throws IOException {
    Path written = put("written", DATA.length), moved = put("moved", 1);
    FileChecksum checksum = fs.getFileChecksum(written);
    FileContext.getFileContext(conf).rename(written, moved, Options.Rename.OVERWRITE);
    checkContent(moved, DATA.length);
    check(checksum.equals(fs.getFileChecksum(moved)), "the checksum is stable");
    check(fs.listFiles(directory, true).next().getBlockLocations().length == 3, "the listing has three blocks");
    check(fs.getContentSummary(directory).getLength() == DATA.length, "the summary has the length");
    check(fs.getStatus().getCapacity() > 0, "there is capacity");
  }

  private void readWhileStillOpen() throws IOException {
    Path path = new Path(directory, "open");
    try (FSDataOutputStream out = fs.create(path)) {
      for (int length : new int[] {100, 777, BLOCK, BLOCK + 5}) {
        out.write(DATA, (int) out.getPos(), length - (int) out.getPos());
        out.hflush();
        checkContent(path, length);
        out.hsync();
      }
    }
  }

  private void appendWithMoreReplicasThanDataNodes() throws IOException {
    Path path = new Path(directory, "appended");
    fs.create(path, (short) 3).close();
    int length = 0;
    for (int more : new int[] {3, 600, BLOCK - 603, 1, BLOCK}) {
      try (OutputStream out = fs.append(path)) {
        out.write(DATA, length, more);
      }
      length += more;
      checkContent(path, length);
    }
  }

  private void truncateAndRecoverALease() throws Exception {
    Path path = put("cut", DATA.length);
    check(!fs.truncate(path, BLOCK + 700), "a cut within a block takes a recovery");
    awaitClosed(path);
    checkContent(path, BLOCK + 700);

    FSDataOutputStream abandoned = fs.append(path);
    abandoned.write(DATA, BLOCK + 700, 300);
    abandoned.hflush();
    ((DistributedFileSystem) FileSystem.newInstance(conf)).recoverLease(path);
    awaitClosed(path);
    checkContent(path, BLOCK + 1000);
  }

  private void setAttributes() throws IOException {
    Path path = put("attributes", 0);
    fs.setPermission(path, new FsPermission((short) 0640));
    fs.setTimes(path, 1000, 2000);
    fs.modifyAclEntries(path, AclEntry.parseAclSpec("user:ann:r--", true));
    fs.setXAttr(path, "user.key", new byte[] {7});
    FileStatus status = fs.getFileStatus(path);
    check(status.getPermission().toShort() == 0640 && status.getPermission().getAclBit(), "the mode shows the ACL");
    check(status.getModificationTime() == 1000 && status.getAccessTime() == 2000, "the times are set");
    check(fs.getAclStatus(path).getEntries().size() == 2 && fs.getXAttr(path, "user.key")[0] == 7, "the ACL and xattr are set");
  }

  private void catchErrorsByClass() {
    Path absent = new Path(directory, "absent");
    expect(FileNotFoundException.class, () -> fs.open(absent));
    expect(FileAlreadyExistsException.class, () -> fs.create(put("taken", 0), false));
    expect(AccessControlException.class, () -> fs.create(new Path("/user/forbidden")));
  }

  private Path put(String name, int length) throws IOException {
    Path path = new Path(directory, name);
    try (OutputStream out = fs.create(path)) {
      out.write(DATA, 0, length);
    }
    return path;
  }

  private void checkContent(Path path, int length) throws IOException {
    try (FSDataInputStream in = fs.open(path)) {
      check(Arrays.equals(in.readAllBytes(), Arrays.copyOf(DATA, length)), path + " has its first " + length + " bytes");
    }
  }

  private void awaitClosed(Path path) throws Exception {
    for (int tries = 0; !fs.isFileClosed(path); tries++) {
      check(tries < 1200, path + " is closed in the end");
      Thread.sleep(50);
    }
  }

  private static void expect(Class<?> expected, java.util.concurrent.Callable<?> call) {
    try {
      call.call();
    } catch (Exception e) {
      check(expected == e.getClass(), "the error is " + expected + ", and not " + e);
      return;
    }
    check(false, "the call throws " + expected);
  }

  private static void check(boolean holds, String what) {
    if (!holds) {
      throw new AssertionError("expected that " + what);
    }
  }
}
