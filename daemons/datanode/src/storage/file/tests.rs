use std::fs;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use super::*;

/// Chunks so small that a few kilobytes span several groups.
fn new_file(chunk_len: u32) -> (TempDir, ReplicaFile) {
    let dir = TempDir::new().unwrap();
    let checksum = Checksum::new(ChecksumKind::Crc32c, chunk_len).unwrap();
    let file = ReplicaFile::create(&dir.path().join("replica"), checksum).unwrap();
    (dir, file)
}

fn content(file: &ReplicaFile, extent: Extent) -> io::Result<Vec<u8>> {
    let (mut all, mut piece) = (Vec::new(), Vec::new());
    while (all.len() as u64) < extent.length {
        let span = file.span(all.len() as u64..extent.length, 1000);
        file.read_verified(extent, &span, &mut piece)?;
        all.extend(&piece);
    }
    Ok(all)
}

#[test]
fn random_appends_and_cuts_keep_data_and_checksums_in_step() {
    let mut rng = StdRng::seed_from_u64(1);
    let (_dir, file) = new_file(3);
    let (mut extent, mut model) = (Extent::default(), Vec::new());
    for _ in 0..40 {
        let (earlier, earlier_model) = (extent, model.clone());
        if rng.random_ratio(1, 4) {
            model.truncate(rng.random_range(0..=model.len()));
            extent = file.prefix(extent, model.len() as u64).unwrap();
            file.cut(extent).unwrap();
        } else {
            let data: Vec<u8> = (0..rng.random_range(0..7000)).map(|_| rng.random()).collect();
            file.append(&mut extent, &data, None).unwrap();
            model.extend(data);
            assert!(content(&file, earlier).unwrap() == earlier_model, "a reader's view changed");
        }
        assert!(content(&file, extent).unwrap() == model);
        assert_eq!(file.extent_at_rest(extent.length).unwrap(), extent);
        assert_eq!(file.salvage().unwrap(), extent);
    }
}

#[test]
fn what_was_synced_survives_a_power_cut_that_keeps_any_mix_of_later_writes() {
    let mut rng = StdRng::seed_from_u64(2);
    let (dir, file) = new_file(100);
    let (mut extent, mut model) = (Extent::default(), Vec::<u8>::new());
    let mut grow = |extent: &mut Extent, model: &mut Vec<u8>| {
        let data: Vec<u8> = (0..rng.random_range(1..250)).map(|_| rng.random()).collect();
        file.append(extent, &data, None).unwrap();
        model.extend(data);
    };
    let image = || fs::read(dir.path().join("replica")).unwrap();
    let mut coin = StdRng::seed_from_u64(3);
    for _ in 0..12 {
        let before_sync = image();
        grow(&mut extent, &mut model);
        file.sync_open(extent).unwrap();
        // The mark that follows a sync is itself not synced.
        let (synced, mut durable) = (extent, image());
        let mark = DURABLE_AT as usize..HEADER_LEN as usize;
        durable[mark.clone()].copy_from_slice(&before_sync[mark]);
        grow(&mut extent, &mut model);
        let cached = image();
        for _ in 0..20 {
            let mut survivor = durable.clone();
            survivor.resize(coin.random_range(durable.len()..=cached.len()), 0);
            for (sector, newer) in survivor.chunks_mut(64).zip(cached.chunks(64)) {
                if coin.random() {
                    sector.copy_from_slice(&newer[..sector.len()]);
                }
            }
            fs::write(dir.path().join("survivor"), survivor).unwrap();
            let survivor = ReplicaFile::open(&dir.path().join("survivor"), false).unwrap();
            let salvaged = survivor.salvage().unwrap();
            assert!(salvaged.length >= synced.length, "{salvaged:?} lost part of {synced:?}");
            assert!(model.starts_with(&content(&survivor, salvaged).unwrap()));
        }
    }
}

#[test]
fn a_kill_between_data_and_checksum_keeps_what_was_flushed() {
    let (_dir, file) = new_file(512);
    let mut extent = Extent::default();
    file.append(&mut extent, &[1; 600], None).unwrap();
    file.file.write_all_at(&[2; 900], file.data_position(600)).unwrap();
    assert_eq!(file.salvage().unwrap(), extent);
}

#[test]
fn damage_neither_shortens_a_synced_replica_nor_gets_a_new_checksum() {
    let (_dir, file) = new_file(512);
    let mut extent = Extent::default();
    file.append(&mut extent, &[1; 2000], None).unwrap();
    file.sync_open(extent).unwrap();
    file.file.write_all_at(&[9], file.data_position(520)).unwrap();
    assert_eq!(file.salvage().unwrap(), extent);
    assert!(content(&file, extent).unwrap_err().to_string().contains("offset 512"));
    assert!(file.prefix(extent, 600).is_err());
}
