//! What `-move` and `-delete` do to a damaged file.

use std::io::{Read, Seek, SeekFrom};

use howdah_hdfs_client::{
    BlockReport, CreateOptions, Error, FileBlocks, FileStatus, FileSystem, Path,
};

use super::Check;
use super::totals::live;
use crate::failure::{Failure, Outcome};

impl Check<'_> {
    pub(super) fn dispose(&self, status: &FileStatus, blocks: &FileBlocks) -> Outcome {
        if blocks.is_open || !self.options.has("move") && !self.options.has("delete") {
            return Ok(());
        }
        // Blocks look lost until their DataNodes have reported.
        if self.hdfs.is_in_safe_mode()? {
            let problem = "the NameNode is in safe mode, so no file is moved or deleted";
            return Err(Failure::Fatal(Error::other(problem)));
        }
        if self.options.has("move") {
            self.salvage(status, &blocks.complete)?;
        }
        if self.options.has("delete") {
            self.hdfs.delete(&status.path, false)?;
        }
        Ok(())
    }

    /// Copies each run of good blocks to `/lost+found/PATH/N`.
    fn salvage(&self, status: &FileStatus, blocks: &[BlockReport]) -> Outcome {
        let directory = Path::plain("/lost+found").join(status.path.path());
        let mut reader = self.hdfs.open(&status.path)?;
        // The copies are open to no one who could not read the file.
        let options = CreateOptions { permission: 0o600, ..CreateOptions::overwrite() };
        for (number, run) in
            blocks.split(|block| live(block) == 0).filter(|run| !run.is_empty()).enumerate()
        {
            let (start, len) = (run[0].offset, run.iter().map(|block| block.len).sum());
            let mut writer = self.hdfs.create(&directory.join(&number.to_string()), &options)?;
            reader.expect_end(start + len);
            reader.seek(SeekFrom::Start(start)).map_err(Error::from)?;
            std::io::copy(&mut reader.by_ref().take(len), &mut writer).map_err(Error::from)?;
            writer.close()?;
        }
        Ok(())
    }
}
