//! Callers that share a connection and are answered together, as after a sync, come back together.
//!
//! Each sends its next request by itself, and waking for one costs more than the call. So the
//! socket is told to stay quiet until most of them have arrived, or a moment has passed.

use std::io;
use std::time::Duration;

use howdah_platform::net::wake_reader_at;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until};

/// For fewer callers than this, waiting costs more time than it saves.
const CROWD: usize = 8;
const PATIENCE: Duration = Duration::from_millis(2);
/// Far below a socket's buffer, which the system would enlarge to fit.
const MAX_AWAITED_BYTES: usize = 16 << 10;
/// A client whose crowds stay away more often than one time in five is seldom waited for.
const DISTRUST_PER_MISS: usize = 4;
const MAX_DISTRUST: usize = 64;

#[derive(Default)]
pub(super) struct Crowd {
    /// Of the requests since the last crowd.
    shortest: Option<usize>,
    /// The bytes that are still to come, and when the wait for them ends.
    awaited: Option<(usize, Instant)>,
    /// Rises with each crowd that stays away, and falls with each that comes.
    distrust: usize,
    /// How many crowds are not to be waited for.
    pause: usize,
}

impl Crowd {
    pub fn note_request(&mut self, len: usize) {
        self.shortest = Some(self.shortest.map_or(len, |shortest| shortest.min(len)));
    }

    /// So many calls that had waited are about to be answered.
    pub fn release(&mut self, callers: usize, socket: &TcpStream) {
        if callers < CROWD || self.awaited.is_some() {
            return;
        }
        let Some(len) = self.shortest.take() else { return };
        let bytes = (callers * 15 / 16 * len).min(MAX_AWAITED_BYTES);
        if self.pause > 0 {
            self.pause -= 1;
        } else if wake_reader_at(socket, bytes).is_ok() {
            self.awaited = Some((bytes, Instant::now() + PATIENCE));
        }
    }

    pub fn note_read(&mut self, bytes: usize, socket: &TcpStream) -> io::Result<()> {
        match &mut self.awaited {
            None => Ok(()),
            Some((awaited, _)) if *awaited > bytes => {
                *awaited -= bytes;
                wake_reader_at(socket, *awaited)
            }
            Some(_) => {
                self.distrust = self.distrust.saturating_sub(1);
                self.stop_waiting(socket)
            }
        }
    }

    /// Ends only if a crowd is waited for in vain.
    pub async fn until_late(&self) {
        match self.awaited {
            Some((_, deadline)) => sleep_until(deadline).await,
            None => std::future::pending().await,
        }
    }

    pub fn give_up(&mut self, socket: &TcpStream) -> io::Result<()> {
        self.distrust = (self.distrust + DISTRUST_PER_MISS).min(MAX_DISTRUST);
        self.pause = self.distrust;
        self.stop_waiting(socket)
    }

    /// From now on, each byte wakes the reader again.
    pub fn stop_waiting(&mut self, socket: &TcpStream) -> io::Result<()> {
        self.awaited.take().map_or(Ok(()), |_| wake_reader_at(socket, 1))
    }
}
