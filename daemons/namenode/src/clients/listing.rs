//! Listing a directory. Encoding is most of its cost, so each entry is encoded as it is converted,
//! and one without locations needs no message at all.

use howdah_hadoop_wire::fields::{put_delimited, put_number, put_prefixed, put_text};
use howdah_hadoop_wire::proto::hdfs::GetListingRequestProto;
use howdah_namespace::{FileStatus, Listing};
use prost::encoding::message;

use super::context::refused;
use super::reading::status_lacks_locations;
use super::{Context, Result, convert};
use crate::state::State;

/// The field of `GetListingResponseProto`, and those of its `DirectoryListingProto`.
const DIR_LIST: u32 = 1;
const PARTIAL_LISTING: u32 = 1;
const REMAINING_ENTRIES: u32 = 2;
/// Enough for most entries without locations.
const ENTRY_BYTES: usize = 96;

impl Context<'_> {
    /// The response, encoded and after its length.
    pub async fn get_listing(&self, request: GetListingRequestProto) -> Result<Vec<u8>> {
        let GetListingRequestProto { src, start_after, need_location } = &request;
        let look = |state: &State| {
            let limit = self.node.settings.listing_limit;
            let page =
                state.namespace.listing(&self.caller, src, start_after, limit, *need_location);
            let (page, mut response) = (page.map_err(refused)?, Vec::new());
            let lacks_locations = put_prefixed(&mut response, |out| {
                page.is_some_and(|page| {
                    put_delimited(DIR_LIST, out, |out| self.put_page(state, page, out))
                })
            });
            Ok((response, lacks_locations))
        };
        Ok(self.once_reported(src, look, |(_, lacks_locations)| *lacks_locations).await?.0)
    }

    /// Says whether a block lacks locations. Listing a directory takes no right to read its files,
    /// so there are no block tokens.
    fn put_page(&self, state: &State, page: Listing, out: &mut Vec<u8>) -> bool {
        let mut lacks_locations = false;
        out.reserve(page.entries.len() * ENTRY_BYTES);
        for entry in page.entries {
            if entry.blocks.is_none() {
                put_entry(&entry, out);
                continue;
            }
            let status = self.located_status(state, entry, None);
            lacks_locations |= status_lacks_locations(&status);
            message::encode(PARTIAL_LISTING, &status, out);
        }
        put_number(REMAINING_ENTRIES, page.remaining as u64, out);
        lacks_locations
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
