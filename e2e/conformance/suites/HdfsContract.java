import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.apache.hadoop.fs.contract.AbstractFSContractTestBase;
import org.apache.hadoop.fs.contract.ContractOptions;

/** The default file system, held to everything that Hadoop holds HDFS to. */
final class HdfsContract extends AbstractFSContract implements ContractOptions {
  private static final List<String> PROMISES = List.of(
      TEST_ROOT_TESTS_ENABLED, IS_CASE_SENSITIVE, SUPPORTS_APPEND, SUPPORTS_ATOMIC_DIRECTORY_DELETE,
      SUPPORTS_ATOMIC_RENAME, SUPPORTS_BLOCK_LOCALITY, SUPPORTS_CONCAT, SUPPORTS_SEEK, REJECTS_SEEK_PAST_EOF,
      SUPPORTS_STRICT_EXCEPTIONS, SUPPORTS_UNIX_PERMISSIONS, RENAME_RETURNS_FALSE_IF_DEST_EXISTS,
      RENAME_RETURNS_FALSE_IF_SOURCE_MISSING, SUPPORTS_SETTIMES, SUPPORTS_GETFILESTATUS, SUPPORTS_FILE_REFERENCE,
      SUPPORTS_CONTENT_CHECK, SUPPORTS_UNBUFFER, SUPPORTS_HFLUSH, SUPPORTS_HSYNC);

  private static FileSystem fileSystem;

  HdfsContract(Configuration conf) {
    super(conf);
    PROMISES.forEach(promise -> conf.setBoolean(getConfKey(promise), true));
  }

  /** Blocks are as small as in Hadoop's own runs, so that the suites' files have many. */
  @Override
  public FileSystem getTestFileSystem() throws IOException {
    if (fileSystem == null) {
      Configuration conf = new Configuration(getConf());
      conf.setInt("dfs.blocksize", AbstractFSContractTestBase.TEST_FILE_LEN);
      fileSystem = FileSystem.newInstance(conf);
    }
    return fileSystem;
  }

  @Override
  public String getScheme() {
    return "hdfs";
  }

  @Override
  public Path getTestPath() {
    return new Path("/test");
  }
}
