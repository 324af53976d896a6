//! Listing a directory. Encoding is most of its cost, so each entry is encoded as it is converted,
//! and one without locations needs no message at all.

use howdah_hadoop_wire::proto::hdfs::GetListingRequestProto;
use howdah_namespace::{FileStatus, Listing};
use prost::encoding::{bytes, message, uint32};

use super::context::refused;
use super::methods::Encoded;
use super::reading::status_lacks_locations;
use super::{Context, Result, convert};
use crate::state::State;

/// The field of `GetListingResponseProto`, and those of its `DirectoryListingProto`.
const DIR_LIST: u32 = 1;
const PARTIAL_LISTING: u32 = 1;
const REMAINING_ENTRIES: u32 = 2;
/// Enough for most entries without locations.
const ENTRY_BYTES: usize = 96;

struct Page {
    encoded: Vec<u8>,
    lacks_locations: bool,
}

impl Context<'_> {
    pub async fn get_listing(&self, request: GetListingRequestProto) -> Result<Encoded> {
        let GetListingRequestProto { src, start_after, need_location } = &request;
        let look = |state: &State| {
            let limit = self.node.settings.listing_limit;
            let page =
                state.namespace.listing(&self.caller, src, start_after, limit, *need_location);
            Ok(page.map_err(refused)?.map(|page| self.page(state, page)))
        };
        let is_lacking = |page: &Option<Page>| page.as_ref().is_some_and(|it| it.lacks_locations);
        let mut response = Vec::new();
        if let Some(page) = self.once_reported(src, look, is_lacking).await? {
            bytes::encode(DIR_LIST, &page.encoded, &mut response);
        }
        Ok(Encoded(response))
    }

    /// Listing a directory takes no right to read its files, so there are no block tokens.
    fn page(&self, state: &State, Listing { entries, remaining }: Listing) -> Page {
        let (mut encoded, mut lacks_locations) =
            (Vec::with_capacity(entries.len() * ENTRY_BYTES), false);
        for entry in entries {
            if entry.blocks.is_none() {
                put_entry(&entry, &mut encoded);
                continue;
            }
            let status = self.located_status(state, entry, None);
            lacks_locations |= status_lacks_locations(&status);
            message::encode(PARTIAL_LISTING, &status, &mut encoded);
        }
        uint32::encode(REMAINING_ENTRIES, &(remaining as u32), &mut encoded);
        Page { encoded, lacks_locations }
    }
}

/// What `prost` writes for [`convert::status`], but faster.
fn put_entry(entry: &FileStatus, out: &mut Vec<u8>) {
    put_delimited(PARTIAL_LISTING, out, |out| {
        put_number(1, convert::file_type(entry) as u64, out);
        put_text(2, &entry.name, out);
        put_number(3, entry.length, out);
        put_delimited(4, out, |out| put_number(1, convert::permission(entry).into(), out));
        put_text(5, &entry.owner, out);
        put_text(6, &entry.group, out);
        put_number(7, entry.modification_time, out);
        put_number(8, entry.access_time, out);
        put_number(10, entry.replication.into(), out);
        put_number(11, entry.block_size, out);
        put_number(13, entry.id.0, out);
        put_number(14, entry.children.into(), out);
        put_number(16, 0, out);
        put_number(18, convert::flags(entry).into(), out);
    });
}

#[inline(always)]
fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline(always)]
fn put_number(field: u32, value: u64, out: &mut Vec<u8>) {
    put_varint((field << 3).into(), out);
    put_varint(value, out);
}

#[inline(always)]
fn put_text(field: u32, text: &str, out: &mut Vec<u8>) {
    put_delimited(field, out, |out| out.extend_from_slice(text.as_bytes()));
}

/// Leaves one byte for the length, which is nearly always enough.
#[inline(always)]
fn put_delimited(field: u32, out: &mut Vec<u8>, content: impl FnOnce(&mut Vec<u8>)) {
    put_varint((field << 3 | 2).into(), out);
    out.push(0);
    let start = out.len();
    content(out);
    match out.len() - start {
        length @ ..0x80 => out[start - 1] = length as u8,
        length => {
            let mut prefix = Vec::new();
            put_varint(length as u64, &mut prefix);
            out.splice(start - 1..start, prefix);
        }
    }
}

#[cfg(test)]
mod tests {
    use howdah_namespace::{InodeId, Mode};
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn an_entry_has_the_bytes_that_prost_gives_it() {
        let random = &mut StdRng::seed_from_u64(1);
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for letters in (0..300).chain([9000]) {
            let mut number = || random.random::<u64>() >> random.random_range(0..64);
            let entry = FileStatus {
                id: InodeId(number()),
                name: "é".repeat(letters),
                is_directory: number() % 2 == 0,
                length: number(),
                replication: number() as u16,
                block_size: number(),
                modification_time: number(),
                access_time: number(),
                mode: Mode::new(number() as u32),
                owner: "o".repeat(letters % 150).into(),
                group: "g".repeat(letters % 7).into(),
                children: number() as u32 >> 1,
                has_acl: number() % 2 == 0,
                snapshottable: number() % 2 == 0,
                blocks: None,
            };
            put_entry(&entry, &mut ours);
            message::encode(PARTIAL_LISTING, &convert::status(entry), &mut theirs);
        }
        assert!(ours == theirs);
    }
}
