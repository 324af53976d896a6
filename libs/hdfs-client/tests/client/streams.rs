//! Reads and writes at every alignment to chunks, packets and blocks.

use std::io::{BufRead, Read, Seek, SeekFrom, Write};

use howdah_hdfs_client::{CreateOptions, Error, FileSystem, Path};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::cluster::{BLOCK, Cluster, PACKET, bytes};

/// A length at or near one of the sizes that matter.
fn length(rng: &mut StdRng) -> usize {
    let near = [1, 100, 512, PACKET, 20_000, BLOCK][rng.random_range(0..6)];
    near + rng.random_range(0..3) - 1
}

#[test]
fn any_mix_of_writes_flushes_and_appends_is_visible_at_each_flush() {
    let cluster = Cluster::start(2);
    let hdfs = cluster.client();
    for seed in 0..4 {
        let (mut rng, path) = (StdRng::seed_from_u64(seed), Path::plain(&format!("/tmp/{seed}")));
        let (all, mut written) = (bytes(60 * BLOCK), 0);
        let mut writer = hdfs.create(&path, &CreateOptions::default()).unwrap();
        for _ in 0..50 {
            match rng.random_range(0..8) {
                0 => writer.hflush().unwrap(),
                1 => writer.hsync().unwrap(),
                2 => {
                    writer.close().unwrap();
                    let new_block = rng.random_bool(0.3);
                    writer = if new_block {
                        hdfs.append_in_new_block(&path)
                    } else {
                        hdfs.append(&path)
                    }
                    .unwrap();
                }
                _ => {
                    let len = length(&mut rng);
                    writer.write_all(&all[written..][..len]).unwrap();
                    written += len;
                    continue;
                }
            }
            assert_eq!(writer.position(), written as u64);
            assert!(hdfs.read(&path).unwrap() == all[..written], "seed {seed}, {written} bytes");
        }
        writer.close().unwrap();
        assert!(hdfs.read(&path).unwrap() == all[..written], "seed {seed}");
    }
}

#[test]
fn any_mix_of_seeks_and_reads_gives_the_files_bytes() {
    let cluster = Cluster::start(1);
    let (hdfs, path, data) = (cluster.client(), Path::plain("/tmp/f"), bytes(5 * BLOCK + 77));
    hdfs.write(&path, &CreateOptions::default(), &data).unwrap();
    let (mut rng, mut reader, mut position) =
        (StdRng::seed_from_u64(1), hdfs.open(&path).unwrap(), 0_usize);
    for _ in 0..2000 {
        let (anywhere, mut buffer) = (rng.random_range(0..=data.len()), vec![0; length(&mut rng)]);
        match rng.random_range(0..8) {
            0 => position = reader.seek(SeekFrom::Start(anywhere as u64)).unwrap() as usize,
            1 => {
                position = reader
                    .seek(SeekFrom::Current(-(position.min(buffer.len()) as i64)))
                    .unwrap() as usize
            }
            2 => reader.expect_end(anywhere as u64),
            3 => {
                let count = reader.read_at(anywhere as u64, &mut buffer).unwrap();
                assert!(buffer[..count] == data[anywhere..data.len().min(anywhere + buffer.len())]);
            }
            4 => {
                let seen = reader.fill_buf().unwrap();
                assert!(
                    data[position..].starts_with(seen)
                        && seen.is_empty() == (position == data.len())
                );
                let count = seen.len().min(buffer.len());
                reader.consume(count);
                position += count;
            }
            _ => {
                let count = reader.read(&mut buffer).unwrap();
                assert!(data[position..].starts_with(&buffer[..count]));
                assert_eq!(count == 0, buffer.is_empty() || position == data.len());
                position += count;
            }
        }
        assert_eq!(reader.stream_position().unwrap(), position as u64);
    }
    let past_the_end = reader.seek(SeekFrom::End(1)).unwrap_err();
    assert!(matches!(past_the_end.into(), Error::EndOfFile(_)));
}

#[test]
fn a_composite_checksum_does_not_depend_on_the_block_size() {
    let mut cluster = Cluster::start(1);
    cluster.conf.set("dfs.checksum.combine.mode", "COMPOSITE_CRC");
    let (hdfs, data) = (cluster.client(), bytes(2 * BLOCK + 5));
    let crc = howdah_hadoop_wire::transfer::ChecksumKind::Crc32c.crc(&data);
    for block_size in [BLOCK as u64, 1 << 20] {
        let options = CreateOptions { block_size: Some(block_size), ..CreateOptions::overwrite() };
        hdfs.write(&Path::plain("/tmp/f"), &options, &data).unwrap();
        assert_eq!(hdfs.file_checksum(&Path::plain("/tmp/f")).unwrap().bytes, crc.to_be_bytes());
    }
}
