import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.contract.*;
import org.apache.hadoop.ipc.RemoteException;
import org.junit.Before;
import org.junit.BeforeClass;

/** Hadoop's abstract test suites, each bound to the default file system. They wipe it. */
public final class Suites {
  public static class Append extends AbstractContractAppendTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class BulkDelete extends AbstractContractBulkDeleteTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class Concat extends AbstractContractConcatTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class ContentSummary extends AbstractContractContentSummaryTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class CopyFromLocal extends AbstractContractCopyFromLocalTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class Create extends AbstractContractCreateTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class Delete extends AbstractContractDeleteTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class GetEnclosingRoot extends AbstractContractGetEnclosingRoot {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class GetFileStatus extends AbstractContractGetFileStatusTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class LeaseRecovery extends AbstractContractLeaseRecoveryTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class Mkdir extends AbstractContractMkdirTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class Open extends AbstractContractOpenTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class Rename extends AbstractContractRenameTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class RootDirectory extends AbstractContractRootDirectoryTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class SafeMode extends AbstractContractSafeModeTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class Seek extends AbstractContractSeekTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class SetTimes extends AbstractContractSetTimesTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class Unbuffer extends AbstractContractUnbufferTest {
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class MultipartUploader extends AbstractContractMultipartUploaderTest {
    @Override protected int partSizeInBytes() { return 1024; }
    @Override protected boolean finalizeConsumesUploadIdImmediately() { return true; }
    @Override protected boolean supportsConcurrentUploadsToSamePath() { return true; }
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class PathHandle extends AbstractContractPathHandleTest {
    public PathHandle(String name, Options.HandleOpt[] options, boolean serialized) { super(name, options, serialized); }
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class VectoredRead extends AbstractContractVectoredReadTest {
    public VectoredRead(String bufferType) { super(bufferType); }
    @Override protected AbstractFSContract createContract(Configuration conf) { return new HdfsContract(conf); }
  }

  public static class FileSystemContract extends FileSystemContractBaseTest {
    @Before
    public void connect() throws IOException {
      Configuration conf = new Configuration();
      conf.set("fs.permissions.umask-mode", TEST_UMASK);
      fs = FileSystem.newInstance(conf);
    }

    @Override protected String getDefaultWorkingDirectory() { return fs.getHomeDirectory().toUri().getPath(); }
  }

  public static class FSMainOperations extends FSMainOperationsBaseTest {
    public FSMainOperations() { super("/tmp/FSMainOperations"); }
    @Override protected FileSystem createFileSystem() throws IOException { return FileSystem.newInstance(new Configuration()); }
    @Override protected Path getDefaultWorkingDirectory() { return fSys.getHomeDirectory(); }
    @Override protected IOException unwrapException(IOException e) { return unwrap(e); }
  }

  public static class FileContextMainOperations extends FileContextMainOperationsBaseTest {
    @BeforeClass
    public static void connect() throws IOException {
      fc = FileContext.getFileContext();
      fc.mkdir(fc.getHomeDirectory(), FileContext.DEFAULT_PERM, true);
    }

    @Override protected FileContextTestHelper createFileContextHelper() { return new FileContextTestHelper("/tmp/FileContextMain"); }
    @Override protected Path getDefaultWorkingDirectory() { return fc.getHomeDirectory(); }
    @Override protected IOException unwrapException(IOException e) { return unwrap(e); }
    @Override protected boolean listCorruptedBlocksSupported() { return true; }
  }

  public static class FileContextCreateMkdir extends FileContextCreateMkdirBaseTest {
    @BeforeClass public static void connect() throws IOException { fc = FileContext.getFileContext(); }
    @Override protected FileContextTestHelper createFileContextHelper() { return new FileContextTestHelper("/tmp/FileContextCreate"); }
  }

  private static IOException unwrap(IOException e) {
    return e instanceof RemoteException remote ? remote.unwrapRemoteException() : e;
  }
}
