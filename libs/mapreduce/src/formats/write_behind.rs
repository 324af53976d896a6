//! Compresses and writes a file on a thread of its own.
//!
//! That is about half of a reduce's work, and a job often has fewer reducers than there are cores.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::{io, mem};

use howdah_hdfs_client::FileWriter;

use super::codec::Encoder;

pub(super) type File = Encoder<Box<dyn FileWriter>>;

pub(super) struct WriteBehind {
    full: SyncSender<Vec<u8>>,
    emptied: Receiver<Vec<u8>>,
    thread: Option<JoinHandle<io::Result<File>>>,
}

impl WriteBehind {
    pub fn new(mut file: File) -> io::Result<Self> {
        let ((full, to_write), (give_back, emptied)) =
            (mpsc::sync_channel::<Vec<u8>>(2), mpsc::channel());
        let thread = thread::Builder::new().spawn(move || {
            for mut buffer in to_write {
                file.write_all(&buffer)?;
                buffer.clear();
                let _ = give_back.send(buffer);
            }
            Ok(file)
        })?;
        Ok(Self { full, emptied, thread: Some(thread) })
    }

    /// Takes the buffer, and leaves an empty one. An error is that of an earlier write.
    pub fn write(&mut self, buffer: &mut Vec<u8>) -> io::Result<()> {
        let empty = self.emptied.try_recv().unwrap_or_default();
        match self.full.send(mem::replace(buffer, empty)) {
            Ok(()) => Ok(()),
            Err(_) => join(self.thread.take()).map(drop),
        }
    }

    /// Waits for all the writes, and returns the file for closing.
    pub fn finish(self) -> io::Result<Box<dyn FileWriter>> {
        drop(self.full);
        join(self.thread)?.finish()
    }
}

fn join(thread: Option<JoinHandle<io::Result<File>>>) -> io::Result<File> {
    thread
        .and_then(|thread| thread.join().ok())
        .unwrap_or_else(|| Err(io::Error::other("an earlier write failed")))
}
