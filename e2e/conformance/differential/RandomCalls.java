import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.permission.*;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.ipc.RemoteException;

/**
 * Makes seeded random calls as three users, and prints every answer and, now and then, the tree.
 *
 * <p>Arguments: the number of calls, then for each run {@code quotas:SEED} or {@code snapshots:SEED}. No run has both, as
 * what only a snapshot holds is charged differently.
 */
public final class RandomCalls {
  private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);
  private static final int BLOCK = 1024;
  private static final int CALLS_BETWEEN_TREES = 20;

  private final Map<String, DistributedFileSystem> users;
  private final DistributedFileSystem superuser;
  private final Random random;
  private final boolean snapshots;
  private final String top;
  private final List<String> files = new ArrayList<>();
  private final List<String> directories = new ArrayList<>();
  private String user;

  private interface Action {
    void run() throws Exception;
  }

  private RandomCalls(Map<String, DistributedFileSystem> users, String run) {
    this.users = users;
    superuser = users.get("hdfs");
    random = new Random(Long.parseLong(run.split(":")[1]));
    snapshots = run.startsWith("snapshots");
    top = "/" + run.replace(':', '-');
  }

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 5);
    conf.setInt("dfs.client.block.write.locateFollowingBlock.retries", 14);
    Map<String, DistributedFileSystem> users = new TreeMap<>();
    for (String name : List.of("hdfs", "ann", "bob")) {
      users.put(name, (DistributedFileSystem) FileSystem.newInstance(FileSystem.getDefaultUri(conf), conf, name));
    }
    users.get("hdfs").setPermission(new Path("/"), new FsPermission("755"));
    for (String run : Arrays.copyOfRange(args, 1, args.length)) {
      new RandomCalls(users, run).run(Integer.parseInt(args[0]));
      OUT.print("\f");
    }
    System.exit(0);
  }

  private void run(int calls) throws Exception {
    for (String directory : List.of(top, top + "/a", top + "/b")) {
      superuser.mkdirs(new Path(directory));
      superuser.setPermission(new Path(directory), new FsPermission((short) 0777));
    }
    for (int call = 0; call <= calls; call++) {
      if (call % CALLS_BETWEEN_TREES == 0) {
        files.clear();
        directories.clear();
        show(superuser.getFileStatus(new Path(top)), call == calls);
      }
      user = pick("hdfs", "hdfs", "hdfs", "ann", "ann", "bob");
      DistributedFileSystem fs = users.get(user);
      switch (random.nextInt(10)) {
        case 0, 1, 2 -> write(fs);
        case 3, 4 -> move(fs);
        case 5, 6 -> changeAttribute(fs);
        case 7, 8 -> read(fs);
        default -> administer(fs);
      }
    }
  }

  private void write(DistributedFileSystem fs) throws Exception {
    Path fresh = fresh(), file = file();
    FsPermission mode = mode();
    boolean flag = random.nextBoolean();
    short replication = (short) (1 + random.nextInt(2));
    byte[] data = new byte[pick(0, 0, 1, 700, BLOCK, 2500)];
    random.nextBytes(data);
    switch (random.nextInt(10)) {
      case 0, 1, 2 -> ask("mkdirs " + fresh + " " + mode + " " + flag, () -> flag ? fs.mkdirs(fresh, mode) : fs.mkdir(fresh, mode));
      case 3, 4, 5 -> act("create " + fresh + " " + flag + " " + data.length,
          () -> fill(fs.create(fresh, mode, flag, 4096, replication, BLOCK, null), data));
      case 6 -> act("createNonRecursive " + fresh,
          () -> fill(fs.createNonRecursive(fresh, mode, flag, 4096, replication, BLOCK, null), data));
      case 7 -> act("append " + file + " " + data.length, () -> fill(fs.append(file), data));
      // Within a block, HDFS would take a heartbeat to finish.
      case 8 -> ask("truncate " + file + " " + flag, () -> fs.truncate(file, flag ? 0 : 1 << 20));
      default -> {
        Path source = new Path(file.getParent(), name());
        act("concat " + file + " " + source, () -> fs.concat(file, new Path[] {source}));
      }
    }
  }

  private void move(DistributedFileSystem fs) throws Exception {
    Path source = any(), target = random.nextInt(3) == 0 ? any() : fresh();
    boolean flag = random.nextBoolean();
    // Only Howdah lets the sticky bit stop a rename from replacing a file, so only the superuser tries.
    Options.Rename option = user.equals("hdfs") && flag ? Options.Rename.OVERWRITE : Options.Rename.NONE;
    if (source.toString().equals(top)) {
      return;
    }
    switch (random.nextInt(5)) {
      case 0, 1 -> ask("rename " + source + " " + target, () -> fs.rename(source, target));
      case 2, 3 -> act("rename2 " + source + " " + target + " " + option, () -> fs.rename(source, target, option));
      default -> ask("delete " + source + " " + flag, () -> fs.delete(source, flag));
    }
  }

  private void changeAttribute(DistributedFileSystem fs) throws Exception {
    Path path = any();
    FsPermission mode = mode();
    String owner = pick("ann", "bob", null), group = pick("staff", "guests"), xattr = xattr();
    List<AclEntry> acl = acl();
    int number = random.nextInt(3);
    EnumSet<XAttrSetFlag> flags = pick(EnumSet.allOf(XAttrSetFlag.class), EnumSet.of(pick(XAttrSetFlag.values())));
    switch (random.nextInt(14)) {
      case 0, 1 -> act("setPermission " + path + " " + mode, () -> fs.setPermission(path, mode));
      case 2 -> act("setOwner " + path + " " + owner + " " + group, () -> fs.setOwner(path, owner, group));
      case 3 -> act("setTimes " + path + " " + number, () -> fs.setTimes(path, number - 1, -1));
      case 4 -> ask("setReplication " + path + " " + number, () -> fs.setReplication(path, (short) number));
      case 5, 6 -> act("modifyAclEntries " + path + " " + acl, () -> fs.modifyAclEntries(path, acl));
      case 7 -> act("removeAclEntries " + path + " " + acl, () -> fs.removeAclEntries(path, acl));
      case 8 -> {
        acl.removeIf(entry -> entry.getName() == null && entry.getType() != AclEntryType.MASK);
        acl.addAll(AclEntry.parseAclSpec(pick("user::rwx,group::r-x,other::rwx", "user::rwx"), true));
        act("setAcl " + path + " " + acl, () -> fs.setAcl(path, acl));
      }
      case 9 -> act("removeAcl " + path, () -> fs.removeAcl(path));
      case 10 -> act("removeDefaultAcl " + path, () -> fs.removeDefaultAcl(path));
      case 11, 12 -> act("setXAttr " + path + " " + xattr + " " + flags, () -> fs.setXAttr(path, xattr, new byte[number], flags));
      default -> act("removeXAttr " + path + " " + xattr, () -> fs.removeXAttr(path, xattr));
    }
  }

  private void read(DistributedFileSystem fs) throws Exception {
    Path live = any(), path = snapshots && random.nextBoolean() ? inSnapshot(live) : live;
    FsAction access = pick(FsAction.values());
    String xattr = xattr();
    switch (random.nextInt(7)) {
      case 0 -> ask("getFileStatus " + path, () -> describe(fs.getFileStatus(path)));
      case 1 -> ask("listStatus " + path, () -> Arrays.stream(fs.listStatus(path)).map(RandomCalls::describe).toList());
      case 2 -> ask("open " + path, () -> content(fs, path));
      case 3 -> act("access " + path + " " + access, () -> fs.access(path, access));
      case 4 -> ask("getXAttr " + path + " " + xattr, () -> Arrays.toString(fs.getXAttr(path, xattr)));
      case 5 -> ask("getAclStatus " + path, () -> fs.getAclStatus(path));
      default -> {
        if (!snapshots) {
          ask("getContentSummary " + path, () -> fs.getContentSummary(path));
        }
      }
    }
  }

  private void administer(DistributedFileSystem fs) throws Exception {
    Path path = snapshots ? new Path(top, pick("a", "b")) : any();
    String name = snapshot(), other = snapshot();
    long names = pick(-1, -1, 4, 12), space = pick(-1, -1, 8 * BLOCK, 30 * BLOCK);
    switch (snapshots ? random.nextInt(8) : -1) {
      case -1 -> act("setQuota " + path + " " + names + " " + space, () -> fs.setQuota(path, names, space));
      case 0, 1 -> act("allowSnapshot " + path, () -> superuser.allowSnapshot(path));
      case 2, 3, 4 -> ask("createSnapshot " + path + " " + name, () -> superuser.createSnapshot(path, name));
      case 5 -> act("deleteSnapshot " + path + " " + name, () -> fs.deleteSnapshot(path, name));
      case 6 -> act("renameSnapshot " + path + " " + name + " " + other, () -> fs.renameSnapshot(path, name, other));
      default -> ask("snapshotDiff " + path + " " + name, () -> superuser.getSnapshotDiffReport(path, name, "")
          .getDiffList().stream().map(String::valueOf).sorted().toList());
    }
  }

  /** Prints a tree, and notes its paths for later calls to choose from. */
  private void show(FileStatus status, boolean thoroughly) throws IOException {
    Path path = Path.getPathWithoutSchemeAndAuthority(status.getPath());
    (status.isDirectory() ? directories : files).add(path.toString());
    String acl = status.hasAcl() ? " " + superuser.getAclStatus(path).getEntries() : "";
    OUT.println("  " + describe(status) + acl + (thoroughly ? " " + superuser.listXAttrs(path) : ""));
    if (status.isFile()) {
      if (thoroughly) {
        OUT.println("    " + content(superuser, path) + " " + superuser.getFileChecksum(path));
      }
      return;
    }
    for (FileStatus child : superuser.listStatus(path)) {
      show(child, thoroughly);
    }
    if (thoroughly && status.isSnapshotEnabled()) {
      for (FileStatus snapshot : superuser.listStatus(new Path(path, ".snapshot"))) {
        show(snapshot, true);
      }
    }
  }

  private static String describe(FileStatus status) {
    String time = status.getModificationTime() < 1000 ? "at " + status.getModificationTime() : "recent";
    return String.join(" ", status.getPath().toUri().getPath(), (status.isDirectory() ? "d" : "-") + status.getPermission(),
        status.getOwner(), status.getGroup(), status.getLen() + "x" + status.getReplication(), time);
  }

  private static int content(FileSystem fs, Path path) throws IOException {
    try (FSDataInputStream in = fs.open(path)) {
      return Arrays.hashCode(in.readAllBytes());
    }
  }

  private static void fill(OutputStream out, byte[] data) throws IOException {
    try (out) {
      out.write(data);
    }
  }

  private void act(String call, Action action) {
    ask(call, () -> {
      action.run();
      return "done";
    });
  }

  private void ask(String call, Callable<Object> question) {
    String answer;
    try {
      answer = String.valueOf(question.call());
    } catch (Exception e) {
      String kind = e instanceof RemoteException remote ? "remote " + remote.getClassName() : e.getClass().getName();
      // Hadoop's message goes on with the server's stack.
      String message = (e.getCause() instanceof RemoteException remote ? remote : e).getMessage();
      answer = kind + ": " + String.valueOf(message).lines().findFirst().orElse("");
    }
    OUT.println(user + " " + call + " -> " + answer.replaceAll("hdfs://[^/]*", ""));
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private Path among(List<String> paths) {
    return new Path(paths.isEmpty() ? top + "/none" : paths.get(random.nextInt(paths.size())));
  }

  private Path any() {
    return switch (random.nextInt(10)) {
      case 0 -> fresh();
      case 1, 2, 3, 4 -> among(files);
      default -> among(directories);
    };
  }

  private Path file() {
    return random.nextInt(8) == 0 ? any() : among(files);
  }

  private Path fresh() {
    Path path = new Path(among(random.nextInt(15) == 0 ? files : directories), name());
    return random.nextInt(5) == 0 ? new Path(path, name()) : path;
  }

  private Path inSnapshot(Path path) {
    return new Path(path.toString().replaceFirst("^(/[^/]+/[^/]+)", "$1/.snapshot/" + snapshot()));
  }

  private String name() {
    return pick("a", "b", "c", "d e", "é");
  }

  private String snapshot() {
    return pick("s1", "s2", "s3");
  }

  private String xattr() {
    return pick("user.x", "user.x", "user.y", "trusted.x", "system.x");
  }

  private FsPermission mode() {
    return new FsPermission(pick(0777, 0777, 0777, 01777, 0775, 0755, 0750, 0644).shortValue());
  }

  private List<AclEntry> acl() {
    Map<String, AclEntry> entries = new TreeMap<>();
    for (int count = 1 + random.nextInt(2); count > 0; count--) {
      String subject = pick("", "", "default:") + pick("user:ann:", "user:bob:", "group:staff:", "group:guests:", "group::", "mask::", "other::");
      entries.put(subject, AclEntry.parseAclEntry(subject + pick("rwx", "rwx", "r-x", "---"), true));
    }
    return new ArrayList<>(entries.values());
  }
}
