//! Writing a file, on the caller's own thread.
//!
//! [`HdfsWriter`] cuts the bytes into packets and blocks. `block` gets one block's packets through
//! a `pipeline` whatever fails, `file` speaks to the NameNode, and `lease` covers for idle writers.

mod block;
mod file;
mod lease;
mod pipeline;

use std::io::{self, Write};
use std::sync::Arc;

use howdah_hadoop_wire::proto::hdfs::{self as proto, CreateFlagProto, ExtendedBlockProto};

use self::block::BlockWriter;
use self::file::OpenFile;
pub(super) use self::lease::{Renewer, new_client_name};
use crate::{CreateOptions, Error, FileWriter, Hdfs, Result};

pub(super) struct HdfsWriter {
    file: Arc<OpenFile>,
    /// The last finished block.
    previous: Option<ExtendedBlockProto>,
    /// The next packet's data, which belongs at `offset` in the block.
    buffer: Vec<u8>,
    offset: u64,
    /// How much of `buffer` a flush has sent already.
    flushed: usize,
    position: u64,
    /// Whether the NameNode has stored the present block for certain.
    persisted: bool,
    /// After a failure, nothing is known about the data in flight, so every later call fails too.
    failure: Option<Error>,
}

impl HdfsWriter {
    pub(super) fn create(hdfs: &Hdfs, src: String, options: &CreateOptions) -> Result<Self> {
        let settings = &hdfs.0.settings;
        let (block_size, chunk) =
            (options.block_size.unwrap_or(settings.block_size), settings.checksum.chunk_len());
        if block_size == 0 || !block_size.is_multiple_of(chunk as u64) {
            return Err(Error::InvalidArgument(format!(
                "Invalid values: dfs.bytes-per-checksum (={chunk}) must divide block size (={block_size})."
            )));
        }
        let (masked, unmasked) = hdfs.modes(options.permission);
        let overwrite = if options.overwrite { CreateFlagProto::Overwrite as u32 } else { 0 };
        let request = proto::CreateRequestProto {
            src,
            masked,
            unmasked,
            client_name: new_client_name(),
            create_flag: CreateFlagProto::Create as u32 | overwrite,
            create_parent: options.create_parent,
            replication: options.replication.unwrap_or(settings.replication).into(),
            block_size,
            ..Default::default()
        };
        let status = hdfs.call(&request)?.fs.unwrap_or_default();
        Ok(Self::new(OpenFile::new(hdfs, request.src, request.client_name, &status)?, 0))
    }

    pub(super) fn append(hdfs: &Hdfs, src: String, new_block: bool) -> Result<Self> {
        let flag = CreateFlagProto::Append as u32
            | if new_block { CreateFlagProto::NewBlock as u32 } else { 0 };
        let request =
            proto::AppendRequestProto { src, client_name: new_client_name(), flag: Some(flag) };
        let reply = hdfs.call(&request)?;
        let status = reply.stat.unwrap_or_default();
        let mut writer = Self::new(
            OpenFile::new(hdfs, request.src, request.client_name, &status)?,
            status.length,
        );
        match reply.block {
            Some(block) if !new_block && block.b.num_bytes() < writer.file.block_size => {
                writer.offset = block.b.num_bytes();
                *writer.file.block.lock() = Some(BlockWriter::reopen(&writer.file, block)?);
            }
            block => writer.previous = block.map(|block| block.b),
        }
        Ok(writer)
    }

    fn new(file: Arc<OpenFile>, position: u64) -> Self {
        Self {
            file,
            previous: None,
            buffer: Vec::new(),
            offset: 0,
            flushed: 0,
            position,
            persisted: false,
            failure: None,
        }
    }

    fn guarded<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        step(self).inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// After an append that starts inside a chunk, a packet may only fill that chunk.
    fn packet_capacity(&self) -> usize {
        let settings = &self.file.hdfs.0.settings;
        let chunk = settings.checksum.chunk_len();
        let size = match (self.offset % chunk as u64) as usize {
            0 => settings.packet_size,
            used => chunk - used,
        };
        (self.file.block_size - self.offset).min(size as u64) as usize
    }

    fn accept(&mut self, bytes: &[u8]) -> Result<usize> {
        let capacity = self.packet_capacity();
        let count = bytes.len().min(capacity - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        self.position += count as u64;
        if self.buffer.len() == capacity {
            self.send(false)?;
            if self.offset == self.file.block_size {
                self.finish_block()?;
            }
        }
        Ok(count)
    }

    /// Sends the buffer. An unfinished chunk stays in it, since the checksum of the rest of that
    /// chunk must cover these bytes too.
    fn send(&mut self, sync: bool) -> Result<()> {
        let mut slot = self.file.block.lock();
        let block = match &mut *slot {
            Some(block) => block,
            None => slot.insert(BlockWriter::create(&self.file, self.previous.as_ref())?),
        };
        let end = self.offset + self.buffer.len() as u64;
        let tail_start = match end == self.file.block_size {
            true => end,
            false => self.file.hdfs.0.settings.checksum.chunk_start(end).max(self.offset),
        };
        let tail = self.buffer[(tail_start - self.offset) as usize..].to_vec();
        self.buffer =
            block.send(&self.file, self.offset, std::mem::take(&mut self.buffer), sync)?;
        self.buffer.extend(tail);
        (self.offset, self.flushed) = (tail_start, self.buffer.len());
        Ok(())
    }

    fn finish_block(&mut self) -> Result<()> {
        let block = self.file.block.lock().take();
        if let Some(block) = block {
            self.previous = Some(block.finish(&self.file)?);
        }
        (self.offset, self.persisted) = (0, false);
        Ok(())
    }

    fn flush_to_data_nodes(&mut self, sync: bool) -> Result<()> {
        if self.buffer.len() > self.flushed || sync && self.file.block.lock().is_some() {
            self.send(sync)?;
        }
        let acked = match &mut *self.file.block.lock() {
            Some(block) => {
                block.is_promised = true;
                block.await_all(&self.file)?;
                Some(block.acked())
            }
            None => self.previous.as_ref().map(ExtendedBlockProto::num_bytes),
        };
        if let Some(len) = acked.filter(|_| !self.persisted) {
            self.file.persist(len)?;
            self.persisted = self.file.block.lock().is_some();
        }
        Ok(())
    }
}

impl Write for HdfsWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.guarded(|writer| writer.accept(bytes))?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.guarded(|_| Ok(()))?)
    }
}

impl FileWriter for HdfsWriter {
    fn position(&self) -> u64 {
        self.position
    }

    fn hflush(&mut self) -> Result<()> {
        self.guarded(|writer| writer.flush_to_data_nodes(false))
    }

    fn hsync(&mut self) -> Result<()> {
        self.guarded(|writer| writer.flush_to_data_nodes(true))
    }

    fn close(mut self: Box<Self>) -> Result<()> {
        self.guarded(|writer| {
            if writer.buffer.len() > writer.flushed {
                writer.send(false)?;
            }
            writer.finish_block()?;
            writer.file.complete(writer.previous.take())
        })
    }
}
