//! Cuts a stream into lines as Hadoop does.

use std::io::{self, Read};

use memchr::memmem::Finder;

/// Large enough to make reads cheap, and small enough to stay in the processor's cache.
const BUFFER: usize = 256 << 10;

/// Reads lines that end in LF, CR or CRLF, or else in a given delimiter. The last needs no ending.
pub struct Lines<R> {
    input: R,
    delimiter: Option<Box<Finder<'static>>>,
    max_len: usize,
    buffer: Vec<u8>,
    /// The bytes not yet returned are `buffer[start..filled]`.
    start: usize,
    filled: usize,
    /// How many bytes of the stream came before the buffer.
    passed: u64,
    ended: bool,
}

impl<R: Read> Lines<R> {
    /// Reads `input`. A line of more than about `max_len` bytes is an error.
    pub fn new(input: R, max_len: usize) -> Self {
        Self {
            input,
            delimiter: None,
            max_len,
            buffer: vec![0; 4096],
            start: 0,
            filled: 0,
            passed: 0,
            ended: false,
        }
    }

    pub(crate) fn delimited_by(self, delimiter: Option<&[u8]>) -> Self {
        Self { delimiter: delimiter.map(|bytes| Box::new(Finder::new(bytes).into_owned())), ..self }
    }

    /// Where in the stream the next line starts.
    #[inline]
    pub fn position(&self) -> u64 {
        self.passed + self.start as u64
    }

    /// The next line, without its ending.
    #[inline]
    pub fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        let mut from = self.start;
        let (end, next) = loop {
            match self.find_ending(from) {
                Some(ending) => break ending,
                None if !self.ended => from = self.refill()?,
                None if self.start == self.filled => return Ok(None),
                None => break (self.filled, self.filled),
            }
        };
        Ok(Some(&self.buffer[std::mem::replace(&mut self.start, next)..end]))
    }

    /// Where the first line ending at or after `from` starts and stops.
    #[inline]
    fn find_ending(&self, from: usize) -> Option<(usize, usize)> {
        let bytes = &self.buffer[from..self.filled];
        let (at, len) = match &self.delimiter {
            Some(finder) => (finder.find(bytes)?, finder.needle().len()),
            None => {
                let at = memchr::memchr2(b'\n', b'\r', bytes)?;
                match bytes[at..] {
                    [b'\r'] if !self.ended => return None,
                    [b'\r', b'\n', ..] => (at, 2),
                    _ => (at, 1),
                }
            }
        };
        Some((from + at, from + at + len))
    }

    /// Reads more, and returns the place from which an ending may now be found.
    #[cold]
    fn refill(&mut self) -> io::Result<usize> {
        let kept = self.filled - self.start;
        if kept > self.max_len {
            let (offset, limit) = (self.position(), self.max_len);
            let message =
                format!("the line at offset {offset} is longer than the limit of {limit} bytes");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        if self.filled == self.buffer.len() && (self.filled < BUFFER || self.start == 0) {
            self.buffer.resize(2 * self.filled, 0);
        }
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.filled, 0);
        }
        (self.passed, self.start, self.filled) = (self.position(), 0, kept);
        let count = loop {
            match self.input.read(&mut self.buffer[kept..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result?,
            }
        };
        self.filled += count;
        self.ended = count == 0;
        Ok(kept.saturating_sub(self.delimiter.as_ref().map_or(1, |finder| finder.needle().len())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(input: impl Read, delimiter: Option<&[u8]>) -> io::Result<Vec<String>> {
        let mut lines = Lines::new(input, 10_000).delimited_by(delimiter);
        let mut all = Vec::new();
        while let Some(line) = lines.next_line()? {
            all.push(String::from_utf8(line.to_vec()).unwrap());
        }
        Ok(all)
    }

    #[test]
    fn endings_are_found_wherever_a_read_stops() {
        let text = b"a\r\nb\r\rc\n\nd<>e\r";
        for cut in 0..text.len() {
            let input = || text[..cut].chain(&text[cut..]);
            assert_eq!(lines(input(), None).unwrap(), ["a", "b", "", "c", "", "d<>e"]);
            assert_eq!(lines(input(), Some(b"<>")).unwrap(), ["a\r\nb\r\rc\n\nd", "e\r"]);
        }
    }

    #[test]
    fn an_endless_line_is_refused() {
        let error = lines(b"a\n".chain(io::repeat(b'x')), None).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the line at offset 2 is longer than the limit of 10000 bytes"
        );
    }
}
