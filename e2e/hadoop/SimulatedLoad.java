// In the NameNode's own package, because only from there can an image be made in seconds.
package org.apache.hadoop.hdfs.server.namenode;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.fs.permission.PermissionStatus;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.BlockListAsLongs;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.protocolPB.DatanodeProtocolClientSideTranslatorPB;
import org.apache.hadoop.hdfs.security.token.block.ExportedBlockKeys;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockIdManager;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockInfo;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockInfoContiguous;
import org.apache.hadoop.hdfs.server.common.HdfsServerConstants.NamenodeRole;
import org.apache.hadoop.hdfs.server.datanode.DataStorage;
import org.apache.hadoop.hdfs.server.protocol.BlockReportContext;
import org.apache.hadoop.hdfs.server.protocol.DatanodeRegistration;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorage;
import org.apache.hadoop.hdfs.server.protocol.NamespaceInfo;
import org.apache.hadoop.hdfs.server.protocol.SlowDiskReports;
import org.apache.hadoop.hdfs.server.protocol.SlowPeerReports;
import org.apache.hadoop.hdfs.server.protocol.StorageBlockReport;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;
import org.apache.hadoop.util.VersionInfo;

/**
 * One-block files on three DataNodes that store nothing. {@code image FILES} adds them to the image of a stopped
 * NameNode. {@code report FILES} prints a line, and then reports their blocks as soon as the NameNode answers.
 */
public final class SimulatedLoad {
  private static final short DATA_NODES = 3;
  private static final int FILES_A_DIRECTORY = 1000;
  private static final long FIRST_ID = (1L << 30) + 1;
  private static final long FIRST_STAMP = 1001;
  private static final long ROOM = 1L << 50;

  private static Block block(int number) {
    return new Block(FIRST_ID + number, 1 << 20, FIRST_STAMP + number);
  }

  private static <T extends INode> T add(FSDirectory tree, INodeDirectory parent, T child) {
    parent.addChild(child);
    tree.addToInodeMap(child);
    return child;
  }

  private static void image(Configuration conf, int files) throws IOException {
    NameNode.initMetrics(conf, NamenodeRole.NAMENODE);
    FSNamesystem system = FSNamesystem.loadFromDisk(conf);
    FSDirectory tree = system.getFSDirectory();
    PermissionStatus owner = new PermissionStatus("hadoop", "supergroup", new FsPermission((short) 0755));
    long now = System.currentTimeMillis();
    INodeDirectory top = add(tree, tree.getRoot(), new INodeDirectory(tree.allocateNewInodeId(), bytes("files"), owner, now));
    INodeDirectory parent = top;
    for (int number = 0; number < files; number++) {
      if (number % FILES_A_DIRECTORY == 0) {
        parent = add(tree, top, new INodeDirectory(tree.allocateNewInodeId(), bytes("" + number / FILES_A_DIRECTORY), owner, now));
      }
      BlockInfo[] blocks = {new BlockInfoContiguous(block(number), DATA_NODES)};
      byte[] name = bytes(String.format("part-%015d", number));
      add(tree, parent, new INodeFile(tree.allocateNewInodeId(), name, owner, now, now, blocks, DATA_NODES, 128 << 20));
    }
    BlockIdManager ids = system.getBlockManager().getBlockIdManager();
    ids.setLastAllocatedContiguousBlockId(FIRST_ID + files);
    ids.setGenerationStamp(FIRST_STAMP + files);
    system.getFSImage().saveNamespace(system);
  }

  private static byte[] bytes(String name) {
    return name.getBytes(StandardCharsets.UTF_8);
  }

  private static void report(Configuration conf, int number, BlockListAsLongs blocks) throws Exception {
    var nameNode = new DatanodeProtocolClientSideTranslatorPB(DFSUtilClient.getNNAddress(conf), conf);
    NamespaceInfo info = null;
    while (info == null) {
      try {
        info = nameNode.versionRequest();
      } catch (IOException notYet) {
        Thread.sleep(50);
      }
    }
    DatanodeID id = new DatanodeID("127.0.0.1", "localhost", "simulated-" + number, 1 + number, 0, 0, 0);
    DatanodeRegistration self = nameNode.registerDatanode(
        new DatanodeRegistration(id, new DataStorage(info), new ExportedBlockKeys(), VersionInfo.getVersion()));
    self.setNamespaceInfo(info);
    DatanodeStorage storage = new DatanodeStorage("DS-" + number, DatanodeStorage.State.NORMAL, StorageType.DISK);
    StorageReport[] usage = {new StorageReport(storage, false, ROOM, 0, ROOM, 0, 0)};
    nameNode.sendHeartbeat(self, usage, 0, 0, 0, 0, 0, null, false, SlowPeerReports.EMPTY_REPORT, SlowDiskReports.EMPTY_REPORT);
    StorageBlockReport[] report = {new StorageBlockReport(storage, blocks)};
    nameNode.blockReport(self, info.getBlockPoolID(), report, new BlockReportContext(1, 0, 1 + number, 0));
  }

  private static void reportAll(Configuration conf, int files) throws Exception {
    conf.setInt("ipc.client.connect.max.retries", 0);
    BlockListAsLongs.Builder builder = BlockListAsLongs.builder(128 << 20);
    for (int number = 0; number < files; number++) {
      builder.add(new BlockListAsLongs.BlockReportReplica(block(number)));
    }
    BlockListAsLongs blocks = builder.build();
    System.out.println("ready");
    for (int number = 0; number < DATA_NODES; number++) {
      report(conf, number, blocks);
    }
  }

  public static void main(String[] args) throws Exception {
    Configuration conf = new HdfsConfiguration();
    if (args[0].equals("image")) {
      image(conf, Integer.parseInt(args[1]));
    } else {
      reportAll(conf, Integer.parseInt(args[1]));
    }
    // A name system that was never started leaves threads behind.
    Runtime.getRuntime().halt(0);
  }
}
