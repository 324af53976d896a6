//! Output formats, and the writing of one file.

use std::any::TypeId;
use std::io;

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;
use howdah_hdfs_client::{FileWriter, Path};
use serde::{Deserialize, Serialize};

use super::codec::{Codec, Encoder};
use super::sequence_writer::SequenceWriter;
use super::write_behind::{File, WriteBehind};
use crate::{Datum, Error, Result};

const BUFFER: usize = 512 << 10;
const FRUGAL_BUFFER: usize = 16 << 10;

/// How records are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum OutputFormat {
    /// A line each: the key, a tab and the value.
    Text,
    /// The text of each key and value, with nothing between or after.
    Raw,
    /// Hadoop's SequenceFile.
    SequenceFile,
}

impl OutputFormat {
    /// The format that `mapreduce.job.outputformat.class` names.
    pub fn configured(conf: &Configuration) -> Result<Self> {
        let class = conf.get(keys::OUTPUT_FORMAT)?;
        match class.rsplit('.').next().unwrap_or_default() {
            "TextOutputFormat" => Ok(Self::Text),
            "SequenceFileOutputFormat" => Ok(Self::SequenceFile),
            _ => Err(Error::invalid_job(format!(
                "Unknown output format {class}. Use TextOutputFormat or SequenceFileOutputFormat"
            ))),
        }
    }
}

/// An output format with the settings that go with it.
#[derive(Clone)]
pub(crate) struct OutputSettings {
    format: OutputFormat,
    codec: Option<Codec>,
    separator: Vec<u8>,
}

impl OutputSettings {
    pub fn new(format: OutputFormat, conf: &Configuration) -> Result<Self> {
        let codec =
            conf.get(keys::COMPRESS_OUTPUT)?.then(|| Codec::named(&conf.get(keys::OUTPUT_CODEC)?));
        let separator = conf.text(keys::OUTPUT_SEPARATOR).map_or(vec![b'\t'], String::into_bytes);
        Ok(Self { format, codec: codec.transpose()?, separator })
    }

    /// A SequenceFile compresses inside its own structure.
    fn whole_file_codec(&self) -> Option<Codec> {
        self.codec.filter(|_| self.format != OutputFormat::SequenceFile)
    }

    pub fn extension(&self) -> &'static str {
        self.whole_file_codec().map_or("", Codec::extension)
    }
}

enum Layout {
    Text { separator: Vec<u8> },
    Raw,
    Sequence(SequenceWriter),
}

/// A fast writer has a thread and some large buffers, which a task cannot afford for many files.
#[derive(Clone, Copy)]
pub(crate) enum Pace {
    Fast,
    Frugal,
}

enum Outlet {
    Behind(WriteBehind),
    Direct(Box<File>),
}

pub(crate) struct RecordWriter {
    layout: Layout,
    buffer: Vec<u8>,
    flush_at: usize,
    /// Without a file, everything stays in the buffer.
    file: Option<(Path, Outlet)>,
    pub types: TypeId,
    pub has_records: bool,
}

impl RecordWriter {
    pub fn new<K: Datum, V: Datum>(
        settings: &OutputSettings,
        file: Option<(Path, Box<dyn FileWriter>)>,
        pace: Pace,
    ) -> Result<Self> {
        let mut buffer = Vec::new();
        let layout = match settings.format {
            OutputFormat::Text => Layout::Text { separator: settings.separator.clone() },
            OutputFormat::Raw => Layout::Raw,
            OutputFormat::SequenceFile => {
                Layout::Sequence(SequenceWriter::new::<K, V>(settings.codec, &mut buffer))
            }
        };
        let encode = |(path, file)| {
            let file = Encoder::new(settings.whole_file_codec(), file)?;
            let outlet = match pace {
                Pace::Fast => Outlet::Behind(WriteBehind::new(file)?),
                Pace::Frugal => Outlet::Direct(Box::new(file)),
            };
            io::Result::Ok((path, outlet))
        };
        Ok(Self {
            layout,
            buffer,
            flush_at: if matches!(pace, Pace::Fast) { BUFFER } else { FRUGAL_BUFFER },
            file: file.map(encode).transpose()?,
            types: TypeId::of::<(K, V)>(),
            has_records: false,
        })
    }

    #[inline]
    pub fn write<K: Datum, V: Datum>(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result<()> {
        self.has_records = true;
        let out = &mut self.buffer;
        match &mut self.layout {
            Layout::Text { separator } => {
                K::write_text(key, out);
                if K::FIELDS > 0 && V::FIELDS > 0 {
                    separator.iter().for_each(|&byte| out.push(byte));
                }
                V::write_text(value, out);
                if K::FIELDS + V::FIELDS > 0 {
                    out.push(b'\n');
                }
            }
            Layout::Raw => {
                K::write_text(key, out);
                V::write_text(value, out);
            }
            Layout::Sequence(writer) => writer.write::<K, V>(key, value, out)?,
        }
        if self.buffer.len() < self.flush_at { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        let Some((path, outlet)) = &mut self.file else { return Ok(()) };
        let written = match outlet {
            Outlet::Behind(file) => file.write(&mut self.buffer),
            Outlet::Direct(file) => file.write_all(&self.buffer).map(|()| self.buffer.clear()),
        };
        written.map_err(|error| Error::io(path, error))
    }

    /// Finishes the file. Returns its length, and its bytes if it is in memory.
    pub fn close(mut self) -> Result<(u64, Vec<u8>)> {
        if let Layout::Sequence(writer) = &mut self.layout {
            writer.end_block(&mut self.buffer)?;
        }
        self.flush()?;
        let Some((path, outlet)) = self.file else {
            return Ok((self.buffer.len() as u64, self.buffer));
        };
        let finished = match outlet {
            Outlet::Behind(file) => file.finish(),
            Outlet::Direct(file) => file.finish(),
        };
        let file = finished.map_err(|error| Error::io(path, error))?;
        let len = file.position();
        file.close()?;
        Ok((len, Vec::new()))
    }
}
