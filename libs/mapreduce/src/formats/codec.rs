//! Hadoop's compression codecs.

use std::io::{self, BufRead, Read, Write};

use flate2::bufread::ZlibDecoder;

use super::blocks::{BlockCodec, BlockReader, BlockWriter};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Codec {
    Deflate,
    Gzip,
    Bzip2,
    Zstd,
    Snappy,
    Lz4,
}

impl Codec {
    const ALL: [Self; 6] =
        [Self::Deflate, Self::Gzip, Self::Bzip2, Self::Zstd, Self::Snappy, Self::Lz4];

    /// The file extension, the Java class without its package, and a short name.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Deflate => [".deflate", "DefaultCodec", "deflate"],
            Self::Gzip => [".gz", "GzipCodec", "gzip"],
            Self::Bzip2 => [".bz2", "BZip2Codec", "bzip2"],
            Self::Zstd => [".zst", "ZStandardCodec", "zstd"],
            Self::Snappy => [".snappy", "SnappyCodec", "snappy"],
            Self::Lz4 => [".lz4", "Lz4Codec", "lz4"],
        }
    }

    pub fn extension(self) -> &'static str {
        self.names()[0]
    }

    pub fn class(self) -> String {
        format!("org.apache.hadoop.io.compress.{}", self.names()[1])
    }

    pub fn of_file(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|codec| name.ends_with(codec.extension()))
    }

    /// The codec with this Java class or short name.
    pub fn named(name: &str) -> Result<Self> {
        let simple =
            name.rsplit('.').next().unwrap_or(name).replace("DeflateCodec", "DefaultCodec");
        Self::ALL.into_iter().find(|codec| codec.names().contains(&simple.as_str())).ok_or_else(
            || {
                let known = Self::ALL.map(|codec| codec.names()[2]).join(", ");
                Error::invalid_job(format!(
                    "Unknown compression codec {name}. The codecs are: {known}"
                ))
            },
        )
    }

    /// Reads any number of concatenated streams. One that ends early is an error.
    pub fn decoder<'a>(self, input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Deflate => Box::new(ZlibStreams(Some(ZlibDecoder::new(input)))),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(input)?),
            Self::Snappy => Box::new(BlockReader::new(BlockCodec::Snappy, input)),
            Self::Lz4 => Box::new(BlockReader::new(BlockCodec::Lz4, input)),
        })
    }
}

struct ZlibStreams<R>(Option<ZlibDecoder<R>>);

impl<R: BufRead> Read for ZlibStreams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.0 {
            let count = stream.read(buffer)?;
            if count > 0 || buffer.is_empty() || stream.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            self.0 = self.0.take().map(|ended| ZlibDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// A stream that compresses into `W`, or passes bytes through.
pub(crate) enum Encoder<W: Write> {
    Plain(W),
    Deflate(flate2::write::ZlibEncoder<W>),
    Gzip(flate2::write::GzEncoder<W>),
    Bzip2(bzip2::write::BzEncoder<W>),
    Zstd(zstd::Encoder<'static, W>),
    Blocks(BlockWriter<W>),
}

impl<W: Write> Encoder<W> {
    pub fn new(codec: Option<Codec>, out: W) -> io::Result<Self> {
        let level = flate2::Compression::default();
        Ok(match codec {
            None => Self::Plain(out),
            Some(Codec::Deflate) => Self::Deflate(flate2::write::ZlibEncoder::new(out, level)),
            Some(Codec::Gzip) => Self::Gzip(flate2::write::GzEncoder::new(out, level)),
            Some(Codec::Bzip2) => {
                Self::Bzip2(bzip2::write::BzEncoder::new(out, bzip2::Compression::best()))
            }
            Some(Codec::Zstd) => {
                Self::Zstd(zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?)
            }
            Some(Codec::Snappy) => Self::Blocks(BlockWriter::new(BlockCodec::Snappy, out)),
            Some(Codec::Lz4) => Self::Blocks(BlockWriter::new(BlockCodec::Lz4, out)),
        })
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Plain(out) => out.write_all(bytes),
            Self::Deflate(out) => out.write_all(bytes),
            Self::Gzip(out) => out.write_all(bytes),
            Self::Bzip2(out) => out.write_all(bytes),
            Self::Zstd(out) => out.write_all(bytes),
            Self::Blocks(out) => out.write_all(bytes),
        }
    }

    pub fn finish(self) -> io::Result<W> {
        match self {
            Self::Plain(out) => Ok(out),
            Self::Deflate(out) => out.finish(),
            Self::Gzip(out) => out.finish(),
            Self::Bzip2(out) => out.finish(),
            Self::Zstd(out) => out.finish(),
            Self::Blocks(out) => out.finish(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(codec: Codec, bytes: &[u8]) -> Vec<u8> {
        let mut encoder = Encoder::new(Some(codec), Vec::new()).unwrap();
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn unpacked(codec: Codec, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut out = Vec::new();
        codec.decoder(bytes)?.read_to_end(&mut out).map(|_| out)
    }

    #[test]
    fn concatenated_streams_are_read_in_full() {
        for codec in Codec::ALL {
            let all = [packed(codec, b"one "), packed(codec, b""), packed(codec, b"two")].concat();
            assert_eq!(unpacked(codec, &all).unwrap(), b"one two", "{codec:?}");
        }
    }

    #[test]
    fn a_stream_cut_anywhere_is_an_error() {
        for codec in Codec::ALL {
            let whole = packed(codec, b"the quick brown fox jumps over the lazy dog");
            for len in 1..whole.len() {
                assert!(unpacked(codec, &whole[..len]).is_err(), "{codec:?} cut at {len}");
            }
        }
    }
}
