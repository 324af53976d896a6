//! Input formats, and the reading of one split.
//!
//! Splits are cut without looking at the data. Each record belongs to exactly one of them by where
//! it starts, so a reader skips the record in which it lands and reads past its end to finish one.

use std::cell::Cell;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::rc::Rc;

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;
use howdah_hdfs_client::{FileReader, Path};
use serde::{Deserialize, Serialize};

use super::blocks::read_sized;
use super::bzip2_split::Bzip2Split;
use super::codec::Codec;
use super::lines::Lines;
use super::sequence_reader::SequenceReader;
use crate::{Context, Error, Record, Result};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const READ_BUFFER: usize = 256 << 10;

/// How a file is cut into records. Compressed files are known by their extension.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum InputFormat {
    /// Each line is a value.
    Text,
    /// Each line is a key, a tab and a value.
    KeyValueText,
    /// Like `Text`, with this many lines to a map task.
    NLines(u64),
    /// Records of one size, back to back.
    FixedLength {
        /// How many bytes the key has.
        key: u32,
        /// How many bytes the value has.
        value: u32,
    },
    /// Hadoop's SequenceFile. Numbers arrive as their text, and other Writables as their bytes.
    SequenceFile,
    /// No file: each split is one empty record, and the mapper generates from [`Split::range`].
    Generated,
}

impl InputFormat {
    /// The format that `mapreduce.job.inputformat.class` names.
    pub fn configured(conf: &Configuration) -> Result<Self> {
        let class = conf.get(keys::INPUT_FORMAT)?;
        Ok(match class.rsplit('.').next().unwrap_or_default() {
            "TextInputFormat" | "CombineTextInputFormat" => Self::Text,
            "KeyValueTextInputFormat" => Self::KeyValueText,
            "NLineInputFormat" => Self::NLines(conf.get(keys::LINES_PER_MAP)?),
            "SequenceFileInputFormat" | "SequenceFileAsTextInputFormat" => Self::SequenceFile,
            _ => {
                return Err(Error::invalid_job(format!(
                    "Unknown input format {class}. Use TextInputFormat, KeyValueTextInputFormat, \
                     NLineInputFormat or SequenceFileInputFormat"
                )));
            }
        })
    }

    /// Whether the configured format makes all of a task's files one split, for one run of the mapper.
    pub fn combines_files(conf: &Configuration) -> Result<bool> {
        Ok(conf.get(keys::INPUT_FORMAT)?.rsplit('.').next() == Some("CombineTextInputFormat"))
    }

    /// Whether this is text, and `path` is a bzip2 file.
    fn reads_bzip2_lines(self, path: &Path) -> bool {
        matches!(self, Self::Text | Self::KeyValueText)
            && Codec::of_file(path.name()) == Some(Codec::Bzip2)
    }

    /// Whether a reader can start in the middle of `path`.
    pub(crate) fn can_split(self, path: &Path, conf: &Configuration) -> bool {
        // Where a run of delimiters such as two newlines is cut depends on where the run began.
        let overlaps_itself =
            |bytes: Vec<u8>| (1..bytes.len()).any(|at| bytes.starts_with(&bytes[at..]));
        self == Self::SequenceFile
            || ((Codec::of_file(path.name()).is_none() || self.reads_bzip2_lines(path))
                && !delimiter(conf).is_some_and(overlaps_itself))
    }
}

pub(crate) fn delimiter(conf: &Configuration) -> Option<Vec<u8>> {
    conf.text(keys::RECORD_DELIMITER).filter(|text| !text.is_empty()).map(String::into_bytes)
}

/// The piece of the input that one run of a mapper reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    /// The file.
    pub path: Path,
    /// Its bytes, or the numbers that a generated split stands for.
    pub range: std::ops::Range<u64>,
    /// How it is cut into records.
    pub format: InputFormat,
    pub(crate) mapper: usize,
}

impl Split {
    pub(crate) fn len(&self) -> u64 {
        self.range.end - self.range.start
    }
}

/// A file that counts what is read from it, and reads only a little at a time past the split.
pub(crate) struct Source<'a> {
    file: Box<dyn FileReader>,
    position: u64,
    end: u64,
    context: &'a Context,
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.end.saturating_sub(self.position).max(4096).min(buffer.len() as u64);
        let count = self.file.read(&mut buffer[..wanted as usize])?;
        self.position += count as u64;
        self.context.note_read(count as u64);
        Ok(count)
    }
}

impl Seek for Source<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(to)?;
        Ok(self.position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.position)
    }
}

