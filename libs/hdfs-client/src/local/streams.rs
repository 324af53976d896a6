//! Open local files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;

use crate::{Error, FileReader, FileWriter, Path, Result};

const BUFFER_SIZE: usize = 128 << 10;

pub(super) struct LocalReader {
    path: Path,
    file: BufReader<File>,
    size: u64,
}

impl LocalReader {
    pub(super) fn new(path: Path, file: File, size: u64) -> Self {
        Self { path, file: BufReader::with_capacity(BUFFER_SIZE, file), size }
    }
}

impl Read for LocalReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).map_err(|e| Error::io(&self.path, e).into())
    }
}

impl BufRead for LocalReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.file.fill_buf().map_err(|e| Error::io(&self.path, e).into())
    }

    fn consume(&mut self, amount: usize) {
        self.file.consume(amount);
    }
}

impl Seek for LocalReader {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.file.stream_position()
    }
}

impl FileReader for LocalReader {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.file.get_ref().read_at(&mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(e) if e.kind() == io::ErrorKind::Interrupted => {}
                Err(e) => return Err(Error::io(&self.path, e)),
            }
        }
        Ok(filled)
    }
}

pub(super) struct LocalWriter {
    path: Path,
    file: BufWriter<File>,
    position: u64,
}

impl LocalWriter {
    pub(super) fn new(path: Path, file: File, position: u64) -> Self {
        Self { path, file: BufWriter::with_capacity(BUFFER_SIZE, file), position }
    }
}

impl Write for LocalWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes).map_err(|e| Error::io(&self.path, e))?;
        self.position += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.hflush()?)
    }
}

impl FileWriter for LocalWriter {
    fn position(&self) -> u64 {
        self.position
    }

    fn hflush(&mut self) -> Result<()> {
        self.file.flush().map_err(|e| Error::io(&self.path, e))
    }

    fn hsync(&mut self) -> Result<()> {
        self.hflush()?;
        self.file.get_ref().sync_data().map_err(|e| Error::io(&self.path, e))
    }

    fn close(mut self: Box<Self>) -> Result<()> {
        self.hflush()
    }
}