pub(crate) enum RecordReader<'a> {
    Lines(LineRecords<'a>),
    Fixed(FixedRecords<'a>),
    Sequence(Box<SequenceReader<BufReader<Source<'a>>>>),
    Generated(Option<u64>),
}

impl<'a> RecordReader<'a> {
    pub fn open(split: &Split, context: &'a Context) -> Result<Self> {
        if split.format == InputFormat::Generated {
            return Ok(Self::Generated(Some(split.range.start)));
        }
        let mut file = context.file_system(&split.path)?.open(&split.path)?;
        file.expect_end(split.range.end);
        let source = Source { file, position: 0, end: split.range.end, context };
        Self::over(source, split).map_err(|error| Error::reading(&split.path, error))
    }

    fn over(mut source: Source<'a>, split: &Split) -> io::Result<Self> {
        let (context, range) = (source.context, split.range.clone());
        if split.format == InputFormat::SequenceFile {
            let input = BufReader::with_capacity(READ_BUFFER, source);
            return Ok(Self::Sequence(Box::new(SequenceReader::new(
                input,
                range,
                context.max_record(),
            )?)));
        }
        if split.format.reads_bzip2_lines(&split.path)
            && split.format.can_split(&split.path, context.conf())
            && split.len() < source.file.size()
        {
            return Self::over_part_of_bzip2(source, split);
        }
        let delimiter = delimiter(context.conf());
        // The records that start at `first..end` are this split's. Hadoop gives a line that starts
        // exactly on a boundary to the split before it.
        let (first, mut end) = match split.format {
            InputFormat::Text | InputFormat::KeyValueText => {
                (range.start + range.start.min(1), range.end + 1)
            }
            _ => (range.start, range.end),
        };
        let base = match split.format {
            InputFormat::FixedLength { key, value } => {
                first.next_multiple_of(u64::from(key) + u64::from(value))
            }
            _ => first.saturating_sub(delimiter.as_ref().map_or(1, Vec::len) as u64),
        };
        source.seek(SeekFrom::Start(base.min(source.file.size())))?;
        let input = match Codec::of_file(split.path.name()).filter(|_| !range.is_empty()) {
            Some(codec) => {
                end = u64::MAX;
                codec.decoder(BufReader::with_capacity(READ_BUFFER, source))?
            }
            None => Box::new(source),
        };
        if let InputFormat::FixedLength { key, value } = split.format {
            let input = BufReader::with_capacity(READ_BUFFER, input);
            let (key, len) = (key as usize, u64::from(key) + u64::from(value));
            return Ok(Self::Fixed(FixedRecords {
                input,
                key,
                len,
                offset: base,
                end,
                record: Vec::new(),
            }));
        }
        let mut lines = Lines::new(input, context.max_record()).delimited_by(delimiter.as_deref());
        if first > 0 {
            lines.next_line()?;
        }
        Ok(Self::Lines(LineRecords {
            lines,
            base,
            end: Rc::new(end.into()),
            separator: separator(split.format, context.conf()),
        }))
    }

    /// A line is the split's if the delimiter before it starts in one of the split's blocks.
    fn over_part_of_bzip2(mut source: Source<'a>, split: &Split) -> io::Result<Self> {
        let (context, base) = (source.context, split.range.start);
        let (delimiter, end) = (delimiter(context.conf()), Rc::new(Cell::new(u64::MAX)));
        let overrun = base + delimiter.as_ref().map_or(1, Vec::len) as u64;
        source.seek(SeekFrom::Start(base))?;
        let input: Box<dyn Read> =
            match Bzip2Split::open(source, split.range.clone(), end.clone(), overrun)? {
                Some(blocks) => Box::new(blocks),
                None => Box::new(io::empty()),
            };
        let mut lines = Lines::new(input, context.max_record()).delimited_by(delimiter.as_deref());
        if base > 0 {
            lines.next_line()?;
        }
        let separator = separator(split.format, context.conf());
        Ok(Self::Lines(LineRecords { lines, base, end, separator }))
    }

    /// Reads text that is already in memory.
    pub fn of_text(text: &'a [u8], format: InputFormat, conf: &Configuration) -> Self {
        let lines =
            Lines::new(Box::new(text) as _, usize::MAX).delimited_by(delimiter(conf).as_deref());
        Self::Lines(LineRecords {
            lines,
            base: 0,
            end: Rc::new(u64::MAX.into()),
            separator: separator(format, conf),
        })
    }

    #[inline(always)]
    pub fn next_record(&mut self) -> io::Result<Option<Record<'_>>> {
        match self {
            Self::Lines(records) => records.next_record(),
            Self::Fixed(records) => records.next_record(),
            Self::Sequence(records) => records.next_record(),
            Self::Generated(start) => {
                Ok(start.take().map(|offset| Record { key: &[], value: &[], offset }))
            }
        }
    }
}

fn separator(format: InputFormat, conf: &Configuration) -> Option<u8> {
    let configured = || conf.text(keys::KEY_VALUE_SEPARATOR)?.bytes().next();
    (format == InputFormat::KeyValueText).then(|| configured().unwrap_or(b'\t'))
}

pub(crate) struct LineRecords<'a> {
    lines: Lines<Box<dyn Read + 'a>>,
    base: u64,
    /// A decompressor learns it only on the way.
    end: Rc<Cell<u64>>,
    separator: Option<u8>,
}

impl LineRecords<'_> {
    #[inline(always)]
    fn next_record(&mut self) -> io::Result<Option<Record<'_>>> {
        let offset = self.base + self.lines.position();
        if offset >= self.end.get() {
            return Ok(None);
        }
        let Some(mut line) = self.lines.next_line()? else { return Ok(None) };
        if offset == 0 {
            line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        }
        let (key, value) = match self.separator.map(|byte| memchr::memchr(byte, line)) {
            None => (&line[..0], line),
            Some(None) => (line, &line[..0]),
            Some(Some(at)) => (&line[..at], &line[at + 1..]),
        };
        Ok(Some(Record { key, value, offset }))
    }
}

pub(crate) struct FixedRecords<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    key: usize,
    len: u64,
    offset: u64,
    end: u64,
    record: Vec<u8>,
}

impl FixedRecords<'_> {
    #[inline]
    fn next_record(&mut self) -> io::Result<Option<Record<'_>>> {
        let offset = self.offset;
        if offset >= self.end || io::BufRead::fill_buf(&mut self.input)?.is_empty() {
            return Ok(None);
        }
        if self.record.is_empty() {
            read_sized(&mut self.input, self.len, &mut self.record)?;
        } else {
            self.input.read_exact(&mut self.record)?;
        }
        self.offset += self.len;
        let (key, value) = self.record.split_at(self.key);
        Ok(Some(Record { key, value, offset }))
    }
}
